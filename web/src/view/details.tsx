// The tabs under the IR. Only the open one is rendered, so the others ask nothing of the compiler.
import type { FunctionComponent } from "preact";
import { useId } from "preact/hooks";
import type { SessionProps } from "../session/session";
import { Empty, StaleBadge } from "./pane";
import { usePanelScroll } from "./panel-scroll";
import "./details.css";

export interface Tab {
  /** Links store it, so it can never change. */
  name: string;
  title: string;
  /** Rendered once something has compiled. */
  View: FunctionComponent<SessionProps>;
  /** Buttons beside the tabs. */
  Tools?: FunctionComponent<SessionProps>;
  /** It takes the page's whole width, under both the IR and the assembly. */
  isWide?: boolean;
  /** Only gfxc's own code has it. */
  needsOurCode?: boolean;
}

export function Details({ session, tabs }: SessionProps & { tabs: Tab[] }) {
  const id = useId();
  const current = tabs.find(({ name }) => name === session.doc.view.value.tab) ?? tabs[0];
  const panel = usePanelScroll(session, current?.name ?? "");
  if (!current) return null;
  const onKeyDown = (event: KeyboardEvent) => {
    const tab = event.currentTarget as HTMLElement;
    const others = {
      ArrowLeft: tab.previousElementSibling,
      ArrowRight: tab.nextElementSibling,
      Home: tab.parentElement?.firstElementChild,
      End: tab.parentElement?.lastElementChild,
    };
    const next = others[event.key as keyof typeof others];
    if (!(next instanceof HTMLElement)) return;
    event.preventDefault();
    next.focus();
    next.click();
  };
  const tabButton = (tab: Tab) => (
    <button
      type="button"
      role="tab"
      id={`${id}-${tab.name}`}
      aria-selected={tab === current}
      aria-controls={id}
      tabIndex={tab === current ? 0 : -1}
      onClick={() => session.doc.show({ tab: tab.name })}
      onKeyDown={onKeyDown}
    >
      {tab.title}
    </button>
  );
  const { View, Tools } = current;
  return (
    <section class={`pane details${session.compilation.isStale.value ? " stale" : ""}${current.isWide ? " wide" : ""}`}>
      <div class="pane-head">
        <div role="tablist" aria-label="Results">
          {tabs.map(tabButton)}
        </div>
        <StaleBadge session={session} />
        <div class="tools">{Tools && <Tools session={session} />}</div>
      </div>
      <div class="panel" ref={panel} role="tabpanel" id={id} aria-labelledby={`${id}-${current.name}`} tabIndex={0}>
        {current.needsOurCode && session.compilation.isForeign.value ? (
          <p class="empty">This tab shows how gfxc compiles IR, and the code here is not gfxc's.</p>
        ) : session.compilation.good.value ? (
          <View key={session.doc.opened.value} session={session} />
        ) : (
          <Empty session={session} />
        )}
      </div>
    </section>
  );
}

// The tabs under the IR. Only the open one is rendered, so the others ask nothing of the compiler.
import type { FunctionComponent } from "preact";
import { useEffect, useId } from "preact/hooks";
import type { Session } from "../session";
import { CopyAndDownload } from "./controls";
import { Frames, framesAsCsv } from "./frames";
import { MetadataView } from "./metadata";
import { Empty, type SessionProps, StaleBadge } from "./pane";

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
}

export const FRAMES_TAB: Tab = {
  name: "frames",
  title: "Stack frames",
  View: Frames,
  Tools: ({ session }) => (
    <CopyAndDownload what="the frames" file="frames.csv" text={() => framesAsCsv(session.functions.value)} />
  ),
};

const metadataOf = (session: Session) => session.good.value?.report.metadata;

export const METADATA_TAB: Tab = {
  name: "metadata",
  title: "Metadata",
  View: ({ session }) => {
    const metadata = metadataOf(session);
    useEffect(() => session.showMetadata(), [session.good.value]);
    return metadata ? <MetadataView session={session} metadata={metadata} /> : null;
  },
  Tools: ({ session }) => (
    <CopyAndDownload what="the metadata" file="metadata.yaml" text={() => metadataOf(session)?.text ?? ""} />
  ),
};

export function Details({ session, tabs }: SessionProps & { tabs: Tab[] }) {
  const id = useId();
  const current = tabs.find(({ name }) => name === session.view.value.tab) ?? tabs[0];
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
      onClick={() => session.show({ tab: tab.name })}
      onKeyDown={onKeyDown}
    >
      {tab.title}
    </button>
  );
  const { View, Tools } = current;
  return (
    <section class={`pane details${session.isStale.value ? " stale" : ""}${current.isWide ? " wide" : ""}`}>
      <div class="pane-head">
        <div role="tablist" aria-label="Results">
          {tabs.map(tabButton)}
        </div>
        <StaleBadge session={session} />
        <div class="tools">{Tools && <Tools session={session} />}</div>
      </div>
      <div class="panel" role="tabpanel" id={id} aria-labelledby={`${id}-${current.name}`} tabIndex={0}>
        {session.good.value ? <View session={session} /> : <Empty session={session} />}
      </div>
    </section>
  );
}

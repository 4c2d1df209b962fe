// An embed is the page with less around it.
import type { SessionProps } from "../session/session";
import { TABS } from "../tabs/all";
import { AssemblyPane } from "../view/assembly-pane";
import { Details } from "../view/details";
import { IrPane, Problems } from "../view/ir-pane";
import { Notice, Notices, Status } from "../view/status";
import type { EmbedOptions } from "./options";
import "./embed.css";

/** How long a new tab waits for the whole link, before it makes do with the IR and the target. */
const LINK_PATIENCE_MS = 3000;

/** `faults` are those of the host page's markup. */
export function Embed({ session, options, faults }: SessionProps & { options: EmbedOptions; faults: string[] }) {
  const { panes, isReadOnly } = options;
  const tabs = TABS.filter(({ name }) => panes.includes(name));
  return (
    <div class="gfxc embed">
      {faults.map((fault) => (
        <Notice text={fault} />
      ))}
      <Notices session={session} />
      <div class="code-panes">
        {panes.includes("ir") && <IrPane session={session} isReadOnly={isReadOnly} />}
        {panes.includes("assembly") && <AssemblyPane session={session} />}
      </div>
      {!panes.includes("ir") && <Problems session={session} />}
      {tabs.length > 0 && <Details session={session} tabs={tabs} />}
      <Credit session={session} />
    </div>
  );
}

function Credit({ session }: SessionProps) {
  const target = session.compilation.target.value;
  return (
    <div class="credit">
      <Status session={session} />
      <span>
        {session.compilation.isForeign.value ? "Read by gfxc" : "By gfxc, not LLVM"}
        {target && `, for ${target.processor} on ${target.triple}`}
      </span>
      <WayOut session={session} />
    </div>
  );
}

function WayOut({ session: { doc, link, base } }: SessionProps) {
  const fragment = link.fragment.value;
  if (doc.isOpening.value) return null;
  if (fragment === "") return <span class="way-out">Too large to open in the playground</span>;
  const href = base.href + (fragment ?? link.plainFragment());
  // Only the click itself may open a tab, so that comes first and the link follows.
  const onClick = async (event: MouseEvent) => {
    const tab = fragment === null && open("", "_blank");
    if (!tab) return;
    event.preventDefault();
    const whole = await link.whenReady(LINK_PATIENCE_MS);
    tab.opener = null;
    tab.location.replace(whole ? base.href + whole : href);
  };
  return (
    <a class="way-out" href={href} target="_blank" rel="noopener" onClick={onClick}>
      Open in the playground
    </a>
  );
}

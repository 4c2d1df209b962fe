// An embed is the page with less around it.
import { AssemblyPane } from "../view/assembly-pane";
import { Details, FRAMES_TAB, METADATA_TAB } from "../view/details";
import { IrPane, Problems } from "../view/ir-pane";
import type { SessionProps } from "../view/pane";
import { Notice, Status } from "../view/status";
import type { EmbedOptions } from "./options";

export function Embed({ session, options }: SessionProps & { options: EmbedOptions }) {
  const { panes, isReadOnly } = options;
  const tabs = panes.flatMap((pane) => [FRAMES_TAB, METADATA_TAB].filter(({ name }) => name === pane));
  return (
    <div class="gfxc embed">
      <Notice session={session} />
      <div class="code">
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
  const target = session.target.value;
  return (
    <div class="credit">
      <Status session={session} />
      <span>By gfxc, not LLVM{target && `, for ${target.processor} on ${target.triple}`}</span>
      <a href={session.base.href + (session.fragment.value ?? "")} target="_blank" rel="noopener">
        Open in the playground
      </a>
    </div>
  );
}

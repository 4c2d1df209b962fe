// The whole page.
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { LineNotes } from "../explain/notes";
import { ShareDialog } from "../share/dialog";
import { llcCommand } from "../share/text";
import { AssemblyPane } from "../view/assembly-pane";
import { CopyButton, OpenButton } from "../view/controls";
import { Details } from "../view/details";
import { IrPane } from "../view/ir-pane";
import type { SessionProps } from "../view/pane";
import { Notice, Status } from "../view/status";
import type { Address } from "./address";
import { type Example, Gallery } from "./examples";
import { acceptDrops, openFile } from "./files";
import { OlderRelease } from "./older-release";
import { Splitter } from "./splitter";
import { TABS } from "./tabs";
import { TargetBar } from "./target-bar";

export function App({ session, address }: SessionProps & { address: Address }) {
  const dialog = useSignal<"examples" | "share" | null>(null);
  const closeDialog = () => (dialog.value = null);
  const open = (file: File) => openFile(session, address, file);
  useEffect(() => acceptDrops(open), []);
  const pickExample = ({ source, tab }: Example) => {
    address.visit({ source }, { tab });
    document.querySelector("dialog")?.close();
  };
  const replaceSource = (source: string) =>
    address.visit({ ...session.request.value, source }, { ...session.view.value, irLines: null, assemblyLines: null });
  return (
    <div class="gfxc page">
      <header>
        <h1>
          <img src="icon.svg" alt="" width={24} height={24} /> gfxc <span class="muted">AMDGPU playground</span>
        </h1>
        <TargetBar session={session} />
        <div class="actions">
          <button type="button" onClick={() => (dialog.value = "examples")}>
            Examples
          </button>
          <OpenButton label="Open" onFile={open} />
          <button type="button" class="primary" onClick={() => (dialog.value = "share")}>
            Share
          </button>
        </div>
      </header>
      <Notice session={session}>
        <OlderRelease session={session} />
      </Notice>
      <Workspace session={session} />
      <Footer session={session} />
      {dialog.value === "examples" && <Gallery onPick={pickExample} onClose={closeDialog} />}
      {dialog.value === "share" && <ShareDialog session={session} onReplace={replaceSource} onClose={closeDialog} />}
    </div>
  );
}

function Workspace({ session }: SessionProps) {
  const [left, usualTop, topOverWideTab] = [useSignal(56), useSignal(48), useSignal(32)];
  const top = TABS.find(({ name }) => name === session.view.value.tab)?.isWide ? topOverWideTab : usualTop;
  return (
    <main style={{ "--left": `${left.value}%`, "--top": `${top.value}%` }}>
      <IrPane session={session} />
      <Splitter label="Width of the IR" direction="vertical" percent={left} />
      <AssemblyPane session={session}>
        <LineNotes session={session} />
      </AssemblyPane>
      <Splitter label="Height of the IR" direction="horizontal" percent={top} />
      <Details session={session} tabs={TABS} />
    </main>
  );
}

function Footer({ session }: SessionProps) {
  const command = llcCommand(session.request.value, session.target.value);
  return (
    <footer>
      <Status session={session} />
      <span>
        These are the results of gfxc {session.catalog.value?.version}, not LLVM's. Nothing leaves your browser.
      </span>
      <span class="command">
        For LLVM's: <code>{command}</code>
        <CopyButton label="Copy the llc command" text={() => command} />
      </span>
    </footer>
  );
}

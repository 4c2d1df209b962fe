// The whole page.
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { CopyButton, OpenButton } from "../controls/buttons";
import { readSnapshot, type Snapshot } from "../document/snapshot";
import { DraftsDialog } from "../drafts/dialog";
import type { DraftStore } from "../drafts/store";
import { LineNotes } from "../explain/notes";
import { llcCommand } from "../session/command";
import type { SessionProps } from "../session/session";
import { ShareDialog } from "../share/dialog";
import { TABS } from "../tabs/all";
import { AssemblyPane } from "../view/assembly-pane";
import { Details } from "../view/details";
import { IrPane } from "../view/ir-pane";
import { Notice, Notices, Status } from "../view/status";
import { LibraryPicker } from "../workbench/library";
import type { Address } from "./address";
import { type Example, Gallery } from "./examples";
import { acceptDrops, openFile, openSource } from "./files";
import { OlderRelease } from "./older-release";
import { Splitter } from "./splitter";
import { TargetBar } from "./target-bar";
import "./app.css";

export function App({ session, address, drafts }: SessionProps & { address: Address; drafts: DraftStore }) {
  const dialog = useSignal<"examples" | "drafts" | "share" | null>(null);
  const closeDialog = () => (dialog.value = null);
  const open = (file: File) => openFile(session, address, file);
  useEffect(() => acceptDrops(open), []);
  // Closing it by its own method gives the focus back.
  const thenClose =
    <Inputs extends unknown[]>(act: (...inputs: Inputs) => void) =>
    (...inputs: Inputs) => {
      act(...inputs);
      document.querySelector("dialog")?.close();
    };
  const pickExample = ({ source, tab }: Example) => address.visit(readSnapshot({ request: { source }, view: { tab } }));
  const replaceSource = (source: string) => address.visit(withOtherLines(session.doc.snapshot.value, source));
  useEffect(() => void (session.openAlone = (source) => openSource(session, address, source)), []);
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
          <button type="button" onClick={() => (dialog.value = "drafts")}>
            Drafts
          </button>
          <LibraryPicker session={session} open={(source) => openSource(session, address, source)} />
          <OpenButton label="Open" onFile={open} />
          <button type="button" class="primary" onClick={() => (dialog.value = "share")}>
            Share
          </button>
        </div>
      </header>
      <Notices session={session}>
        <OlderRelease session={session} />
      </Notices>
      {drafts.isFailing.value && (
        <Notice text="This browser's storage is full or turned off, so drafts are not saved. Keep the link, or save a file from Share." />
      )}
      <Workspace session={session} />
      <Footer session={session} />
      {dialog.value === "examples" && <Gallery onPick={thenClose(pickExample)} onClose={closeDialog} />}
      {dialog.value === "drafts" && (
        <DraftsDialog
          store={drafts}
          current={address.draft.value}
          onOpen={thenClose((id) => address.visitDraft(id))}
          onNew={thenClose(() => address.visit(readSnapshot({})))}
          onDelete={(id) => address.forgetDraft(id)}
          onClose={closeDialog}
        />
      )}
      {dialog.value === "share" && <ShareDialog session={session} onReplace={replaceSource} onClose={closeDialog} />}
    </div>
  );
}

/** The same state for IR that has lost some lines, without all that names a line, and without its source. */
function withOtherLines(
  { request, view, parts: { marks, scroll, source: _, ...parts } }: Snapshot,
  source: string,
): Snapshot {
  return {
    request: { ...request, source },
    view: { ...view, irLines: null, assemblyLines: null },
    parts,
    origin: null,
  };
}

function Workspace({ session }: SessionProps) {
  const [left, usualTop, topOverWideTab] = [useSignal(56), useSignal(48), useSignal(32)];
  const top = TABS.find(({ name }) => name === session.doc.view.value.tab)?.isWide ? topOverWideTab : usualTop;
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
  const command = llcCommand(session.doc.request.value, session.compilation.target.value);
  const version = session.compilation.catalog.value?.version ?? "";
  return (
    <footer>
      <Status session={session} />
      <span>
        {session.compilation.isForeign.value
          ? `This code is not gfxc's, but the figures are those of gfxc ${version}.`
          : `These are the results of gfxc ${version}, not LLVM's.`}{" "}
        Nothing leaves your browser unless you send it.
      </span>
      <span class="command" hidden={session.compilation.input.value !== "ir"}>
        For LLVM's: <code>{command}</code>
        <CopyButton label="Copy the llc command" text={() => command} />
      </span>
    </footer>
  );
}

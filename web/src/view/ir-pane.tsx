import { openSearchPanel } from "@codemirror/search";
import type { Diagnostic, Position } from "../compiler/types";
import { CopyAndDownload, CopyButton, IconButton } from "../controls/buttons";
import { mountIrEditor, offsetOf } from "../editor/ir";
import type { SessionProps } from "../session/session";
import { useEditor } from "./pane";
import "./ir-pane.css";

export function IrPane({ session, isReadOnly = false }: SessionProps & { isReadOnly?: boolean }) {
  const { parent, editor } = useEditor((element) => mountIrEditor(element, session, isReadOnly));
  const goTo = (position: Position) => {
    editor.current?.dispatch({ selection: { anchor: offsetOf(editor.current, position) }, scrollIntoView: true });
    editor.current?.focus();
  };
  const isListing = session.compilation.input.value === "assembly";
  return (
    <section class="pane ir">
      <div class="pane-head">
        <h2>{isListing ? "Machine code" : "LLVM IR"}</h2>
        <div class="tools">
          <IconButton
            icon="search"
            label="Search the IR"
            onClick={() => editor.current && openSearchPanel(editor.current)}
          />
          <CopyAndDownload
            what="the IR"
            file={isListing ? "input.s" : "input.ll"}
            text={() => session.doc.request.value.source}
          />
        </div>
      </div>
      <div class="editor" ref={parent} />
      <Problems session={session} goTo={goTo} />
    </section>
  );
}

export function Problems({ session, goTo }: SessionProps & { goTo?(position: Position): void }) {
  const item = ({ severity, message, help, location }: Diagnostic) => (
    <li class={severity}>
      <strong>{severity}</strong>{" "}
      {location && goTo && (
        <button type="button" class="link" onClick={() => goTo(location.start)}>
          {location.start.line}:{location.start.column}
        </button>
      )}{" "}
      {message}
      {help && <span class="help">{help}</span>}
    </li>
  );
  const problems = session.compilation.problems.value;
  return (
    <ul class="problems" aria-label="Diagnostics" aria-live="polite" tabIndex={problems.length > 0 ? 0 : undefined}>
      {problems.map(item)}
      <Remedy session={session} />
    </ul>
  );
}

function Remedy({ session }: SessionProps) {
  const [kind, fragment] = [session.compilation.failure.value?.kind, session.link.fragment.value];
  if (kind === "unavailable") {
    return (
      <li>
        <button type="button" onClick={() => session.retry()}>
          Try again
        </button>
      </li>
    );
  }
  if (kind !== "crashed" && kind !== "timedOut") return null;
  const link = () => session.base.href + fragment;
  return (
    <li>
      <CopyButton label="Copy a link that repeats it" look="button" text={link} disabled={!fragment} />
    </li>
  );
}

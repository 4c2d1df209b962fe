import { openSearchPanel } from "@codemirror/search";
import type { Diagnostic, Position } from "../compiler/types";
import { CopyAndDownload, CopyButton, IconButton } from "../controls/buttons";
import { inputOf, mountIrEditor, offsetOf } from "../editor/ir";
import type { SessionProps } from "../session/session";
import { useEditor } from "./pane";
import { LANGUAGES, MadeIr, SourceControls, SourceProgress, SourceRemedy } from "./source";
import "./ir-pane.css";

const LISTING = { title: "Machine code", what: "the IR", file: "input.s" };

export function IrPane({ session, isReadOnly = false }: SessionProps & { isReadOnly?: boolean }) {
  const { parent, editor } = useEditor((element) => mountIrEditor(element, session, isReadOnly));
  const goTo = (position: Position) => {
    editor.current?.dispatch({ selection: { anchor: offsetOf(editor.current, position) }, scrollIntoView: true });
    editor.current?.focus();
  };
  const { source } = session;
  const input = inputOf(session);
  const { title, what, file } = input === "assembly" ? LISTING : LANGUAGES[input];
  return (
    <section class="pane ir">
      <div class="pane-head">
        <h2 class={isReadOnly || input === "assembly" ? "" : "unseen"}>{title}</h2>
        {input !== "assembly" && <SourceControls session={session} isReadOnly={isReadOnly} />}
        <div class="tools">
          <IconButton
            icon="search"
            label={`Search ${what}`}
            onClick={() => editor.current && openSearchPanel(editor.current)}
          />
          <CopyAndDownload what={what} file={file} text={() => source.text.value} />
        </div>
      </div>
      <div class="inputs">
        <div class="editor" ref={parent} />
        {source.isActive.value && !source.state.value.hidesIr && <MadeIr session={session} />}
        <SourceProgress session={session} />
      </div>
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
  const problems = session.problems.value;
  return (
    <ul class="problems" aria-label="Diagnostics" aria-live="polite" tabIndex={problems.length > 0 ? 0 : undefined}>
      {problems.map(item)}
      <Remedy session={session} />
      <SourceRemedy session={session} />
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

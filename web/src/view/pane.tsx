// What the panes share.
import type { EditorView } from "@codemirror/view";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { CompiledFunction } from "../compiler/types";
import { isEntry, type Session, type SessionProps } from "../session/session";
import "./pane.css";

export function useEditor(mount: (parent: HTMLElement) => { view: EditorView; stops: (() => void)[] }) {
  const parent = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView | null>(null);
  useLayoutEffect(() => {
    if (!parent.current) return;
    const { view, stops } = mount(parent.current);
    editor.current = view;
    return () => {
      for (const stop of stops) stop();
      view.destroy();
    };
  }, []);
  return { parent, editor };
}

export function StaleBadge({ session }: SessionProps) {
  const title = "This is the output of an earlier input";
  return session.compilation.isStale.value ? (
    <span class="badge" title={title}>
      Stale
    </span>
  ) : null;
}

export function Empty({ session }: SessionProps) {
  const waiting = session.compilation.catalog.value ? "Compiling…" : "Loading the compiler…";
  return <p class="empty">{session.compilation.isBusy.value ? waiting : "Nothing has compiled yet."}</p>;
}

interface FunctionSelectProps extends SessionProps {
  label: string;
  functions: CompiledFunction[];
  /** Without one, the list is a menu that shows its label. */
  current?: CompiledFunction;
}

export function FunctionSelect({ session, label, functions, current }: FunctionSelectProps) {
  const names = functions.map(({ name }) => name);
  // Preact passes over a node that it has drawn before, and an edit seldom changes the names.
  const options = useMemo(() => <Options names={names} />, [JSON.stringify(names)]);
  if (functions.length < 2) return null;
  const onChange = ({ currentTarget: select }: { currentTarget: HTMLSelectElement }) => {
    session.chooseFunction(select.value);
    if (!current) select.value = "";
  };
  return (
    <select class="functions" aria-label={label} value={current?.name ?? ""} onChange={onChange}>
      {!current && (
        <option value="" hidden>
          {label}
        </option>
      )}
      {options}
    </select>
  );
}

const Options = ({ names }: { names: string[] }) => names.map((name) => <option value={name}>@{name}</option>);

/** For a tab that only entry points have. Until the user chooses a function, any will do. */
export function shownEntry(session: Session) {
  const shown = session.shownFunction.value;
  if (shown && isEntry(shown)) return shown;
  return session.chosenFunction.value ? undefined : session.compilation.functions.value.find(isEntry);
}

// What the panes share.
import type { EditorView } from "@codemirror/view";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { CompiledFunction } from "../compiler/types";
import type { Session } from "../session";

export interface SessionProps {
  session: Session;
}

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
  const title = "This is the output of the last input that compiled";
  return session.isStale.value ? (
    <span class="badge" title={title}>
      Stale
    </span>
  ) : null;
}

export function Empty({ session }: SessionProps) {
  const waiting = session.catalog.value ? "Compiling…" : "Loading the compiler…";
  return <p class="empty">{session.isBusy.value ? waiting : "Nothing has compiled yet."}</p>;
}

interface FunctionSelectProps extends SessionProps {
  label: string;
  functions: CompiledFunction[];
  /** Without one, the list is a menu that shows its label. */
  current?: CompiledFunction;
}

export function FunctionSelect({ session, label, functions, current }: FunctionSelectProps) {
  if (functions.length < 2) return null;
  const onChange = ({ currentTarget: select }: { currentTarget: HTMLSelectElement }) => {
    goToFunction(session, select.value);
    if (!current) select.value = "";
  };
  return (
    <select class="functions" aria-label={label} value={current?.name ?? ""} onChange={onChange}>
      {!current && (
        <option value="" hidden>
          {label}
        </option>
      )}
      {functions.map(({ name }) => (
        <option value={name}>@{name}</option>
      ))}
    </select>
  );
}

export function goToFunction(session: Session, name: string) {
  const found = session.functions.value.find((each) => each.name === name);
  session.show({ function: name });
  if (found) session.picked.value = { ir: found.irLine ? [found.irLine] : [], assembly: [found.lines[0]] };
}

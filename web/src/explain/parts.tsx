// What the explaining tabs share.
import type { ComponentChildren } from "preact";
import type { CompiledFunction, RegisterFile } from "../compiler/types";
import { FunctionSelect, type SessionProps } from "../view/pane";
import { type Explained, type Loaded, useExplanation } from "./answers";

export const FILES: Record<RegisterFile, string> = { vgpr: "VGPR", agpr: "AGPR", sgpr: "SGPR" };

export interface ViewProps extends SessionProps {
  found: Explained;
}

export function Waiting({ loaded }: { loaded: Loaded<unknown> }) {
  if (loaded.failure !== null) return <p class="error">The compiler gave no answer: {loaded.failure}.</p>;
  return loaded.value ? null : <p class="empty">Working it out…</p>;
}

interface AboutProps extends SessionProps {
  View(props: ViewProps): ComponentChildren;
  /** By default, all. */
  functions?: CompiledFunction[];
  whenNone?: string;
  needsPasses?: boolean;
}

/** A view of the explanation of the function that the user has chosen. */
export function AboutFunction({ session, View, functions = session.functions.value, ...options }: AboutProps) {
  const current = functions.find((each) => each === session.shownFunction.value) ?? functions[0];
  const loaded = useExplanation(session, current, options.needsPasses ? "passes" : "tab");
  if (!current) return <p class="empty">{options.whenNone ?? "The module defines no functions."}</p>;
  return (
    <div class="explained" aria-busy={loaded.isPending}>
      <FunctionSelect session={session} label="Function" functions={functions} current={current} />
      <Waiting loaded={loaded} />
      {loaded.value && <View session={session} found={loaded.value} />}
    </div>
  );
}

export function AssemblyLink({
  session,
  line,
  children,
}: SessionProps & { line: number; children?: ComponentChildren }) {
  return (
    <button
      type="button"
      class="link"
      title="Mark it in the assembly"
      onClick={() => session.pickLine("assembly", line)}
    >
      {children ?? `line ${line}`}
    </button>
  );
}

/** A line of IR, without its attachments and attributes' numbers. */
export const irText = (found: Explained, line: number | null) =>
  (found.irLines[(line ?? 0) - 1] ?? "").trim().replace(/(,? (![\w.]+ !\d+|#\d+))+$/, "");

interface IrLinkProps extends ViewProps {
  line: number | null;
  name?: string | undefined;
  onClick?(): void;
}

/** A line of IR that marks itself in the editor. A parameter's line is its function's, so its name is shown instead. */
export function IrLink({ session, found, line, name, onClick }: IrLinkProps) {
  if (line === null) return <span class="muted">{name || "made by the compiler"}</span>;
  const text = irText(found, line);
  const isElsewhere = name && !text.startsWith(name) && !text.startsWith(`%"${name.slice(1)}"`);
  return (
    <button type="button" class="link ir-link" title={text} onClick={onClick ?? (() => session.pickLine("ir", line))}>
      <span class="muted">{line}</span>
      <code>{isElsewhere ? (text.startsWith("define") ? `${name} (argument)` : `${name} in ${text}`) : text}</code>
    </button>
  );
}

interface ChoiceProps<T> {
  label: string;
  options: [value: T, title: string][];
  value: T;
  onChange(value: T): void;
}

/** A row of buttons, of which one is pressed. */
export function Choice<T>({ label, options, value, onChange }: ChoiceProps<T>) {
  return (
    <fieldset class="choice" aria-label={label}>
      {options.map(([option, title]) => (
        <button type="button" class="quiet" aria-pressed={option === value} onClick={() => onChange(option)}>
          {title}
        </button>
      ))}
    </fieldset>
  );
}

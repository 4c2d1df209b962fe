// What the explaining tabs share.
import type { ComponentChildren } from "preact";
import type { CompiledFunction, RegisterFile } from "../compiler/types";
import type { SessionProps } from "../session/session";
import { FunctionSelect } from "../view/pane";
import { Waiting } from "../view/work";
import { type Explained, useExplanation } from "./explanation";
import "./parts.css";

export const FILES: Record<RegisterFile, string> = { vgpr: "VGPR", agpr: "AGPR", sgpr: "SGPR" };

export interface ViewProps extends SessionProps {
  found: Explained;
}

interface AboutProps extends SessionProps {
  View(props: ViewProps): ComponentChildren;
  /** By default, the one that all tabs are about. */
  current?: CompiledFunction | undefined;
  needsPasses?: boolean;
}

/** A view of the explanation of the function that the user has chosen. */
export function AboutFunction({ session, View, current = session.shownFunction.value, needsPasses }: AboutProps) {
  const { work, found } = useExplanation(session, current, needsPasses);
  if (!current) return <p class="empty">The module defines no functions.</p>;
  return (
    <div class="explained" aria-busy={work.isBusy}>
      <FunctionSelect
        session={session}
        label="Function"
        functions={session.compilation.functions.value}
        current={current}
      />
      {found ? <View session={session} found={found} /> : <Waiting work={{ ...work, done: null }} />}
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
      onClick={() => session.marks.pickLine("assembly", line)}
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
    <button
      type="button"
      class="link ir-link"
      title={text}
      onClick={onClick ?? (() => session.marks.pickLine("ir", line))}
    >
      <span class="muted">{line}</span>
      <code>{isElsewhere ? (text.startsWith("define") ? `${name} (argument)` : `${name} in ${text}`) : text}</code>
    </button>
  );
}

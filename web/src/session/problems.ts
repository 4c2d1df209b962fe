// The diagnostics of the text that the user has typed, where that is not the IR that is compiled.
import type { Failure } from "../compiler/jobs";
import type { Diagnostic } from "../compiler/types";
import type { Source } from "./source";

const FAILURES: Record<Failure["kind"], (message: string) => string> = {
  crashed: (message) => `Making the IR failed; your text is kept. This is a bug in gfxc: ${message}`,
  timedOut: (message) => `clang gave ${message} and was stopped; your text is kept.`,
  unavailable: (message) => `The download failed: ${message}.`,
  refused: (message) => message,
  superseded: () => "Cancelled, so there is no code for this text.",
};

/** `compiled` are the compiler's, which name lines of the IR. */
export function problemsOf(source: Source, compiled: Diagnostic[]): Diagnostic[] {
  if (!source.isActive.value) return compiled;
  const failure = source.failure.value;
  if (failure)
    return [{ severity: "error", message: FAILURES[failure.kind](failure.message), help: null, location: null }];
  const inSource = (diagnostic: Diagnostic): Diagnostic => {
    const irLine = diagnostic.location?.start.line;
    if (!irLine) return diagnostic;
    const line = source.sourceLine(irLine);
    if (!line) return { ...diagnostic, message: `${diagnostic.message} (line ${irLine} of the IR)`, location: null };
    if (source.language.value === "ir") return diagnostic;
    const text = source.text.value.split("\n")[line - 1] ?? "";
    const [start, end] = [Math.max(text.search(/\S/), 0) + 1, [...text].length + 1];
    return { ...diagnostic, location: { start: { line, column: start }, end: { line, column: end } } };
  };
  return [...source.diagnostics.value, ...(source.status.value === "ready" ? compiled.map(inSource) : [])];
}

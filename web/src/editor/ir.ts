// The input's editor, which reports edits to the session, and the one that shows the IR made from source. Both show
// diagnostics in place.
import { autocompletion, type CompletionContext } from "@codemirror/autocomplete";
import { history, historyKeymap } from "@codemirror/commands";
import { diagnosticCount, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { Compartment, EditorState, type Transaction } from "@codemirror/state";
import { EditorView, keymap, placeholder } from "@codemirror/view";
import { computed, effect, untracked } from "@preact/signals";
import type { Diagnostic, Position } from "../compiler/types";
import type { Typing } from "../document/document";
import type { Session } from "../session/session";
import { difference } from "../text/difference";
import { cLanguage } from "./c";
import {
  commonExtensions,
  followRelated,
  fromSession,
  type LineMap,
  lineAt,
  numberGutter,
  selectLines,
} from "./editor";
import { FlatText } from "./flat-text";
import { assemblyLanguage, irLanguage } from "./languages";
import { followScroll } from "./scroll";
import { spellSignature } from "./signature";

const MOST_OF_THE_TEXT = 0.9;
const ALL_LINES: LineMap = { toWhole: (line) => line, toShown: (line) => line };
/** It has only part of the pane's width. */
const sourceCode = [cLanguage, EditorView.lineWrapping];
const INPUTS = {
  ir: { label: "LLVM IR", language: irLanguage },
  assembly: { label: "Machine code", language: assemblyLanguage },
  hip: { label: "HIP source", language: sourceCode },
  opencl: { label: "OpenCL source", language: sourceCode },
};

/** What the input's editor holds. */
export const inputOf = ({ source, compilation }: Session) =>
  source.language.value === "ir" ? compilation.input.value : source.language.value;

export function mountIrEditor(parent: HTMLElement, session: Session, isReadOnly: boolean) {
  const { source } = session;
  const role = computed(() => (source.isActive.value ? "source" : "ir"));
  const language = new Compartment();
  const highlighting = computed(() => INPUTS[inputOf(session)].language);
  const extensions = [
    commonExtensions(session, role, () => INPUTS[untracked(() => inputOf(session))].label, ALL_LINES),
    numberGutter(ALL_LINES),
    history(),
    keymap.of([...historyKeymap, ...lintKeymap]),
    autocompletion({ override: [(context) => completeIntrinsic(session, context)], icons: false }),
  ];
  const flat = new FlatText();
  const view = new EditorView({
    parent,
    // The session hears first, so that the compiler works while the editor draws.
    dispatchTransactions(transactions, view) {
      for (const each of transactions) if (each.docChanged) source.edit(flat.after(each), typingOf(each));
      view.update(transactions);
    },
  });
  const stops = [
    effect(() => {
      session.doc.opened.value;
      untracked(() => {
        const isOpening = session.doc.isOpening.value;
        const own = [
          placeholder(isOpening ? "Opening…" : "Paste LLVM IR, HIP, OpenCL or AMDGPU assembly here"),
          language.of(highlighting.value),
          EditorState.readOnly.of(isReadOnly || isOpening),
        ];
        view.setState(EditorState.create({ doc: source.text.value, extensions: [extensions, own] }));
        view.scrollDOM.scrollTo(0, 0);
        if (!source.isActive.value) selectLines(view, session.doc.view.value.irLines, ALL_LINES);
      });
    }),
    // An editor takes no change while it is reporting one.
    computed(() => inputOf(session)).subscribe(() =>
      queueMicrotask(() => view.dispatch({ effects: language.reconfigure(highlighting.value) })),
    ),
    followDiagnostics(view, () => session.problems.value),
    followRelated(session, role, view, ALL_LINES),
    followScroll(session, "ir", view, ALL_LINES),
  ];
  return { view, stops };
}

function typingOf({ changes, startState }: Transaction): Typing {
  let removed = 0;
  changes.iterChangedRanges((from, to) => (removed += to - from));
  return removed > MOST_OF_THE_TEXT * startState.doc.length ? "discards" : "adds";
}

export function madeIrTitle({ source }: Session) {
  const { language, optimizes } = source.state.value;
  return language !== "ir" ? "LLVM IR" : optimizes ? "Optimised IR" : "Linked IR";
}

export function mountMadeIr(parent: HTMLElement, session: Session) {
  const extensions = [
    commonExtensions(session, "ir", () => untracked(() => madeIrTitle(session)), ALL_LINES),
    numberGutter(ALL_LINES),
    irLanguage,
    EditorState.readOnly.of(true),
  ];
  const view = new EditorView({ parent, extensions });
  const ir = computed(() => session.doc.request.value.source);
  const stops = [
    ir.subscribe((text) => {
      const isFirst = view.state.doc.length === 0;
      view.dispatch({ changes: difference(view.state.doc.toString(), text), annotations: fromSession.of(true) });
      // The lines above the first function are long, and say little.
      const start = text.search(/^define /m);
      const write = (top: number) => (view.scrollDOM.scrollTop = top);
      if (isFirst && start > 0) view.requestMeasure({ read: () => view.lineBlockAt(start).top, write });
    }),
    followDiagnostics(view, () => session.compilation.problems.value),
    followRelated(session, "ir", view, ALL_LINES),
  ];
  return { view, stops };
}

function followDiagnostics(view: EditorView, diagnostics: () => Diagnostic[]) {
  return effect(() => {
    const found = diagnostics();
    queueMicrotask(() => {
      const placed = found.flatMap((each) => inPlace(view, each));
      if (placed.length + diagnosticCount(view.state) > 0) view.dispatch(setDiagnostics(view.state, placed));
    });
  });
}

/** The compiler counts characters, and JavaScript UTF-16 units. */
export function offsetOf(view: EditorView, { line, column }: Position) {
  const { from, text } = lineAt(view, line);
  return from + [...text.slice(0, 2 * column)].slice(0, column - 1).join("").length;
}

function inPlace(view: EditorView, { severity, message, help, location }: Diagnostic) {
  if (!location) return [];
  return {
    from: offsetOf(view, location.start),
    to: offsetOf(view, location.end),
    severity: severity === "note" ? ("info" as const) : severity,
    message: help ? `${message}\n${help}` : message,
  };
}

function completeIntrinsic(session: Session, context: CompletionContext) {
  const name = context.matchBefore(/@ll[\w.]*/);
  const intrinsics = session.compilation.catalog.peek()?.intrinsics;
  if (!name || !intrinsics) return null;
  return {
    from: name.from + 1,
    options: intrinsics.map(([label, signature]) => ({ label, detail: spellSignature(signature) })),
    validFor: /^[\w.]*$/,
  };
}

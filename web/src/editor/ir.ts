// The IR editor: it reports edits to the session, and shows the session's diagnostics in place.
import { autocompletion, type CompletionContext } from "@codemirror/autocomplete";
import { history, historyKeymap } from "@codemirror/commands";
import { lintKeymap, setDiagnostics } from "@codemirror/lint";
import { Compartment, EditorState, Prec } from "@codemirror/state";
import { EditorView, keymap, placeholder } from "@codemirror/view";
import { effect, untracked } from "@preact/signals";
import type { Diagnostic, Position } from "../compiler/types";
import type { Session } from "../session/session";
import { commonExtensions, followRelated, type LineMap, lineAt, numberGutter, selectLines } from "./editor";
import { assemblyLanguage, irLanguage } from "./languages";
import { followScroll } from "./scroll";
import { spellSignature } from "./signature";

const MOST_OF_THE_TEXT = 0.9;
const ALL_LINES: LineMap = { toWhole: (line) => line, toShown: (line) => line };

export function mountIrEditor(parent: HTMLElement, session: Session, isReadOnly: boolean) {
  const language = new Compartment();
  const extensions = [
    EditorView.updateListener.of(({ docChanged, changes, startState, state }) => {
      if (!docChanged) return;
      let removed = 0;
      changes.iterChangedRanges((from, to) => (removed += to - from));
      const typing = removed > MOST_OF_THE_TEXT * startState.doc.length ? "discards" : "adds";
      // `toString` adds line to line, and a string made that way is slow to read for the first time.
      session.doc.edit({ source: state.doc.toJSON().join("\n") }, typing);
    }),
    commonExtensions(session, "ir", "LLVM IR", ALL_LINES),
    numberGutter(ALL_LINES),
    language.of(irLanguage),
    history(),
    keymap.of([...historyKeymap, ...lintKeymap]),
    autocompletion({ override: [(context) => completeIntrinsic(session, context)], icons: false }),
  ];
  const view = new EditorView({ parent });
  const stops = [
    effect(() => {
      session.doc.opened.value;
      untracked(() => {
        const isOpening = session.doc.isOpening.value;
        const own = [
          placeholder(isOpening ? "Opening…" : "Paste LLVM IR here, or AMDGPU assembly"),
          EditorState.readOnly.of(isReadOnly || isOpening),
        ];
        view.setState(EditorState.create({ doc: session.doc.request.value.source, extensions: [extensions, own] }));
        view.scrollDOM.scrollTo(0, 0);
        selectLines(view, session.doc.view.value.irLines, ALL_LINES);
      });
    }),
    effect(() => {
      const found = session.compilation.failure.value
        ? []
        : (session.compilation.latest.value?.report.diagnostics ?? []);
      const placed = found.flatMap((each) => inPlace(view, each));
      view.dispatch(setDiagnostics(view.state, placed));
    }),
    effect(() => {
      const [input] = [session.compilation.input.value, session.doc.opened.value];
      const label = Prec.high(EditorView.contentAttributes.of({ "aria-label": "Machine code" }));
      const own = input === "assembly" ? [assemblyLanguage, label] : irLanguage;
      // An editor takes no change while it is reporting one.
      queueMicrotask(() => language.get(view.state) !== own && view.dispatch({ effects: language.reconfigure(own) }));
    }),
    followRelated(session, "ir", view, ALL_LINES),
    followScroll(session, "ir", view, ALL_LINES),
  ];
  return { view, stops };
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

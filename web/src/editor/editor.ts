// What the IR and assembly editors share: keys, search, selecting lines, and marking the other pane's lines.
import { defaultKeymap } from "@codemirror/commands";
import { syntaxHighlighting } from "@codemirror/language";
import { search, searchKeymap } from "@codemirror/search";
import { Annotation, type Extension, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, drawSelection, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { effect, type ReadonlySignal, untracked } from "@preact/signals";
import type { Editor } from "../session/marks";
import type { Session } from "../session/session";
import { theme } from "./theme";
import "./editor.css";

/** Marks a change that comes from the session, and must not be reported back to it. */
export const fromSession = Annotation.define<true>();

/** Between the lines that the editor has and those of the whole text, some of which a filter may hide. */
export interface LineMap {
  toWhole(shown: number): number;
  /** A hidden line gives the next that is shown. */
  toShown(whole: number): number;
}

const setRelated = StateEffect.define<DecorationSet>();
const relatedLine = Decoration.line({ class: "related" });
const relatedField = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (marks, { effects, changes }) => effects.find((each) => each.is(setRelated))?.value ?? marks.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

export function lineAt(view: EditorView, number: number) {
  return view.state.doc.line(Math.max(1, Math.min(number, view.state.doc.lines)));
}

/** Clicking a number selects its line, and with Shift all lines up to it. */
export function numberGutter(lines: LineMap): Extension {
  const mousedown = (view: EditorView, { from, to }: { from: number; to: number }, event: Event) => {
    const anchor = view.state.doc.lineAt((event as MouseEvent).shiftKey ? view.state.selection.main.anchor : from);
    view.dispatch({
      selection: anchor.from <= from ? { anchor: anchor.from, head: to } : { anchor: anchor.to, head: from },
    });
    view.focus();
    return true;
  };
  return lineNumbers({ formatNumber: (shown) => String(lines.toWhole(shown)), domEventHandlers: { mousedown } });
}

/** The input's editor holds IR or source, by turns. */
type Role = Editor | ReadonlySignal<Editor>;
const editorOf = (role: Role) => (typeof role === "string" ? role : role.value);

export function commonExtensions(
  session: Session,
  role: Role,
  label: string | (() => string),
  lines: LineMap,
): Extension {
  const wholeLine = (view: EditorView, position: number) => lines.toWhole(view.state.doc.lineAt(position).number);
  let hoveredLine = 0;
  const hover = (line: number) => {
    if (line !== hoveredLine) session.marks.hovered.value = session.marks.relate(editorOf(role), [line, line]);
    hoveredLine = line;
  };
  return [
    theme,
    drawSelection(),
    syntaxHighlighting(classHighlighter),
    search({ top: true }),
    keymap.of([...searchKeymap, ...defaultKeymap]),
    relatedField,
    EditorView.contentAttributes.of(() => ({
      "aria-label": typeof label === "string" ? label : label(),
      tabindex: "0",
    })),
    EditorView.domEventHandlers({
      mousemove: (event, view) => hover(wholeLine(view, view.lineBlockAtHeight(event.clientY - view.documentTop).from)),
      mouseleave: () => hover(0),
      keydown: () => hover(0),
      beforeinput: typeOverSelection,
    }),
    EditorView.updateListener.of(({ view, selectionSet, docChanged, transactions }) => {
      if (!selectionSet || transactions.some((each) => each.annotation(fromSession))) return;
      const { from, to, empty } = view.state.selection.main;
      const range: [number, number] = [wholeLine(view, from), wholeLine(view, Math.max(from, to - 1))];
      const pane = editorOf(role);
      if (pane !== "source") session.doc.show({ [`${pane}Lines`]: empty ? null : range });
      // Text that has just been typed has no assembly yet.
      if (!docChanged) session.marks.pickRange(pane, range);
    }),
  ];
}

/** Left to itself, Chromium gives the new text the old one's colour in a style attribute, which our policy forbids. */
function typeOverSelection({ inputType, data }: InputEvent, view: EditorView) {
  if (inputType !== "insertText" || data === null || view.state.selection.main.empty) return false;
  if (!view.state.readOnly)
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
  return true;
}

export function selectLines(view: EditorView, range: [number, number] | null, lines: LineMap) {
  if (!range) return;
  const [anchor, head] = [lineAt(view, lines.toShown(range[0])).from, lineAt(view, lines.toShown(range[1])).to];
  view.dispatch({ selection: { anchor, head }, annotations: fromSession.of(true) });
}

/** Scrolls the editor alone. CodeMirror's own way would move the page around it too. */
export function reveal(view: EditorView, position: number) {
  view.requestMeasure({
    read: () => view.lineBlockAt(Math.min(position, view.state.doc.length)),
    write: ({ top, bottom }) => {
      const { scrollTop, clientHeight } = view.scrollDOM;
      const isInView = top >= scrollTop && bottom + view.documentPadding.top <= scrollTop + clientHeight;
      if (!isInView) view.scrollDOM.scrollTop = top - clientHeight / 4;
    },
  });
}

/** Keeps the related lines marked. Returns the function that stops it. */
export function followRelated(session: Session, role: Role, view: EditorView, lines: LineMap) {
  const starts = (whole: number[]) => whole.map((line) => lineAt(view, lines.toShown(line)).from);
  const stopMarking = effect(() => {
    const pane = editorOf(role);
    const related = session.marks.linesIn(pane, session.marks.hovered.value ?? session.marks.picked.value);
    const [style, own] = session.marks.styled[pane === "source" ? "ir" : pane].value;
    const styled = session.marks.linesIn(pane, { ir: own, assembly: own });
    // An editor takes no change while it is reporting one.
    queueMicrotask(() => {
      const marks = starts(related).map((start) => relatedLine.range(start));
      const styledLine = Decoration.line({ class: style });
      for (const start of starts(styled)) marks.push(styledLine.range(start));
      if (marks.length + view.state.field(relatedField).size === 0) return;
      view.dispatch({ effects: setRelated.of(Decoration.set(marks, true)) });
    });
  });
  const stopScrolling = effect(() => {
    const picked = session.marks.picks.value > 0 ? untracked(() => session.marks.picked.value) : null;
    const firstIn = (pane: Editor) => (picked?.pickedIn === pane ? undefined : session.marks.linesIn(pane, picked)[0]);
    const first = untracked(() => firstIn(editorOf(role)));
    if (first !== undefined) queueMicrotask(() => reveal(view, lineAt(view, lines.toShown(first)).from));
  });
  return () => {
    stopMarking();
    stopScrolling();
  };
}

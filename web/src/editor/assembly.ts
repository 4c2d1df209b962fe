// The assembly listing. Its line numbers are those of the whole text, whatever the filters hide.
import { Compartment, EditorState } from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, gutter } from "@codemirror/view";
import { computed, effect, untracked } from "@preact/signals";
import type { CompiledFunction, Encoding, Instruction, Reason } from "../compiler/types";
import type { Gauge } from "../session/marks";
import type { Session } from "../session/session";
import { hex } from "../text/format";
import { firstAtLeast, firstWhere } from "../text/sorted";
import { commonExtensions, followRelated, fromSession, type LineMap, numberGutter, selectLines } from "./editor";
import { assemblyLanguage } from "./languages";
import { Listing } from "./listing";
import { followScroll } from "./scroll";

/** The reasons that an instruction's own text does not give away. */
const NOTED_REASONS: Partial<Record<Reason, string>> = {
  spill: "spill",
  reload: "reload",
  hazard: "hazard",
  frame: "frame",
};

const MOST_UNSEEN_LINES = 200;

export function mountAssemblyEditor(parent: HTMLElement, session: Session) {
  const listing = new Listing();
  let functions: CompiledFunction[] = [];
  let hadEncodings: boolean | undefined;
  const lines: LineMap = {
    toWhole: (shown) => listing.numbers[shown - 1] ?? listing.numbers.at(-1) ?? 1,
    toShown: (whole) => firstAtLeast(listing.numbers, whole) + 1,
  };
  const instructionAt: InstructionAt = (view, position) =>
    findInstruction(functions, lines.toWhole(view.state.doc.lineAt(position).number));
  const gutters = new Compartment();
  const gauge = new Compartment();
  const view = new EditorView({
    parent,
    extensions: [
      commonExtensions(session, "assembly", "Assembly", lines),
      assemblyLanguage,
      gutters.of([]),
      gauge.of([]),
      reasonNotes(instructionAt),
      EditorState.readOnly.of(true),
      EditorState.tabSize.of(2),
      EditorView.contentAttributes.of({ inputmode: "none" }),
    ],
  });

  const showDirectives = computed(() => session.doc.view.value.showDirectives);
  const hideComments = computed(() => session.doc.view.value.hideComments);
  const showListing = effect(() => {
    const answer = session.compilation.good.value;
    const assembly = answer?.report.assembly ?? "";
    const changes = view.state.changes(listing.update(assembly, showDirectives.value, hideComments.value));
    functions = answer?.report.functions ?? [];
    const hasEncodings = answer?.request.encodings ?? false;
    // A change of the text has the gutters read their lines again. New gutters would be drawn from nothing.
    const keepsGutters = !changes.empty && hasEncodings === hadEncodings;
    hadEncodings = hasEncodings;
    const encodings = hasEncodings ? encodingGutter(instructionAt) : [];
    untracked(() => {
      const change = view.state.update({
        changes,
        selection: { anchor: 0 },
        effects: keepsGutters ? [] : gutters.reconfigure([numberGutter(lines), encodings]),
        annotations: fromSession.of(true),
      });
      // While it is out of sight, CodeMirror draws every line that a change adds. A new state draws a screenful.
      if (view.inView || change.newDoc.lines < change.startState.doc.lines + MOST_UNSEEN_LINES) view.dispatch(change);
      else view.setState(change.state);
      if (answer) selectLines(view, session.doc.view.value.assemblyLines, lines);
    });
  });
  const showGauge = effect(() => {
    const read = session.marks.gauge.value;
    // An editor takes no change while it is reporting one.
    queueMicrotask(() => view.dispatch({ effects: gauge.reconfigure(read ? gaugeGutter(read, lines) : []) }));
  });
  const followers = [followRelated, followScroll].map((follow) => follow(session, "assembly", view, lines));
  return { view, stops: [showListing, showGauge, ...followers] };
}

type InstructionAt = (view: EditorView, position: number) => Instruction | undefined;

/** It reads the instructions of one function only, so that the others' are not decoded. */
function findInstruction(functions: CompiledFunction[], line: number) {
  const instructions = functions[firstWhere(functions, ({ lines }) => lines[1] >= line)]?.instructions ?? [];
  const found = instructions[firstWhere(instructions, (each) => each.line >= line)];
  return found?.line === line ? found : undefined;
}

function reasonNotes(instructionAt: InstructionAt) {
  return EditorView.decorations.of((view) => {
    const notes = [];
    for (let at = view.viewport.from; at < view.viewport.to; at = view.state.doc.lineAt(at).to + 1) {
      const note = NOTED_REASONS[instructionAt(view, at)?.reason ?? "selected"];
      // A comment that is showing says it already.
      if (note && !view.state.doc.lineAt(at).text.includes(";"))
        notes.push(Decoration.line({ attributes: { "data-reason": note } }).range(at));
    }
    return Decoration.set(notes);
  });
}

class EncodingMarker extends GutterMarker {
  readonly text: string;

  constructor({ offset, dwords }: Encoding) {
    super();
    this.text = `${hex(offset, 4)}: ${dwords.map((dword) => hex(dword, 8)).join(" ")}`;
  }

  override eq(other: EncodingMarker) {
    return this.text === other.text;
  }

  override toDOM() {
    return document.createTextNode(this.text);
  }
}

function encodingGutter(instructionAt: InstructionAt) {
  return gutter({
    class: "encodings",
    lineMarker(view, { from }) {
      const encoding = instructionAt(view, from)?.encoding;
      return encoding ? new EncodingMarker(encoding) : null;
    },
  });
}

class GaugeMarker extends GutterMarker {
  constructor(
    readonly level: number,
    readonly peak: number,
  ) {
    super();
  }

  override eq(other: GaugeMarker) {
    return this.level === other.level && this.peak === other.peak;
  }

  override toDOM() {
    const bar = Object.assign(document.createElement("span"), { textContent: String(this.level) });
    bar.style.setProperty("--share", `${(100 * this.level) / Math.max(this.peak, 1)}%`);
    return bar;
  }
}

function gaugeGutter(read: Gauge, lines: LineMap) {
  return gutter({
    class: "gauge",
    lineMarker(view, { from }) {
      const reading = read(lines.toWhole(view.state.doc.lineAt(from).number));
      return reading && new GaugeMarker(reading.level, reading.peak);
    },
  });
}

// The lines of the two panes that belong together, and the other marks that tabs put beside them.
import { computed, effect, signal, untracked } from "@preact/signals";
import type { CompiledFunction } from "../compiler/types";
import type { Doc } from "../document/document";
import { definePart } from "../document/part";
import { field } from "../document/snapshot";
import type { Compilation } from "./compilation";
import type { Source } from "./source";

export type Pane = "ir" | "assembly";
/** The source has an editor beside the IR that is made from it. */
export type Editor = Pane | "source";

export interface Related {
  ir: number[];
  assembly: number[];
  pickedIn?: Editor;
}

/** A count to show beside a line of the assembly, and the largest such count. */
export type Gauge = (line: number) => { level: number; peak: number } | null;

/** A range of one pane with all that belongs to it, or else these very lines. */
const PICK = definePart("marks", {
  pane: field.oneOf(["ir", "assembly", "source"]),
  range: field.range,
  ir: field.lines,
  assembly: field.lines,
});

const NO_PICK = { pane: "ir" as Editor, range: null, ir: [], assembly: [] };

export class Marks {
  readonly hovered = signal<Related | null>(null);
  readonly picked = computed((): Related | null => {
    const { pane, range, ir, assembly } = PICK.of(this.doc);
    if (range) return this.relate(pane, range);
    return ir.length + assembly.length > 0 && this.compilation.good.value ? { ir, assembly } : null;
  });
  /** Counts the user's picks. The panes scroll to each, but for the one that it was made in. */
  readonly picks = signal(0);
  /** Lines that a view has given a style, by its class. */
  readonly styled = { ir: signal<[string, number[]]>(["", []]), assembly: signal<[string, number[]]>(["", []]) };
  readonly gauge = signal<Gauge | null>(null);

  constructor(
    private readonly doc: Doc,
    private readonly compilation: Compilation,
    private readonly source: Source,
  ) {
    // Marks name lines, and so belong to one request's output.
    let opened = -1;
    effect(() => {
      const isEdit = doc.request.value && opened === doc.opened.value;
      opened = doc.opened.value;
      untracked(() => {
        this.hovered.value = null;
        if (!isEdit) return;
        this.clear();
        doc.show({ assemblyLines: null });
      });
    });
  }

  /** What belongs to some lines of one pane, as long as the assembly is that of the IR on screen. */
  relate(pane: Editor, [first, last]: [number, number]): Related | null {
    if (this.compilation.good.value?.asked.source !== this.doc.request.value.source) return null;
    const isPicked = (line: number, irLine: number | null) => {
      const own = pane === "assembly" ? line : pane === "ir" ? irLine : (this.source.sourceLine(irLine ?? 0) ?? null);
      return own !== null && first <= own && own <= last;
    };
    const within = ({ instructions, secondIrLines }: CompiledFunction) => [
      ...instructions.filter(({ line, irLine }) => isPicked(line, irLine)),
      ...secondIrLines.filter((pair) => isPicked(...pair)).map(([line, irLine]) => ({ line, irLine })),
    ];
    const found = this.compilation.functions.value.flatMap(within);
    const ir =
      pane === "source"
        ? this.source.irLines([first, last])
        : [...new Set(found.flatMap(({ irLine }) => irLine ?? []))];
    const assembly = [...new Set(found.map(({ line }) => line))].sort((a, b) => a - b);
    return found.length + ir.length > 0 ? { ir, assembly, pickedIn: pane } : null;
  }

  /** Which of an editor's lines these lines of the panes stand for. */
  linesIn(editor: Editor, lines: Record<Pane, number[]> | null) {
    if (editor !== "source") return lines?.[editor] ?? [];
    return [...new Set(lines?.ir.flatMap((line) => this.source.sourceLine(line) ?? []))];
  }

  /** For the cursor or the selection of an editor. */
  pickRange(pane: Editor, range: [number, number]) {
    PICK.set(this.doc, { ...NO_PICK, pane, range });
    this.picks.value++;
  }

  /** Marks a line, and what belongs to it in the other pane. */
  pickLine(pane: Pane, line: number) {
    this.pick({ ir: [], assembly: [], ...this.relate(pane, [line, line]), [pane]: [line] });
  }

  pick({ ir, assembly }: Related) {
    PICK.set(this.doc, { ...NO_PICK, ir, assembly });
    this.picks.value++;
  }

  clear() {
    PICK.set(this.doc, NO_PICK);
  }

  /** Returns the function that takes the style off again. */
  style(pane: Pane, style: string, lines: number[]) {
    this.styled[pane].value = [style, lines];
    return () => {
      this.styled[pane].value = ["", []];
    };
  }
}

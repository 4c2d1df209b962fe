// One playground's state: what the user asked for, and the compiler's answers. The page and each embed have one.
import { batch, computed, signal } from "@preact/signals";
import type { Compiler, Failure } from "./compiler/jobs";
import type { Catalog, LinkState, Report, Request, View } from "./compiler/types";

const TYPING_PAUSE_MS = 150;
/** For more text than this, the link and the metadata take long enough to hold up the assembly. */
const isSmall = (text: string) => text.length < 20_000;

export const DEFAULT_REQUEST: Request = {
  source: "",
  triple: "",
  cpu: "",
  mattr: "",
  optLevel: 2,
  fileType: "asm",
  codeObjectVersion: 0,
  encodings: false,
  recursionDepth: 0,
  indirectCallees: null,
  dynamicLdsBytes: 0,
  groupSize: 0,
  explain: "",
  explainPasses: false,
};

export const DEFAULT_VIEW: View = {
  tab: "frames",
  irLines: null,
  assemblyLines: null,
  showDirectives: false,
  hideComments: false,
  function: "",
  pass: 0,
  baseline: null,
  launch: null,
  listing: "",
  codeObject: "",
};

export interface Answer {
  request: Request;
  report: Report;
  milliseconds: number;
}

export type Pane = "ir" | "assembly";

/** Lines of the two panes that belong together. The pane that they were picked in does not scroll to them. */
export interface Related {
  ir: number[];
  assembly: number[];
  pickedIn?: Pane;
}

/** A count to show beside a line of the assembly, and the largest such count. */
export type Gauge = (line: number) => { level: number; peak: number } | null;

let sessionCount = 0;

export class Session {
  readonly request = signal(DEFAULT_REQUEST);
  readonly view = signal(DEFAULT_VIEW);
  /** Counts the times that the whole state was replaced. */
  readonly opened = signal(0);
  /** The newest answer, and the newest that has assembly. */
  readonly latest = signal<Answer | null>(null);
  readonly good = signal<Answer | null>(null);
  /** Set if the compiler gave no answer to the newest request that it has finished with. */
  readonly failure = signal<Failure | null>(null);
  readonly isBusy = signal(false);
  readonly catalog = signal<Catalog | null>(null);
  /** The fragment of a link to the current state. It is null while one is being made, and empty if none can be. */
  readonly fragment = signal<string | null>(null);
  readonly notice = signal<string | null>(null);
  /** The link that is open, if another version made it and got different output. */
  readonly olderLink = signal<{ version: string; fragment: string } | null>(null);
  readonly hovered = signal<Related | null>(null);
  readonly picked = signal<Related | null>(null);
  /** Lines that a view has given a style, by its class. */
  readonly styled = { ir: signal<[string, number[]]>(["", []]), assembly: signal<[string, number[]]>(["", []]) };
  readonly gauge = signal<Gauge | null>(null);
  readonly functionName = computed(() => this.view.value.function);

  readonly isStale = computed(
    () => this.good.value !== null && (this.failure.value !== null || this.good.value !== this.latest.value),
  );
  /** The last that was found. IR that cannot be read has none of its own. */
  readonly target = computed(() => this.latest.value?.report.target ?? this.good.value?.report.target);
  readonly functions = computed(() => this.good.value?.report.functions ?? []);
  readonly instructions = computed(() => this.functions.value.flatMap((each) => each.instructions));
  /** The one that the user chose, else the first with a frame, else the first. */
  readonly shownFunction = computed(() => {
    const all = this.functions.value;
    const chosen = all.find((each) => each.name === this.functionName.value);
    return chosen ?? all.find((each) => each.frame.slots.length > 0) ?? all[0];
  });

  /** Called after the user changes the request. */
  onEdit = () => {};

  private readonly id = sessionCount++;
  private linkedFrom: (LinkState & { fragment: string }) | null = null;
  /** A link that waits for the compiler to load. */
  private unopened: string | null = null;
  private showsMetadata = false;
  private errorTimer = 0;
  private linkTimer = 0;

  /** `base` is the playground's folder, where links lead. */
  constructor(
    readonly compiler: Compiler,
    readonly base = new URL(".", location.href),
  ) {}

  open(request: Partial<Request>, view: Partial<View> = {}) {
    batch(() => {
      this.request.value = { ...DEFAULT_REQUEST, ...request, fileType: "asm" };
      this.view.value = { ...DEFAULT_VIEW, ...view };
      this.opened.value++;
      for (const each of [this.latest, this.good, this.failure, this.notice]) each.value = null;
      this.schedule(0);
    });
  }

  /** Returns whether the link could be read. If not, the notice says why. */
  async openLink(fragment: string) {
    const outcome = await this.compiler.run("decodeLink", fragment, `open ${this.id}`);
    if (outcome.kind === "done") {
      this.open(outcome.value.request, outcome.value.view);
      this.linkedFrom = { ...outcome.value, fragment };
    } else if (outcome.kind === "unavailable") {
      this.unopened = fragment;
      this.failure.value = outcome;
    } else if (outcome.kind !== "superseded") {
      this.notice.value = `The link could not be opened, because ${outcome.message}.`;
    }
    return outcome.kind === "done";
  }

  /** The reports of a large module have metadata only while it is shown. Returns the function that ends that. */
  showMetadata() {
    this.showsMetadata = true;
    const good = this.good.peek();
    if (good && !good.report.metadata) this.addMetadata(good);
    return () => void (this.showsMetadata = false);
  }

  private async addMetadata(answer: Answer) {
    const outcome = await this.compiler.run("compile", answer.request, `metadata ${this.id}`);
    if (outcome.kind !== "done") return;
    const whole = { ...answer, report: outcome.value };
    batch(() => {
      for (const each of [this.latest, this.good]) if (each.value === answer) each.value = whole;
    });
  }

  /** After a failure. */
  retry() {
    if (this.unopened === null) this.schedule(0);
    else this.openLink(this.unopened);
  }

  edit(change: Partial<Request>) {
    batch(() => {
      this.request.value = { ...this.request.value, ...change };
      this.schedule("source" in change || "mattr" in change ? TYPING_PAUSE_MS : 0);
    });
    this.onEdit();
  }

  show(change: Partial<View>) {
    const view = { ...this.view.value, ...change };
    if (JSON.stringify(view) === JSON.stringify(this.view.value)) return;
    this.view.value = view;
    this.fragment.value = null;
    this.makeLinkSoon();
  }

  /** Returns the function that takes the style off again. */
  markLines(pane: Pane, style: string, lines: number[]) {
    this.styled[pane].value = [style, lines];
    return () => {
      this.styled[pane].value = ["", []];
    };
  }

  /** What belongs to some lines of one pane, as long as the assembly is that of the IR on screen. */
  relate(pane: Pane, [first, last]: [number, number]): Related | null {
    if (this.good.value?.request.source !== this.request.value.source) return null;
    const isPicked = (line: number, irLine: number | null) => {
      const own = pane === "ir" ? irLine : line;
      return own !== null && first <= own && own <= last;
    };
    const found = [
      ...this.instructions.value.filter(({ line, irLine }) => isPicked(line, irLine)),
      ...this.functions.value
        .flatMap((each) => each.secondIrLines.filter((pair) => isPicked(...pair)))
        .map(([line, irLine]) => ({ line, irLine })),
    ];
    const ir = [...new Set(found.flatMap(({ irLine }) => irLine ?? []))];
    const assembly = [...new Set(found.map(({ line }) => line))].sort((a, b) => a - b);
    return found.length > 0 ? { ir, assembly, pickedIn: pane } : null;
  }

  /** Marks a line, and what belongs to it in the other pane. Both panes scroll to them. */
  pickLine(pane: Pane, line: number) {
    const { ir = [], assembly = [] } = this.relate(pane, [line, line]) ?? {};
    this.picked.value = { ir, assembly, [pane]: [line] };
  }

  async loadCatalog() {
    if (this.catalog.value) return;
    const outcome = await this.compiler.run("catalog", null);
    if (outcome.kind === "done") this.catalog.value = outcome.value;
  }

  /** Compiles at once. Errors wait for `patience` milliseconds, since most text is wrong while it is being typed. */
  private schedule(patience: number) {
    this.linkedFrom = this.unopened = null;
    this.isBusy.value = true;
    for (const each of [this.fragment, this.hovered, this.picked, this.olderLink]) each.value = null;
    for (const timer of [this.errorTimer, this.linkTimer]) clearTimeout(timer);
    this.compile(this.request.value, performance.now() + patience);
  }

  private async compile(request: Request, errorsFrom: number) {
    // The link comes first where it can, so that a long compilation does not leave the address bar behind.
    const { listing, codeObject, baseline } = this.view.value;
    const linkIsQuick = [request.source, listing, codeObject, baseline?.source ?? ""].every(isSmall);
    await this.loadCatalog();
    if (request !== this.request.value) return;
    let start = performance.now();
    // It is not awaited: it may queue behind a compilation that hangs, which only the next one supersedes.
    if (linkIsQuick) this.encodeLink().then(() => (start = performance.now()));
    const omitsMetadata = !isSmall(request.source) && !this.showsMetadata;
    const outcome = await this.compiler.run("compile", { ...request, omitsMetadata }, `compile ${this.id}`);
    const end = performance.now();
    if (request !== this.request.value || outcome.kind === "superseded") return;
    const show = () => {
      batch(() => {
        this.isBusy.value = false;
        this.failure.value = outcome.kind === "done" ? null : outcome;
        if (outcome.kind === "done") this.accept({ request, report: outcome.value, milliseconds: end - start });
      });
      if (outcome.kind === "unavailable") return;
      if (linkIsQuick) this.makeLink();
      else this.makeLinkSoon();
    };
    if (outcome.kind === "done" && outcome.value.assembly !== null) show();
    else this.errorTimer = setTimeout(show, errorsFrom - end);
  }

  private accept(answer: Answer) {
    this.latest.value = answer;
    if (answer.report.assembly !== null) this.good.value = answer;
    const link = this.linkedFrom;
    this.linkedFrom = null;
    if (link?.outputHash != null && link.outputHash !== answer.report.outputHash) {
      const maker = link.version === answer.report.version ? "another build of gfxc" : `gfxc ${link.version}`;
      this.notice.value = `This link was made by ${maker}. Version ${answer.report.version} gives different output.`;
      if (link.version !== answer.report.version) this.olderLink.value = link;
    }
  }

  private makeLinkSoon() {
    clearTimeout(this.linkTimer);
    this.linkTimer = setTimeout(() => this.makeLink(), TYPING_PAUSE_MS);
  }

  private async makeLink() {
    await this.loadCatalog();
    await this.encodeLink();
  }

  private async encodeLink() {
    const [request, view, answer] = [this.request.value, this.view.value, this.latest.value];
    const outputHash = answer?.request === request ? answer.report.outputHash : null;
    const state = { request, view, version: this.catalog.value?.version ?? "", outputHash };
    const outcome = await this.compiler.run("encodeLink", state, `link ${this.id}`);
    const isCurrent = request === this.request.value && view === this.view.value;
    if (outcome.kind === "done" && isCurrent) this.fragment.value = outcome.value;
  }
}

// Compiles the document whenever its request changes, and holds the answers.
import { batch, computed, effect, type ReadonlySignal, signal, untracked } from "@preact/signals";
import { Channel } from "../compiler/channel";
import type { Compiler, Described, Failure } from "../compiler/jobs";
import type { Catalog, Diagnostic, InputKind, Request, Target } from "../compiler/types";
import type { Doc } from "../document/document";
import { CHECK, theirCode } from "./theirs";
import { settleWaveSize, waveSizeNotes } from "./wave-size";

export const TYPING_PAUSE_MS = 150;
/** Output that has been out of date for so long is marked as such. */
const LATE_MS = 400;
/** For more text than this, the link and the metadata take long enough to hold up the assembly. */
export const SMALL_SIZE = 20_000;

export interface Answer {
  /** As the document has it, and as the compiler got it. */
  asked: Request;
  request: Request;
  report: Described;
  milliseconds: number;
}

const FAILURES: Record<Failure["kind"], (message: string) => string> = {
  crashed: (message) => `The compiler crashed and was restarted; your text is kept. This is a bug in gfxc: ${message}`,
  timedOut: (message) => `The compiler gave ${message} and was restarted; your text is kept.`,
  unavailable: (message) => `The compiler could not be loaded: ${message}.`,
  refused: (message) => `The compiler could not read the request: ${message}.`,
  superseded: () => "",
};

export class Compilation {
  /** The newest answer, and the newest that has assembly. */
  readonly latest = signal<Answer | null>(null);
  readonly good = signal<Answer | null>(null);
  /** Set if the compiler gave no answer to the newest request that it has finished with. */
  readonly failure = signal<Failure | null>(null);
  readonly isBusy = signal(true);
  readonly catalog = signal<Catalog | null>(null);
  private readonly isLate = signal(false);
  private readonly found = signal<{ asked: Request; target: Target | null } | null>(null);

  readonly isStale = computed(
    () =>
      this.good.value !== null &&
      (this.isLate.value || this.failure.value !== null || this.good.value !== this.latest.value),
  );
  /** That of the newest request that the compiler has finished with, whether or not it compiled. */
  readonly target = computed(() => {
    const [found, now] = [this.found.value, this.isLate.value && this.doc.request.value];
    const isOutdated = now && (["triple", "cpu", "mattr"] as const).some((key) => now[key] !== found?.asked[key]);
    return isOutdated ? null : (found?.target ?? null);
  });
  /** What the editor holds. */
  readonly input = computed((): InputKind => {
    const report = this.latest.value?.report;
    return !report || report.ours ? "ir" : report.input;
  });
  /** The code that is shown is not gfxc's. */
  readonly isForeign = computed(() => this.good.value?.report.inspected !== undefined);
  readonly functions = computed(() => this.good.value?.report.functions ?? []);
  readonly problems = computed((): Diagnostic[] => {
    const [failure, latest] = [this.failure.value, this.latest.value];
    if (failure)
      return [{ severity: "error", message: FAILURES[failure.kind](failure.message), help: null, location: null }];
    return latest ? [...latest.report.diagnostics, ...waveSizeNotes(latest.asked, latest.request)] : [];
  });

  private readonly channels: Record<"catalog" | "report" | "metadata", Channel>;
  private readonly shownListing = computed(() => (CHECK.of(this.doc).isShown ? CHECK.of(this.doc).listing : ""));
  private readonly shownObject = computed(() => (CHECK.of(this.doc).isShown ? CHECK.of(this.doc).codeObject : ""));
  private readonly theirs = computed(() => theirCode(this.shownListing.value, this.shownObject.value));
  private showsMetadata = false;
  private errorTimer = 0;
  private lateTimer = 0;

  constructor(
    private readonly doc: Doc,
    compiler: Compiler,
    /** Whether the request has its IR yet, where that is made from source. */
    private readonly upstream: ReadonlySignal<"ready" | "busy" | "failed">,
  ) {
    this.channels = { catalog: new Channel(compiler), report: new Channel(compiler), metadata: new Channel(compiler) };
    let last = { opened: -1, request: doc.request.peek() };
    effect(() => {
      const [opened, request] = [doc.opened.value, doc.request.value, this.theirs.value, upstream.value];
      const isTyping = request.source !== last.request.source || request.mattr !== last.request.mattr;
      untracked(() => {
        if (opened !== last.opened) this.forget();
        this.start(opened === last.opened && isTyping ? TYPING_PAUSE_MS : 0);
      });
      last = { opened, request };
    });
  }

  /** The reports of a large module have metadata only while it is shown. Returns the function that ends that. */
  showMetadata() {
    this.showsMetadata = true;
    const good = this.good.peek();
    if (good && !good.report.metadata) this.addMetadata(good);
    return () => void (this.showsMetadata = false);
  }

  /** Compiles at once. Errors wait for `patience` milliseconds, since most text is wrong while it is being typed. */
  start(patience = 0) {
    clearTimeout(this.errorTimer);
    this.lateTimer ||= setTimeout(() => (this.isLate.value = true), LATE_MS);
    this.isBusy.value = true;
    if (this.doc.isOpening.peek()) this.channels.report.withdraw();
    else if (this.upstream.peek() !== "ready") this.awaitIr();
    else this.compile(this.doc.request.peek(), performance.now() + patience);
  }

  /** For a failure that came before there was a request. */
  fail(failure: Failure) {
    this.settle(() => (this.failure.value = failure));
  }

  private awaitIr() {
    this.channels.report.withdraw();
    this.loadCatalog();
    if (this.upstream.peek() === "failed") this.settle(() => (this.latest.value = this.failure.value = null));
  }

  private forget() {
    for (const each of [this.latest, this.good, this.failure, this.found]) each.value = null;
  }

  private async compile(asked: Request, errorsFrom: number) {
    const { report: channel } = this.channels;
    const isCurrent = () => asked === this.doc.request.peek() && this.upstream.peek() === "ready";
    // The wait also lets a small link go first, so that a long compilation does not leave the address bar behind.
    // An edit to a large text goes at once, and compiles while the editor draws it.
    const shown = this.good.peek()?.asked;
    const isLargeEdit = shown && shown.source !== asked.source && asked.source.length >= SMALL_SIZE;
    if (!isLargeEdit) await this.loadCatalog();
    if (!isCurrent()) return;
    const [request, start] = [settleWaveSize(asked), performance.now()];
    const omitsMetadata = request.source.length >= SMALL_SIZE && !this.showsMetadata;
    const outcome = await channel.ask("compile", { ...request, omitsMetadata, theirs: this.theirs.peek() });
    if (!outcome || !isCurrent()) return;
    const milliseconds = performance.now() - start;
    const answer = outcome.kind === "done" ? { asked, request, report: outcome.value, milliseconds } : null;

    let target = answer?.report.target ?? null;
    if (!target && outcome.kind !== "unavailable" && !answer?.report.inspected) {
      const outlined = await channel.ask("target", request);
      if (!outlined || !isCurrent()) return;
      target = outlined.kind === "done" ? outlined.value : null;
    }
    const show = () =>
      this.settle(() => {
        this.found.value = { asked, target };
        this.failure.value = outcome.kind === "done" ? null : outcome;
        if (answer) this.latest.value = answer;
        if (answer?.report.assembly != null) this.good.value = answer;
      });
    if (answer?.report.assembly != null) show();
    else this.errorTimer = setTimeout(show, errorsFrom - performance.now());
  }

  private settle(change: () => void) {
    clearTimeout(this.lateTimer);
    this.lateTimer = 0;
    batch(() => {
      this.isBusy.value = this.isLate.value = false;
      change();
    });
  }

  private async loadCatalog() {
    if (this.catalog.peek()) return;
    const outcome = await this.channels.catalog.ask("catalog", null);
    if (outcome?.kind === "done") this.catalog.value = outcome.value;
  }

  private async addMetadata(answer: Answer) {
    const outcome = await this.channels.metadata.ask("compile", answer.request);
    if (outcome?.kind !== "done") return;
    const whole = { ...answer, report: outcome.value };
    batch(() => {
      for (const each of [this.latest, this.good]) if (each.value === answer) each.value = whole;
    });
  }
}

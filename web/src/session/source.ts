// Input from which the request's IR is made: HIP, OpenCL, or IR that is first linked or optimised.
//
// The document holds both, so all that reads the request works as it does for IR, and a link needs no clang.
import { batch, computed, effect, signal, untracked } from "@preact/signals";
import * as v from "valibot";
import { Channel } from "../compiler/channel";
import type { Compiler, Failure, Language, Translated } from "../compiler/jobs";
import type { Diagnostic } from "../compiler/types";
import type { Doc, Typing } from "../document/document";
import { definePart } from "../document/part";
import { field } from "../document/snapshot";
import { flagsIn, isListing, languageOf, processorIn } from "./language";
import { settleWaveSize } from "./wave-size";

export const SOURCE = definePart("source", {
  language: field.oneOf(["ir", "hip", "opencl"]),
  /** Null if the request holds what the user has typed. */
  text: field.orNull(v.string()),
  flags: field.text,
  linksLibrary: field.flag,
  optimizes: field.flag,
  /** The request's IR is not that of the text, the flags and the target as they stand. */
  isBehind: field.flag,
  hidesIr: field.flag,
});

type Settings = Pick<ReturnType<typeof SOURCE.of>, "language" | "flags" | "linksLibrary" | "optimizes">;

/** A run of clang cannot be cut short, so it waits for a pause in the typing. */
const PAUSE_MS = 200;
const CANCELLED: Failure = { kind: "superseded", message: "" };

export class Source {
  readonly state = computed(() => SOURCE.of(this.doc));
  readonly language = computed(() => this.state.value.language);
  /** Whether the IR is made from another text. */
  readonly isActive = computed(() => this.state.value.text !== null);
  /** What the user has typed, in whichever language. */
  readonly text = computed(() => this.state.value.text ?? this.doc.request.value.source);
  readonly diagnostics = signal<Diagnostic[]>([]);
  readonly failure = signal<Failure | null>(null);
  readonly progress = signal("");
  private readonly isBusy = signal(false);
  readonly status = computed(() => (!this.state.value.isBehind ? "ready" : this.isBusy.value ? "busy" : "failed"));

  /** For each line of the IR, counting from 1, the line of the text that it comes from. */
  private readonly origins = computed((): (number | undefined)[] => {
    const { language, text, optimizes, isBehind } = this.state.value;
    if (text === null || isBehind || (language === "ir" && optimizes)) return [];
    if (language === "ir") return [undefined, ...text.split("\n").map((_, index) => index + 1)];
    const lines = this.doc.request.value.source.split("\n");
    return [undefined, ...lines.map((line) => Number(/ ; line (\d+)$/.exec(line)?.[1]) || undefined)];
  });

  private readonly channel: Channel;
  private timer = 0;

  constructor(
    private readonly doc: Doc,
    compiler: Compiler,
  ) {
    this.channel = new Channel(compiler);
    effect(() => this.adopt());
    const target = computed(() => {
      const { triple, cpu, mattr, optLevel, codeObjectVersion } = doc.request.value;
      return JSON.stringify([triple, cpu, mattr, optLevel > 0, codeObjectVersion]);
    });
    const job = computed(() => JSON.stringify({ ...this.state.value, hidesIr: null }));
    let last = { opened: -1, target: "", typed: "" };
    effect(() => {
      const now = { opened: doc.opened.value, target: target.value, job: job.value, typed: this.typed() };
      const isSameDocument = now.opened === last.opened;
      const [isRetargeted, isTyped] = [now.target !== last.target, now.typed !== last.typed];
      last = now;
      untracked(() => {
        if (!isSameDocument || !this.isActive.value) [this.diagnostics.value, this.failure.value] = [[], null];
        if (isSameDocument && isRetargeted && this.isActive.value) SOURCE.set(doc, { isBehind: true });
        if (this.failure.value !== CANCELLED) this.start(isSameDocument && isTyped ? PAUSE_MS : 0);
      });
    });
  }

  sourceLine(irLine: number) {
    return this.origins.value[irLine];
  }

  irLines([first, last]: [number, number]) {
    return this.origins.value.flatMap((line, irLine) => (line && first <= line && line <= last ? irLine : []));
  }

  /** For a change in the editor. A text that takes the old one's place may be in another language. */
  edit(text: string, typing: Typing) {
    if (!this.isActive.peek()) return this.doc.edit({ source: text }, typing);
    const { language, text: old, flags } = this.state.peek();
    const found = typing === "discards" || language === "ir" ? (languageOf(text) ?? language) : language;
    const hasNewFlags = flagsIn(text) !== flagsIn(old ?? "");
    batch(() => {
      SOURCE.set(this.doc, { text, isBehind: true }, typing);
      this.choose({ language: found, flags: hasNewFlags || found !== language ? (flagsIn(text) ?? "") : flags });
    });
  }

  editFlags(flags: string) {
    SOURCE.set(this.doc, { flags, isBehind: true }, "adds");
  }

  choose(change: Partial<Settings>) {
    const [old, text] = [this.state.peek(), this.text.peek()];
    const now = { ...old, ...change };
    if (now.language !== "ir" || isListing(text)) now.linksLibrary = now.optimizes = false;
    const isActive = now.language !== "ir" || now.linksLibrary || now.optimizes;
    batch(() => {
      SOURCE.set(this.doc, { ...now, text: isActive ? text : null, isBehind: isActive });
      if (!isActive) this.doc.edit({ source: text });
      else if (old.text === null && now.language !== "ir") this.doc.edit({ source: "" });
    });
  }

  cancel() {
    clearTimeout(this.timer);
    this.channel.withdraw(true);
    this.settle([], CANCELLED);
  }

  start(pause = 0) {
    clearTimeout(this.timer);
    const { isBehind } = this.state.peek();
    batch(() => {
      this.isBusy.value = isBehind;
      this.failure.value = null;
    });
    if (isBehind) this.timer = setTimeout(() => this.translate(), pause);
    else this.channel.withdraw();
  }

  /** Source comes in as IR does: pasted, opened, or in a link, which may name its language. */
  private adopt() {
    if (this.isActive.value || this.doc.isOpening.value) return;
    const text = this.doc.request.value.source;
    const language: Language | null = this.language.value === "ir" ? languageOf(text) : this.language.value;
    if (language && language !== "ir")
      untracked(() => this.choose({ language, flags: this.state.peek().flags || (flagsIn(text) ?? "") }));
  }

  private typed() {
    const { flags, text } = this.state.peek();
    return `${flags}\n${text}`;
  }

  private async translate() {
    const [state, request, typed] = [this.state.peek(), this.doc.request.peek(), this.typed()];
    const { language, flags, linksLibrary, optimizes } = state;
    const text = state.text ?? "";
    const asked = settleWaveSize(
      language === "ir"
        ? { ...request, source: text }
        : { ...request, source: "", cpu: request.cpu || processorIn(flags) },
    );
    const target = await this.channel.ask("target", asked);
    if (target?.kind !== "done") return target && this.settle([], target);
    if (!target.value) {
      const refused = await this.channel.ask("compile", asked);
      return refused && (refused.kind === "done" ? this.settle(refused.value.diagnostics) : this.settle([], refused));
    }
    const job = { language, text, flags, linksLibrary, optimizes, target: target.value, optLevel: request.optLevel };
    const outcome = await this.channel.ask("translate", job, (words) => (this.progress.value = words));
    // During the pause, a newer text has yet to replace the question.
    if (!outcome || this.typed() !== typed) return;
    if (outcome.kind === "done") this.finish(outcome.value);
    else this.settle([], outcome);
  }

  private finish({ ir, diagnostics }: Translated) {
    batch(() => {
      this.settle(diagnostics);
      if (ir === null) return;
      this.doc.edit({ source: ir });
      SOURCE.set(this.doc, { isBehind: false });
    });
  }

  private settle(diagnostics: Diagnostic[], failure: Failure | null = null) {
    batch(() => {
      this.diagnostics.value = diagnostics;
      this.failure.value = failure;
      this.isBusy.value = false;
      this.progress.value = "";
    });
  }
}

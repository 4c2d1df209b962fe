// Keeps a link to the document at hand, and opens links.
import { computed, effect, signal, untracked } from "@preact/signals";
import { Channel } from "../compiler/channel";
import type { Compiler } from "../compiler/jobs";
import type { Doc } from "../document/document";
import { fromLink, toLink } from "../document/formats";
import { type Origin, readSnapshot, type Snapshot, sizeOf } from "../document/snapshot";
import { type Compilation, SMALL_SIZE, TYPING_PAUSE_MS } from "./compilation";

export class Link {
  /** With its `#`. It is null while one is being made, and empty if the document is too large for one. */
  readonly fragment = signal<string | null>(null);

  /** The hash of the output, once the request as it stands has compiled. */
  private readonly outputHash = computed(() => {
    const answer = this.compilation.latest.value;
    return answer?.asked === this.doc.request.value ? answer.report.outputHash : undefined;
  });

  /** The document's origin, if its maker got other output than we do. */
  readonly otherOrigin = computed(() => {
    const [origin, outputHash] = [this.doc.origin.value, this.outputHash.value];
    return origin && outputHash !== undefined && outputHash !== origin.outputHash ? origin : null;
  });

  /** What a link or file should say of its maker. An origin is handed on, so that the next reader is told as well. */
  readonly stamp = computed((): Origin | null => {
    const [origin, outputHash] = [this.doc.origin.value, this.outputHash.value];
    if (origin && outputHash !== origin.outputHash) return origin;
    return outputHash == null ? null : { version: this.compilation.catalog.value?.version ?? "", outputHash };
  });

  private readonly channels: Record<"encode" | "decode", Channel>;
  private opened: { fragment: string; snapshot: Snapshot } | null = null;

  constructor(
    private readonly doc: Doc,
    private readonly compilation: Compilation,
    compiler: Compiler,
  ) {
    this.channels = { encode: new Channel(compiler), decode: new Channel(compiler) };
    effect(() => {
      const [snapshot, stamp, catalog] = [doc.snapshot.value, this.stamp.value, compilation.catalog.value];
      const isAsOpened = this.otherOrigin.value !== null && snapshot === this.opened?.snapshot;
      this.fragment.value = (isAsOpened && this.opened?.fragment) || null;
      this.channels.encode.withdraw();
      if (!catalog || isAsOpened || doc.isOpening.value) return;
      const encode = async () => {
        const state = toLink(snapshot, stamp?.version ?? catalog.version, stamp?.outputHash ?? null);
        const outcome = await this.channels.encode.ask("encodeLink", state);
        if (outcome) this.fragment.value = outcome.kind === "done" ? outcome.value : "";
      };
      const size = sizeOf(snapshot);
      if (size < SMALL_SIZE) return void untracked(encode);
      // It would be in the way of the next key's compilation.
      const timer = setTimeout(encode, TYPING_PAUSE_MS + Math.min(size / 4000, 1000));
      return () => clearTimeout(timer);
    });
  }

  /** Gives the reason if the link is at fault, and then leaves a blank document. */
  async open(fragment: string): Promise<string | null> {
    this.doc.startOpening();
    const visit = this.doc.opened.peek();
    const outcome = await this.channels.decode.ask("decodeLink", fragment);
    if (!outcome || visit !== this.doc.opened.peek()) return null;
    if (outcome.kind === "unavailable") {
      this.compilation.fail(outcome);
      return null;
    }
    this.doc.open(outcome.kind === "done" ? fromLink(outcome.value) : readSnapshot({}));
    this.opened = { fragment, snapshot: this.doc.snapshot.peek() };
    return outcome.kind === "done" ? null : outcome.message;
  }

  /** The fragment of the plain form. It holds only the IR and the target, but needs no worker. */
  plainFragment() {
    const { source, triple, cpu, mattr } = this.doc.request.value;
    const given = Object.entries({ triple, cpu, mattr }).filter(([, value]) => value);
    const pairs = [...given, ["ir", source] as const];
    return `#${pairs.map(([key, value]) => `${key}=${encodeURIComponent(value.toWellFormed())}`).join("&")}&`;
  }

  /** The fragment, as soon as there is one. Null if that takes longer than `patience` milliseconds. */
  whenReady(patience: number) {
    return new Promise<string | null>((resolve) => {
      const stop = this.fragment.subscribe((fragment) => fragment !== null && resolve(fragment));
      setTimeout(() => {
        stop();
        resolve(null);
      }, patience);
    });
  }
}

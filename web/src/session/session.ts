// One playground: a document, and all that follows from it. The page and each embed have one.
import { computed, effect, signal, untracked } from "@preact/signals";
import { Channel } from "../compiler/channel";
import type { Compiler, Job, Jobs } from "../compiler/jobs";
import type { CompiledFunction, LibraryEntry } from "../compiler/types";
import { Doc } from "../document/document";
import { listOf } from "../text/format";
import { assumptionsOf, NO_ASSUMPTIONS } from "./assumptions";
import { Compilation } from "./compilation";
import { Link } from "./link";
import { Marks } from "./marks";
import { problemsOf } from "./problems";
import { Source } from "./source";

export interface SessionProps {
  session: Session;
}

/** A part of a bug report. If there is no room for all of it, the lines from or around `line` are kept. */
export interface Evidence {
  title: string;
  language: string;
  text: string;
  line?: number;
}

/** A file with many kernels. It is too large for the document, which holds only the one that was picked. */
export interface Library {
  name: string;
  bytes: ArrayBuffer;
  entries: LibraryEntry[];
  isChoosing: boolean;
}

export const isEntry = ({ kind }: CompiledFunction) => kind !== "callable";

export class Session {
  readonly doc = new Doc();
  readonly source: Source;
  readonly compilation: Compilation;
  readonly link: Link;
  readonly marks: Marks;
  /** They name lines of the text that the user has typed. */
  readonly problems = computed(() => problemsOf(this.source, this.compilation.problems.value));
  readonly notice = signal<string | null>(null);
  readonly library = signal<Library | null>(null);
  /** Opens a listing as a document of its own. Only the page can, as Back must undo it. */
  openAlone: ((source: string) => void) | null = null;
  /** Compiler Explorer's server, if the site names one. An embed has none, so that nothing can leave it. */
  compilerExplorer: URL | null = null;
  /** What the open tab adds to a bug report, the most telling first. */
  readonly evidence = signal<Evidence[]>([]);

  private readonly functionName = computed(() => this.doc.view.value.function);
  readonly chosenFunction = computed(() =>
    this.compilation.functions.value.find(({ name }) => name === this.functionName.value),
  );
  /** The one that all tabs are about: the user's choice, else one with a frame to show, else an entry point. */
  readonly shownFunction = computed(() => {
    const all = this.compilation.functions.value;
    return this.chosenFunction.value ?? all.find(({ frame }) => frame.slots.length > 0) ?? all.find(isEntry) ?? all[0];
  });

  private lastLink = "";

  /** `base` is the playground's folder, where links lead. */
  constructor(
    private readonly compiler: Compiler,
    readonly base = new URL(".", location.href),
  ) {
    this.source = new Source(this.doc, compiler);
    this.compilation = new Compilation(this.doc, compiler, this.source.status);
    this.link = new Link(this.doc, this.compilation, compiler);
    this.marks = new Marks(this.doc, this.compilation, this.source);
    this.doc.opened.subscribe(() => (this.notice.value = null));
    this.dropForeignAssumptions();
  }

  channel() {
    return new Channel(this.compiler);
  }

  /** For a question that no later one replaces. */
  ask<J extends Job>(job: J, input: Jobs[J]["input"]) {
    return this.compiler.run(job, input);
  }

  /** Returns whether the link is at fault. The notice then says why. */
  async openLink(fragment: string) {
    this.lastLink = fragment;
    const fault = await this.link.open(fragment);
    if (fault) this.notice.value = `The link could not be opened, because ${fault}.`;
    return fault !== null;
  }

  /** After a failure. */
  retry() {
    if (this.doc.isOpening.value) this.openLink(this.lastLink);
    else this.compilation.start();
  }

  chooseFunction(name: string) {
    const found = this.compilation.functions.value.find((each) => each.name === name);
    this.doc.show({ function: name });
    if (found) this.marks.pick({ ir: found.irLine ? [found.irLine] : [], assembly: [found.lines[0]] });
  }

  /** IR that is pasted over the old is another module if it has other functions, and else a new version of it. */
  private dropForeignAssumptions() {
    const { doc, compilation } = this;
    let last = { opened: -1, overwritten: 0, names: "" };
    effect(() => {
      const good = compilation.good.value;
      if (!good) return;
      untracked(() => {
        const names = good.report.functions.map(({ name }) => name).join();
        const now = { opened: doc.opened.value, overwritten: doc.overwritten.value, names };
        const isForeign = now.opened === last.opened && now.overwritten !== last.overwritten && names !== last.names;
        const assumed = assumptionsOf(doc.request.value);
        last = now;
        if (!isForeign || assumed.length === 0) return;
        doc.edit(NO_ASSUMPTIONS);
        this.notice.value = `This is another module, so the page no longer assumes ${listOf(assumed)}.`;
      });
    });
  }
}

// Ties the document to the browser's history and to the drafts.
//
// An entry of the history says what it shows. If the user has typed in it, that is a draft, which is saved as they go.
// Else it is the document itself, or, if that is large, the link in the address. The address can lag, so it never
// overrules the other two; and what is only looked at is written to no draft.
import { effect, signal, untracked } from "@preact/signals";
import type { Typing } from "../document/document";
import { readSnapshot, type Snapshot, sizeOf } from "../document/snapshot";
import { newId } from "../drafts/record";
import type { DraftStore, Stamp } from "../drafts/store";
import type { Session } from "../session/session";
import { examples } from "./examples";
import { keepStateOverReloads } from "./reload";

interface Entry {
  draft?: string;
  shown?: Snapshot;
}

/** Browsers refuse longer addresses. */
const LONGEST_ADDRESS = 1_000_000;
const LARGEST_SHOWN = 200_000;
/** Browsers also refuse more than about three changes of address a second. */
const ADDRESS_PAUSE_MS = 350;
/** An address that has been out of date for so long loses its link, lest it be copied. */
const OUTDATED_MS = 3000;

export class Address {
  /** The draft that is shown. Another tab may have it, and typing then starts a new one. */
  readonly draft = signal<string | null>(null);
  /** Set if this tab may write to it. */
  private own: Stamp | null = null;
  private saved: Snapshot | null = null;
  /** The text holds work, and is no mere paste. */
  private holdsTyping = false;
  /** A damaged link stays in the address bar until the user moves on, so that it can be mended. */
  private isLeftAlone = false;
  private writtenFragment = "";
  private pause: "none" | "idle" | "owed" = "none";

  constructor(
    private readonly session: Session,
    private readonly drafts: DraftStore,
  ) {
    const { doc, link } = session;
    keepStateOverReloads();
    doc.onTyping = (typing) => this.noteTyping(typing);
    effect(() => {
      const snapshot = doc.snapshot.value;
      if (this.own && snapshot !== this.saved) drafts.save(this.own, snapshot);
    });
    effect(() => {
      const [fragment] = [link.fragment.value, doc.snapshot.value, drafts.isFailing.value];
      untracked(() => this.writeSoon());
      const timer = fragment === null ? setTimeout(() => this.write(""), OUTDATED_MS) : undefined;
      return () => clearTimeout(timer);
    });
    addEventListener("popstate", () => this.follow());
    addEventListener("pagehide", () => drafts.rescue());
    document.addEventListener("visibilitychange", () => document.hidden && drafts.flush());
    addEventListener("beforeunload", (event) => {
      const isInAddress = link.fragment.peek() === location.hash && location.hash !== "";
      if (!drafts.rescue() && this.own && drafts.isFailing.peek() && !isInAddress) event.preventDefault();
    });
    this.follow();
  }

  /** Opens something new, so that Back returns to what was there. */
  visit(snapshot: Snapshot) {
    this.push(null);
    this.session.doc.open(snapshot);
    if (sizeOf(snapshot) > LARGEST_SHOWN) this.startDraft(false);
    this.write();
  }

  visitDraft(id: string) {
    if (id === this.draft.peek() && this.own) return;
    this.push({ draft: id });
    this.follow();
  }

  /** The page goes on showing it, as it would an example. */
  forgetDraft(id: string) {
    if (id !== this.draft.peek()) return;
    this.leave();
    this.write();
  }

  private push(entry: Entry | null) {
    this.write();
    this.leave();
    history.pushState(entry, "", location.pathname + location.search);
  }

  private leave() {
    this.drafts.flush();
    this.draft.value = this.own = null;
    this.isLeftAlone = this.holdsTyping = false;
  }

  private async follow() {
    const { doc } = this.session;
    const entry: Entry | null = history.state;
    // Enter in the address bar asks for what is there already, by a link that may lag.
    if (!entry && location.hash !== "" && location.hash === this.writtenFragment) return this.write();
    this.leave();
    this.writtenFragment = "";
    if (entry?.shown) return doc.open(readSnapshot(entry.shown));

    doc.startOpening();
    const visit = doc.opened.peek();
    const id = entry?.draft ?? (location.hash === "" ? await this.newestDraft() : undefined);
    const found = id && (await this.drafts.read(id));
    const isOwn = found && (await this.drafts.claim(found[0].id));
    if (visit !== doc.opened.peek()) return;
    if (found) {
      this.draft.value = found[0].id;
      doc.open(found[1]);
      [this.own, this.saved, this.holdsTyping] = [isOwn ? found[0] : null, doc.snapshot.peek(), true];
      this.write();
    } else if (location.hash === "") doc.open(readSnapshot({ request: { source: examples[0]?.source } }));
    else {
      this.isLeftAlone = true;
      if (!(await this.session.openLink(location.hash)) && !doc.isOpening.peek()) this.isLeftAlone = false;
    }
  }

  private async newestDraft() {
    const drafts = (await this.drafts.list()).filter(({ characters }) => characters > 0);
    return (drafts.find(({ isTyped }) => isTyped) ?? drafts[0])?.id;
  }

  private noteTyping(typing: Typing) {
    // What is pasted over work goes to a draft of its own.
    if (!this.own || (typing === "discards" && this.holdsTyping)) this.startDraft(true);
    this.own &&= { ...this.own, time: Date.now(), isTyped: true };
    this.holdsTyping = typing === "adds";
  }

  private startDraft(isTyped: boolean) {
    this.own = { id: newId(), time: Date.now(), isTyped };
    this.draft.value = this.own.id;
    this.isLeftAlone = false;
    this.drafts.claim(this.own.id, true);
    this.drafts.save(this.own, this.session.doc.snapshot.peek());
    history.replaceState({ draft: this.own.id } satisfies Entry, "");
  }

  private writeSoon() {
    if (this.pause !== "none") {
      this.pause = "owed";
      return;
    }
    this.write();
    this.pause = "idle";
    setTimeout(() => {
      const isOwed = this.pause === "owed";
      this.pause = "none";
      if (isOwed) this.writeSoon();
    }, ADDRESS_PAUSE_MS);
  }

  /** With no fragment at hand, the address keeps the one that it has. */
  private write(fragment = this.session.link.fragment.peek()) {
    const { doc } = this.session;
    if (doc.isOpening.peek() || this.isLeftAlone) return;
    const [snapshot, draft] = [doc.snapshot.peek(), this.draft.peek()];
    const fitting = fragment !== null && fragment.length > LONGEST_ADDRESS ? "" : fragment;
    const isSmall = sizeOf(snapshot) <= LARGEST_SHOWN;
    const isSaved = this.own !== null && !this.drafts.isFailing.peek();

    let entry: Entry | null = null;
    if (isSmall && !isSaved) entry = { shown: snapshot };
    else if (draft && (isSaved || !fitting)) entry = { draft };
    // A large document that is in no draft has only its link.
    const hash = (entry || fitting ? fitting : null) ?? location.hash;
    // The browser stores the entry and draws its address bar anew even if they are the same, at a cost above an edit's.
    const isSame = entry?.draft !== undefined && entry.draft === history.state?.draft && hash === location.hash;
    if (!isSame) history.replaceState(entry, "", location.pathname + location.search + hash);
    this.writtenFragment = location.hash;
  }
}

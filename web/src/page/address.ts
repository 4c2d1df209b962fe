// Keeps the session in the address bar and the browser's history, and the user's last edit in local storage.
import { effect } from "@preact/signals";
import type { Request, View } from "../compiler/types";
import type { Session } from "../session";
import { examples } from "./examples";

const DRAFT_KEY = `gfxc draft ${new URL(".", location.href).pathname}`;
/** Browsers refuse longer addresses. */
const LONGEST_ADDRESS = 1_000_000;
/** Browsers also refuse more than about three changes of address a second. */
const ADDRESS_PAUSE_MS = 350;

export class Address {
  private isOpeningLink = false;
  private unsaved: Request | null = null;
  private draftTimer = 0;
  private isPaused = false;

  constructor(private readonly session: Session) {
    session.onEdit = () => {
      this.unsaved = session.request.value;
      clearTimeout(this.draftTimer);
      this.draftTimer = setTimeout(() => this.saveEdits(), 300);
    };
    addEventListener("pagehide", () => this.saveEdits());
    addEventListener("popstate", () => this.follow());
    effect(() => this.write(session.fragment.value));
    this.follow();
  }

  private saveEdits() {
    if (this.unsaved) saveDraft(this.unsaved);
    this.unsaved = null;
  }

  /** Opens something new, so that Back returns to what was there. */
  visit(request: Partial<Request>, view: Partial<View> = {}) {
    this.isPaused = false;
    this.write(this.session.fragment.peek());
    history.pushState(null, "", location.pathname + location.search);
    this.session.open(request, view);
  }

  private async follow() {
    this.saveEdits();
    const fragment = location.hash;
    if (fragment === "") return this.session.open(loadDraft() ?? { source: examples[0]?.source ?? "" });
    // A damaged link stays in the address bar until the user moves on, so that it can be mended.
    this.isOpeningLink = true;
    await this.session.openLink(fragment);
    this.isOpeningLink = false;
  }

  private write(fragment: string | null) {
    if (fragment === null || this.isOpeningLink || this.isPaused) return;
    if (fragment !== "" && fragment === location.hash) return;
    const fits = fragment !== "" && fragment.length <= LONGEST_ADDRESS;
    // With no fragment a reload opens the draft.
    if (!fits) saveDraft(this.session.request.peek());
    history.replaceState(null, "", location.pathname + location.search + (fits ? fragment : ""));
    this.isPaused = true;
    setTimeout(() => {
      this.isPaused = false;
      if (this.session.fragment.peek() !== fragment) this.write(this.session.fragment.peek());
    }, ADDRESS_PAUSE_MS);
  }
}

function saveDraft(request: Request) {
  try {
    localStorage.setItem(DRAFT_KEY, JSON.stringify(request));
  } catch {
    // Storage is full or turned off. The address bar still has the state.
  }
}

function loadDraft(): Partial<Request> | null {
  try {
    const draft = JSON.parse(localStorage.getItem(DRAFT_KEY) ?? "null");
    return typeof draft?.source === "string" && draft.source !== "" ? draft : null;
  } catch {
    return null;
  }
}

// What the user has given, as it changes. It knows nothing of the compiler, of storage or of any one tab.
import { batch, computed, type Signal, signal } from "@preact/signals";
import type { Request } from "../compiler/types";
import { type Fields, readSnapshot, type SharedView, type Snapshot } from "./snapshot";

/** A change of text, unlike one of a setting, is work to be kept. It `discards` if it takes a whole text's place. */
export type Typing = "adds" | "discards";

const BLANK = readSnapshot({});

export class Doc {
  readonly request = signal(BLANK.request);
  readonly view = signal(BLANK.view);
  /** It lasts until the request changes. */
  readonly origin = signal(BLANK.origin);
  /** Counts the times that another document took this one's place. */
  readonly opened = signal(0);
  /** Counts the times that other IR was typed or pasted over all of it. */
  readonly overwritten = signal(0);
  /** The document is on its way, and until then a blank stands in for it that takes no changes. */
  readonly isOpening = signal(true);
  private readonly parts = signal(BLANK.parts);
  private readonly partsByName = new Map<string, Signal<Fields | undefined>>();

  readonly snapshot = computed(
    (): Snapshot => ({
      request: this.request.value,
      view: this.view.value,
      parts: this.parts.value,
      origin: this.origin.value,
    }),
  );

  /** Called before the change is made. */
  onTyping = (_: Typing) => {};

  open(snapshot: Snapshot, isOpening = false) {
    batch(() => {
      this.request.value = snapshot.request;
      this.view.value = snapshot.view;
      this.parts.value = snapshot.parts;
      this.origin.value = snapshot.origin;
      this.isOpening.value = isOpening;
      this.opened.value++;
    });
  }

  startOpening() {
    this.open(BLANK, true);
  }

  edit(change: Partial<Request>, typing?: Typing) {
    if (this.isOpening.peek()) return;
    if (typing) this.onTyping(typing);
    batch(() => {
      this.request.value = { ...this.request.peek(), ...change };
      this.origin.value = null;
      if (typing === "discards") this.overwritten.value++;
    });
  }

  show(change: Partial<SharedView>) {
    const view = { ...this.view.peek(), ...change };
    if (!this.isOpening.peek() && JSON.stringify(view) !== JSON.stringify(this.view.peek())) this.view.value = view;
  }

  /** Its reader hears of no change to another part. */
  part(name: string) {
    const part = this.partsByName.get(name) ?? computed(() => this.parts.value[name]);
    this.partsByName.set(name, part);
    return part.value;
  }

  setPart(name: string, fields: Fields, typing?: Typing) {
    if (this.isOpening.peek()) return;
    if (typing) this.onTyping(typing);
    const { [name]: _, ...others } = this.parts.peek();
    this.parts.value = Object.keys(fields).length > 0 ? { ...others, [name]: fields } : others;
  }
}

// The drafts of one site, in IndexedDB. Nothing here waits for the compiler.
import { signal } from "@preact/signals";
import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import { readSnapshot, type Snapshot, sizeOf } from "../document/snapshot";
import { hash } from "../text/hash";
import { type Content, contentOf, NO_CONTENT, type Summary, snapshotOf, titleOf } from "./record";
import { applyNote, type Note, storedItems, writeNote } from "./rescue";

interface Schema extends DBSchema {
  summaries: { key: string; value: Summary };
  contents: { key: string; value: Content };
  /** Apart from the summaries, so that a tab which saves a draft cannot undo another's naming of it. */
  names: { key: string; value: string };
}

const STORES = ["summaries", "contents", "names"] as const;
const SAVE_PAUSE_MS = 200;

export type Draft = Summary & { name: string };
export type Stamp = Pick<Summary, "id" | "time" | "isTyped">;

interface Version {
  summary: Summary;
  content: Content;
}

export class DraftStore {
  /** The last write failed: storage is full or turned off. The drafts then last as long as the page. */
  readonly isFailing = signal(false);

  private database: IDBPDatabase<Schema> | null = null;
  private readonly opening: Promise<void>;
  private readonly notePrefix: string;
  /** Changes that wait for a pause. */
  private readonly waiting = new Map<string, [Stamp, Snapshot]>();
  private timer: ReturnType<typeof setTimeout> | undefined;
  /** The newest version of each draft that the database is not known to hold. */
  private readonly unsaved = new Map<string, Version>();
  /** For each draft in use: the content that the database was last known to hold, and those sent since. */
  private readonly bases = new Map<string, Content[]>();
  private readonly claimed = new Set<string>();

  /** `site` is the page's folder. Copies of the page that share an origin keep their drafts apart. */
  constructor(private readonly site: string) {
    this.notePrefix = `gfxc unsaved ${site} `;
    this.opening = this.openDatabase();
  }

  private async openDatabase() {
    try {
      this.database = await openDB<Schema>(`gfxc ${this.site}`, 1, {
        upgrade(database) {
          for (const name of STORES) database.createObjectStore(name);
        },
      });
    } catch {
      // Every write will say so.
    }
  }

  /** Newest first. */
  async list(): Promise<Draft[]> {
    await this.catchUp();
    const stored = (await this.database?.getAll("summaries").catch(() => [])) ?? [];
    const all = [...stored, ...[...this.unsaved.values()].map(({ summary }) => summary)];
    const named = async (summary: Summary) => ({
      ...summary,
      name: (await this.database?.get("names", summary.id).catch(() => "")) ?? "",
    });
    const drafts = await Promise.all([...new Map(all.map((each) => [each.id, each])).values()].map(named));
    return drafts.sort((a, b) => b.time - a.time);
  }

  async read(id: string): Promise<[Summary, Snapshot] | null> {
    await this.catchUp();
    const version = this.unsaved.get(id) ?? (await this.stored(id));
    if (version && !this.unsaved.has(id)) this.bases.set(id, [version.content]);
    return version && [version.summary, snapshotOf(version.content)];
  }

  /** Saves soon. A large draft waits a little longer, as copying it holds up typing. */
  save(stamp: Stamp, snapshot: Snapshot) {
    this.waiting.set(stamp.id, [stamp, snapshot]);
    this.timer ??= setTimeout(() => this.flush(), SAVE_PAUSE_MS + Math.min(sizeOf(snapshot) / 4000, 2000));
  }

  async flush() {
    const versions = this.takeWaiting();
    if (!this.database) await this.opening;
    await Promise.all(versions.map((version) => this.write(version)));
  }

  /** For a page that is about to go. Returns whether all its drafts are safe. */
  rescue() {
    const versions = this.takeWaiting();
    const noted = [...this.unsaved.values()].map(({ summary, content }) =>
      writeNote(this.notePrefix, summary, content, this.bases.get(summary.id) ?? [NO_CONTENT]),
    );
    for (const version of versions) this.write(version);
    return noted.every(Boolean);
  }

  async rename(id: string, name: string) {
    await this.opening;
    await this.database?.put("names", name, id).catch(() => (this.isFailing.value = true));
  }

  async remove(id: string) {
    for (const each of [this.waiting, this.unsaved, this.bases]) each.delete(id);
    for (const [key] of storedItems((key) => key === this.notePrefix + id)) localStorage.removeItem(key);
    await Promise.all(STORES.map((name) => this.database?.delete(name, id).catch(() => {})));
  }

  /**
   * Whether this tab may write to the draft: it then has it until it closes. Without Web Locks, as on plain HTTP, there
   * is no telling, so a tab writes only to drafts that it has started.
   */
  async claim(id: string, isNew = false) {
    if (this.claimed.has(id)) return true;
    if (isNew) this.claimed.add(id);
    const isGranted = await new Promise<boolean>((resolve) => {
      const hold = (lock: Lock | null) => {
        resolve(lock !== null);
        return lock && new Promise(() => {});
      };
      if (!navigator.locks) resolve(false);
      else navigator.locks.request(this.notePrefix + id, { ifAvailable: true }, hold).catch(() => resolve(false));
    });
    if (isGranted) this.claimed.add(id);
    return this.claimed.has(id);
  }

  private takeWaiting() {
    clearTimeout(this.timer);
    this.timer = undefined;
    const versions = [...this.waiting.values()].map(([stamp, snapshot]) => versionOf(stamp, snapshot));
    this.waiting.clear();
    for (const version of versions) this.unsaved.set(version.summary.id, version);
    return versions;
  }

  private async write(version: Version) {
    const { summary, content } = version;
    const { id } = summary;
    const bases = () => this.bases.get(id) ?? [NO_CONTENT];
    this.bases.set(id, [...bases(), content]);
    try {
      if (!this.database) throw new Error("there is no database");
      const transaction = this.database.transaction(["summaries", "contents"], "readwrite");
      const puts = [
        transaction.objectStore("summaries").put(summary, id),
        transaction.objectStore("contents").put(content, id),
      ];
      // It then needs nothing more from this page, which may be closing.
      transaction.commit();
      await Promise.all([...puts, transaction.done]);
      this.bases.set(id, bases().slice(Math.max(0, bases().indexOf(content))));
      if (this.unsaved.get(id) === version) this.unsaved.delete(id);
      this.isFailing.value = false;
    } catch {
      this.bases.set(
        id,
        bases().filter((each) => each !== content),
      );
      this.isFailing.value = true;
    }
  }

  private async stored(id: string): Promise<Version | null> {
    const reads = [this.database?.get("summaries", id), this.database?.get("contents", id)] as const;
    const [summary, content] = await Promise.all(reads).catch(() => []);
    return summary && content ? { summary, content } : null;
  }

  /** Takes in what waits here, what closed pages left in local storage, and the one draft that 0.1.0 kept there. */
  private async catchUp() {
    await this.flush();
    const adopt = async (key: string, version: Version | null) => {
      const id = version?.summary.id ?? "";
      if (version && !this.unsaved.has(id)) {
        this.unsaved.set(id, version);
        await this.write(version);
      }
      if (!this.unsaved.has(id)) localStorage.removeItem(key);
    };
    for (const [key, value] of storedItems((key) => key.startsWith(this.notePrefix))) {
      const note = value as Note | null;
      const stored = (note && (await this.stored(note.summary.id))?.content) ?? NO_CONTENT;
      const content = note && applyNote(note, stored);
      if (content) this.bases.set(note.summary.id, [stored]);
      await adopt(key, content && { summary: note.summary, content });
    }
    for (const [key, request] of storedItems((key) => key === `gfxc draft ${this.site}`)) {
      const snapshot = readSnapshot({ request });
      const stamp = { id: `0.1.0 ${hash(snapshot.request.source)}`, time: Date.now(), isTyped: true };
      await adopt(key, snapshot.request.source && !(await this.stored(stamp.id)) ? versionOf(stamp, snapshot) : null);
    }
  }
}

function versionOf({ id, time, isTyped }: Stamp, snapshot: Snapshot): Version {
  const typed = snapshot.parts.source?.text;
  const source = typeof typed === "string" ? typed : snapshot.request.source;
  const summary = { id, time, isTyped, title: titleOf(source), characters: source.length };
  return { summary, content: contentOf(snapshot) };
}

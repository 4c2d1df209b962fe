import "fake-indexeddb/auto";
import { IDBFactory } from "fake-indexeddb";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { readSnapshot } from "../document/snapshot";
import { titleOf } from "./record";
import { DraftStore } from "./store";

const STAMP = { id: "a", time: 1, isTyped: true };
const LARGE = "define void @f() { ret void }\n".repeat(70_000);
const items = new Map<string, string>();

const withSource = (source: string) => readSnapshot({ request: { source } });
const sourceOf = async (id = "a") => (await new DraftStore("/").read(id))?.[1].request.source;
const refuse = () => {
  throw new Error("there is no room");
};

beforeEach(() => {
  items.clear();
  vi.stubGlobal("indexedDB", new IDBFactory());
  vi.stubGlobal("localStorage", {
    get length() {
      return items.size;
    },
    key: (index: number) => [...items.keys()][index],
    getItem: (key: string) => items.get(key),
    setItem: (key: string, value: string) => (value.length > 100_000 ? refuse() : items.set(key, value)),
    removeItem: (key: string) => items.delete(key),
  });
});

afterEach(() => vi.restoreAllMocks());

/** The page goes before the database has taken its last write. */
async function closeAtOnce(store: DraftStore) {
  const put = vi.spyOn(IDBObjectStore.prototype, "put").mockImplementation(refuse);
  const isSafe = store.rescue();
  await store.flush();
  put.mockRestore();
  return isSafe;
}

test("the last keys in a large draft reach the next visit through a small note", async () => {
  const store = new DraftStore("/");
  store.save(STAMP, withSource(LARGE));
  await store.flush();
  store.save(STAMP, withSource(`${LARGE}; 😀`));
  expect(await closeAtOnce(store)).toBe(true);
  expect((await sourceOf()) === `${LARGE}; 😀`).toBe(true);
  expect(items.size).toBe(0);
});

test("a note fits whether or not the write before it has ended", async () => {
  const store = new DraftStore("/");
  await store.list();
  store.save(STAMP, withSource(LARGE));
  const underWay = store.flush();
  store.save(STAMP, withSource(`; last\n${LARGE}`));
  await Promise.all([closeAtOnce(store), underWay]);
  expect((await sourceOf())?.slice(0, 7)).toBe("; last\n");
});

test("a note that the page has outlived overwrites nothing", async () => {
  const store = new DraftStore("/");
  store.save(STAMP, withSource("older"));
  await store.list();
  store.save(STAMP, withSource("old"));
  store.rescue();
  store.save(STAMP, withSource("new"));
  await store.flush();
  expect(await sourceOf()).toBe("new");
});

test("when nothing can be stored, the store says so and keeps the drafts in memory", async () => {
  vi.spyOn(IDBObjectStore.prototype, "put").mockImplementation(refuse);
  const store = new DraftStore("/");
  store.save(STAMP, withSource(LARGE));
  expect(await store.list()).toMatchObject([{ id: "a", characters: LARGE.length }]);
  expect([store.isFailing.value, store.rescue()]).toEqual([true, false]);
  expect((await store.read("a"))?.[1].request.source.length).toBe(LARGE.length);
});

test("the draft of 0.1.0 leaves local storage only once the database has it", async () => {
  items.set("gfxc draft /", '{"source":"; old","cpu":"gfx942"}');
  items.set("gfxc draft /elsewhere/", '{"source":"; not ours"}');
  const put = vi.spyOn(IDBObjectStore.prototype, "put").mockImplementation(refuse);
  expect([(await new DraftStore("/").list()).length, items.size]).toEqual([1, 2]);
  put.mockRestore();
  const [draft, ...others] = await new DraftStore("/").list();
  expect([await sourceOf(draft?.id), others, items.size]).toEqual(["; old", [], 1]);
});

test("a name outlasts a save from another tab", async () => {
  const [one, other] = [new DraftStore("/"), new DraftStore("/")];
  await other.rename("a", "mine");
  one.save(STAMP, withSource("text"));
  expect(await one.list()).toMatchObject([{ name: "mine", title: "text" }]);
  await other.remove("a");
  expect(await one.list()).toEqual([]);
});

test("a title names the first functions", () => {
  expect(titleOf('; c\ndefine void @a() {}\n define i32 @"b c"() {}')).toBe('@a, @"b c"');
  expect([titleOf(LARGE), titleOf(" \n")]).toEqual(["@f, @f, @f, …", "Empty"]);
});

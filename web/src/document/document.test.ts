import { effect } from "@preact/signals";
import { expect, test } from "vitest";
import { Doc } from "./document";
import { fromFile, fromLink, isStateFile, toFile, toLink } from "./formats";
import { definePart } from "./part";
import { DEFAULT_REQUEST, field, readSnapshot } from "./snapshot";

const PART = definePart("some tab", { isOn: field.flag, lines: field.lines });

function opened(data: unknown) {
  const doc = new Doc();
  doc.open(readSnapshot(data));
  return doc;
}

test("what does not fit a schema gives way to its default, and the rest stays", () => {
  const doc = opened({
    request: { source: "ir", optLevel: 9, cpu: 7 },
    view: [],
    parts: { "some tab": { isOn: 1, lines: [3] } },
  });
  expect(doc.request.value).toEqual({ ...DEFAULT_REQUEST, source: "ir" });
  expect(PART.of(doc)).toEqual({ isOn: false, lines: [3] });
  for (const data of [null, 5, "text", { parts: { a: 5 } }])
    expect(readSnapshot(data).request).toEqual(DEFAULT_REQUEST);
});

test("a part stores only what differs from its defaults, and wakes no reader of another", () => {
  const doc = opened({});
  let reads = 0;
  effect(() => void (PART.of(doc) && reads++));
  definePart("other", { isOn: field.flag }).set(doc, { isOn: true });
  PART.set(doc, { lines: [] });
  expect(reads).toBe(1);
  PART.set(doc, { isOn: true });
  expect(doc.snapshot.value.parts).toEqual({ other: { isOn: true }, "some tab": { isOn: true } });
  PART.set(doc, { isOn: false });
  expect(doc.snapshot.value.parts).toEqual({ other: { isOn: true } });
});

test("typing is announced before it changes anything, and a document that is opening takes none", () => {
  const doc = opened({ request: { source: "old" } });
  const seen: string[] = [];
  doc.onTyping = () => seen.push(doc.request.value.source);
  doc.edit({ cpu: "gfx942" });
  doc.edit({ source: "new" }, "discards");
  doc.startOpening();
  doc.edit({ source: "lost" }, "adds");
  expect([seen, doc.request.value.source]).toEqual([["old"], ""]);
});

const FULL = readSnapshot({
  request: { source: "ir" },
  parts: { check: { listing: "s_nop 0", part: "Diff" }, pipeline: { pass: 3, name: "select" }, later: { key: [1] } },
  origin: { version: "1.0.0", outputHash: 5 },
});

test("a link keeps the keys of 0.1.0 where they were, and the parts of a later release", () => {
  const link = toLink(FULL, "1.0.0", 5);
  expect(link.view).toMatchObject({ listing: "s_nop 0", pass: 3, baseline: null, parts: { check: '{"part":"Diff"}' } });
  expect(fromLink(link)).toEqual(FULL);
});

test("in a link without parts, the selection is marked and Run's form chooses the function", () => {
  const link = toLink(
    readSnapshot({ view: { tab: "run", irLines: [2, 3] }, parts: { run: { launch: { function: "g" } } } }),
    "",
    null,
  );
  expect(fromLink(link)).toMatchObject({ view: { function: "g" }, parts: { marks: { pane: "ir", range: [2, 3] } } });
});

test("a saved state comes back whole, or is refused with the cause", () => {
  const text = toFile(FULL, FULL.origin);
  expect([isStateFile(text), isStateFile('; "gfxcState"')]).toEqual([true, false]);
  expect(fromFile(text.replaceAll("\n", "\r\n"))).toEqual(FULL);
  expect(fromFile(text.slice(0, -9))).toContain("cut off");
  expect(fromFile(text.replace('"gfxcState": 1', '"gfxcState": 2'))).toContain("newer version");
});

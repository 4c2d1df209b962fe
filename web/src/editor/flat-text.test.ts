import { EditorState } from "@codemirror/state";
import { expect, test } from "vitest";
import { FlatText } from "./flat-text";

test("the string follows several changes at once, and has the editor's line ends", () => {
  const flat = new FlatText();
  const first = EditorState.create({ doc: "one\r\ntwo\rthree" }).update({ changes: { from: 4, insert: "😀\r\n" } });
  expect(flat.after(first)).toBe("one\n😀\ntwo\nthree");
  const changes = [
    { from: 0, to: 4 },
    { from: 7, to: 10, insert: "2" },
    { from: 16, insert: "\n" },
  ];
  expect(flat.after(first.state.update({ changes }))).toBe("😀\n2\nthree\n");
});

test("the string starts over for another document", () => {
  const flat = new FlatText();
  const typeIn = (doc: string) => flat.after(EditorState.create({ doc }).update({ changes: { from: 0, insert: ";" } }));
  expect([typeIn("old"), typeIn("new!")]).toEqual([";old", ";new!"]);
});

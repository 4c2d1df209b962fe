import { expect, test } from "vitest";

/** A folder imports only from those before it. docs/page.md says what each is for. */
const LAYERS =
  "text compiler frontend controls document drafts session editor view results explain workbench tabs embed share page offline".split(
    " ",
  );

const sources = import.meta.glob<string>("./*/*.{ts,tsx}", { query: "?raw", import: "default", eager: true });

test("imports between folders point one way", () => {
  const wrong = Object.entries(sources).flatMap(([path, text]) => {
    const own = LAYERS.indexOf(path.split("/")[1] ?? "");
    const others = [...text.matchAll(/"\.\.\/([\w-]+)\//g)].map((match) => match[1] ?? "");
    return own < 0
      ? [`${path} is in no layer`]
      : others.filter((other) => LAYERS.indexOf(other) > own).map((other) => `${path} imports ${other}`);
  });
  expect(Object.keys(sources).length).toBeGreaterThan(50);
  expect(wrong).toEqual([]);
});

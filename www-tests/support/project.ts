// What the tests take from the checkout: built files, the command line to compare with, examples and docs.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

export const built = (name: string) => readFileSync(join(ROOT, "dist", name), "utf8");

export function gfxc(words: string[], input = "") {
  const program = join(process.env.CARGO_TARGET_DIR ?? join(ROOT, "target"), "debug/gfxc");
  return execFileSync(program, words, { input, encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" });
}

export const EXAMPLES = readdirSync(join(ROOT, "web/examples"))
  .sort()
  .map((name) => ({ name, source: readFileSync(join(ROOT, "web/examples", name), "utf8") }));

export function example(topic: string) {
  const found = EXAMPLES.find(({ name }) => name.includes(topic));
  if (!found) throw new Error(`no example is about ${topic}`);
  return found.source;
}

/** The text of the first fenced block in a Markdown file that holds `words`. */
export function shownIn(file: string, words: string) {
  const blocks = readFileSync(join(ROOT, file), "utf8").matchAll(/^(`{3,})\w*\n(.*?)^\1$/gms);
  const found = [...blocks].map((match) => match[2] ?? "").find((block) => block.includes(words));
  if (!found) throw new Error(`${file} shows no block with ${words}`);
  return found;
}

export const ADD = "define i32 @add(i32 %a, i32 %b) {\n  %sum = add i32 %a, %b\n  ret i32 %sum\n}\n";
export const XOR = ADD.replace("= add", "= xor");

/** A module of about so many characters. Its constants are random, so that its link is long too. */
export function moduleOf(characters: number) {
  let [source, seed] = ["", 1];
  const random = () => (seed = (seed * 48271) % 2147483647);
  for (let index = 0; source.length < characters; index++) {
    const steps = Array.from(
      { length: 20 },
      (_, step) =>
        `  %x${step + 1} = xor i32 %x${step}, ${random()} ; ${random().toString(36)}${random().toString(36)}\n`,
    );
    source += `define i32 @f${index}(i32 %x0) {\n${steps.join("")}  ret i32 %x20\n}\n`;
  }
  return source;
}

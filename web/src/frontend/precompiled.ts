// HIP's headers take clang many times as long as a kernel. They are compiled once for each target, set of flags and
// preamble, and the last few results are kept, in the browser's cache too.
import type { OnProgress } from "../compiler/jobs";
import { clang } from "./clang";
import { derivedName, openCache } from "./packs";

/** Each is up to 20 MB. */
const MOST_KEPT = 3;

/** The newest is last. */
const kept = new Map<string, Uint8Array | null>();

/** Null if the headers have an error, which is then found again at the right line. */
export async function precompile(command: string[], preamble: string, tell: OnProgress) {
  const name = derivedName(JSON.stringify([command, preamble]));
  const known = kept.get(name);
  const headers = known === undefined ? await loadOrMake(name, command, preamble, tell) : known;
  kept.delete(name);
  kept.set(name, headers);
  for (const old of [...kept.keys()].slice(0, -MOST_KEPT)) kept.delete(old);
  return headers;
}

async function loadOrMake(name: string, command: string[], preamble: string, tell: OnProgress) {
  const cache = await openCache();
  const stored = await cache?.match(name);
  if (stored) return new Uint8Array(await stored.arrayBuffer());

  tell("Reading HIP's headers, which is slow only the first time…");
  const emit = command.map((word) => (word === "-emit-llvm" ? "-emit-pch" : word));
  const { output } = await clang([...emit, "-fpch-instantiate-templates", "preamble"], { preamble });
  if (output && cache) {
    await cache.put(name, new Response(output as Uint8Array<ArrayBuffer>)).catch(() => {});
    const all = (await cache.keys()).filter(({ url }) => url.includes(derivedName("")));
    await Promise.all(all.slice(0, -MOST_KEPT).map((old) => cache.delete(old)));
  }
  return output;
}

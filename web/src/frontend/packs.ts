// The large files: gzipped archives that web/packs.js makes. Each is fetched once, and then kept in the browser.
import { parseTar } from "nanotar";
import type { OnProgress } from "../compiler/jobs";
import { fetchFile, Refused, Unavailable } from "./module";

export type PackName = "clang" | "hip" | "library";

interface Pack {
  /** Its name holds a hash of its content. */
  file: string;
  bytes: number;
}

/** Null on a site that was built without them. */
declare const PACKS: Record<PackName, Pack> | null;

/** The content of all packs that have been loaded, by path. */
export const files = new Map<string, Uint8Array<ArrayBuffer>>();
const loaded = new Set<PackName>();

/** A name in the cache for something that was made from the packs. */
export const derivedName = (key: string) => `${PACKS?.hip.file}?${PACKS?.clang.file}&${encodeURIComponent(key)}`;

const megabytes = (bytes: number) => (Math.ceil(bytes / 1e5) / 10).toFixed(1);

/** There is none on plain HTTP, or with storage turned off. What belongs to another release is dropped. */
export async function openCache() {
  const packs = Object.values(PACKS ?? {});
  try {
    const cache = await caches.open(`gfxc-packs ${new URL(".", location.href)}`);
    const old = (await cache.keys()).filter(
      ({ url }) => !url.includes(derivedName("")) && !packs.some(({ file }) => url.endsWith(file)),
    );
    await Promise.all(old.map((request) => cache.delete(request)));
    return cache;
  } catch {
    return null;
  }
}

/** `what` names them to the user. */
export async function loadPacks(names: PackName[], what: string, tell: OnProgress) {
  if (names.every((name) => loaded.has(name))) return;
  if (!PACKS) throw new Refused(`this site was built without ${what}: use gfxc on the command line, or paste IR`);
  const cache = await openCache();
  const look = async (name: PackName) => ({ name, ...PACKS[name], stored: await cache?.match(PACKS[name].file) });
  const wanted = await Promise.all(names.filter((name) => !loaded.has(name)).map(look));

  const total = wanted.reduce((sum, { stored, bytes }) => sum + (stored ? 0 : bytes), 0);
  let [done, told] = [0, ""];
  const count = (bytes: number) => {
    done += bytes;
    const words = `Downloading ${what}: ${megabytes(done)} of ${megabytes(total)} MB`;
    if (words !== told) tell((told = words));
  };
  if (total > 0) count(0);
  const contents = await Promise.all(wanted.map(({ stored, file }) => stored?.blob() ?? download(file, count)));

  tell(`Starting ${what}…`);
  for (const [index, { name, file, stored }] of wanted.entries()) {
    const content = contents[index] as Blob;
    try {
      const archive = new Response(content.stream().pipeThrough(new DecompressionStream("gzip")));
      for (const { name, data } of parseTar(await archive.arrayBuffer())) {
        if (data) files.set(name, data as Uint8Array<ArrayBuffer>);
      }
    } catch {
      await cache?.delete(file);
      throw new Unavailable(`${file} is incomplete`);
    }
    loaded.add(name);
    // With the storage full, the next visit fetches it again.
    if (!stored) await cache?.put(file, new Response(content)).catch(() => {});
  }
}

async function download(file: string, count: (bytes: number) => void) {
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      count(chunk.length);
      controller.enqueue(chunk);
    },
  });
  const body = new Response((await fetchFile(file)).body?.pipeThrough(counter));
  return body.blob().catch(() => Promise.reject(new Unavailable(`the download of ${file} broke off`)));
}

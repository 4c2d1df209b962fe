// Runs clang, on the files of the packs.
import type { Command, Tree } from "@yowasp/clang";
import { files } from "./packs";

export interface Run {
  /** The file `output`, if clang succeeded. */
  output: Uint8Array | null;
  /** All that it printed. */
  said: string;
}

/** The package fetches its modules and an archive of headers by itself. It gets ours, and an empty archive. */
async function start() {
  const fetchFromNetwork = globalThis.fetch;
  globalThis.fetch = async (url) => {
    const name = `modules/${String(url).split("/").at(-1)}`;
    const response = new Response(files.get(name) ?? "", { headers: { "Content-Type": "application/wasm" } });
    files.delete(name);
    return response;
  };
  const { runLLVM } = await import("@yowasp/clang");
  globalThis.fetch = fetchFromNetwork;
  await runLLVM(undefined, {}, { fetchProgress() {} });
  return runLLVM;
}

let starting: Promise<Command> | undefined;

function treeOf(inputs: Tree) {
  const root = { ...inputs };
  for (const [path, data] of files) {
    const folders = path.split("/");
    const name = folders.pop() ?? "";
    folders.reduce((tree, folder) => (tree[folder] ??= {}) as Tree, root)[name] = data;
  }
  return root;
}

export async function clang(words: string[], inputs: Tree): Promise<Run> {
  const run = await (starting ??= start());
  const decoder = new TextDecoder();
  let said = "";
  const write = (bytes: Uint8Array | null) => void (said += decoder.decode(bytes ?? undefined, { stream: true }));
  try {
    const made = await run(["clang", ...words], treeOf(inputs), { stdout: write, stderr: write, decodeASCII: false });
    return { output: (made?.output as Uint8Array | undefined) ?? null, said };
  } catch (error) {
    // Each run has a new instance, so one that traps does no harm.
    const hasExited = error instanceof Error && "code" in error;
    return { output: null, said: hasExited ? said : `${said}\nerror: clang crashed (${error})` };
  }
}

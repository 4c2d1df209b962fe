// Runs clang, on the files of the packs.
import type { Command, Tree } from "@yowasp/clang";
import { files } from "./packs";

export interface Run {
  /** What clang wrote to `-o -`, if it succeeded. */
  output: Uint8Array | null;
  /** Its diagnostics. */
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

/** LLVM writes text a word at a time, and a file here would be copied whole for each. So output goes to a stream. */
export async function clang(words: string[], inputs: Tree): Promise<Run> {
  const run = await (starting ??= start());
  const [output, errors] = [new Collector(), new Collector()];
  const said = () => new TextDecoder().decode(errors.bytes());
  try {
    await run(["clang", ...words], treeOf(inputs), { stdout: output.write, stderr: errors.write, decodeASCII: false });
    return { output: output.bytes().length > 0 ? output.bytes() : null, said: said() };
  } catch (error) {
    // Each run has a new instance, so one that traps does no harm.
    const hasExited = error instanceof Error && "code" in error;
    return { output: null, said: hasExited ? said() : `${said()}\nerror: clang crashed (${error})` };
  }
}

class Collector {
  private buffer = new Uint8Array(1 << 16);
  private length = 0;

  readonly write = (bytes: Uint8Array | null) => {
    if (!bytes) return;
    if (this.length + bytes.length > this.buffer.length) {
      const old = this.bytes();
      this.buffer = new Uint8Array(2 * this.length + bytes.length);
      this.buffer.set(old);
    }
    this.buffer.set(bytes, this.length);
    this.length += bytes.length;
  };

  bytes() {
    return this.buffer.subarray(0, this.length);
  }
}

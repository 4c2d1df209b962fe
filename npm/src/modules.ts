// Runs the WebAssembly modules on the calling thread. Each is loaded for its first job.
import compilerBindings from "bindings:compiler";
import inspectorBindings from "bindings:inspector";
import workbenchBindings from "bindings:workbench";
import { type Bindings, describeCrash } from "../../web/src/compiler/bindings";
import { type Ask, type Job, type ModuleName, moduleOf } from "../../web/src/compiler/jobs";

// Bundlers recognise this way of naming a file.
const MODULES = {
  compiler: { bindings: compilerBindings, url: () => new URL("./site/compiler_bg.wasm", import.meta.url) },
  inspector: { bindings: inspectorBindings, url: () => new URL("./site/inspector_bg.wasm", import.meta.url) },
  workbench: { bindings: workbenchBindings, url: () => new URL("./site/workbench_bg.wasm", import.meta.url) },
};

const compiled: Partial<Record<ModuleName, Promise<WebAssembly.Module>>> = {};
const instances: Partial<Record<ModuleName, Promise<Bindings>>> = {};

async function load(url: URL) {
  // An import of `node:fs` would trouble bundlers.
  if (url.protocol === "file:" && globalThis.process) {
    return WebAssembly.compile(await process.getBuiltinModule("node:fs/promises").readFile(url));
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} could not be fetched (HTTP ${response.status})`);
  return WebAssembly.compile(await response.arrayBuffer());
}

async function instantiate(name: ModuleName) {
  compiled[name] ??= load(MODULES[name].url());
  const instance = MODULES[name].bindings();
  await instance.default({ module_or_path: await compiled[name] });
  return instance;
}

export const ask = (async (job: Job, input: unknown) => {
  const name = moduleOf(job);
  const starting = (instances[name] ??= instantiate(name));
  const instance = await starting.catch((error: Error) => error);
  if (instance instanceof Error) {
    compiled[name] = instances[name] = undefined;
    return { kind: "unavailable", message: instance.message };
  }
  // A job that was waiting beside this one has crashed it.
  if (instances[name] !== starting) return ask(job, input as never);
  try {
    const [kind, value] = instance.answer(job, input);
    return kind === "done" ? { kind, value } : { kind, message: value };
  } catch (error) {
    instances[name] = undefined;
    return { kind: "crashed", message: describeCrash(error, instance) };
  }
}) as Ask;

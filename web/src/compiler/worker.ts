// worker.js. The worker's name is its module's. The first message brings the module, which then answers the rest.
import { type Bindings, describeCrash } from "./bindings";

const loading: Promise<Bindings> = import(new URL(`${self.name}.js`, import.meta.url).href);
// It may fail before the first message is there to report that.
loading.catch(() => {});

self.onmessage = async ({ data }: MessageEvent<WebAssembly.Module>) => {
  try {
    const bindings = await loading;
    await bindings.default({ module_or_path: data });
    addEventListener("error", (event) => {
      event.preventDefault();
      postMessage(["crashed", describeCrash(event.error, bindings)]);
    });
    bindings.serve();
  } catch (error) {
    postMessage(["crashed", String(error)]);
  }
};

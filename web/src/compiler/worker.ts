// worker.js. The worker's name is its module's. The first message brings the module, which then answers the rest.
const bindings = import(`./${self.name}.js`);

self.onmessage = async ({ data }: MessageEvent<WebAssembly.Module>) => {
  try {
    const { default: instantiate, serve } = await bindings;
    await instantiate({ module_or_path: data });
    serve();
  } catch (error) {
    postMessage(["crashed", String(error)]);
  }
};

export {};

// The hidden frame that runs the compiler for all the embeds of one page. It keeps and reads nothing of its origin.
import { type FramedJob, HOST_READY } from "../compiler/framed";
import { LocalCompiler } from "../compiler/local";

const compiler = new LocalCompiler();

addEventListener("message", async ({ source, data, ports }: MessageEvent<FramedJob>) => {
  const reply = (message: unknown) => ports[0]?.postMessage(message);
  if (source === parent) reply(await compiler.run(data.job, data.input, data.channel, reply));
});
parent.postMessage(HOST_READY, "*");

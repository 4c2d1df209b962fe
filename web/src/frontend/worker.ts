// frontend-worker.js. It answers each message `[job, input]`; compiler/frontend-queue.ts is the other side.
import type { Reply } from "../compiler/frontend-queue";
import type { FrontendJobs } from "../compiler/jobs";
import { ask, Refused, Unavailable } from "./module";
import { translate } from "./translate";

type Message = { [J in keyof FrontendJobs]: [J, FrontendJobs[J]["input"]] }[keyof FrontendJobs];

const reply = (message: Reply) => postMessage(message);

self.onmessage = async ({ data: [job, input] }: MessageEvent<Message>) => {
  try {
    const tell = (words: string) => reply(["progress", words]);
    reply(["done", await (job === "translate" ? translate(input, tell) : ask("readBitcode", input))]);
  } catch (error) {
    const kind = error instanceof Refused ? "refused" : error instanceof Unavailable ? "unavailable" : "crashed";
    reply([kind, error instanceof Error ? error.message : String(error)]);
  }
};

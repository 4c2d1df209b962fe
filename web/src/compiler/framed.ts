// The compiler as a host page reaches it. A worker cannot cross origins, so it runs in one hidden frame of ours.
import type { Compiler, Job, Jobs, OnProgress, Outcome } from "./jobs";

export interface FramedJob {
  job: Job;
  input: Jobs[Job]["input"];
  channel: string | undefined;
}

export const HOST_READY = "gfxc-ready";
const READY_LIMIT_MS = 3000;

export class FramedCompiler implements Compiler {
  private host: Promise<Window | null> | undefined;

  constructor(private readonly base: URL) {}

  async run<J extends Job>(
    job: J,
    input: Jobs[J]["input"],
    channel?: string,
    onProgress?: OnProgress,
  ): Promise<Outcome<Jobs[J]["output"]>> {
    this.host ??= this.loadHost();
    const host = await this.host;
    if (!host) {
      // The next job tries again.
      this.host = undefined;
      return { kind: "unavailable", message: `this page could not open a frame from ${this.base.origin}` };
    }
    const { port1, port2 } = new MessageChannel();
    host.postMessage({ job, input, channel } satisfies FramedJob, this.base.origin, [port2]);
    return new Promise((resolve) => {
      port1.onmessage = ({ data }) => {
        if (typeof data === "string") return onProgress?.(data);
        port1.close();
        resolve(data);
      };
    });
  }

  private loadHost() {
    const frame = document.createElement("iframe");
    frame.src = new URL("host.html", this.base).href;
    frame.title = "gfxc compiler";
    frame.style.setProperty("display", "none", "important");
    const host = new Promise<Window | null>((resolve) => {
      addEventListener("message", ({ source, origin, data }) => {
        const isOurs = source === frame.contentWindow && origin === this.base.origin;
        if (isOurs && data === HOST_READY) resolve(frame.contentWindow);
      });
      // A frame that is blocked or missing loads too, but never answers.
      frame.onload = () => setTimeout(() => resolve(null), READY_LIMIT_MS);
      // Documentation sites replace the body as the reader moves between pages.
      document.documentElement.append(frame);
    });
    host.then((answered) => answered ?? frame.remove());
    return host;
  }
}

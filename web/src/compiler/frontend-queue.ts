// Owns the worker that makes IR: it reads bitcode, links the device library and runs clang.
//
// Unlike the compiler's, it is dear to replace, for it holds clang and its precompiled headers. So a job that is
// superseded runs to its end, unless the user cancels it.
import type { Failure, Job, OnProgress, Outcome } from "./jobs";
import { SUPERSEDED, type Task } from "./task";

/** For each step of a job. HIP's headers take the longest, and a download tells of each part that comes. */
const TIME_LIMIT_SECONDS = 120;

export type Reply = ["done", unknown] | ["progress" | Failure["kind"], string];

export class FrontendQueue {
  private worker: Worker | null = null;
  private waiting: Task[] = [];
  private running: Task | null = null;
  private timer = 0;

  run(job: Job, input: unknown, channel: string | undefined, onProgress?: OnProgress) {
    return new Promise<Outcome<unknown>>((settle) => {
      this.waiting.push({ job, input, channel, onProgress, settle });
      this.advance();
    });
  }

  supersede(channel: string, isUrgent: boolean) {
    for (const task of this.waiting) if (task.channel === channel) task.settle(SUPERSEDED);
    this.waiting = this.waiting.filter((task) => task.channel !== channel);
    if (this.running?.channel !== channel) return;
    if (isUrgent) this.restart(SUPERSEDED);
    else this.running.settle(SUPERSEDED);
  }

  private advance() {
    if (this.running) return;
    this.running = this.waiting.shift() ?? null;
    if (!this.running) return;
    this.worker ??= this.startWorker();
    this.worker.postMessage([this.running.job, this.running.input]);
    this.watch();
  }

  private watch() {
    clearTimeout(this.timer);
    const timedOut = { kind: "timedOut", message: `no answer within ${TIME_LIMIT_SECONDS} seconds` } as const;
    this.timer = setTimeout(() => this.restart(timedOut), TIME_LIMIT_SECONDS * 1000);
  }

  private startWorker() {
    const worker = new Worker("frontend-worker.js", { type: "module" });
    worker.onmessage = ({ data: [kind, value] }: MessageEvent<Reply>) => {
      if (kind === "progress") {
        // Those that wait are held up by the same download.
        for (const task of [this.running, ...this.waiting]) task?.onProgress?.(value);
        this.watch();
      } else if (kind === "done") this.finish({ kind, value });
      else if (kind === "refused") this.finish({ kind, message: value });
      else this.restart({ kind, message: value });
    };
    worker.onerror = (event) => {
      event.preventDefault();
      this.restart({ kind: "unavailable", message: event.message || "frontend-worker.js could not be fetched" });
    };
    return worker;
  }

  private restart(outcome: Outcome<unknown>) {
    if (this.worker) this.worker.onmessage = this.worker.onerror = null;
    this.worker?.terminate();
    this.worker = null;
    this.finish(outcome);
  }

  private finish(outcome: Outcome<unknown>) {
    clearTimeout(this.timer);
    this.running?.settle(outcome);
    this.running = null;
    this.advance();
  }
}

// Owns the worker: one job at a time, and a fresh worker after a trap or a time-out.
import type { Compiler, Job, Jobs, Outcome } from "./jobs";

const TIME_LIMIT_SECONDS = 30;
/** How long a superseded job may go on before a new worker costs less than waiting. */
const PATIENCE_MS = 1000;
const SUPERSEDED = { kind: "superseded", message: "" } as const;

interface Task {
  job: Job;
  input: unknown;
  channel: string | undefined;
  settle(outcome: Outcome<unknown>): void;
}

type Reply = ["ready", null] | ["done", unknown] | ["refused" | "crashed", string];

export class LocalCompiler implements Compiler {
  private worker: Worker | null = null;
  private isReady = false;
  private waiting: Task[] = [];
  private running: Task | null = null;
  private timers: number[] = [];

  run<J extends Job>(job: J, input: Jobs[J]["input"], channel?: string) {
    if (channel !== undefined) this.supersede(channel);
    return new Promise<Outcome<Jobs[J]["output"]>>((settle) => {
      this.waiting.push({ job, input, channel, settle: settle as Task["settle"] });
      this.advance();
    });
  }

  private supersede(channel: string) {
    for (const task of this.waiting) if (task.channel === channel) task.settle(SUPERSEDED);
    this.waiting = this.waiting.filter((task) => task.channel !== channel);
    if (this.running?.channel === channel) {
      this.running.settle(SUPERSEDED);
      this.timers.push(setTimeout(() => this.restart(SUPERSEDED), PATIENCE_MS));
    }
  }

  private advance() {
    if (this.running || this.waiting.length === 0) return;
    this.worker ??= this.startWorker();
    this.running = (this.isReady && this.waiting.shift()) || null;
    if (!this.running) return;
    this.worker.postMessage([this.running.job, this.running.input]);
    const timedOut = { kind: "timedOut", message: `no answer within ${TIME_LIMIT_SECONDS} seconds` } as const;
    this.timers.push(setTimeout(() => this.restart(timedOut), TIME_LIMIT_SECONDS * 1000));
  }

  private startWorker() {
    const worker = new Worker("gfxc-wasm_loader.js", { type: "module" });
    worker.onmessage = ({ data: [kind, value] }: MessageEvent<Reply>) => {
      if (kind === "ready") {
        this.isReady = true;
        this.advance();
      } else if (kind === "done") this.finish({ kind, value });
      else if (kind === "refused") this.finish({ kind, message: value.replace(/^Error: /, "") });
      else this.restart({ kind, message: value });
    };
    worker.onerror = (event) => {
      event.preventDefault();
      const message = event.message || "its files could not be fetched";
      if (!this.isReady) for (const task of this.waiting.splice(0)) task.settle({ kind: "unavailable", message });
      this.restart({ kind: "crashed", message });
    };
    return worker;
  }

  private restart(outcome: Outcome<unknown>) {
    if (this.worker) {
      // A panic is followed by its trap, which must not be blamed on the next job.
      this.worker.onmessage = null;
      this.worker.onerror = (event) => event.preventDefault();
      this.worker.terminate();
    }
    this.worker = null;
    this.isReady = false;
    this.finish(outcome);
  }

  private finish(outcome: Outcome<unknown>) {
    for (const timer of this.timers.splice(0)) clearTimeout(timer);
    this.running?.settle(outcome);
    this.running = null;
    this.advance();
  }
}

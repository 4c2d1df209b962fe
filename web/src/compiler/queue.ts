// Owns one module's worker: one job at a time, and a fresh worker after a trap or a time-out.
import type { Job, ModuleName, OnProgress, Outcome } from "./jobs";
import { Shortener } from "./shorten";
import { SUPERSEDED, type Task } from "./task";

const TIME_LIMIT_SECONDS = 30;
/** How long a job that is in the way may go on before a new worker costs less than waiting. */
const PATIENCE_MS = 1000;
/** These bring new input, which is the way out of a compilation that hangs. */
const GO_FIRST: Job[] = ["decodeLink", "decodeFile"];

type Reply = ["ready", undefined] | ["done", unknown] | ["progress" | "refused" | "crashed", string];

export class WorkerQueue {
  /** Kept here, so that a fresh worker needs no download and no compilation. */
  private module: Promise<WebAssembly.Module> | null = null;
  private worker: Worker | null = null;
  private shortener = new Shortener();
  private isReady = false;
  private waiting: Task[] = [];
  private running: (Task & { isSuperseded?: true }) | null = null;
  private timers: number[] = [];

  constructor(private readonly name: ModuleName) {}

  run(job: Job, input: unknown, channel: string | undefined, onProgress?: OnProgress) {
    return new Promise<Outcome<unknown>>((settle) => {
      this.waiting.push({ job, input, channel, onProgress, settle });
      this.waiting.sort((a, b) => Number(GO_FIRST.includes(b.job)) - Number(GO_FIRST.includes(a.job)));
      if (GO_FIRST.includes(job) && this.running && !GO_FIRST.includes(this.running.job)) {
        this.timers.push(setTimeout(() => this.postpone(), PATIENCE_MS));
      }
      this.advance();
    });
  }

  supersede(channel: string, isUrgent: boolean) {
    for (const task of this.waiting) if (task.channel === channel) task.settle(SUPERSEDED);
    this.waiting = this.waiting.filter((task) => task.channel !== channel);
    if (this.running?.channel !== channel) return;
    this.running.settle(SUPERSEDED);
    this.running.isSuperseded = true;
    if (isUrgent) this.restart(SUPERSEDED);
    else this.timers.push(setTimeout(() => this.restart(SUPERSEDED), PATIENCE_MS));
  }

  /** The running job starts again after those that wait: the link or file may turn out to be damaged. */
  private postpone() {
    if (this.running && !this.running.isSuperseded) this.waiting.push(this.running);
    this.running = null;
    this.restart(SUPERSEDED);
  }

  private advance() {
    if (this.running || this.waiting.length === 0) return;
    this.worker ??= this.startWorker();
    this.running = (this.isReady && this.waiting.shift()) || null;
    if (!this.running) return;
    const { job, input } = this.running;
    this.worker.postMessage([job, this.shortener.shorten(job, input)]);
    const timedOut = { kind: "timedOut", message: `no answer within ${TIME_LIMIT_SECONDS} seconds` } as const;
    this.timers.push(setTimeout(() => this.restart(timedOut), TIME_LIMIT_SECONDS * 1000));
  }

  private startWorker() {
    const worker = new Worker("worker.js", { type: "module", name: this.name });
    const fail = (message: string) => {
      if (worker !== this.worker) return;
      if (!this.isReady) for (const task of this.waiting.splice(0)) task.settle({ kind: "unavailable", message });
      this.restart({ kind: "crashed", message });
    };
    worker.onmessage = ({ data: [kind, value] }: MessageEvent<Reply>) => {
      if (kind === "ready") {
        this.isReady = true;
        this.advance();
      } else if (kind === "done") this.finish({ kind, value });
      else if (kind === "progress") this.running?.onProgress?.(value);
      else if (kind === "refused") this.finish({ kind, message: value });
      else fail(value);
    };
    worker.onerror = (event) => {
      event.preventDefault();
      fail(event.message || "its files could not be fetched");
    };
    this.module ??= download(`${this.name}_bg.wasm`);
    this.module.then(
      (module) => worker.postMessage(module),
      (error: Error) => {
        // The next job tries again.
        this.module = null;
        fail(error.message);
      },
    );
    return worker;
  }

  private restart(outcome: Outcome<unknown>) {
    if (this.worker) {
      this.worker.onmessage = null;
      this.worker.terminate();
    }
    this.worker = null;
    this.shortener = new Shortener();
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

/** Compiles while it downloads, if the server gives the type that browsers insist on for that. */
async function download(file: string) {
  const response = await fetch(file).catch(() => null);
  if (!response?.ok) throw new Error(`${file} could not be fetched${response ? ` (HTTP ${response.status})` : ""}`);
  const canStream = response.headers.get("Content-Type") === "application/wasm";
  try {
    return await (canStream
      ? WebAssembly.compileStreaming(response)
      : WebAssembly.compile(await response.arrayBuffer()));
  } catch (error) {
    throw new Error(`${file} is incomplete, or this browser cannot run it (${error})`);
  }
}

// The compiler on this origin: a worker for each of its modules.
import { codeObject, compile } from "./compose";
import { FrontendQueue } from "./frontend-queue";
import {
  type Ask,
  type Compiler,
  isForFrontend,
  type Job,
  type Jobs,
  moduleOf,
  type OnProgress,
  type Outcome,
} from "./jobs";
import { WorkerQueue } from "./queue";
import type { Request } from "./types";

export class LocalCompiler implements Compiler {
  private readonly queues = {
    compiler: new WorkerQueue("compiler"),
    inspector: new WorkerQueue("inspector"),
    workbench: new WorkerQueue("workbench"),
    frontend: new FrontendQueue(),
  };

  run<J extends Job>(job: J, input: Jobs[J]["input"], channel?: string, onProgress?: OnProgress) {
    return this.route(job, input, channel, onProgress) as Promise<Outcome<Jobs[J]["output"]>>;
  }

  private async route(
    job: Job,
    input: unknown,
    channel: string | undefined,
    onProgress?: OnProgress,
  ): Promise<Outcome<unknown>> {
    if (channel !== undefined) {
      const isUrgent = job === "stop" && (input as Jobs["stop"]["input"]).isUrgent;
      for (const queue of Object.values(this.queues)) queue.supersede(channel, isUrgent);
    }
    const ask = ((job: Job, input: unknown) =>
      this.queues[isForFrontend(job) ? "frontend" : moduleOf(job)].run(job, input, channel, onProgress)) as Ask;
    if (job === "stop") return { kind: "done", value: null };
    if (job === "compile") return compile(ask, input as Request);
    if (job === "codeObject") return codeObject(ask, input as Request);
    return ask(job, input as never);
  }
}

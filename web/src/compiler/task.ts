// A job as it stands in a worker's queue.
import type { Job, OnProgress, Outcome } from "./jobs";

export const SUPERSEDED = { kind: "superseded", message: "" } as const;

export interface Task {
  job: Job;
  input: unknown;
  channel: string | undefined;
  onProgress: OnProgress | undefined;
  settle(outcome: Outcome<unknown>): void;
}

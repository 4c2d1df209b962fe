// Sends a large source as its change from the last one. crate/wasm/src/request.rs is the other side.
import { difference } from "../text/difference";
import type { Job } from "./jobs";
import type { Request } from "./types";

const JOBS_THAT_KEEP_THE_SOURCE: Job[] = ["compileToText", "explain", "stats", "target"];
/** A shorter source is copied and encoded in no time. */
const LEAST_LENGTH = 20_000;

/** One for each worker, as it follows what that worker holds. */
export class Shortener {
  private last = "";

  shorten(job: Job, input: unknown) {
    const source = (input as Partial<Request> | null)?.source;
    if (!JOBS_THAT_KEEP_THE_SOURCE.includes(job) || typeof source !== "string") return input;
    const last = this.last;
    this.last = source;
    if (source.length < LEAST_LENGTH) return input;

    // Whole lines, so that no character is cut in two.
    const { from, to, insert } = difference(last, source);
    const start = last.slice(0, from).lastIndexOf("\n") + 1;
    const end = last.indexOf("\n", to) + 1 || last.length;
    const lines = last.slice(start, from) + insert + last.slice(to, end);
    return { ...(input as Request), source: lines, replaces: [start, end] };
  }
}

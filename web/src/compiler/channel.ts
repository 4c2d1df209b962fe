// The one way to ask a worker. A question replaces the last one on its channel, so no answer arrives out of turn.
import type { Compiler, Job, Jobs, OnProgress, Outcome } from "./jobs";

let channelCount = 0;

export class Channel {
  private readonly name = `channel ${channelCount++}`;
  private asked = 0;
  private isWaiting = false;

  constructor(private readonly compiler: Compiler) {}

  /** Gives null if the question was replaced or withdrawn before its answer came. */
  async ask<J extends Job>(
    job: J,
    input: Jobs[J]["input"],
    onProgress?: OnProgress,
  ): Promise<Outcome<Jobs[J]["output"]> | null> {
    const number = ++this.asked;
    this.isWaiting = true;
    const tell = (words: string) => number === this.asked && onProgress?.(words);
    const outcome = await this.compiler.run(job, input, this.name, tell);
    if (number !== this.asked) return null;
    this.isWaiting = false;
    return outcome;
  }

  /** A job that is under way gets a moment to end by itself, unless this `isUrgent`. */
  withdraw(isUrgent = false) {
    this.asked++;
    if (this.isWaiting) this.compiler.run("stop", { isUrgent }, this.name);
    this.isWaiting = false;
  }
}

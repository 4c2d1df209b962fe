import { expect, test } from "vitest";
import { Channel } from "./channel";
import type { Compiler } from "./jobs";

test("only the newest question is answered, even by a worker that answers them all", async () => {
  const jobs: string[] = [];
  const run = async (job: string, value: unknown) => jobs.push(job) && { kind: "done", value };
  const channel = new Channel({ run } as Compiler);
  const answers = await Promise.all(["a", "b"].map((text) => channel.ask("decodeLink", text)));
  expect(answers).toEqual([null, { kind: "done", value: "b" }]);
  channel.withdraw();
  const withdrawn = channel.ask("catalog", null);
  channel.withdraw();
  expect([await withdrawn, jobs]).toEqual([null, ["decodeLink", "decodeLink", "catalog", "stop"]]);
});

import { expect, test } from "../support";
import { measureSizes } from "../support/sizes";

test("a release build stays within its download sizes", async ({ page, site }) => {
  for (const { name, bytes, limit } of await measureSizes(page, site)) expect.soft(bytes, name).toBeLessThan(limit);
  expect(site.requested.filter((name) => name.endsWith(".wasm"))).toEqual(["compiler_bg.wasm"]);
});

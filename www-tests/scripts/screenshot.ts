// Makes the README's picture. `./dev screenshot` runs it.
import { join } from "node:path";
import { compiled, expect, ROOT, test } from "../support";

test.use({ deviceScaleFactor: 1.5 });

test("docs/screenshot.png", async ({ page, site }) => {
  await page.goto(site.url);
  await compiled(page);
  await page.getByRole("table", { name: "Slots" }).getByTitle("Mark them in the assembly").first().click();
  await expect(page.locator(".assembly .related")).not.toHaveCount(0);
  await expect(page.getByRole("region", { name: "About this line" })).toContainText("store <4 x float>");
  await page.screenshot({ path: join(ROOT, "docs/screenshot.png") });
});

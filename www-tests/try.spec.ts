import { assembly, button, compiled, copied, EXAMPLES, expect, gfxc, test } from "./support";

test("the page opens compiled, and every example gives the command line's assembly", async ({ page, site }) => {
  await page.goto(site.url);
  await expect(assembly(page)).toContainText("s_endpgm");
  expect(EXAMPLES.length).toBeGreaterThanOrEqual(15);
  for (const [index, { name, source }] of EXAMPLES.entries()) {
    await button(page, "Examples").click();
    await page.getByRole("dialog").getByRole("listitem").nth(index).getByRole("button").click();
    await compiled(page);
    expect(await copied(page, "Copy the assembly"), name).toBe(gfxc(["-"], source));
    await expect(page.getByRole("list", { name: "Diagnostics", includeHidden: true }), name).toBeEmpty();
  }
});

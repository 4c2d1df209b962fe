// Playwright drives only its own build of Firefox. Puppeteer drives a stock one, by WebDriver BiDi.
import puppeteer from "puppeteer-core";
import { ADD, expect, gfxc, test } from "../support";
import { findProgram } from "../support/programs";

test("Firefox opens a link, compiles an edit, and runs an embed", async ({ site, otherSite }) => {
  const executablePath = findProgram("FIREFOX", ["firefox-esr", "firefox"]);
  const browser = await puppeteer.launch({ browser: "firefox", executablePath, timeout: 90_000 });
  try {
    const page = await browser.newPage();
    const assembly = () =>
      page.evaluate(() => {
        const root = document.querySelector("gfxc-playground")?.shadowRoot ?? document;
        return root.querySelector('[aria-label="Assembly"]')?.textContent ?? "";
      });
    await page.goto(gfxc(["link", "-", "-mcpu=gfx1100", "--base", site.url], ADD).trim());
    await expect.poll(assembly, { timeout: 60_000 }).toContain("v_add_nc_u32");
    await page.focus('[aria-label="LLVM IR"]');
    await page.keyboard.type("define void @typed() { ret void } ");
    await expect.poll(assembly).toContain("typed:");

    const embed = `<script defer src="${site.url}embed.js"></script><gfxc-playground><pre>${ADD}</pre></gfxc-playground>`;
    otherSite.files.set("docs.html", `<!doctype html>${embed}`);
    await page.goto(`${otherSite.url}docs.html`);
    await expect.poll(assembly, { timeout: 60_000 }).toContain("v_add_u32");
  } finally {
    await browser.close();
  }
});

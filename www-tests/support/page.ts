// Ways to find the page's parts and to drive it.
import { writeFileSync } from "node:fs";
import { expect, type Locator, type Page, test } from "@playwright/test";
import axe from "axe-core";
import { built } from "./project";
import type { Site } from "./site";

type Scope = Pick<Locator, "getByRole" | "getByText">;

const isFirefox = () => test.info().project.name === "firefox";

export const ir = (scope: Scope) => scope.getByRole("textbox", { name: "LLVM IR" });
export const assembly = (scope: Scope) => scope.getByRole("textbox", { name: "Assembly" });
export const button = (scope: Scope, name: string) => scope.getByRole("button", { name, exact: true });
export const compiled = (scope: Scope) => expect(scope.getByText(/^Compiled in/)).toBeVisible();

/** Goes to a link, perhaps from the page that it leads to. */
export async function visit(page: Page, link: string) {
  const staysInDocument = link.startsWith(`${page.url().split("#")[0]}#`);
  // Now and then Playwright hears too late that Firefox only changed the fragment, and waits for a new document.
  if (staysInDocument && isFirefox()) await page.evaluate((url) => location.assign(url), link);
  else await page.goto(link);
}

export async function open(page: Page, site: Site, source: string, settings = "") {
  await visit(page, `${site.url}#ir=${encodeURIComponent(source)}${settings}`);
  await compiled(page);
}

export async function replaceIr(page: Page, source: string, scope: Scope = page) {
  await ir(scope).focus();
  await page.keyboard.press("ControlOrMeta+a");
  if (!isFirefox()) return page.keyboard.insertText(source);
  // There Playwright would insert the text by changing the editor's elements, as no user can.
  await page.evaluate((text) => navigator.clipboard.writeText(text), source);
  await page.keyboard.press("ControlOrMeta+v");
}

/** Types at the start of the IR, key by key, and does not wait for anything to follow. */
export async function typeLine(page: Page, text: string) {
  await expect(ir(page)).not.toHaveAttribute("aria-readonly", "true");
  await ir(page).focus();
  await page.keyboard.press("ControlOrMeta+Home");
  await page.keyboard.type(`; ${text}\n`);
}

export async function openTab(page: Page, name: string) {
  await page.getByRole("tab", { name, exact: true }).click();
  return page.getByRole("tabpanel", { name });
}

export async function pickExample(page: Page, title: string) {
  await button(page, "Examples").click();
  await page.getByRole("dialog").getByRole("button", { name: title }).click();
}

export async function pickProcessor(page: Page, name: string) {
  await page.getByLabel("Processor").fill(name);
  await page.keyboard.press("Enter");
}

/** As if it were dropped on the page. */
export async function openFile(page: Page, name: string, content: string | Buffer) {
  await page
    .locator("header input[type=file]")
    .setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(content) });
}

/** From the next visit on, each compilation, or each job of another name, takes at least so long. */
export function slowCompiler(site: Site, milliseconds: number, job = "compileToText") {
  const dawdle = `addEventListener("message", ({ data }) => {
    for (const end = Date.now() + ${milliseconds}; data[0] === "${job}" && Date.now() < end; );
  });`;
  site.files.set("worker.js", dawdle + built("worker.js"));
}

export async function copied(page: Page, name: string) {
  await page.evaluate(() => navigator.clipboard.writeText(""));
  await button(page, name).click();
  const read = () => page.evaluate(() => navigator.clipboard.readText());
  await expect.poll(read).not.toBe("");
  return read();
}

/** The path of the file that the button gives. */
export async function downloaded(page: Page, name: string) {
  if (isFirefox()) return offeredText(page, name);
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
  return download.path();
}

/** Playwright hears of no download of a blob in a stock Firefox, so this reads the blob that the page offers. */
async function offeredText(page: Page, name: string) {
  const offer = await page.evaluateHandle(() => {
    const makeUrl = URL.createObjectURL;
    const text = new Promise<string>((resolve) => {
      URL.createObjectURL = (blob) => {
        resolve((blob as Blob).text());
        return (URL.createObjectURL = makeUrl)(blob);
      };
    });
    return { text };
  });
  await button(page, name).click();
  const path = test.info().outputPath("download");
  writeFileSync(path, await offer.evaluate(({ text }) => text));
  return path;
}

/** Waits until the address bar holds the current state. */
export async function currentLink(page: Page) {
  await button(page, "Share").click();
  await expect(button(page, "Copy as bug report")).toBeEnabled();
  const link = page.getByRole("textbox", { name: "Link", exact: true });
  await expect.poll(async () => (await link.inputValue()) === page.url()).toBe(true);
  await button(page, "Close").click();
  return page.url();
}

export async function expectAccessible(page: Page, selector = "html") {
  // A view is faded while its work goes on, and for a moment after.
  await expect(page.locator('[aria-busy="true"]')).toHaveCount(0);
  await page.waitForFunction(() => !document.getAnimations().some((each) => each instanceof CSSTransition));
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(
    (within) => (window as unknown as { axe: typeof axe }).axe.run(within),
    selector,
  );
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect(serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`))).toEqual(
    [],
  );
}

// Ways to drive the page while it holds source.
import { readFileSync } from "node:fs";
import { expect, type Locator, type Page } from "@playwright/test";
import { downloaded } from "./page";

/** clang's first run, with its download and HIP's headers, on a busy machine. */
export const COLD = { timeout: 200_000 };

export const sourceEditor = (scope: Pick<Locator, "getByRole">) =>
  scope.getByRole("textbox", { name: /^(HIP|OpenCL) source$/ });

export async function translated(page: Page) {
  await expect(page.getByText(/^Compiled in|^Not compiled/)).toBeVisible(COLD);
  await expect(page.getByRole("list", { name: "Diagnostics" }).locator(".error")).toHaveText([]);
}

/** Puts a text in place of all that the input's editor holds, whatever its language. */
export async function paste(page: Page, text: string) {
  await page.locator(".inputs > .editor").getByRole("textbox").focus();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(text);
}

export const madeIr = async (page: Page) =>
  readFileSync(await downloaded(page, "Download the compiler's input"), "utf8");

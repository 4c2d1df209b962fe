import { defineConfig } from "@playwright/test";
import { findProgram } from "./support/programs";

export const chromium = {
  permissions: ["clipboard-read", "clipboard-write"],
  launchOptions: { executablePath: findProgram("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]) },
};

export const common = defineConfig({
  outputDir: "../target/www-tests",
  forbidOnly: true,
  workers: 1,
  reporter: "list",
  timeout: 120_000,
  expect: { timeout: 20_000 },
  use: { viewport: { width: 1440, height: 900 }, actionTimeout: 30_000, navigationTimeout: 30_000 },
});

export default defineConfig(common, {
  workers: 2,
  projects: [
    { name: "chromium", use: chromium },
    {
      name: "firefox",
      testMatch: /(drafts|walk|share|embed)\.spec\.ts/,
      // A stock Firefox runs scripts even when a test turns them off.
      grepInvert: /without JavaScript/,
      // This channel drives a stock Firefox, by WebDriver BiDi. From 1.65 on, Playwright sends a command that ESR 153 lacks.
      use: {
        browserName: "firefox",
        channel: "moz-firefox",
        launchOptions: {
          executablePath: findProgram("FIREFOX", ["firefox-esr", "firefox"]),
          firefoxUserPrefs: { "dom.events.testing.asyncClipboard": true },
        },
      },
    },
  ],
});

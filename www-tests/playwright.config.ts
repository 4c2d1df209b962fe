import { defineConfig } from "@playwright/test";
import { findProgram } from "./support/programs";

export default defineConfig({
  outputDir: "../target/www-tests",
  forbidOnly: true,
  workers: 1,
  reporter: "list",
  timeout: 120_000,
  expect: { timeout: 20_000 },
  use: {
    viewport: { width: 1440, height: 900 },
    permissions: ["clipboard-read", "clipboard-write"],
    launchOptions: { executablePath: findProgram("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]) },
  },
});

import { defineConfig } from "@playwright/test";
import { chromium, common } from "./playwright.config";

export default defineConfig(common, {
  use: { ...chromium, actionTimeout: 120_000 },
  testMatch: "bench.ts",
  reporter: "dot",
  timeout: 600_000,
  expect: { timeout: 120_000 },
});

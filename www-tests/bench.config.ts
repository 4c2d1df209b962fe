import { defineConfig } from "@playwright/test";
import { chromium, common } from "./playwright.config";

export default defineConfig(common, {
  use: { ...chromium, actionTimeout: 120_000 },
  testMatch: "bench.ts",
  reporter: "dot",
  timeout: 1_200_000,
  expect: { timeout: 120_000 },
});

import { defineConfig } from "@playwright/test";
import { chromium, common } from "./playwright.config";

export default defineConfig(common, { use: chromium, testMatch: "corpus.ts", timeout: 900_000 });

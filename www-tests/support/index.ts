export { expect } from "@playwright/test";
export * from "./page";
export * from "./project";
export * from "./site";
export * from "./source";

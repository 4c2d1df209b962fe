// Another compiler's code for the IR. The Check tab holds it, and all tabs can look at it in place of gfxc's.
import type { Code } from "../compiler/workbench-types";
import type { Doc } from "../document/document";
import { definePart } from "../document/part";
import { field } from "../document/snapshot";

export const CHECK = definePart("check", {
  /** Assembly from elsewhere, or else a code object in base64. */
  listing: field.text,
  codeObject: field.text,
  /** Which compiler made it and with what command, if that is known. */
  maker: field.text,
  command: field.text,
  /** The assembly pane and the tabs are about this code. */
  isShown: field.flag,
  part: field.oneOf(["Verdicts", "Diff", "Metadata"]),
  /** The function whose first difference is being stepped through. */
  stepped: field.text,
  /** One function is checked on the Run tab's launch alone. */
  usesLaunch: field.flag,
});

export function theirCode(listing: string, codeObject: string): Code | null {
  if (codeObject) return { object: codeObject };
  return listing.trim() ? { assembly: listing } : null;
}

export function replaceTheirCode(
  doc: Doc,
  code: Partial<Record<"listing" | "codeObject" | "maker" | "command", string>>,
) {
  const blank = { listing: "", codeObject: "", maker: "", command: "" };
  CHECK.set(doc, { ...blank, ...code }, CHECK.of(doc).listing ? "discards" : "adds");
}

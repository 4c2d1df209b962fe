// What the Check tab keeps, and the way that a file of another compiler's code gets there.
import { definePart } from "../document/part";
import { field } from "../document/snapshot";
import { readBytes, readText } from "../session/files";
import type { Session } from "../session/session";

export const CHECK = definePart("check", {
  /** Assembly from elsewhere, or else a code object in base64. */
  listing: field.text,
  codeObject: field.text,
  part: field.oneOf(["Verdicts", "Diff", "Metadata"]),
  /** The function whose first difference is being stepped through. */
  stepped: field.text,
  /** One function is checked on the Run tab's launch alone. */
  usesLaunch: field.flag,
});

const ELF_MAGIC = "\x7fELF";

/** Takes a file that is machine code, and opens the tab on it. Returns whether it is. */
export async function openMachineCode(session: Session, file: File, mustBe = false) {
  const isObject = (await file.slice(0, 4).text().catch(String)) === ELF_MAGIC;
  if (!isObject && !mustBe && !/\.(s|asm|amdgcn)$/i.test(file.name)) return false;
  const content = await (isObject ? readBytes : readText)(session, file);
  if (content === null) return true;
  const [listing, codeObject] = typeof content === "string" ? [content, ""] : ["", base64(new Uint8Array(content))];
  replaceTheirCode(session, listing, codeObject);
  session.doc.show({ tab: CHECK.name });
  return true;
}

export function replaceTheirCode({ doc }: Session, listing: string, codeObject = "") {
  CHECK.set(doc, { listing, codeObject }, CHECK.of(doc).listing ? "discards" : "adds");
}

function base64(bytes: Uint8Array) {
  const CHUNK = 1 << 14;
  let binary = "";
  for (let at = 0; at < bytes.length; at += CHUNK) binary += String.fromCharCode(...bytes.subarray(at, at + CHUNK));
  return btoa(binary);
}

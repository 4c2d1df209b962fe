// Puts a file of another compiler's code into the view, where the Check tab finds it.
import type { Session } from "../session";

export const CHECK_TAB_NAME = "check";

const ELF_MAGIC = "\x7fELF";
/** Links and the workbench hold a code object as text, which browsers can only make so long. */
const LARGEST_FILE = 64 << 20;

/** Takes a file that is machine code, and opens the tab on it. Returns whether it is. */
export async function openMachineCode(session: Session, file: File, mustBe = false) {
  const isObject = (await file.slice(0, 4).text().catch(String)) === ELF_MAGIC;
  if (!isObject && !mustBe && !/\.(s|asm|amdgcn)$/i.test(file.name)) return false;
  const bytes = file.size <= LARGEST_FILE && (await file.arrayBuffer().catch(() => null));
  const refuse = (why: string) => (session.notice.value = `${file.name} could not be opened: ${why}.`);
  if (!bytes) refuse("it is not a readable file of at most 64 MiB");
  else if (isObject) session.show({ tab: CHECK_TAB_NAME, listing: "", codeObject: base64(new Uint8Array(bytes)) });
  else {
    const text = await session.compiler.run("decodeFile", bytes);
    if (text.kind === "done") session.show({ tab: CHECK_TAB_NAME, listing: text.value, codeObject: "" });
    else refuse(text.message);
  }
  return true;
}

function base64(bytes: Uint8Array) {
  const CHUNK = 1 << 14;
  let binary = "";
  for (let at = 0; at < bytes.length; at += CHUNK) binary += String.fromCharCode(...bytes.subarray(at, at + CHUNK));
  return btoa(binary);
}

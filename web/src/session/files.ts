// Reads the user's files. Where that fails, the notice says why and the document stays as it was.
import type { Session } from "./session";

/** Links and workers hold a file as text, which browsers can only make so long. */
const LARGEST_FILE = 64 << 20;
/** Plain, and in a wrapper. */
const BITCODE_MAGICS = [0x4243c0de, 0xdec0170b];

export function refuseFile(session: Session, file: File, why: string) {
  session.notice.value = `${file.name} could not be opened: ${why}.`;
  return null;
}

export async function readBytes(session: Session, file: File, limit = LARGEST_FILE) {
  if (file.size > limit) return refuseFile(session, file, `it is beyond the page's limit of ${limit >> 20} MiB`);
  return file.arrayBuffer().catch(() => refuseFile(session, file, "it is not a readable file"));
}

const isBitcode = (bytes: ArrayBuffer) =>
  bytes.byteLength >= 4 && BITCODE_MAGICS.includes(new DataView(bytes).getUint32(0));

/** Bitcode gives IR. */
export async function readText(session: Session, file: File) {
  const bytes = await readBytes(session, file);
  const outcome = bytes && (await session.ask(isBitcode(bytes) ? "readBitcode" : "decodeFile", bytes));
  if (outcome?.kind !== "done") return outcome && refuseFile(session, file, outcome.message);
  const isBinary = outcome.value.slice(0, 1024).includes("\0");
  return isBinary ? refuseFile(session, file, "it is not text, and gfxc takes LLVM IR or assembly") : outcome.value;
}

// Files of machine code: listings, code objects, bundles and libraries.
import type { LibraryEntry } from "../compiler/types";
import { readBytes, readText, refuseFile } from "../session/files";
import type { Library, Session } from "../session/session";
import { CHECK, replaceTheirCode } from "../session/theirs";

const BINARY = /^(.ELF|__CLANG_OFFLOAD_BUNDLE__|CCOB)/;
const LISTING_NAME = /\.(s|asm|amdgcn)$/i;
/** As for the command line. */
const LARGEST_BINARY = 1 << 30;
/** A file with no more code than this opens whole, and can be kept in a link. */
const SMALL_CODE_BYTES = 256 << 10;
const SMALL_FILE_BYTES = 4 << 20;

/** Gives the editor a listing as its text. */
export type OpenListing = (source: string) => void;

const isBinary = async (file: File) => BINARY.test(await file.slice(0, 32).text().catch(String));

/**
 * Takes a file that is machine code, and returns whether it is. Code for the IR in the editor goes to the Check tab. Any
 * other becomes the input, or if there is much of it, a table to choose from.
 */
export async function openMachineCode(session: Session, file: File, open: OpenListing) {
  const { compilation } = session;
  const own = compilation.input.value === "ir" ? compilation.functions.value.map(({ name }) => name) : [];
  const isAwaited = own.length > 0 && session.doc.view.value.tab === CHECK.name;
  if (await isBinary(file)) {
    const library = await readLibrary(session, file);
    if (!library) return true;
    const { bytes, entries } = library;
    const isTheirs = isAwaited || entries.some(({ name }) => own.includes(name));
    const isSmall = entries.reduce((sum, { codeBytes }) => sum + codeBytes, 0) <= SMALL_CODE_BYTES;
    const isOneObject = entries.every(({ object }) => object === entries[0]?.object);
    if (isTheirs && bytes.byteLength <= SMALL_FILE_BYTES) check(session, { codeObject: base64(bytes) });
    else if (isSmall && isOneObject) await openFromLibrary(session, library, null, open);
    else session.library.value = { ...library, isChoosing: true };
    return true;
  }
  if (!LISTING_NAME.test(file.name)) return false;
  const listing = await readText(session, file);
  if (listing === null) return true;
  const labels = new Set(listing.match(/^[^\s:]+(?=:)/gm));
  if (isAwaited || own.some((name) => labels.has(name))) check(session, { listing });
  else open(listing);
  return true;
}

/** Whatever the file is, it is to be checked against the IR. */
export async function openTheirs(session: Session, file: File) {
  const content = await ((await isBinary(file)) ? readBytes : readText)(session, file);
  if (content !== null)
    check(session, typeof content === "string" ? { listing: content } : { codeObject: base64(content) });
}

function check({ doc }: Session, code: { listing: string } | { codeObject: string }) {
  replaceTheirCode(doc, code);
  doc.show({ tab: CHECK.name });
}

async function readLibrary(session: Session, file: File): Promise<Library | null> {
  const bytes = await readBytes(session, file, LARGEST_BINARY);
  const outcome = bytes && (await session.ask("library", bytes));
  if (!bytes || outcome?.kind !== "done")
    return outcome && refuseFile(session, file, outcome.kind === "done" ? "" : outcome.message);
  return { name: file.name, bytes, entries: outcome.value, isChoosing: false };
}

/** Decodes one kernel and what it uses, or without one, all of the first code object. */
export async function openFromLibrary(
  session: Session,
  library: Library,
  entry: LibraryEntry | null,
  open: OpenListing,
) {
  const object = (entry ?? library.entries[0])?.object ?? 0;
  const outcome = await session.ask("disassemble", [library.bytes, object, entry?.name ?? null]);
  if (outcome.kind === "done") open(outcome.value);
  else session.notice.value = `${library.name} could not be opened: ${outcome.message}.`;
}

function base64(buffer: ArrayBuffer) {
  const [CHUNK, bytes] = [1 << 14, new Uint8Array(buffer)];
  let binary = "";
  for (let at = 0; at < bytes.length; at += CHUNK) binary += String.fromCharCode(...bytes.subarray(at, at + CHUNK));
  return btoa(binary);
}

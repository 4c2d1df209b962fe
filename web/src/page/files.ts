// Files that are opened or dropped: IR or machine code replaces the input, and a saved state brings back all that it holds.
import { fromFile, isStateFile } from "../document/formats";
import { readSnapshot, type Snapshot } from "../document/snapshot";
import { COMPARE } from "../explain/baseline";
import { readText, refuseFile } from "../session/files";
import type { Session } from "../session/session";
import { SOURCE } from "../session/source";
import { openMachineCode } from "../workbench/open";
import type { Address } from "./address";

export async function openFile(session: Session, address: Address, file: File) {
  if (await openMachineCode(session, file, (source) => openSource(session, address, source))) return;
  const text = await readText(session, file);
  if (text === null) return;
  const opened = isStateFile(text) ? fromFile(text) : withSource(session, text, file.name);
  if (typeof opened === "string") refuseFile(session, file, opened);
  else address.visit(opened);
}

export function openSource(session: Session, address: Address, source: string) {
  address.visit(withSource(session, source));
}

/** The tab stays open. A baseline is there to be compared with other IR, so it stays too, and with it the target. */
function withSource({ doc }: Session, source: string, name = ""): Snapshot {
  const { triple, cpu, mattr, optLevel, codeObjectVersion } = doc.request.value;
  const view = { tab: doc.view.value.tab };
  const language = /\.hip$/i.test(name) ? "hip" : /\.cl$/i.test(name) ? "opencl" : null;
  const parts = language ? { [SOURCE.name]: { language } } : {};
  if (!COMPARE.of(doc).baseline) return readSnapshot({ request: { source }, view, parts });
  const request = { source, triple, cpu, mattr, optLevel, codeObjectVersion };
  return readSnapshot({ request, view, parts: { ...parts, [COMPARE.name]: doc.part(COMPARE.name) } });
}

/** Takes a file dropped anywhere, before the editor can insert it as text. */
export function acceptDrops(onFile: (file: File) => void) {
  addEventListener("dragover", (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  });
  const onDrop = (event: DragEvent) => {
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    event.stopPropagation();
    onFile(file);
  };
  addEventListener("drop", onDrop, true);
}

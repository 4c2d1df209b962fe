// Files that are opened or dropped: IR replaces the input, and machine code goes to the Check tab.
import type { Session } from "../session";
import { openMachineCode } from "../workbench/open";
import type { Address } from "./address";

export async function openFile(session: Session, address: Address, file: File) {
  if (await openMachineCode(session, file)) return;
  const bytes = await file.arrayBuffer().catch(() => null);
  const outcome = bytes && (await session.compiler.run("decodeFile", bytes));
  if (outcome?.kind === "done") address.visit({ source: outcome.value });
  else session.notice.value = `${file.name} could not be opened: ${outcome?.message ?? "it is not a readable file"}.`;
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

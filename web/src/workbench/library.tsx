// The kernels of a bundle or a library, from their metadata alone. Only the one that is picked is decoded.
import { useSignal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import type { LibraryEntry } from "../compiler/types";
import { Dialog } from "../controls/dialog";
import { type Column, SortableTable } from "../controls/table";
import type { Library, SessionProps } from "../session/session";
import { count, plural } from "../text/format";
import { type OpenListing, openFromLibrary } from "./open";
import "./library.css";

type Counted = "vgprs" | "agprs" | "sgprs" | "spilledVgprs" | "ldsBytes" | "scratchBytes" | "occupancy" | "codeBytes";

const FIGURES: [title: string, key: Counted][] = [
  ["VGPRs", "vgprs"],
  ["AGPRs", "agprs"],
  ["SGPRs", "sgprs"],
  ["Spills", "spilledVgprs"],
  ["LDS", "ldsBytes"],
  ["Scratch", "scratchBytes"],
  ["Occupancy", "occupancy"],
  ["Code bytes", "codeBytes"],
];

/** The button that brings the table back, and the table while it is open. */
export function LibraryPicker({ session, open }: SessionProps & { open: OpenListing }) {
  const library = session.library.value;
  const filter = useSignal({ words: "", target: "" });
  if (!library) return null;
  const choose = (isChoosing: boolean) => (session.library.value = { ...library, isChoosing });
  const pick = (entry: LibraryEntry) => {
    document.querySelector("dialog")?.close();
    openFromLibrary(session, library, entry, open);
  };
  return (
    <>
      <button type="button" title={`The kernels of ${library.name}`} onClick={() => choose(true)}>
        Kernels
      </button>
      {library.isChoosing && (
        <Dialog title={library.name} onClose={() => choose(false)}>
          <Kernels library={library} {...filter.value} onFilter={(now) => (filter.value = now)} onPick={pick} />
        </Dialog>
      )}
    </>
  );
}

interface Props {
  library: Library;
  words: string;
  target: string;
  onFilter(filter: { words: string; target: string }): void;
  onPick(entry: LibraryEntry): void;
}

function Kernels({ library: { entries }, words, target: wanted, onFilter, onPick }: Props) {
  const targets = useMemo(() => [...new Set(entries.map(({ target }) => target))].sort(), [entries]);
  const target = targets.includes(wanted) ? wanted : "";
  const rows = useMemo(() => {
    const parts = words.toLowerCase().split(/\s+/);
    const holdsAll = (text: string) => parts.every((part) => text.includes(part));
    return entries.filter(
      (own) => (!target || own.target === target) && holdsAll(`${own.demangled} ${own.name}`.toLowerCase()),
    );
  }, [entries, words, target]);
  const columns: Column<LibraryEntry>[] = [
    {
      title: "Kernel",
      value: ({ demangled }) => demangled,
      cell: (entry) => (
        <button type="button" class="link" title={entry.name} onClick={() => onPick(entry)}>
          {entry.demangled}
        </button>
      ),
    },
    { title: "Target", value: ({ target }) => target },
    ...FIGURES.map(([title, key]) => ({ title, isNumeric: true, value: (entry: LibraryEntry) => entry[key] ?? 0 })),
  ];
  return (
    <div class="library">
      <div class="row">
        <input
          class="grow"
          type="search"
          aria-label="Filter by name"
          placeholder="Filter by name"
          value={words}
          onInput={(event) => onFilter({ words: event.currentTarget.value, target })}
        />
        <select
          aria-label="Filter by target"
          value={target}
          onChange={(event) => onFilter({ words, target: event.currentTarget.value })}
        >
          <option value="">All {plural(targets.length, "target")}</option>
          {targets.map((name) => (
            <option>{name}</option>
          ))}
        </select>
        <span class="muted" role="status">
          {count(rows.length)} of {plural(entries.length, "kernel")}
        </span>
      </div>
      <SortableTable label="Kernels" columns={columns} rows={rows} />
    </div>
  );
}

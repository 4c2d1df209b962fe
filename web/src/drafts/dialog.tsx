// Lists, names, reopens and deletes drafts.
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { Dialog } from "../controls/dialog";
import type { Snapshot } from "../document/snapshot";
import { plural } from "../text/format";
import type { Draft, DraftStore } from "./store";
import "./dialog.css";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

interface Props {
  store: DraftStore;
  /** The draft that the page shows. */
  current: string | null;
  onOpen(id: string): void;
  onNew(): void;
  onDelete(id: string): void;
  onClose(): void;
}

export function DraftsDialog({ store, current, onOpen, onNew, onDelete, onClose }: Props) {
  const drafts = useSignal<Draft[] | null>(null);
  /** Until the dialog closes, they can be brought back. */
  const deleted = useSignal(new Map<string, Snapshot>());
  useEffect(() => void store.list().then((found) => (drafts.value = found)), []);

  const rename = (draft: Draft, name: string) => {
    drafts.value = drafts.value?.map((each) => (each === draft ? { ...draft, name } : each)) ?? null;
    store.rename(draft.id, name.trim());
  };
  const remove = async ({ id }: Draft) => {
    const found = await store.read(id);
    onDelete(id);
    await store.remove(id);
    if (found) deleted.value = new Map(deleted.value).set(id, found[1]);
    else drafts.value = drafts.value?.filter((each) => each.id !== id) ?? null;
  };
  const restore = async (draft: Draft, snapshot: Snapshot) => {
    store.save(draft, snapshot);
    await Promise.all([store.flush(), store.rename(draft.id, draft.name)]);
    deleted.value = new Map([...deleted.value].filter(([id]) => id !== draft.id));
  };
  const row = (draft: Draft) => {
    const [label, gone] = [draft.name || draft.title, deleted.value.get(draft.id)];
    return (
      <li key={draft.id} aria-label={label} aria-current={draft.id === current}>
        <input
          aria-label={`Name of ${draft.title}`}
          placeholder={draft.title}
          value={draft.name}
          disabled={gone !== undefined}
          onInput={(event) => rename(draft, event.currentTarget.value)}
        />
        <span class="muted">
          {gone ? "Deleted" : `${WHEN.format(draft.time)}, ${plural(draft.characters, "character")}`}
          {draft.id === current && ", shown now"}
        </span>
        <button type="button" disabled={gone !== undefined} onClick={() => onOpen(draft.id)}>
          Reopen
        </button>
        <button type="button" class="quiet" onClick={() => (gone ? restore(draft, gone) : remove(draft))}>
          {gone ? "Undo" : "Delete"}
        </button>
      </li>
    );
  };
  return (
    <Dialog title="Drafts" onClose={onClose}>
      <div class="row">
        <p class="muted grow">
          What you type is saved in this browser as you go. Typing in an example or a link starts another draft.
        </p>
        <button type="button" onClick={onNew}>
          New draft
        </button>
      </div>
      {drafts.value?.length === 0 && <p class="empty">There are no drafts yet.</p>}
      <ul class="drafts" aria-label="Drafts" aria-busy={drafts.value === null}>
        {drafts.value?.map(row)}
      </ul>
    </Dialog>
  );
}

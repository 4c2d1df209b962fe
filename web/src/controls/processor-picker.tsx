// A combo box of processors, searchable by name, alias and product.
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import type { Processor } from "../compiler/types";
import { matching, meant } from "./processors";
import "./processor-picker.css";

interface Props {
  id: string;
  value: string;
  processors: Processor[];
  /** The name is empty if the user has cleared the field. */
  onChange(name: string): void;
}

export function ProcessorPicker({ id, value, processors, onChange }: Props) {
  /** Null until the user types. */
  const query = useSignal<string | null>(null);
  /** The index of the option that is marked; -1 if none is, and null while the list is closed. */
  const active = useSignal<number | null>(null);
  const options = matching(processors, query.value ?? "");
  const marked = options[active.value ?? -1];
  const activeId = marked && `${id}-${active.value}`;
  useEffect(() => {
    document.getElementById(activeId ?? "")?.scrollIntoView({ block: "nearest" });
  }, [activeId]);

  const open = () => (active.value ??= options.findIndex(({ name }) => name === value));
  const close = (chosen?: string) => {
    query.value = null;
    active.value = null;
    if (chosen !== undefined) onChange(chosen);
  };
  // What is no one processor goes to the compiler, which takes target IDs and explains the rest.
  const accept = () => {
    const chosen = options[active.value ?? -1]?.name;
    close(query.value === null && chosen === value ? undefined : (chosen ?? query.value?.trim()));
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && active.value === null) open();
    else if (step) active.value = Math.max(0, Math.min((active.value ?? 0) + step, options.length - 1));
    else if (event.key === "Enter" && active.value !== null) accept();
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  };
  const option = ({ name, aliases, products }: Processor, index: number) => (
    <div
      role="option"
      id={`${id}-${index}`}
      tabIndex={-1}
      aria-selected={index === active.value}
      onMouseDown={(event) => {
        event.preventDefault();
        close(name);
      }}
    >
      <code>{name}</code> <span class="muted">{[...products, ...aliases].join(", ")}</span>
    </div>
  );
  return (
    <div class="combo">
      <input
        id={id}
        role="combobox"
        aria-expanded={active.value !== null}
        aria-controls={`${id}-list`}
        aria-activedescendant={activeId}
        aria-autocomplete="list"
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        placeholder="gfx942, MI300X, RX 7900…"
        value={query.value ?? value}
        onFocus={(event) => event.currentTarget.select()}
        onClick={open}
        onBlur={accept}
        onKeyDown={onKeyDown}
        onInput={(event) => {
          const typed = event.currentTarget.value;
          query.value = typed;
          active.value = matching(processors, typed).indexOf(meant(processors, typed) as Processor);
        }}
      />
      <div
        role="listbox"
        id={`${id}-list`}
        aria-label="Matches"
        tabIndex={-1}
        hidden={active.value === null || options.length === 0}
      >
        {active.value !== null && options.map(option)}
      </div>
    </div>
  );
}

// A combo box of processors, searchable by name, alias and product.
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import type { Processor } from "../compiler/types";

interface Props {
  id: string;
  value: string;
  processors: Processor[];
  onChange(name: string): void;
}

const simplify = (text: string) => text.toLowerCase().replace(/[\s_-]/g, "");

function matching(processors: Processor[], query: string) {
  const words = query.split(/\s+/).map(simplify);
  const matches = ({ name, aliases, products }: Processor) =>
    [name, ...aliases, ...products].some((text) => words.every((word) => simplify(text).includes(word)));
  return processors.filter(matches);
}

export function ProcessorPicker({ id, value, processors, onChange }: Props) {
  /** Null until the user types. */
  const query = useSignal<string | null>(null);
  /** The index of the option that Enter takes; null while the list is closed. */
  const active = useSignal<number | null>(null);
  const options = matching(processors, query.value ?? "");
  const activeId = active.value === null ? undefined : `${id}-${active.value}`;
  useEffect(() => {
    document.getElementById(activeId ?? "")?.scrollIntoView({ block: "nearest" });
  }, [activeId]);

  const open = () =>
    (active.value ??= Math.max(
      0,
      options.findIndex(({ name }) => name === value),
    ));
  const close = (chosen?: string) => {
    query.value = null;
    active.value = null;
    if (chosen) onChange(chosen);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && active.value === null) open();
    else if (step) active.value = Math.max(0, Math.min((active.value ?? 0) + step, options.length - 1));
    // What matches nothing goes to the compiler, which takes target IDs and explains the rest.
    else if (event.key === "Enter" && active.value !== null) close(options[active.value]?.name ?? query.value ?? "");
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
        aria-activedescendant={options.length > 0 ? activeId : undefined}
        aria-autocomplete="list"
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        placeholder="gfx942, MI300X, RX 7900…"
        value={query.value ?? value}
        onFocus={(event) => event.currentTarget.select()}
        onClick={open}
        onBlur={() => close(processors.find(({ name }) => name === query.value)?.name)}
        onKeyDown={onKeyDown}
        onInput={(event) => {
          query.value = event.currentTarget.value;
          active.value = 0;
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

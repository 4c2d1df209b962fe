// Small controls that the panes share.
import { useSignal } from "@preact/signals";
import { useRef } from "preact/hooks";

const ICONS = {
  copy: "M6 6h8v8H6zM10 6V2H2v8h4",
  done: "M3 8.5l3.5 3.5L13 4.5",
  download: "M8 2v8M4.5 7L8 10.5L11.5 7M2.5 13.5h11",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9zM10.5 10.5L14 14",
  reset: "M3 8a5 5 0 1 0 1.6-3.7L3 5.8M3 2.8v3h3",
  close: "M3.5 3.5l9 9M12.5 3.5l-9 9",
};

type IconName = keyof typeof ICONS;

function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function IconButton({ icon, label, onClick }: { icon: IconName; label: string; onClick(): void }) {
  return (
    <button type="button" class="quiet square" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

/** The clipboard API is missing on plain HTTP, and refused in frames that were not granted it. */
async function copy(text: string) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const fill = (event: ClipboardEvent) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
      event.stopPropagation();
    };
    addEventListener("copy", fill, true);
    const isCopied = document.execCommand("copy");
    removeEventListener("copy", fill, true);
    return isCopied;
  }
}

interface CopyProps {
  label: string;
  text(): string;
  look?: "icon" | "button" | "primary";
  disabled?: boolean;
}

export function CopyButton({ label, text, look = "icon", disabled }: CopyProps) {
  const result = useSignal("");
  const onClick = async () => {
    result.value = (await copy(text())) ? "Copied" : "The browser refused to copy";
    setTimeout(() => (result.value = ""), 1500);
  };
  const icon = result.value === "Copied" ? "done" : "copy";
  return (
    <>
      {look === "icon" ? (
        <IconButton icon={icon} label={label} onClick={onClick} />
      ) : (
        <button type="button" class={look} disabled={disabled} onClick={onClick}>
          <Icon name={icon} /> {label}
        </button>
      )}
      <span class={icon === "done" ? "unseen" : "muted"} aria-live="polite">
        {result.value}
      </span>
    </>
  );
}

export function download(name: string, content: BlobPart) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function CopyAndDownload({ what, file, text }: { what: string; file: string; text(): string }) {
  return (
    <>
      <CopyButton label={`Copy ${what}`} text={text} />
      <IconButton icon="download" label={`Download ${what}`} onClick={() => download(file, text())} />
    </>
  );
}

export function OpenButton({ label, look, onFile }: { label: string; look?: "quiet"; onFile(file: File): void }) {
  const chooser = useRef<HTMLInputElement>(null);
  const onChange = ({ currentTarget: input }: { currentTarget: HTMLInputElement }) => {
    if (input.files?.[0]) onFile(input.files[0]);
    // Or choosing the same file again would be no change.
    input.value = "";
  };
  return (
    <>
      <button type="button" class={look} onClick={() => chooser.current?.click()}>
        {label}
      </button>
      <input type="file" ref={chooser} hidden onChange={onChange} />
    </>
  );
}

export function Toggle({ label, isOn, onChange }: { label: string; isOn: boolean; onChange(isOn: boolean): void }) {
  return (
    <button type="button" class="quiet" aria-pressed={isOn} onClick={() => onChange(!isOn)}>
      {label}
    </button>
  );
}

export function Checkbox({ label, isOn, onChange }: { label: string; isOn: boolean; onChange(isOn: boolean): void }) {
  return (
    <label class="check">
      <input type="checkbox" checked={isOn} onChange={(event) => onChange(event.currentTarget.checked)} /> {label}
    </label>
  );
}

interface ChoiceProps<T> {
  label: string;
  options: [value: T, title: string][];
  value: T;
  onChange(value: T): void;
}

/** A row of buttons, of which one is pressed. */
export function Choice<T>({ label, options, value, onChange }: ChoiceProps<T>) {
  return (
    <fieldset class="choice" aria-label={label}>
      {options.map(([option, title]) => (
        <button type="button" class="quiet" aria-pressed={option === value} onClick={() => onChange(option)}>
          {title}
        </button>
      ))}
    </fieldset>
  );
}

import { useSignal } from "@preact/signals";
import { useId } from "preact/hooks";
import { count } from "../text/format";
import "./whole-number.css";

interface Props {
  label: string;
  title?: string;
  placeholder?: string;
  max: number;
  /** With 0 the field is empty. It is also what a text that is no such number counts as. */
  value: number;
  onChange(value: number): void;
}

/** Commas may part the thousands. */
export function readWholeNumber(text: string, max: number) {
  const number = /^\s*(\d*|\d{1,3}(,\d{3})+)\s*$/.test(text) ? Number(text.replaceAll(",", "")) : Infinity;
  return number <= max ? number : null;
}

/** The field keeps what was typed, as it was typed. */
export function WholeNumber({ label, title, placeholder, max, value, onChange }: Props) {
  const [id, typed] = [useId(), useSignal("")];
  const text = (readWholeNumber(typed.value, max) ?? 0) === value ? typed.value : String(value || "");
  const isWrong = readWholeNumber(text, max) === null;
  const onInput = ({ currentTarget: input }: { currentTarget: HTMLInputElement }) => {
    typed.value = input.value;
    onChange(readWholeNumber(input.value, max) ?? 0);
  };
  return (
    <div class="whole-number" title={title}>
      <label for={id}>{label}</label>
      <input
        id={id}
        inputMode="numeric"
        placeholder={placeholder}
        aria-invalid={isWrong}
        value={text}
        onInput={onInput}
      />
      {isWrong && (
        <p class="error" role="alert">
          Give a whole number up to {count(max)}.
        </p>
      )}
    </div>
  );
}

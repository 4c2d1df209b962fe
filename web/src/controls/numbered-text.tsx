// A plain field for pasted code, with numbers beside its lines.
import { useSignal } from "@preact/signals";
import { useEffect, useMemo, useRef } from "preact/hooks";
import "./numbered-text.css";

/** As in the styles. */
const LINE_HEIGHT = 18;
/** More than fit on a screen. */
const DRAWN_NUMBERS = 150;

interface Props {
  label: string;
  placeholder: string;
  value: string;
  isReadOnly?: boolean;
  /** It is marked, and scrolled to. */
  faultyLine: number | undefined;
  shadedLines?: ReadonlySet<number>;
  /** `discards` if the new text has taken the place of all the old. */
  onInput(value: string, discards: boolean): void;
}

export function NumberedText({ label, placeholder, value, isReadOnly, faultyLine, shadedLines, onInput }: Props) {
  const field = useRef<HTMLTextAreaElement>(null);
  const [scrolled, isAllSelected] = [useSignal(0), useRef(false)];
  const lineCount = useMemo(() => value.split("\n").length, [value]);
  useEffect(() => {
    const area = field.current;
    if (!area || !faultyLine) return;
    const top = (faultyLine - 1) * LINE_HEIGHT;
    const isInView = top >= area.scrollTop && top + LINE_HEIGHT <= area.scrollTop + area.clientHeight;
    if (!isInView) area.scrollTop = top - area.clientHeight / 3;
  }, [faultyLine]);
  const above = Math.min(Math.floor(scrolled.value / LINE_HEIGHT), lineCount);
  const numbers = Array.from({ length: Math.min(DRAWN_NUMBERS, lineCount - above) }, (_, index) => above + index + 1);
  return (
    <div class="numbered">
      <div aria-hidden="true" style={{ width: `${String(lineCount).length + 2}ch` }}>
        <div style={{ top: `${above * LINE_HEIGHT - scrolled.value}px` }}>
          {numbers.map((number) => (
            <div class={number === faultyLine ? "faulty" : shadedLines?.has(number) ? "shaded" : undefined}>
              {number}
            </div>
          ))}
        </div>
      </div>
      <textarea
        ref={field}
        aria-label={label}
        placeholder={placeholder}
        wrap="off"
        spellcheck={false}
        readOnly={isReadOnly}
        value={value}
        onScroll={(event) => (scrolled.value = event.currentTarget.scrollTop)}
        onBeforeInput={({ currentTarget: { selectionStart, selectionEnd, value } }) =>
          (isAllSelected.current = value !== "" && selectionEnd - selectionStart === value.length)
        }
        onInput={(event) => onInput(event.currentTarget.value, isAllSelected.current)}
      />
    </div>
  );
}

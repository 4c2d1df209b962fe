import type { Signal } from "@preact/signals";
import "./splitter.css";

interface Props {
  label: string;
  direction: "vertical" | "horizontal";
  /** How much of the parent lies before the splitter. */
  percent: Signal<number>;
}

export function Splitter({ label, direction, percent }: Props) {
  const set = (value: number) => (percent.value = Math.round(Math.max(15, Math.min(value, 85)) * 10) / 10);
  const onPointerMove = ({ currentTarget, pointerId, clientX, clientY }: PointerEvent) => {
    const splitter = currentTarget as HTMLElement;
    const box = splitter.parentElement?.getBoundingClientRect();
    if (!box || !splitter.hasPointerCapture(pointerId)) return;
    set(100 * (direction === "vertical" ? (clientX - box.left) / box.width : (clientY - box.top) / box.height));
  };
  const onKeyDown = ({ key }: KeyboardEvent) =>
    set(percent.value + ({ ArrowLeft: -2, ArrowUp: -2, ArrowRight: 2, ArrowDown: 2 }[key] ?? 0));
  return (
    <hr
      class={`splitter ${direction}`}
      aria-label={label}
      aria-orientation={direction}
      aria-valuenow={percent.value}
      tabIndex={0}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={onPointerMove}
      onKeyDown={onKeyDown}
    />
  );
}

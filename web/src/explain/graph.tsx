// The control-flow graph as a picture.
import { useId, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Block } from "../compiler/types";
import { plural } from "../text/format";
import { BOX_HEIGHT, layOut } from "./layout";
import "./graph.css";

const LONGEST_NAME = 22;
const CHARACTER_WIDTH = 7;

const shorten = (name: string) => (name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name);

export function Graph({ blocks, onPick }: { blocks: Block[]; onPick(block: Block): void }) {
  const arrow = useId();
  const layout = useMemo(() => {
    const edges = blocks.flatMap(({ successors, laneSuccessors }, from) => [
      ...successors.map((to) => ({ from, to, isForLanes: false })),
      ...laneSuccessors.map((to) => ({ from, to, isForLanes: true })),
    ]);
    const widths = blocks.map(({ name }) => Math.max(92, CHARACTER_WIDTH * shorten(name).length + 16));
    return blocks.length > 0 ? layOut(widths, edges) : null;
  }, [blocks]);
  const picture = useRef<HTMLDivElement>(null);
  const shownFirst = Math.max(
    blocks.findIndex((block) => block.isChanged),
    0,
  );
  useLayoutEffect(() => {
    const [frame, box] = [picture.current?.parentElement, layout?.boxes[shownFirst]];
    if (frame && box) frame.scrollTo(box.x - frame.clientWidth / 2, box.y - frame.clientHeight / 3);
  }, [layout]);
  if (!layout) return <p class="empty">{blocks.length > 0 ? "The graph is too large to draw." : "It has no code."}</p>;

  const box = (block: Block, index: number) => {
    const { x = 0, y = 0, width = 0 } = layout.boxes[index] ?? {};
    const next = block.successors.map((to) => blocks[to]?.name).join(" or ");
    return (
      <button
        type="button"
        class={block.isChanged ? "block changed" : "block"}
        style={{ left: `${x - width / 2}px`, top: `${y}px`, width: `${width}px`, height: `${BOX_HEIGHT}px` }}
        title={`${block.name}${next && `, then ${next}`}`}
        tabIndex={index === shownFirst ? 0 : -1}
        onClick={() => onPick(block)}
        onKeyDown={stepThroughBlocks}
      >
        <code>{shorten(block.name)}</code>
        <span>{plural(block.instructions, "instruction")}</span>
      </button>
    );
  };
  return (
    <div class="graph" ref={picture} style={{ width: `${layout.width}px` }}>
      <svg width={layout.width} height={layout.height} aria-hidden="true">
        <marker
          id={arrow}
          viewBox="0 0 8 8"
          refX={8}
          refY={4}
          markerWidth={7}
          markerHeight={7}
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0 0L8 4L0 8Z" />
        </marker>
        {layout.routes.map(({ path, goesBack, edge }) => (
          <path
            class={`edge${goesBack ? " back" : ""}${edge.isForLanes ? " lanes" : ""}`}
            d={path}
            marker-end={`url(#${arrow})`}
          />
        ))}
      </svg>
      {blocks.map(box)}
    </div>
  );
}

/** The graph is one stop for the Tab key, however many blocks it has. */
function stepThroughBlocks(event: KeyboardEvent) {
  const block = event.currentTarget as HTMLElement;
  const next = { ArrowUp: block.previousElementSibling, ArrowDown: block.nextElementSibling }[event.key as string];
  if (!(next instanceof HTMLButtonElement)) return;
  event.preventDefault();
  next.focus();
  next.click();
}

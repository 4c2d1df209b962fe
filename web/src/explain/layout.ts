// Places a control-flow graph in rows, after Sugiyama: an edge gets a point in each row that it crosses, so that it
// passes between the boxes.

export const BOX_HEIGHT = 34;
const ROW_HEIGHT = 66;
const GAP = 16;
/** Beyond so many boxes and points, a picture helps nobody. */
const MOST_SPOTS = 6000;

export interface Edge {
  from: number;
  to: number;
}

/** A box, or with no width a point of an edge. `x` is its middle, and `y` its top. */
export interface Spot {
  x: number;
  y: number;
  width: number;
  above: Spot[];
  below: Spot[];
}

export function layOut<E extends Edge>(widths: number[], edges: E[]) {
  const ranks = rank(widths.length, edges);
  const rankOf = (node: number) => ranks[node] ?? 0;
  const crossings = edges.reduce((sum, { from, to }) => sum + Math.abs(rankOf(from) - rankOf(to)), 0);
  if (widths.length + crossings > MOST_SPOTS) return null;
  const rows: Spot[][] = [];
  const addSpot = (row: number, width: number) => {
    const spot = { x: 0, y: GAP + row * ROW_HEIGHT, width, above: [], below: [] };
    rows[row] ??= [];
    rows[row].push(spot);
    return spot as Spot;
  };
  const boxes = widths.map((width, node) => addSpot(rankOf(node), width));
  const chains = edges.map((edge) => {
    const goesBack = rankOf(edge.to) <= rankOf(edge.from);
    const [upper, lower] = goesBack ? [edge.to, edge.from] : [edge.from, edge.to];
    const spots = [boxes[upper] as Spot];
    for (let row = rankOf(upper) + 1; row <= rankOf(lower); row++) {
      const [last, next] = [spots.at(-1) as Spot, row < rankOf(lower) ? addSpot(row, 0) : (boxes[lower] as Spot)];
      last.below.push(next);
      next.above.push(last);
      spots.push(next);
    }
    return { edge, goesBack, spots };
  });

  for (let round = 0; round < 3; round++) {
    for (const row of rows) place(row, "above");
    if (round < 2) for (const row of rows.toReversed()) place(row, "below");
  }
  const spots = rows.flat();
  const left = Math.min(...spots.map(({ x, width }) => x - width / 2)) - GAP;
  for (const spot of spots) spot.x -= left;
  const width = Math.max(...spots.map(({ x, width }) => x + width / 2)) + 2 * GAP;
  const ports = new Map<Spot[], (Spot | null)[]>();
  const routes = chains.map(({ edge, goesBack, spots }) => ({ edge, goesBack, path: pathOf(spots, goesBack, ports) }));
  return { boxes, routes, width, height: (rows.length - 1) * ROW_HEIGHT + BOX_HEIGHT + 2 * GAP };
}

/** Each node's row: the longest path to it, leaving out the edges that close a cycle. */
function rank(count: number, edges: Edge[]) {
  const successors = Array.from({ length: count }, (): number[] => []);
  for (const { from, to } of edges) successors[from]?.push(to);
  const [seen, finished] = [new Set<number>(), [] as number[]];
  for (let root = 0; root < count; root++) {
    const stack = seen.has(root) ? [] : [root];
    for (let node = stack.at(-1); node !== undefined; node = stack.at(-1)) {
      seen.add(node);
      const next = successors[node]?.find((to) => !seen.has(to));
      if (next === undefined) finished.push(stack.pop() as number);
      else stack.push(next);
    }
  }
  const [ranks, done] = [new Array<number>(count).fill(0), new Set<number>()];
  for (const node of finished.reverse()) {
    done.add(node);
    for (const to of successors[node] ?? [])
      if (!done.has(to)) ranks[to] = Math.max(ranks[to] ?? 0, (ranks[node] ?? 0) + 1);
  }
  return ranks;
}

/** Moves each spot towards its neighbours on one side. Spots that would overlap move together, as a run. */
function place(row: Spot[], side: "above" | "below") {
  for (const spot of row)
    if (spot[side].length > 0) spot.x = spot[side].reduce((sum, { x }) => sum + x, 0) / spot[side].length;
  row.sort((a, b) => a.x - b.x);
  const runs: { spots: Spot[]; left: number; width: number }[] = [];
  for (const spot of row) {
    let run = { spots: [spot], left: spot.x - spot.width / 2, width: spot.width + GAP };
    for (let last = runs.at(-1); last && last.left + last.width > run.left; last = runs.at(-1)) {
      runs.pop();
      const spots = [...last.spots, ...run.spots];
      const left = (last.left * last.spots.length + (run.left - last.width) * run.spots.length) / spots.length;
      run = { spots, left, width: last.width + run.width };
    }
    runs.push(run);
  }
  for (let { spots, left } of runs) {
    for (const spot of spots) {
      spot.x = left + spot.width / 2;
      left += spot.width + GAP;
    }
  }
}

/** Edges meet a box side by side, in the order of their other ends. `ports` lists the places that are still free. */
function portOf(spot: Spot, side: Spot[], other: Spot, ports: Map<Spot[], (Spot | null)[]>) {
  const free: (Spot | null)[] = ports.get(side) ?? side.toSorted((a, b) => a.x - b.x);
  const index = free.indexOf(other);
  ports.set(side, free.with(index, null));
  return spot.x + spot.width * ((index + 1) / (side.length + 1) - 0.5);
}

function pathOf(spots: Spot[], goesBack: boolean, ports: Map<Spot[], (Spot | null)[]>) {
  const [first, ...rest] = spots as [Spot, ...Spot[]];
  if (rest.length === 0) return `M${first.x + first.width / 2} ${first.y + BOX_HEIGHT - 8}c26 8 26 -26 0 -18`;
  const points = rest.flatMap((lower, index): [number, number][] => {
    const upper = spots[index] as Spot;
    return [
      [portOf(upper, upper.below, lower, ports), upper.y + BOX_HEIGHT],
      [portOf(lower, lower.above, upper, ports), lower.y],
    ];
  });
  if (goesBack) points.reverse();
  const stroke = ([x, y]: [number, number], index: number) => {
    const [lastX, lastY] = points[index - 1] ?? [x, y];
    const middle = (lastY + y) / 2;
    return index === 0 ? `M${x} ${y}` : `C${lastX} ${middle} ${x} ${middle} ${x} ${y}`;
  };
  return points.map(stroke).join("");
}

// A wave size that the user has chosen wins over the input's. To the compiler, as to llc, two sizes are an error, so the
// request that it gets has only the one.
import type { Diagnostic, Request } from "../compiler/types";

const WAVE_SIZE = /([+-])wavefrontsize(?:32|64)/g;

const featuresIn = (list: string) => list.split(",").flatMap((feature) => feature.trim() || []);
const isWaveSize = (feature: string) => feature.includes("wavefrontsize");

/** Nothing, unless the features ask for exactly one. */
export function chosenWaveSize(mattr: string) {
  const sizes = (["32", "64"] as const).filter((size) => featuresIn(mattr).includes(`+wavefrontsize${size}`));
  return sizes.length === 1 ? sizes[0] : undefined;
}

export const withWaveSize = (mattr: string, size: string) =>
  [...featuresIn(mattr).filter((feature) => !isWaveSize(feature)), `+wavefrontsize${size}`].join();

function runLineFeatures(source: string) {
  const header = source.slice(0, source.search(/^\s*define /m));
  const command = /;.*RUN:(?=.*(?:llc|gfxc))(?!.*=r600)((?:[^|\n]*\\\r?\n)*[^|\n]*)/.exec(header)?.[1];
  return /\s--?mattr[= ]["']?([^\s"']+)/.exec(command ?? "")?.[1] ?? "";
}

/** Lines and columns stay as they are. */
export function settleWaveSize(request: Request): Request {
  const size = chosenWaveSize(request.mattr);
  if (!size) return request;
  const settled = (_: string, sign: string) => `${sign}wavefrontsize${sign === "+" ? size : 96 - Number(size)}`;
  const source = request.source.replace(/"target-features"\s*=\s*"[^"]*"/g, (list) => list.replace(WAVE_SIZE, settled));
  // Choosing a size says nothing about the RUN line's other features.
  const keepsRunLine = request.cpu === "" && featuresIn(request.mattr).every(isWaveSize);
  return { ...request, source, mattr: keepsRunLine ? withWaveSize(runLineFeatures(source), size) : request.mattr };
}

export function waveSizeNotes(asked: Request, settled: Request): Diagnostic[] {
  if (asked.source === settled.source) return [];
  const message = `the chosen wave size, ${chosenWaveSize(asked.mattr)}, replaces the one in the IR's "target-features"`;
  const help = "IR that counts on its own wave size may now do something else. For llc, change the attribute too.";
  return [{ severity: "note", message, help, location: null }];
}

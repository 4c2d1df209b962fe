// The gallery. Each file in web/examples starts with comments: a title, what to look at, and a RUN line.
// Those in web/source-examples have a line of flags in its place.
import { Dialog } from "../controls/dialog";
import "./examples.css";

declare const EXAMPLES: string[];

export const examples = EXAMPLES.map((source) => {
  const [title = "", ...rest] = source
    .slice(0, source.search(/; RUN:|\/\/ flags:/))
    .split("\n")
    .map((line) => line.replace(/^\S* /, ""));
  const processor = /(?:-mcpu|--offload-arch)=(\S+)/.exec(source)?.[1];
  const sentence = rest.join(" ").trim();
  return { source, title, sentence, processor, tab: /\bmetadata\b/i.test(sentence) ? "metadata" : "frames" };
});

export type Example = (typeof examples)[number];

export function Gallery({ onPick, onClose }: { onPick(example: Example): void; onClose(): void }) {
  const card = (example: Example) => (
    <li>
      <button type="button" onClick={() => onPick(example)}>
        <strong>{example.title}</strong> <code class="muted">{example.processor}</code> <span>{example.sentence}</span>
      </button>
    </li>
  );
  return (
    <Dialog title="Examples" onClose={onClose}>
      <ul class="gallery">{examples.map(card)}</ul>
    </Dialog>
  );
}

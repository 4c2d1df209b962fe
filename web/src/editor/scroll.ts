// Keeps an editor's first line in the document, so that a link opens where its sender was.
import type { EditorView } from "@codemirror/view";
import { computed, effect, untracked } from "@preact/signals";
import type { Pane } from "../session/marks";
import { SCROLL } from "../session/scroll";
import type { Session } from "../session/session";
import { type LineMap, lineAt, reveal } from "./editor";

const PAUSE_MS = 100;

/** Returns the function that stops it. */
export function followScroll({ doc, compilation, marks }: Session, pane: Pane, view: EditorView, lines: LineMap) {
  /** Until then the editor moves because its text is changing, which is not worth keeping. */
  let isRestored = false;
  let timer = 0;
  const record = () => {
    const top = view.lineBlockAtHeight(view.scrollDOM.scrollTop - view.documentPadding.top + 1);
    const line = view.scrollDOM.scrollTop === 0 ? 0 : lines.toWhole(view.state.doc.lineAt(top.from).number);
    if (isRestored) SCROLL.set(doc, { [pane]: line });
  };
  const onScroll = () => {
    clearTimeout(timer);
    timer = setTimeout(record, PAUSE_MS);
  };
  view.scrollDOM.addEventListener("scroll", onScroll);

  const restore = () => {
    const [line, marked] = [SCROLL.of(doc)[pane], doc.view.value[`${pane}Lines`]?.[0] ?? marks.picked.value?.[pane][0]];
    const start = (whole: number) => lineAt(view, lines.toShown(whole)).from;
    if (line === 0 && marked !== undefined) reveal(view, start(marked));
    view.requestMeasure({
      read: () => view.lineBlockAt(start(line)).top + view.documentPadding.top,
      write(top) {
        if (line > 0) view.scrollDOM.scrollTop = top;
        isRestored = true;
      },
    });
  };
  const hasText = computed(() => pane === "ir" || compilation.good.value !== null);
  const stop = effect(() => {
    isRestored = false;
    if (doc.opened.value > 0 && hasText.value) queueMicrotask(() => untracked(restore));
  });
  return () => {
    stop();
    clearTimeout(timer);
  };
}

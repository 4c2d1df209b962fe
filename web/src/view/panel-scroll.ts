// Keeps the open tab's scroll position in the document, so that a link opens where its sender was.
import { useLayoutEffect, useRef } from "preact/hooks";
import { SCROLL } from "../session/scroll";
import type { Session } from "../session/session";

const PAUSE_MS = 100;
const USER_EVENTS = ["wheel", "pointerdown", "keydown", "touchstart"];

export function usePanelScroll({ doc }: Session, tab: string) {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const panel = ref.current;
    if (!panel) return;
    const stored = SCROLL.of(doc);
    const wanted = stored.tab === tab ? stored.pixels : 0;
    // The content comes later, and in pieces. So this tries until it gets there, or the user takes over.
    let isRestoring = true;
    const restore = () => {
      if (isRestoring) panel.scrollTop = wanted;
      isRestoring &&= panel.scrollTop < wanted - 1;
      if (!isRestoring) growth.disconnect();
    };
    const growth = new MutationObserver(restore);
    growth.observe(panel, { childList: true, subtree: true });
    restore();

    let timer = 0;
    const record = () => {
      const pixels = Math.max(0, Math.round(panel.scrollTop));
      if (!isRestoring) SCROLL.set(doc, { tab: pixels > 0 ? tab : "", pixels });
    };
    const onScroll = () => {
      clearTimeout(timer);
      timer = setTimeout(record, PAUSE_MS);
    };
    const listeners = new AbortController();
    const options = { signal: listeners.signal, passive: true };
    panel.addEventListener("scroll", onScroll, options);
    for (const name of USER_EVENTS) panel.addEventListener(name, () => (isRestoring = false), options);
    return () => {
      listeners.abort();
      growth.disconnect();
      clearTimeout(timer);
    };
  }, [doc.opened.value, tab]);
  return ref;
}

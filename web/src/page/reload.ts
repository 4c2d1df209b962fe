// Chromium reloads the address that it had when it was asked to. If the page has rewritten the fragment since, the
// history's state is dropped, and only the older link is left. So the state also crosses a reload in session storage.
import { parseJson } from "../document/snapshot";

const KEY = "gfxc history state";

export function keepStateOverReloads() {
  const [load] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  withStorage((storage) => {
    const kept = parseJson(storage.getItem(KEY));
    storage.removeItem(KEY);
    if (load?.type === "reload" && kept && !history.state) history.replaceState(kept, "");
  });
  addEventListener("pagehide", () => withStorage((storage) => storage.setItem(KEY, JSON.stringify(history.state))));
}

function withStorage(use: (storage: Storage) => void) {
  try {
    use(sessionStorage);
  } catch {
    // It is full or turned off. The draft is still in the list.
  }
}

// Follows a host page's theme, however it sets one: light text means a dark page.

type Theme = "light" | "dark";

const listeners = new Set<() => void>();
let canvas: CanvasRenderingContext2D | null | undefined;

function themeAround(element: Element): Theme {
  // A canvas turns any CSS colour into RGB.
  canvas ??= document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  if (!canvas) return "light";
  canvas.clearRect(0, 0, 1, 1);
  canvas.fillStyle = getComputedStyle(element).color;
  canvas.fillRect(0, 0, 1, 1);
  const [red = 0, green = 0, blue = 0] = canvas.getImageData(0, 0, 1, 1).data;
  return 0.3 * red + 0.6 * green + 0.1 * blue > 140 ? "dark" : "light";
}

function notify() {
  for (const listener of listeners) listener();
}

let isWatching = false;

/** Calls `apply` now and whenever the theme may have changed. Returns the function that stops it. */
export function followTheme(element: Element, apply: (theme: Theme) => void) {
  if (!isWatching) {
    isWatching = true;
    const observer = new MutationObserver(notify);
    for (const root of [document.documentElement, document.body]) observer.observe(root, { attributes: true });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", notify);
    addEventListener("transitionend", (event) => event.propertyName === "color" && notify());
  }
  const listener = () => apply(themeAround(element));
  listeners.add(listener);
  listener();
  return () => void listeners.delete(listener);
}

// Stands in for the views of views.ts until their script has come.
import { signal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import type { SessionProps } from "../session/session";

type Views = typeof import("./views");

const views = signal<Views | null>(null);
const hasFailed = signal(false);

export async function fetchViews() {
  try {
    views.value = await import("./views");
  } catch {
    hasFailed.value = true;
  }
}

export function onDemand(name: keyof Views) {
  return ({ session }: SessionProps) => {
    useLayoutEffect(() => void fetchViews(), []);
    const View = views.value?.[name];
    if (View) return <View session={session} />;
    if (!hasFailed.value) return <p class="empty">Loading…</p>;
    // A browser may not try a script again that has once failed.
    return (
      <p class="empty error" role="alert">
        This tab could not be fetched. Reload the page to try again.
      </p>
    );
  };
}

// Offers a link to the release that made it, on a site that keeps them. tools/add_release.py writes their list.
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import type { SessionProps } from "../view/pane";

export function OlderRelease({ session }: SessionProps) {
  const link = session.olderLink.value;
  const folders = useSignal<Record<string, unknown> | null>(null);
  useEffect(() => {
    if (!link) return;
    const listed = fetch("releases.json").then((response) => response.json());
    listed.then((found) => (folders.value = found)).catch(() => {});
  }, [link]);
  const folder = link && folders.value?.[link.version];
  if (!link || typeof folder !== "string") return null;
  return <a href={new URL(folder, session.base).href + link.fragment}>Open it in gfxc {link.version}</a>;
}

// Offers a link to the release that made it, on a site that keeps them. tools/add_release.py writes their list.
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import type { SessionProps } from "../session/session";

export function OlderRelease({ session }: SessionProps) {
  const [version, fragment] = [session.link.otherOrigin.value?.version ?? "", session.link.fragment.value];
  const folders = useSignal<Record<string, unknown> | null>(null);
  const isOtherRelease = version !== session.compilation.catalog.value?.version;
  useEffect(() => {
    if (!isOtherRelease) return;
    const listed = fetch("releases.json").then((response) => response.json());
    listed.then((found) => (folders.value = found)).catch(() => {});
  }, [version]);
  const folder = isOtherRelease && folders.value?.[version];
  if (!fragment || typeof folder !== "string") return null;
  return <a href={new URL(folder, session.base).href + fragment}>Open it in gfxc {version}</a>;
}

import type { ComponentChildren } from "preact";
import { IconButton } from "../controls/buttons";
import type { SessionProps } from "../session/session";

/** `children` go with the word that a link's maker saw other output. */
export function Notices({ session, children }: SessionProps & { children?: ComponentChildren }) {
  const [notice, origin] = [session.notice.value, session.link.otherOrigin.value];
  const version = session.compilation.catalog.value?.version;
  const maker = origin?.version === version ? "another build of gfxc" : `gfxc ${origin?.version}`;
  return (
    <>
      {notice && <Notice text={notice} onDismiss={() => (session.notice.value = null)} />}
      {origin && (
        <Notice
          text={`This link was made by ${maker}. Version ${version} gives different output.`}
          onDismiss={() => (session.doc.origin.value = null)}
        >
          {children}
        </Notice>
      )}
    </>
  );
}

export function Notice({
  text,
  onDismiss,
  children,
}: {
  text: string;
  onDismiss?(): void;
  children?: ComponentChildren;
}) {
  return (
    <div class="notice" role="alert">
      <span>{text}</span>
      {children}
      {onDismiss && <IconButton icon="close" label="Dismiss" onClick={onDismiss} />}
    </div>
  );
}

export function Status({ session }: SessionProps) {
  const latest = session.compilation.latest.value;
  let [look, text] = ["failed", "Not compiled"];
  if (session.compilation.isBusy.value)
    [look, text] = ["busy", session.compilation.catalog.value ? "Compiling…" : "Loading…"];
  else if (latest && latest.report.assembly !== null && !session.compilation.failure.value) {
    [look, text] = ["compiled", `Compiled in ${Math.ceil(latest.milliseconds)} ms`];
  }
  return <span class={`status ${look}`}>{text}</span>;
}

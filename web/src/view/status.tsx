import type { ComponentChildren } from "preact";
import { IconButton } from "./controls";
import type { SessionProps } from "./pane";

export function Notice({ session, children }: SessionProps & { children?: ComponentChildren }) {
  const notice = session.notice.value;
  if (!notice) return null;
  return (
    <div class="notice" role="alert">
      <span>{notice}</span>
      {children}
      <IconButton icon="close" label="Dismiss" onClick={() => (session.notice.value = null)} />
    </div>
  );
}

export function Status({ session }: SessionProps) {
  const latest = session.latest.value;
  let [look, text] = ["failed", "Not compiled"];
  if (session.isBusy.value) [look, text] = ["busy", "Compiling…"];
  else if (latest && latest.report.assembly !== null && !session.failure.value) {
    [look, text] = ["compiled", `Compiled in ${Math.ceil(latest.milliseconds)} ms`];
  }
  return <span class={`status ${look}`}>{text}</span>;
}

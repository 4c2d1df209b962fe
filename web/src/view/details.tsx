// The tabs under the IR: stack frames and metadata.
import { useId } from "preact/hooks";
import { downloadCodeObject } from "./assembly-pane";
import { CopyAndDownload } from "./controls";
import { Frames, framesAsCsv } from "./frames";
import { MetadataView } from "./metadata";
import { Empty, type SessionProps, StaleBadge } from "./pane";

const TITLES = { frames: "Stack frames", metadata: "Metadata" };

export type Tab = keyof typeof TITLES;

export function Details({ session, tabs }: SessionProps & { tabs: Tab[] }) {
  const id = useId();
  const current = tabs.find((tab) => tab === session.view.value.tab) ?? tabs[0];
  const report = session.good.value?.report;
  const onKeyDown = (event: KeyboardEvent) => {
    const tab = event.currentTarget as HTMLElement;
    const siblings = { ArrowLeft: tab.previousElementSibling, ArrowRight: tab.nextElementSibling };
    const next = siblings[event.key as keyof typeof siblings];
    if (!(next instanceof HTMLElement)) return;
    next.focus();
    next.click();
  };
  const tabButton = (tab: Tab) => (
    <button
      type="button"
      role="tab"
      id={`${id}-${tab}`}
      aria-selected={tab === current}
      aria-controls={id}
      tabIndex={tab === current ? 0 : -1}
      onClick={() => session.show({ tab })}
      onKeyDown={onKeyDown}
    >
      {TITLES[tab]}
    </button>
  );
  return (
    <section class={session.isStale.value ? "pane details stale" : "pane details"}>
      <div class="pane-head">
        <div role="tablist" aria-label="Results">
          {tabs.map(tabButton)}
        </div>
        <StaleBadge session={session} />
        <div class="tools">
          <button
            type="button"
            class="quiet"
            disabled={!report}
            title="Download the code object"
            onClick={() => downloadCodeObject(session)}
          >
            Code object
          </button>
          {current === "frames" ? (
            <CopyAndDownload what="the frames" file="frames.csv" text={() => framesAsCsv(session.functions.value)} />
          ) : (
            <CopyAndDownload what="the metadata" file="metadata.yaml" text={() => report?.metadata?.text ?? ""} />
          )}
        </div>
      </div>
      <div class="panel" role="tabpanel" id={id} aria-labelledby={`${id}-${current}`} tabIndex={0}>
        {!report && <Empty session={session} />}
        {report && current === "frames" && <Frames session={session} />}
        {report?.metadata && current === "metadata" && <MetadataView session={session} metadata={report.metadata} />}
      </div>
    </section>
  );
}

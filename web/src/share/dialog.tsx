import { useSignal } from "@preact/signals";
import { DEFAULT_OPTIONS, type EmbedPane, PANES } from "../embed/options";
import { Checkbox, CopyButton, Dialog, download, Toggle } from "../view/controls";
import { count } from "../view/format";
import { problemsOf } from "../view/ir-pane";
import type { SessionProps } from "../view/pane";
import { hasDebugInformation, stripDebugInformation } from "./strip-debug";
import { bugReport, elementSnippet, iframeSnippet } from "./text";

/** The most characters that each takes, largest first. */
const LIMITS: [characters: number, where: string][] = [
  [65_536, "a GitHub issue or a chat message"],
  [2_000, "some chat messages"],
];

const PANE_TITLES: Record<EmbedPane, string> = {
  ir: "IR",
  assembly: "Assembly",
  frames: "Stack frames",
  metadata: "Metadata",
};

interface Props extends SessionProps {
  /** Opens other IR for the same target, in a way that Back undoes. */
  onReplace(source: string): void;
  onClose(): void;
}

export function ShareDialog({ session, onReplace, onClose }: Props) {
  const fragment = session.fragment.value;
  const link = fragment ? location.href.replace(/#.*/, "") + fragment : "";
  const request = session.request.value;
  const report = () =>
    bugReport({
      link,
      version: session.catalog.value?.version ?? "",
      request,
      report: session.failure.value ? undefined : session.latest.value?.report,
      problems: problemsOf({ session }),
    });
  const isReady = link !== "" && !session.isBusy.value;
  return (
    <Dialog title="Share" onClose={onClose}>
      <p class="muted">
        The link holds the IR, the target, the open tab and the selected lines. No server stores them.
      </p>
      <div class="row">
        <input class="grow" aria-label="Link" readOnly value={link} onFocus={(event) => event.currentTarget.select()} />
        <CopyButton look="primary" label="Copy link" disabled={!link} text={() => link} />
        <CopyButton look="button" label="Copy as bug report" disabled={!isReady} text={report} />
      </div>
      <LengthWarning
        source={request.source}
        onReplace={onReplace}
        linkLength={fragment === "" ? Infinity : link.length}
        reportLength={isReady ? report().length : 0}
      />
      <h3>Embed</h3>
      <EmbedSnippet session={session} base={session.base} fragment={fragment ?? ""} />
    </Dialog>
  );
}

interface WarningProps extends Pick<Props, "onReplace"> {
  source: string;
  linkLength: number;
  reportLength: number;
}

function LengthWarning({ source, onReplace, linkLength, reportLength }: WarningProps) {
  const tooLongFor = LIMITS.find(([limit]) => linkLength > limit);
  const isReportTooLong = reportLength > (LIMITS[0]?.[0] ?? 0);
  if (!tooLongFor && !isReportTooLong) return null;
  return (
    <div class="notice" role="alert">
      <span>
        {linkLength === Infinity
          ? "This is too large for a link. "
          : tooLongFor && `At ${count(linkLength)} characters, this link is too long for ${tooLongFor[1]}. `}
        {isReportTooLong && "The bug report is too long for a GitHub issue."}
      </span>
      {hasDebugInformation(source) && (
        <button type="button" onClick={() => onReplace(stripDebugInformation(source))}>
          Strip debug information
        </button>
      )}
      <button type="button" onClick={() => download("input.ll", source)}>
        Save as a file
      </button>
    </div>
  );
}

function EmbedSnippet({ session, base, fragment }: SessionProps & { base: URL; fragment: string }) {
  const options = useSignal(DEFAULT_OPTIONS);
  const isIframe = useSignal(false);
  const { panes, isReadOnly } = options.value;
  const request = session.request.value;
  const snippet = isIframe.value
    ? iframeSnippet(base, fragment, request, options.value)
    : elementSnippet(base, request, options.value);
  const setPane = (pane: EmbedPane, isOn: boolean) => {
    const chosen = isOn ? [...panes, pane] : panes.filter((other) => other !== pane);
    options.value = { isReadOnly, panes: chosen.length > 0 ? chosen : panes };
  };
  return (
    <>
      <div class="row">
        <Toggle label="Element" isOn={!isIframe.value} onChange={() => (isIframe.value = false)} />
        <Toggle label="iframe" isOn={isIframe.value} onChange={() => (isIframe.value = true)} />
        <div class="tools spaced">
          {PANES.map((pane) => (
            <Checkbox label={PANE_TITLES[pane]} isOn={panes.includes(pane)} onChange={(isOn) => setPane(pane, isOn)} />
          ))}
          <Checkbox
            label="Read-only"
            isOn={isReadOnly}
            onChange={(isOn) => (options.value = { panes, isReadOnly: isOn })}
          />
        </div>
      </div>
      <textarea aria-label="Embed snippet" readOnly rows={7} wrap="off" value={snippet} />
      <div class="row">
        <CopyButton look="button" label="Copy snippet" text={() => snippet} />
      </div>
    </>
  );
}

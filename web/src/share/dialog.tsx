import { useSignal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { Checkbox, CopyButton, download, Toggle } from "../controls/buttons";
import { Dialog } from "../controls/dialog";
import { toFile } from "../document/formats";
import { DEFAULT_OPTIONS, PANES } from "../embed/options";
import type { Session, SessionProps } from "../session/session";
import { count } from "../text/format";
import { keepFunction } from "./keep-function";
import { bugReport, LONGEST_ISSUE, LONGEST_REPORTED_LINK } from "./report";
import { elementSnippet, iframeSnippet } from "./snippets";
import { hasDebugInformation, stripDebugInformation } from "./strip-debug";
import "./dialog.css";

/** The most characters that each takes, largest first. */
const LIMITS: [characters: number, where: string][] = [
  [LONGEST_ISSUE, "a GitHub issue or a chat message"],
  [LONGEST_REPORTED_LINK, "a bug report or a chat message"],
  [2_000, "some chat messages"],
];

interface Props extends SessionProps {
  /** Opens other IR for the same target, in a way that Back undoes. */
  onReplace(source: string): void;
  onClose(): void;
}

/** The answer for the input as it stands, if that compiled. */
const currentAnswer = ({ compilation }: Session) => (compilation.isStale.value ? null : compilation.good.value);

function reportOf(session: Session, link: string) {
  const { doc, compilation } = session;
  const answer = currentAnswer(session);
  return bugReport({
    link,
    version: compilation.catalog.value?.version ?? "",
    request: doc.request.value,
    target: compilation.target.value,
    problems: compilation.problems.value,
    evidence: session.evidence.value,
    assembly: (!answer?.report.inspected && answer?.report.assembly) || undefined,
    shown: answer ? session.shownFunction.value : undefined,
    selected: { ir: doc.view.value.irLines?.[0], assembly: doc.view.value.assemblyLines?.[0] },
  });
}

export function ShareDialog({ session, onReplace, onClose }: Props) {
  const fragment = session.link.fragment.value;
  const link = fragment ? location.href.replace(/#.*/, "") + fragment : "";
  const isReady = fragment !== null && !session.compilation.isBusy.value;
  const saveState = () => download("state.gfxc.json", toFile(session.doc.snapshot.value, session.link.stamp.value));
  return (
    <Dialog title="Share" onClose={onClose}>
      <p class="muted">
        The link holds all that you see: the IR, the target, the tabs and the marked lines. No server stores them.
      </p>
      <div class="row">
        <input class="grow" aria-label="Link" readOnly value={link} onFocus={(event) => event.currentTarget.select()} />
        <CopyButton look="primary" label="Copy link" disabled={!link} text={() => link} />
        <CopyButton look="button" label="Copy as bug report" disabled={!isReady} text={() => reportOf(session, link)} />
      </div>
      <LengthWarning length={fragment === "" ? Infinity : link.length} />
      <div class="row">
        <button type="button" title="One file with all that the link holds, for Open" onClick={saveState}>
          Save the state
        </button>
        <Reductions session={session} onReplace={onReplace} />
      </div>
      <h3>Embed</h3>
      <EmbedSnippet session={session} fragment={fragment} />
    </Dialog>
  );
}

function LengthWarning({ length }: { length: number }) {
  const tooLongFor = LIMITS.find(([limit]) => length > limit)?.[1];
  if (!tooLongFor) return null;
  return (
    <div class="notice" role="alert">
      <span>
        {length === Infinity
          ? "This is too large for a link."
          : `At ${count(length)} characters, this link is too long for ${tooLongFor}.`}{" "}
        Make the IR smaller, or save the state and send that file.
      </span>
    </div>
  );
}

function Reductions({ session, onReplace }: SessionProps & Pick<Props, "onReplace">) {
  const { source, indirectCallees } = session.doc.request.value;
  const shown =
    !session.compilation.isForeign.value &&
    currentAnswer(session) &&
    session.compilation.functions.value.length > 1 &&
    session.shownFunction.value;
  const keep = (line: number) => onReplace(keepFunction(source, line, indirectCallees ?? []));
  return (
    <>
      {shown && shown.irLine !== null && (
        <button
          type="button"
          class="keep"
          title="And what it needs. Back undoes it."
          onClick={() => keep(shown.irLine ?? 0)}
        >
          Keep only <code class="name">@{shown.name}</code>
        </button>
      )}
      {hasDebugInformation(source) && (
        <button type="button" title="Back undoes it" onClick={() => onReplace(stripDebugInformation(source))}>
          Strip debug information
        </button>
      )}
    </>
  );
}

/** Browsers take seconds to lay out a field of megabytes. */
const LONGEST_PREVIEW = 20_000;

function EmbedSnippet({ session, fragment }: SessionProps & { fragment: string | null }) {
  const options = useSignal(DEFAULT_OPTIONS);
  const isIframe = useSignal(false);
  const { panes, isReadOnly } = options.value;
  const snapshot = session.doc.snapshot.value;
  const snippet = useMemo(() => {
    if (!isIframe.value) return elementSnippet(session.base, snapshot, options.value);
    return fragment ? iframeSnippet(session.base, fragment, snapshot.request.source, options.value) : "";
  }, [snapshot, options.value, isIframe.value && fragment]);
  const setPane = (pane: string, isOn: boolean) => {
    const chosen = PANES.map(({ name }) => name).filter((name) => (name === pane ? isOn : panes.includes(name)));
    options.value = { isReadOnly, panes: chosen.length > 0 ? chosen : panes };
  };
  const preview = snippet.length > LONGEST_PREVIEW ? `${snippet.slice(0, LONGEST_PREVIEW)}…` : snippet;
  return (
    <>
      <div class="row">
        <Toggle label="Element" isOn={!isIframe.value} onChange={() => (isIframe.value = false)} />
        <Toggle label="iframe" isOn={isIframe.value} onChange={() => (isIframe.value = true)} />
        <div class="tools">
          <Checkbox
            label="Read-only"
            isOn={isReadOnly}
            onChange={(isOn) => (options.value = { panes, isReadOnly: isOn })}
          />
        </div>
      </div>
      <fieldset class="row panes" aria-label="Panes">
        {PANES.map(({ name, title }) => (
          <Checkbox label={title} isOn={panes.includes(name)} onChange={(isOn) => setPane(name, isOn)} />
        ))}
      </fieldset>
      <textarea aria-label="Embed snippet" readOnly rows={7} wrap="off" value={preview} />
      <div class="row">
        <CopyButton look="button" label="Copy snippet" disabled={!snippet} text={() => snippet} />
      </div>
    </>
  );
}

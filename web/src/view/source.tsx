// What the input pane has for source, and for IR that is linked or optimised first.
import { computed } from "@preact/signals";
import { useMemo } from "preact/hooks";
import type { Language } from "../compiler/jobs";
import { CopyAndDownload, Toggle } from "../controls/buttons";
import { madeIrTitle, mountMadeIr } from "../editor/ir";
import { callsLibrary } from "../session/language";
import type { SessionProps } from "../session/session";
import { SOURCE } from "../session/source";
import { useEditor } from "./pane";
import "./source.css";

export const LANGUAGES: Record<Language, { title: string; what: string; file: string }> = {
  ir: { title: "LLVM IR", what: "the IR", file: "input.ll" },
  hip: { title: "HIP", what: "the source", file: "input.hip" },
  opencl: { title: "OpenCL", what: "the source", file: "input.cl" },
};

export function SourceControls({ session: { source, doc }, isReadOnly }: SessionProps & { isReadOnly: boolean }) {
  const { language, linksLibrary, optimizes, hidesIr } = source.state.value;
  return (
    <div class="source-controls">
      {!isReadOnly && (
        <select
          aria-label="Language"
          value={language}
          onChange={({ currentTarget }) => source.choose({ language: currentTarget.value as Language })}
        >
          {Object.entries(LANGUAGES).map(([name, { title }]) => (
            <option value={name}>{title}</option>
          ))}
        </select>
      )}
      {language === "ir" && !isReadOnly && (
        <Toggle label="Optimise first" isOn={optimizes} onChange={(optimizes) => source.choose({ optimizes })} />
      )}
      {linksLibrary && !isReadOnly && (
        <Toggle label="Device library" isOn onChange={() => source.choose({ linksLibrary: false })} />
      )}
      {language !== "ir" && (
        <input
          aria-label="Flags for clang"
          placeholder="Flags for clang, such as -ffast-math"
          spellcheck={false}
          autocapitalize="off"
          readOnly={isReadOnly}
          value={source.state.value.flags}
          onInput={({ currentTarget }) => source.editFlags(currentTarget.value)}
        />
      )}
      {source.isActive.value && (
        <Toggle label="Show IR" isOn={!hidesIr} onChange={(isOn) => SOURCE.set(doc, { hidesIr: !isOn })} />
      )}
    </div>
  );
}

export function MadeIr({ session }: SessionProps) {
  const { parent } = useEditor((element) => mountMadeIr(element, session));
  const title = madeIrTitle(session);
  return (
    <section class={`made-ir ${session.source.status.value === "ready" ? "" : "stale"}`}>
      <div class="made-ir-head">
        <h3>{title}</h3>
        <div class="tools">
          <CopyAndDownload what="the compiler's input" file="input.ll" text={() => session.doc.request.value.source} />
        </div>
      </div>
      <div class="editor" ref={parent} />
    </section>
  );
}

export function SourceProgress({ session: { source } }: SessionProps) {
  const words = source.progress.value;
  if (source.status.value !== "busy" || !words) return null;
  const [, done, total] = /([\d.]+) of ([\d.]+)/.exec(words) ?? [];
  return (
    <div class={`source-progress ${words.startsWith("Running") ? "brief" : ""}`}>
      <span>{words}</span>
      {total && <progress aria-label="Download" value={done} max={total} />}
      <button type="button" onClick={() => source.cancel()}>
        Cancel
      </button>
    </div>
  );
}

/** Goes at the end of the list of diagnostics. */
export function SourceRemedy({ session: { source, compilation } }: SessionProps) {
  const needsLibrary = useMemo(
    () =>
      computed(() => {
        const latest = compilation.latest.value;
        const isAsked = latest?.report.diagnostics.some(({ message }) => message.includes("needs the device library"));
        return isAsked || callsLibrary(latest?.asked.source ?? "");
      }),
    [],
  );
  const { language, linksLibrary } = source.state.value;
  if (source.failure.value && source.failure.value.kind !== "refused") {
    return (
      <li>
        <button type="button" onClick={() => source.start()}>
          Try again
        </button>
      </li>
    );
  }
  if (language !== "ir" || linksLibrary || !needsLibrary.value) return null;
  return (
    <li class="note">
      <strong>note</strong> This IR needs functions of ROCm's device library.{" "}
      <button type="button" onClick={() => source.choose({ linksLibrary: true })}>
        Link the device library
      </button>
    </li>
  );
}

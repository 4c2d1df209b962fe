// The target's pickers. Each shows the setting in force, and where it came from.
import type { ComponentChildren } from "preact";
import type { Os, Source } from "../compiler/types";
import { IconButton } from "../controls/buttons";
import { ProcessorPicker } from "../controls/processor-picker";
import { DEFAULT_REQUEST } from "../document/snapshot";
import type { SessionProps } from "../session/session";
import { chosenWaveSize, withWaveSize } from "../session/wave-size";
import "./target-bar.css";

const SOURCES: Record<Source | "listing", string> = {
  request: "chosen",
  runLine: "from RUN line",
  input: "from IR",
  listing: "from code",
  default: "default",
};

const SYSTEMS: Record<Os, [name: string, triple: string]> = {
  hsa: ["HSA", "amdgcn-amd-amdhsa"],
  pal: ["PAL", "amdgcn-amd-amdpal"],
  mesa: ["Mesa", "amdgcn-mesa-mesa3d"],
  none: ["No OS", "amdgcn-unknown-unknown"],
};

export function TargetBar({ session }: SessionProps) {
  const request = session.doc.request.value;
  const target = session.compilation.target.value;
  const isListing = session.compilation.isForeign.value;
  const features = target?.features ?? [];
  const waveSize = chosenWaveSize(request.mattr);
  const sourceOf = (chosen: unknown, found: Source | undefined) =>
    isListing && found === "input" ? "listing" : chosen ? "request" : found;
  const { triple, cpu, mattr, optLevel, codeObjectVersion } = DEFAULT_REQUEST;
  const defaults = { triple, cpu, mattr, optLevel, codeObjectVersion };
  const isChosen = Object.entries(defaults).some(([key, value]) => request[key as keyof typeof defaults] !== value);
  return (
    <fieldset class="target" aria-label="Target">
      <Setting id="os" label="OS" source={sourceOf(request.triple, target?.tripleSource)}>
        <Select
          id="os"
          value={
            Object.values(SYSTEMS).find((system) => system[1] === request.triple)?.[1] ??
            (target ? SYSTEMS[target.os][1] : "")
          }
          options={Object.values(SYSTEMS)}
          onChange={(triple) => session.doc.edit({ triple })}
        />
      </Setting>
      <Setting id="processor" label="Processor" source={sourceOf(request.cpu, target?.processorSource)}>
        <ProcessorPicker
          id="processor"
          value={(isListing && target?.processor) || request.cpu || (target?.processor ?? "")}
          processors={session.compilation.catalog.value?.processors ?? []}
          onChange={(cpu) => session.doc.edit({ cpu })}
        />
      </Setting>
      <Setting id="wave" label="Wave size" source={sourceOf(waveSize, target?.waveSizeSource)}>
        <Select
          id="wave"
          value={waveSize ?? String(target?.waveSize ?? "")}
          options={["32", "64"].map((size) => [size, size])}
          onChange={(size) => session.doc.edit({ mattr: withWaveSize(request.mattr, size) })}
        />
      </Setting>
      <Setting
        id="features"
        label="Features"
        source={request.mattr ? "request" : features.length > 0 ? target?.featuresSource : undefined}
      >
        <input
          id="features"
          list="feature-names"
          value={request.mattr}
          placeholder={(!request.mattr && features.join()) || "none"}
          spellcheck={false}
          autocapitalize="off"
          onInput={(event) => session.doc.edit({ mattr: event.currentTarget.value })}
        />
        <FeatureNames session={session} prefix={/^(.*,)?-?/.exec(request.mattr)?.[0] ?? ""} />
      </Setting>
      <Setting id="level" label="Optimisation" source={request.optLevel === optLevel ? "default" : "request"}>
        <Select
          id="level"
          value={String(request.optLevel)}
          options={["0", "1", "2", "3"].map((level) => [`-O${level}`, level])}
          onChange={(level) => session.doc.edit({ optLevel: Number(level) })}
        />
      </Setting>
      {(target?.codeObjectVersion || request.codeObjectVersion > 0) && (
        <Setting
          id="version"
          label="Code object"
          source={sourceOf(request.codeObjectVersion, target?.codeObjectVersionSource)}
        >
          <Select
            id="version"
            value={String(request.codeObjectVersion || target?.codeObjectVersion)}
            options={["4", "5", "6"].map((version) => [`v${version}`, version])}
            onChange={(version) => session.doc.edit({ codeObjectVersion: Number(version) })}
          />
        </Setting>
      )}
      <span class="detect">
        {isChosen && <IconButton icon="reset" label="Detect from the IR" onClick={() => session.doc.edit(defaults)} />}
      </span>
    </fieldset>
  );
}

/** Completes the last feature of the list, after `prefix`. */
function FeatureNames({ session, prefix }: SessionProps & { prefix: string }) {
  const start = prefix.endsWith("-") ? prefix : `${prefix}+`;
  return (
    <datalist id="feature-names">
      {session.compilation.catalog.value?.features.map((name) => (
        <option value={start + name} />
      ))}
    </datalist>
  );
}

interface SettingProps {
  id: string;
  label: string;
  source: keyof typeof SOURCES | undefined;
  children: ComponentChildren;
}

function Setting({ id, label, source, children }: SettingProps) {
  return (
    <div class={`setting ${id}`}>
      <span>
        <label for={id}>{label}</label> <span class={`source ${source}`}>{source && SOURCES[source]}</span>
      </span>
      {children}
    </div>
  );
}

interface SelectProps {
  id: string;
  value: string;
  options: [label: string, value: string][];
  onChange(value: string): void;
}

function Select({ id, value, options, onChange }: SelectProps) {
  return (
    <select id={id} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {value === "" && <option value="" hidden />}
      {options.map(([label, value]) => (
        <option value={value}>{label}</option>
      ))}
    </select>
  );
}

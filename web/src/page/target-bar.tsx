// The target's pickers. Each shows the setting in force, and where it came from.
import type { ComponentChildren } from "preact";
import type { Os, Source } from "../compiler/types";
import { DEFAULT_REQUEST } from "../session";
import type { SessionProps } from "../view/pane";
import { ProcessorPicker } from "./processor-picker";

const SOURCES: Record<Source, string> = {
  request: "chosen",
  runLine: "from RUN line",
  input: "from IR",
  default: "default",
};

const SYSTEMS: Record<Os, [name: string, triple: string]> = {
  hsa: ["HSA", "amdgcn-amd-amdhsa"],
  pal: ["PAL", "amdgcn-amd-amdpal"],
  mesa: ["Mesa", "amdgcn-mesa-mesa3d"],
  none: ["No OS", "amdgcn-unknown-unknown"],
};

export function TargetBar({ session }: SessionProps) {
  const request = session.request.value;
  const target = session.target.value;
  const features = request.mattr ? request.mattr.split(",").map((each) => each.trim()) : (target?.features ?? []);
  const withoutWaveSize = features.filter((feature) => feature !== "" && !feature.includes("wavefrontsize"));
  const chosenWaveSize = /\+wavefrontsize(\d+)/.exec(request.mattr)?.[1];
  const sourceOf = (chosen: unknown, found: Source | undefined) => (chosen ? "request" : found);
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
            SYSTEMS[target?.os ?? "hsa"][1]
          }
          options={Object.values(SYSTEMS)}
          onChange={(triple) => session.edit({ triple })}
        />
      </Setting>
      <Setting id="processor" label="Processor" source={sourceOf(request.cpu, target?.processorSource)}>
        <ProcessorPicker
          id="processor"
          value={request.cpu || (target?.processor ?? "")}
          processors={session.catalog.value?.processors ?? []}
          onChange={(cpu) => session.edit({ cpu })}
        />
      </Setting>
      <Setting id="wave" label="Wave size" source={sourceOf(chosenWaveSize, target?.waveSizeSource)}>
        <Select
          id="wave"
          value={chosenWaveSize ?? String(target?.waveSize ?? 64)}
          options={["32", "64"].map((size) => [size, size])}
          onChange={(size) => session.edit({ mattr: [...withoutWaveSize, `+wavefrontsize${size}`].join() })}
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
          onInput={(event) => session.edit({ mattr: event.currentTarget.value })}
        />
        <FeatureNames session={session} prefix={/^(.*,)?-?/.exec(request.mattr)?.[0] ?? ""} />
      </Setting>
      <Setting id="level" label="Optimisation" source={request.optLevel === optLevel ? "default" : "request"}>
        <Select
          id="level"
          value={String(request.optLevel)}
          options={["0", "1", "2", "3"].map((level) => [`-O${level}`, level])}
          onChange={(level) => session.edit({ optLevel: Number(level) })}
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
            onChange={(version) => session.edit({ codeObjectVersion: Number(version) })}
          />
        </Setting>
      )}
      {isChosen && (
        <button type="button" class="quiet" onClick={() => session.edit(defaults)}>
          Detect from the IR
        </button>
      )}
    </fieldset>
  );
}

/** Completes the last feature of the list, after `prefix`. */
function FeatureNames({ session, prefix }: SessionProps & { prefix: string }) {
  const start = prefix.endsWith("-") ? prefix : `${prefix}+`;
  return (
    <datalist id="feature-names">
      {session.catalog.value?.features.map((name) => (
        <option value={start + name} />
      ))}
    </datalist>
  );
}

interface SettingProps {
  id: string;
  label: string;
  source: Source | undefined;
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
      {options.map(([label, value]) => (
        <option value={value}>{label}</option>
      ))}
    </select>
  );
}

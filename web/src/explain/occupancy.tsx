// Waves per SIMD: what limits them, and a staircase for each resource.
import type { Limit, Occupancy, Resource } from "../compiler/types";
import { count, plural } from "../view/format";
import type { SessionProps } from "../view/pane";
import { AboutFunction, type ViewProps } from "./parts";

const RESOURCES: Record<Resource, { title: string; inSentence?: string; unit: string }> = {
  vgprs: { title: "VGPRs", unit: "VGPR" },
  agprs: { title: "AGPRs", unit: "AGPR" },
  sgprs: { title: "SGPRs", unit: "SGPR" },
  lds: { title: "LDS", unit: "byte" },
  groupSize: { title: "Group size", inSentence: "the group size", unit: "work-item" },
  wavesPerEu: { title: "amdgpu-waves-per-eu", unit: "wave" },
};

export function OccupancyTab({ session }: SessionProps) {
  const entries = session.functions.value.filter(({ kind }) => kind !== "callable");
  const whenNone = "Only kernels and shaders have an occupancy, and the module has none.";
  return <AboutFunction session={session} View={View} functions={entries} whenNone={whenNone} />;
}

function View({ session, found: { occupancy, compiled } }: ViewProps) {
  if (!occupancy) return null;
  const { waves, maxWaves, limits, problem } = occupancy;
  const limiting = limits.filter((limit) => limit.isLimiting);
  const names = limiting.map(({ resource }) => RESOURCES[resource].inSentence ?? RESOURCES[resource].title);
  return (
    <>
      <p class="answer" role="status">
        <strong>
          {waves} of {maxWaves} waves
        </strong>{" "}
        of {compiled.resources.waveSize} lanes fit on a SIMD
        {names.length > 0 ? `, limited by ${new Intl.ListFormat("en-GB").format(names)}.` : "."}
      </p>
      {problem && <p class="error">{problem}</p>}
      <Launch session={session} occupancy={occupancy} />
      <ul class="limits" aria-label="Limits">
        {limits.map((limit) => (
          <Card limit={limit} occupancy={occupancy} />
        ))}
      </ul>
    </>
  );
}

function Launch({ session, occupancy }: SessionProps & { occupancy: Occupancy }) {
  const [least, most] = occupancy.groupSizes;
  const field = (label: string, key: "dynamicLdsBytes" | "groupSize", max: number, placeholder: string) => (
    <label>
      {label}{" "}
      <input
        type="number"
        min={0}
        max={max}
        placeholder={placeholder}
        value={session.request.value[key] || ""}
        onInput={({ currentTarget }) =>
          session.edit({ [key]: Math.max(0, Math.min(Math.trunc(currentTarget.valueAsNumber) || 0, max)) })
        }
      />
    </label>
  );
  return (
    <div class="assumptions group">
      {field("Dynamic LDS, in bytes", "dynamicLdsBytes", 2 ** 30, "0")}
      {field("Group size", "groupSize", 1024, least === most ? `${most}` : `${least} to ${most}`)}
    </div>
  );
}

function Card({ limit, occupancy }: { limit: Limit; occupancy: Occupancy }) {
  const { title, unit } = RESOURCES[limit.resource];
  const hasLds = occupancy.limits.some(({ resource, used }) => resource === "lds" && used > 0);
  const advice = ([amount, waves]: [number, number]) => {
    const change = `${count(Math.abs(amount - limit.used))} ${amount < limit.used ? "fewer" : "more"}`;
    return `${plural(amount, unit)} (${change}) would allow ${waves}.`;
  };
  return (
    <li class={limit.isLimiting ? "limiting" : undefined}>
      <h3>
        {title} {limit.isLimiting && <span class="badge">Limit</span>}
      </h3>
      <p>
        {plural(limit.used, unit)} {limit.used === 1 ? "allows" : "allow"} <strong>{limit.waves}</strong>
        {limit.resource === "groupSize" && limit.waves < occupancy.maxWaves && !limit.isLimiting && hasLds
          ? " with this LDS."
          : "."}
      </p>
      <Staircase limit={limit} maxWaves={occupancy.maxWaves} />
      {limit.next && <p class={limit.isLimiting ? undefined : "muted"}>{advice(limit.next)}</p>}
    </li>
  );
}

const PLOT = { left: 20, right: 174, top: 6, bottom: 62 };

function Staircase({ limit: { steps, used, waves, resource }, maxWaves }: { limit: Limit; maxWaves: number }) {
  const { title, unit } = RESOURCES[resource];
  const largest = steps.at(-1)?.[0] ?? 1;
  const x = (amount: number) => PLOT.left + (PLOT.right - PLOT.left) * Math.min(amount / largest, 1);
  const y = (waves: number) => PLOT.bottom - ((PLOT.bottom - PLOT.top) * waves) / maxWaves;
  const stairs = steps.map(([amount, waves]) => `V${y(waves)}H${x(amount)}`).join("");
  const describe = ([amount, waves]: [number, number]) => `${plural(waves, "wave")} up to ${plural(amount, unit)}`;
  return (
    <svg class="plot" viewBox="0 0 180 76" role="img" aria-label={`${title}: ${steps.map(describe).join("; ")}`}>
      <path class="area" d={`M${PLOT.left} ${PLOT.bottom}${stairs}V${PLOT.bottom}Z`} />
      <path class="line" d={`M${PLOT.left} ${y(steps[0]?.[1] ?? 0)}${stairs}`} />
      {steps.map((step, index) => {
        const start = x(steps[index - 1]?.[0] ?? 0);
        return (
          <rect class="step" x={start} width={x(step[0]) - start} y={0} height={PLOT.bottom}>
            <title>{describe(step)}</title>
          </rect>
        );
      })}
      <circle cx={x(used)} cy={y(waves)} r={3.5} />
      <g text-anchor="end">
        <text x={PLOT.left - 5} y={PLOT.top + 4}>
          {maxWaves}
        </text>
        <text x={PLOT.left - 5} y={PLOT.bottom + 3}>
          0
        </text>
        <text x={PLOT.right} y={PLOT.bottom + 12}>
          {count(largest)}
        </text>
      </g>
    </svg>
  );
}

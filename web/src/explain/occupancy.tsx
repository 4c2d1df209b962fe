// Waves per SIMD: what limits them, and a staircase for each resource.
import type { Limit, Occupancy, Resource } from "../compiler/types";
import { WholeNumber } from "../controls/whole-number";
import type { SessionProps } from "../session/session";
import { isEntry } from "../session/session";
import { count, listOf, plural } from "../text/format";
import { shownEntry } from "../view/pane";
import { AboutFunction, type ViewProps } from "./parts";
import "./occupancy.css";
import "./plot.css";

const RESOURCES: Record<Resource, { title: string; inSentence?: string; unit: string }> = {
  vgprs: { title: "VGPRs", unit: "VGPR" },
  agprs: { title: "AGPRs", unit: "AGPR" },
  sgprs: { title: "SGPRs", unit: "SGPR" },
  lds: { title: "LDS", unit: "byte" },
  groupSize: { title: "Group size", inSentence: "the group size", unit: "work-item" },
  wavesPerEu: { title: "amdgpu-waves-per-eu", unit: "wave" },
};

export const OccupancyTab = ({ session }: SessionProps) => (
  <AboutFunction session={session} View={View} current={shownEntry(session)} />
);

function View({ session, found: { occupancy, compiled } }: ViewProps) {
  if (!occupancy) return <NoEntry session={session} name={compiled.name} />;
  const { waves, maxWaves, limits, problem } = occupancy;
  const limiting = limits.filter((limit) => limit.isLimiting);
  const names = limiting.map(({ resource }) => RESOURCES[resource].inSentence ?? RESOURCES[resource].title);
  const lacksLds = !problem && compiled.resources.ldsIsDynamic && session.doc.request.value.dynamicLdsBytes === 0;
  return (
    <>
      {problem ? (
        <p class="answer" role="status">
          <strong>It cannot be launched like this.</strong> <span class="problem">{problem}</span>
        </p>
      ) : (
        <p class="answer" role="status">
          <strong>
            {lacksLds && "At most "}
            {waves} of {maxWaves} waves
          </strong>{" "}
          of {compiled.resources.waveSize} lanes fit on a SIMD
          {names.length > 0 && !lacksLds ? `, limited by ${listOf(names)}.` : "."}
        </p>
      )}
      {lacksLds && <p class="warning">Its LDS is sized at launch. Give that size to learn what limits it.</p>}
      <Launch session={session} occupancy={occupancy} lacksLds={lacksLds} />
      <ul class="limits" aria-label="Limits">
        {limits.map((limit) => (
          <Card limit={lacksLds ? { ...limit, isLimiting: false } : limit} occupancy={occupancy} />
        ))}
      </ul>
    </>
  );
}

function NoEntry({ session, name }: SessionProps & { name: string }) {
  const entry = session.compilation.functions.value.find(isEntry);
  return (
    <p class="empty">
      Only kernels and shaders have an occupancy, and {entry ? <code>@{name}</code> : "the module has none."}
      {entry && " is neither. "}
      {entry && (
        <button type="button" class="link" onClick={() => session.chooseFunction(entry.name)}>
          Show @{entry.name}
        </button>
      )}
    </p>
  );
}

function Launch({ session, occupancy, lacksLds }: SessionProps & { occupancy: Occupancy; lacksLds: boolean }) {
  const [least, most] = occupancy.groupSizes;
  const field = (label: string, key: "dynamicLdsBytes" | "groupSize", max: number, placeholder: string) => (
    <WholeNumber
      label={label}
      max={max}
      placeholder={placeholder}
      value={session.doc.request.value[key]}
      onChange={(number) => session.doc.edit({ [key]: number })}
    />
  );
  return (
    <div class="assumptions group">
      {field("Dynamic LDS, in bytes", "dynamicLdsBytes", 2 ** 30, lacksLds ? "unknown" : "0")}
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

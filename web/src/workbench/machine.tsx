// One wave between two instructions: exec, registers by lane, LDS, and the frame of each call.
import type { ComponentChildren } from "preact";
import type { CompiledFunction, Slot } from "../compiler/types";
import type { Activation, RegisterState, Snapshot } from "../compiler/workbench-types";
import { Toggle } from "../controls/buttons";
import { NumberGrid } from "./grid";
import "./machine.css";

const view = new DataView(new ArrayBuffer(4));

function asFloat(bits: number) {
  view.setUint32(0, bits);
  const value = view.getFloat32(0);
  const digits = [6, 7, 8, 9].map((count) => Number(value.toPrecision(count)));
  return Object.is(value, -0) ? "-0" : String(digits.find((short) => Math.fround(short) === value) ?? value);
}

const RADICES = { hex: null, i32: (bits: number) => String(bits | 0), u32: String, f32: asFloat };

type Radix = keyof typeof RADICES;
type Spell = (word: string) => string;

function speller(radix: Radix): Spell {
  const convert = RADICES[radix];
  return (word) => {
    if (word === "????????") return "?";
    return convert && !word.includes("?") ? convert(Number.parseInt(word, 16)) : word;
  };
}

export const MACHINE_PARTS = ["Vector registers", "LDS", "Stack"] as const;

export interface MachineView {
  part: (typeof MACHINE_PARTS)[number];
  radix: Radix;
  /** Whose stack is shown. */
  lane: number;
}

interface Props {
  snapshot: Snapshot;
  view: MachineView;
  onChange(change: Partial<MachineView>): void;
  /** To name the slots of frames by. */
  functions: CompiledFunction[];
  /** The listing. */
  children: ComponentChildren;
}

export function MachineState({ snapshot, view: { part, radix, lane }, onChange, functions, children }: Props) {
  const spell = speller(radix);
  const { exec, scc, scalars, lds, calls } = snapshot;
  return (
    <div class="machine">
      <div>
        {children}
        <Exec exec={exec} />
        <ul class="scalars" aria-label="Scalar registers">
          {scalars.filter(isOfInterest).map((register) => (
            <li class={looks(register)}>
              <span class="muted">{register.name}</span> {spell(register.words[0] ?? "")}
            </li>
          ))}
          <li>
            <span class="muted">scc</span> {scc === null ? "?" : Number(scc)}
          </li>
        </ul>
      </div>
      <div>
        <div class="row parts">
          {MACHINE_PARTS.map((name) => (
            <Toggle label={name} isOn={part === name} onChange={() => onChange({ part: name })} />
          ))}
          {part === "Stack" && <LanePicker lane={lane} lanes={exec.length} onChange={(lane) => onChange({ lane })} />}
          <select
            aria-label="Show numbers as"
            value={radix}
            onChange={(event) => onChange({ radix: event.currentTarget.value as Radix })}
          >
            {Object.keys(RADICES).map((name) => (
              <option>{name}</option>
            ))}
          </select>
        </div>
        {part === "Vector registers" && <Vectors snapshot={snapshot} spell={spell} />}
        {part === "LDS" && lds.length === 0 && <p class="empty">This launch has no LDS.</p>}
        {part === "LDS" && <NumberGrid label="LDS" cells={lds.map(spell)} stride={4} />}
        {part === "Stack" &&
          calls
            .toReversed()
            .map((call) => (
              <Frame
                call={call}
                slots={functions.find(({ name }) => name === call.function)?.frame.slots}
                spell={spell}
              />
            ))}
      </div>
    </div>
  );
}

function looks({ wasJustWritten, isReadNext, isBeingLoaded }: RegisterState) {
  return [wasJustWritten && "marked", isReadNext && "read", isBeingLoaded && "loading"].filter(Boolean).join(" ");
}

/** A kernel may have hundreds, of which few are in use yet. */
function isOfInterest(register: RegisterState) {
  return looks(register) || register.words.some((word) => word !== "????????");
}

function Exec({ exec }: { exec: boolean[] }) {
  const mask = exec.reduce((bits, isOn, lane) => bits | (BigInt(isOn) << BigInt(lane)), 0n);
  return (
    <div class="exec">
      <p>
        <code>exec 0x{mask.toString(16).padStart(exec.length / 4, "0")}</code>{" "}
        <span class="muted">
          {exec.filter(Boolean).length} of {exec.length} lanes on
        </span>
      </p>
      <div aria-hidden="true">
        {exec.map((isOn, lane) => (
          <span class={isOn ? "on" : undefined} title={`Lane ${lane}`} />
        ))}
      </div>
    </div>
  );
}

function Vectors({ snapshot: { exec, vectors }, spell }: { snapshot: Snapshot; spell: Spell }) {
  const offUnless = (isOn: boolean | undefined) => (isOn ? undefined : "off");
  return (
    <>
      <div class="table lanes" tabIndex={0}>
        <table class="numbers" aria-label="Vector registers">
          <thead>
            <tr>
              <th scope="col">Lane</th>
              {exec.map((isOn, lane) => (
                <th scope="col" class={offUnless(isOn)}>
                  {lane}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {vectors.filter(isOfInterest).map((register) => (
              <tr class={looks(register)}>
                <th scope="row">{register.name}</th>
                {register.words.map((word, lane) => (
                  <td class={offUnless(exec[lane])}>{spell(word)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p class="legend muted">
        <span class="marked">just written</span> <span class="read">read next</span>{" "}
        <span class="loading">still loading</span> <span class="off">lane off</span> <span>? undefined</span>
      </p>
    </>
  );
}

function LanePicker({ lane, lanes, onChange }: { lane: number; lanes: number; onChange(lane: number): void }) {
  const onInput = ({ currentTarget: input }: { currentTarget: HTMLInputElement }) => {
    if (input.value !== "" && input.validity.valid) onChange(input.valueAsNumber);
  };
  return (
    <label>
      Lane <input type="number" min={0} max={lanes - 1} value={lane} onInput={onInput} />
    </label>
  );
}

/** How many words of one slot are shown. */
const LONGEST_SLOT = 64;

function Frame({ call, slots, spell }: { call: Activation; slots: Slot[] | undefined; spell: Spell }) {
  const { line, frameStart, words } = call;
  // A frame with an over-aligned variable starts at the next such address, after its incoming arguments.
  const alignment = Math.max(4, ...(slots ?? []).filter(({ base }) => base === "s33").map(({ align }) => align));
  const shift = Math.ceil(frameStart / alignment) * alignment - frameStart;
  const row = ({ kind, name, offset, size }: Slot) => {
    const start = offset + (kind === "incomingArgument" ? 0 : shift);
    const [first, length] = [start >> 2, Math.ceil(((start & 3) + size) / 4)];
    const held = Array.from({ length: Math.min(length, LONGEST_SLOT) }, (_, at) => words[first + at] ?? "????????");
    return (
      <tr>
        <td class="number">{frameStart + start}</td>
        <td>
          <code class="name">{name}</code> <span class="muted">{kind.replace(/[A-Z]/, " $&").toLowerCase()}</span>
        </td>
        <td class="words">
          {held.map(spell).join(" ")}
          {length > LONGEST_SLOT && " …"}
        </td>
      </tr>
    );
  };
  const used = slots?.filter(({ kind }) => !["padding", "emergency", "outgoingArguments"].includes(kind));
  const label = `Frame of ${call.function || "the function that returned"}`;
  return (
    <section>
      <h4>
        {call.function ? <code>@{call.function}</code> : "Returned"}{" "}
        <span class="muted">
          {line !== null && `at line ${line}, `}frame from byte {frameStart}
        </span>
      </h4>
      {used && !used.some(({ kind }) => kind === "dynamicVariable") ? (
        <table aria-label={label}>
          <tbody>{used.map(row)}</tbody>
        </table>
      ) : (
        <NumberGrid label={label} cells={words.map(spell)} stride={4} />
      )}
    </section>
  );
}

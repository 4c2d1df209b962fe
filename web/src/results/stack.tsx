// The worst-case stack of each entry point, and the two assumptions that a driver makes to bound it.
import type { CompiledFunction, Stack, Unbounded } from "../compiler/types";
import { Checkbox } from "../controls/buttons";
import { type Column, nameClass, SortableTable } from "../controls/table";
import { WholeNumber } from "../controls/whole-number";
import type { SessionProps } from "../session/session";
import { count, size } from "../text/format";
import "./stack.css";

export function WorstCase({ session }: SessionProps) {
  const stacks = session.compilation.good.value?.report.stacks ?? [];
  const functions = session.compilation.functions.value;
  const bytes = (title: string, key: "bytesPerLane" | "bytesPerWave"): Column<Stack> => ({
    title,
    isNumeric: true,
    value: (stack) => stack[key],
    cell: (stack) => size(stack[key], stack.unbounded.length > 0),
  });
  const nameOf = (stack: Stack) => `@${functions[stack.function]?.name}`;
  const columns: Column<Stack>[] = [
    { title: "From", value: nameOf, cell: (stack) => <code class={nameClass(nameOf(stack))}>{nameOf(stack)}</code> },
    bytes("Bytes per lane", "bytesPerLane"),
    bytes("Bytes per wave", "bytesPerWave"),
    {
      title: "Deepest path",
      value: (stack) => stack.path.length,
      cell: (stack) => <Path stack={stack} functions={functions} />,
    },
  ];
  const contentOf = (stack: Stack) => {
    const named = [stack, ...stack.path, ...stack.unbounded].map((each) => functions[each.function]);
    return [stack, named.map((each) => [each?.name, each?.frame.size])];
  };
  return (
    <>
      <h3>Worst-case stack</h3>
      <Assumptions session={session} isRecursive={stacks.some((stack) => stack.isRecursive)} />
      <SortableTable label="Worst-case stack" columns={columns} rows={stacks} contentOf={contentOf} />
    </>
  );
}

function Path({ stack, functions }: { stack: Stack; functions: CompiledFunction[] }) {
  const steps = stack.path.map((step) => {
    const { name = "", frame } = functions[step.function] ?? {};
    return `@${name} (${step.count > 1 ? `${step.count} × ` : ""}${count(frame?.size ?? 0)})`;
  });
  if (stack.outgoingBytes > 0) steps.push(`outgoing arguments (${count(stack.outgoingBytes)})`);
  const why = ({ reason, function: index, callee }: Unbounded) => {
    const texts = {
      recursion: "is recursive. Give a recursion depth.",
      indirectCall: "calls through a pointer. Pick the functions that it can reach.",
      externalCall: `calls @${callee}, which is not in this module.`,
      dynamicFrame: "allocates in a loop, or by a size known only at run time.",
    };
    return `@${functions[index]?.name} ${texts[reason]}`;
  };
  return (
    <div class="path">
      <code>{steps.join(" → ")}</code>
      {stack.unbounded.map((each) => (
        <p class="warning">No bound: {why(each)}</p>
      ))}
      {stack.exceedsLimit && <p class="error">This is more than the processor can give a wave.</p>}
    </div>
  );
}

function Assumptions({ session, isRecursive }: SessionProps & { isRecursive: boolean }) {
  const { recursionDepth, indirectCallees } = session.doc.request.value;
  const functions = session.compilation.functions.value;
  const picked = indirectCallees ?? [];
  const mayBeCalled = functions.some((each) => each.callsIndirectly)
    ? functions.filter((each) => each.mayBeCalledIndirectly)
    : [];
  // A name that the module has lost stays in the list, so that it can be unticked.
  const candidates = [...new Set([...mayBeCalled.map((each) => each.name), ...picked])];
  const pick = (name: string, isOn: boolean) => {
    const names = isOn ? [...picked, name] : picked.filter((other) => other !== name);
    session.doc.edit({ indirectCallees: names.length > 0 ? names : null });
  };
  const max = session.compilation.catalog.value?.maxRecursionDepth ?? 1;
  const isCallable = (name: string) => functions.some((each) => each.name === name && each.kind === "callable");
  return (
    <div class="assumptions">
      {(isRecursive || recursionDepth > 0) && (
        <WholeNumber
          label="Recursion depth"
          title="The most frames of one cycle of calls that are on the stack at once"
          max={max}
          value={recursionDepth}
          onChange={(recursionDepth) => session.doc.edit({ recursionDepth })}
        />
      )}
      {indirectCallees?.length === 0 && (
        <Checkbox
          label="Pointers reach no function"
          isOn
          onChange={() => session.doc.edit({ indirectCallees: null })}
        />
      )}
      {candidates.length > 0 && (
        <fieldset>
          <legend>Called through pointers</legend>
          {candidates.map((name) => (
            <Checkbox
              label={`@${name}${isCallable(name) ? "" : " (not in this module)"}`}
              isOn={picked.includes(name)}
              onChange={(isOn) => pick(name, isOn)}
            />
          ))}
        </fieldset>
      )}
    </div>
  );
}

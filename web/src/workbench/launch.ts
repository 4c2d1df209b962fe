// What the Run tab keeps: for each function, by name, only what the user has changed in the form that its IR suggests.
// The rest follows the IR as that is edited.
import * as v from "valibot";
import type { LaunchArgument, LaunchForm } from "../compiler/types";
import type { Signature } from "../compiler/workbench-types";
import { definePart } from "../document/part";
import { field } from "../document/snapshot";

const SIZES = ["groups", "groupSize", "dynamicLds"] as const;
const changed = v.optional(v.string());

const EDITS = v.object({
  function: v.string(),
  groups: changed,
  groupSize: changed,
  dynamicLds: changed,
  /** `madeFor` is the parameter's type when its kind and element were chosen. */
  arguments: v.array(
    v.object({ name: v.string(), madeFor: v.string(), kind: changed, element: changed, numbers: changed }),
  ),
});

export type Edits = v.InferOutput<typeof EDITS>;

const FORM = v.object({
  function: field.text,
  groups: field.text,
  groupSize: field.text,
  dynamicLds: field.text,
  arguments: v.array(v.object({ kind: field.text, element: field.text, numbers: field.text })),
});

export const RUN = definePart("run", {
  edits: v.fallback(v.array(EDITS), []),
  /** The whole of the form that was edited last, as links have always held it. */
  launch: field.orNull(FORM),
  isStepping: field.flag,
  showsMemory: field.flag,
});

/** A pointer's own type says nothing, so what it is used as counts too. */
const typeOf = ({ parameters, suggested }: Signature, index: number) =>
  `${parameters[index]?.irType} ${suggested.arguments[index]?.element}`;

export function formOf(signature: Signature, edits: Edits | undefined): LaunchForm {
  const { parameters, suggested } = signature;
  if (!edits) return suggested;
  const argument = (usual: LaunchArgument, index: number) => {
    const own = edits.arguments.find(({ name }) => name === parameters[index]?.name);
    const typed = own?.madeFor === typeOf(signature, index) ? own : undefined;
    const kind = parameters[index]?.kinds.find((kind) => kind === typed?.kind) ?? usual.kind;
    return { kind, element: typed?.element ?? usual.element, numbers: own?.numbers ?? usual.numbers };
  };
  const form = { ...suggested, arguments: suggested.arguments.map(argument) };
  for (const key of SIZES) if (signature.isKernel || key === "dynamicLds") form[key] = edits[key] ?? form[key];
  return form;
}

/** `earlier` edits of parameters that are gone stay, as a name may be half typed. */
export function editsOf(signature: Signature, form: LaunchForm, earlier?: Edits): Edits {
  const { parameters, suggested } = signature;
  const differing = <Key extends string>(keys: readonly Key[], now: Record<Key, string>, usual?: Record<Key, string>) =>
    Object.fromEntries(keys.filter((key) => now[key] !== usual?.[key]).map((key) => [key, now[key]]));
  const own = parameters.flatMap(({ name }, index) => {
    const argument = form.arguments.length === parameters.length ? form.arguments[index] : undefined;
    const changes = argument && differing(["kind", "element", "numbers"], argument, suggested.arguments[index]);
    return changes && Object.keys(changes).length > 0 ? { name, madeFor: typeOf(signature, index), ...changes } : [];
  });
  const gone = earlier?.arguments.filter(({ name }) => !parameters.some((each) => each.name === name)) ?? [];
  return { function: suggested.function, ...differing(SIZES, form, suggested), arguments: [...own, ...gone] };
}

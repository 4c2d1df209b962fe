// The form for a launch: a row for each of the function's parameters.
import type { LaunchArgument, LaunchForm } from "../compiler/types";
import type { Parameter, Signature } from "../compiler/workbench-types";
import "./form.css";

const ELEMENTS = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "bf16", "f32", "f64"];
const KINDS: Record<string, string> = { value: "value", lanes: "per lane", buffer: "buffer" };

interface Props {
  signatures: Signature[];
  signature: Signature;
  form: LaunchForm;
  onChoose(name: string): void;
  onChange(form: LaunchForm): void;
  /** Missing while the form is the suggested one. */
  onReset: (() => void) | undefined;
}

export function LaunchEditor({ signatures, signature, form, onChoose, onChange, onReset }: Props) {
  const size = (label: string, key: "groups" | "groupSize" | "dynamicLds") => (
    <label>
      {label}
      <input value={form[key]} onInput={(event) => onChange({ ...form, [key]: event.currentTarget.value })} />
    </label>
  );
  const row = (parameter: Parameter, index: number) => {
    const argument = form.arguments[index];
    const change = (argument: LaunchArgument) => onChange({ ...form, arguments: form.arguments.with(index, argument) });
    return argument && <ArgumentRow parameter={parameter} argument={argument} onChange={change} />;
  };
  return (
    <fieldset class="launch" aria-label="Launch">
      <div class="sizes">
        <label class="function">
          Function
          <select value={form.function} onChange={(event) => onChoose(event.currentTarget.value)}>
            {signatures.map(({ suggested }) => (
              <option value={suggested.function}>@{suggested.function}</option>
            ))}
          </select>
        </label>
        {signature.isKernel && size("Groups", "groups")}
        {signature.isKernel && size("Group size", "groupSize")}
        {size("Dynamic LDS", "dynamicLds")}
      </div>
      <div class="arguments">{signature.parameters.map(row)}</div>
      <p class="muted">
        Write <code>1, 2.5, 0x10</code>, count with <code>0..64</code>, or repeat with <code>1*64</code>.{" "}
        {onReset && (
          <button type="button" class="link" onClick={onReset}>
            Reset
          </button>
        )}
      </p>
    </fieldset>
  );
}

interface RowProps {
  parameter: Parameter;
  argument: LaunchArgument;
  onChange(argument: LaunchArgument): void;
}

function ArgumentRow({ parameter: { name, irType, kinds }, argument, onChange }: RowProps) {
  const bound = (key: keyof LaunchArgument, label: string) => ({
    "aria-label": `${label} of ${name}`,
    value: argument[key],
    onInput: ({ currentTarget: { value } }: { currentTarget: { value: string } }) =>
      onChange({ ...argument, [key]: value }),
  });
  return (
    <>
      <code class="name" title={`${irType} ${name}`}>
        {name}
      </code>
      <select {...bound("kind", "Kind")} disabled={kinds.length < 2}>
        {kinds.map((kind) => (
          <option value={kind}>{KINDS[kind]}</option>
        ))}
      </select>
      <select {...bound("element", "Type")}>
        {ELEMENTS.map((element) => (
          <option>{element}</option>
        ))}
      </select>
      <input {...bound("numbers", "Numbers")} spellcheck={false} />
    </>
  );
}

// What the driver is told: the whole tree or its text, and one entry point's arguments and registers.
import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import type {
  Argument,
  CompiledFunction,
  Field,
  Metadata,
  MetadataFormat,
  MetadataNode,
  Register,
} from "../compiler/types";
import { CopyAndDownload, Toggle } from "../controls/buttons";
import { type Column, SortableTable } from "../controls/table";
import { definePart } from "../document/part";
import { field } from "../document/snapshot";
import type { Session, SessionProps } from "../session/session";
import { hex } from "../text/format";
import type { Tab } from "../view/details";
import { FunctionSelect, shownEntry } from "../view/pane";
import "./metadata.css";

const STATE = definePart("metadata", { isRaw: field.flag });

const metadataOf = (session: Session) => session.compilation.good.value?.report.metadata;

export const METADATA_TAB: Tab = {
  name: STATE.name,
  title: "Metadata",
  View: ({ session }) => {
    const metadata = metadataOf(session);
    useEffect(() => session.compilation.showMetadata(), [session.compilation.good.value]);
    return metadata ? <MetadataView session={session} metadata={metadata} /> : null;
  },
  Tools: ({ session }) => (
    <CopyAndDownload what="the metadata" file="metadata.yaml" text={() => metadataOf(session)?.text ?? ""} />
  ),
};

const FORMATS: Record<MetadataFormat, string> = {
  hsa: "HSA code object metadata",
  pal: "PAL pipeline metadata",
  legacyPal: "PAL registers",
  config: "Registers in .AMDGPU.config",
};

/** A branch with more children than this starts with them closed. */
const FEW_CHILDREN = 6;

const ARGUMENT_COLUMNS: Column<Argument>[] = [
  { title: "Offset", isNumeric: true, value: (row) => row.offset },
  { title: "Size", isNumeric: true, value: (row) => row.size },
  { title: "Name", value: (row) => row.name, cell: (row) => <code class="name">{row.name}</code> },
  { title: "Kind", value: (row) => row.valueKind },
];

const FIELD_COLUMNS: Column<Field>[] = [
  {
    title: "Bits",
    isNumeric: true,
    value: (row) => row.lowBit,
    cell: ({ lowBit, width }) => (width > 1 ? `${lowBit + width - 1}:${lowBit}` : lowBit),
  },
  { title: "Field", value: (row) => row.name },
  { title: "Value", isNumeric: true, value: (row) => row.value },
  { title: "Meaning", value: (row) => row.meaning ?? "" },
];

function MetadataView({ session, metadata }: SessionProps & { metadata: Metadata }) {
  const { isRaw } = STATE.of(session.doc);
  const [shown, entry] = [session.shownFunction.value, shownEntry(session)];
  return (
    <>
      <div class="row">
        <h3>{FORMATS[metadata.format]}</h3>
        <div class="tools">
          <FunctionSelect
            session={session}
            label="Function"
            functions={session.compilation.functions.value}
            current={entry ?? shown}
          />
          <Toggle label="Raw text" isOn={isRaw} onChange={(isRaw) => STATE.set(session.doc, { isRaw })} />
        </div>
      </div>
      {isRaw ? (
        <pre class="raw">{metadata.text}</pre>
      ) : (
        <div class="columns">
          <Tree nodes={metadata.tree} />
          {entry && <EntryPoint entry={entry} />}
          {!entry && shown && (
            <p class="muted">
              <code>@{shown.name}</code> is no kernel or shader, so the driver sets no arguments or registers for it.
            </p>
          )}
        </div>
      )}
    </>
  );
}

function EntryPoint({ entry }: { entry: CompiledFunction }) {
  return (
    <div>
      {entry.arguments.length > 0 && (
        <>
          <h4>
            Arguments of <code>@{entry.name}</code>
          </h4>
          <SortableTable label="Kernel arguments" columns={ARGUMENT_COLUMNS} rows={entry.arguments} />
        </>
      )}
      <h4>
        Registers of <code>@{entry.name}</code>
      </h4>
      <ul class="tree">
        {entry.registers.map((register) => (
          <RegisterWord register={register} />
        ))}
      </ul>
    </div>
  );
}

function Tree({ nodes }: { nodes: MetadataNode[] }) {
  const startsOpen = nodes.filter((node) => node.children.length > 0).length <= FEW_CHILDREN;
  const item = ({ key, value, children, register }: MetadataNode) => {
    if (register) return <RegisterWord register={register} />;
    if (children.length === 0) return <Leaf name={key} value={value} />;
    const name = children.find((child) => child.key === ".name")?.value;
    // The argument table says the same in less room.
    return (
      <Branch summary={<Entry name={key} value={name} />} startsOpen={startsOpen && key !== ".args"}>
        <Tree nodes={children} />
      </Branch>
    );
  };
  return <ul class="tree">{nodes.map(item)}</ul>;
}

function RegisterWord({ register: { name, value, fields } }: { register: Register }) {
  const text = `0x${hex(value, 8)}`;
  if (fields.length === 0) return <Leaf name={name} value={text} />;
  return (
    <Branch summary={<Entry name={name} value={text} />} startsOpen={false}>
      <SortableTable label={`Fields of ${name}`} columns={FIELD_COLUMNS} rows={fields} />
    </Branch>
  );
}

function Entry({ name, value }: { name: string; value: string | undefined }) {
  return (
    <>
      <span class="key">{name}</span> <span class="value">{value}</span>
    </>
  );
}

function Leaf({ name, value }: { name: string; value: string }) {
  return (
    <li class="leaf">
      <Entry name={name} value={value} />
    </li>
  );
}

interface BranchProps {
  summary: ComponentChildren;
  startsOpen: boolean;
  children: ComponentChildren;
}

/** Draws its children only while it is open. */
function Branch({ summary, startsOpen, children }: BranchProps) {
  const toggled = useSignal<boolean | null>(null);
  const isOpen = toggled.value ?? startsOpen;
  const onToggle = ({ currentTarget: { open } }: { currentTarget: HTMLDetailsElement }) => {
    if (open !== isOpen) toggled.value = open;
  };
  return (
    <li>
      <details open={isOpen} onToggle={onToggle}>
        <summary>{summary}</summary>
        {isOpen && children}
      </details>
    </li>
  );
}

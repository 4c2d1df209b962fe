// The strip under the assembly: what the instruction under the pointer or the cursor does, and why it is there.
import { useEffect, useMemo, useRef } from "preact/hooks";
import type { CompiledFunction, Note, SourceLine } from "../compiler/types";
import type { Answer } from "../session/compilation";
import type { Related } from "../session/marks";
import type { SessionProps } from "../session/session";
import { plural } from "../text/format";
import { firstAtLeast } from "../text/sorted";
import { Failed } from "../view/work";
import { useExplanation } from "./explanation";
import { AssemblyLink, IrLink, type ViewProps } from "./parts";
import "./notes.css";

const MOST_LINKS = 12;
/** The pointer crosses many lines on its way to the one that is meant. */
const POINTER_PAUSE_MS = 60;

export function LineNotes({ session }: SessionProps) {
  const answer = session.compilation.good.value;
  // It keeps its place and its last lines, or it would come and go under the pointer.
  const last = useRef<{ answer: Answer | null; related: Related } | null>(null);
  const now = session.marks.hovered.value ?? session.marks.picked.value;
  const isPicked = now?.pickedIn !== undefined;
  const hasSources = useMemo(() => isPicked && answer?.report.assembly?.includes("\t.loc\t"), [answer, isPicked]);
  const isOneLine = now?.assembly.length === 1 && now.pickedIn !== "ir";
  const isWorthAsking = now?.pickedIn === "assembly" || hasSources || isOneLine;
  if (now && isWorthAsking) last.current = { answer, related: now };
  const related = last.current?.answer === answer ? last.current?.related : undefined;
  const line = related?.assembly[0] ?? 0;
  const compiled = session.compilation.functions.value.find(({ lines }) => lines[0] <= line && line <= lines[1]);
  const { work, found: newest } = useExplanation(session, compiled, false, POINTER_PAUSE_MS);
  const found = work.isBusy ? null : newest;
  const lines = useMemo(() => found?.notes.map((note) => note.line) ?? [], [found]);
  const notes = (related?.assembly ?? []).flatMap((line) => {
    const note = found?.notes[firstAtLeast(lines, line)];
    return note?.line === line ? note : [];
  });
  const only = notes.length === 1 ? notes[0] : undefined;
  const causes = now === related ? only?.causes : undefined;
  useEffect(() => session.marks.style("assembly", "cause", causes ?? []), [causes]);
  if (!last.current) return null;
  return (
    <section class="notes" aria-label="About this line" tabIndex={0}>
      {found && only && <Instruction session={session} found={found} note={only} />}
      {notes.length > 1 && <p>{plural(related?.assembly.length ?? 0, "instruction")}</p>}
      {found && notes.length > 0 && <Origins session={session} found={found} notes={notes} />}
      <Failed work={work} />
      {notes.length === 0 && !work.isBusy && <p class="muted">Point at an instruction to learn about it.</p>}
    </section>
  );
}

function Instruction({ session, found, note }: ViewProps & { note: Note }) {
  const listing = useMemo(() => found.answer.report.assembly?.split("\n") ?? [], [found]);
  const mnemonic = (line: number) => listing[line - 1]?.trim().split(/\s/)[0] ?? "";
  const isWait = mnemonic(note.line).startsWith("s_wait");
  return (
    <>
      <p>
        <code class="tok-keyword">{mnemonic(note.line)}</code> <span class="muted">{note.description}</span>
      </p>
      {(note.why || note.causes.length > 0) && (
        <p>
          {note.why} {note.causes.length > 0 && (isWait ? "It waits for " : "See ")}
          {note.causes.slice(0, MOST_LINKS).map((line, index) => (
            <>
              {index > 0 && ", "}
              <AssemblyLink session={session} line={line}>
                <code>{mnemonic(line)}</code> on line {line}
              </AssemblyLink>
            </>
          ))}
          {note.causes.length > MOST_LINKS && ` and ${note.causes.length - MOST_LINKS} more`}
          {note.causes.length > 0 && "."}
        </p>
      )}
    </>
  );
}

const placeOf = (source: SourceLine | null) => source && `${source.file}:${source.line}`;

function irLinesOf({ instructions, secondIrLines }: CompiledFunction, assembly: number[]) {
  const wanted = new Set(assembly);
  const pairs = [...instructions.map(({ line, irLine }) => [line, irLine] as const), ...secondIrLines];
  return [...new Set(pairs.flatMap(([line, irLine]) => (wanted.has(line) && irLine) || []))];
}

function Origins({ session, found, notes }: ViewProps & { notes: Note[] }) {
  // The IR that is marked may be something else, such as the variable that these lines access.
  const ir = irLinesOf(
    found.compiled,
    notes.map(({ line }) => line),
  );
  const places = [...new Set(notes.flatMap(({ source }) => placeOf(source) ?? []))];
  const column = notes.length === 1 && notes[0]?.source?.column;
  const pickAllFrom = (place: string) => {
    const assembly = found.notes.filter(({ source }) => placeOf(source) === place).map(({ line }) => line);
    session.marks.pick({ ir: irLinesOf(found.compiled, assembly), assembly });
  };
  return (
    <p class="origins">
      {places.slice(0, MOST_LINKS).map((place) => (
        <button
          type="button"
          class="link"
          title="Mark all that comes from this line"
          onClick={() => pickAllFrom(place)}
        >
          {column ? `${place}:${column}` : place}
        </button>
      ))}
      {ir.length <= 2 &&
        !found.answer.report.inspected &&
        ir.map((line) => <IrLink session={session} found={found} line={line} />)}
    </p>
  );
}

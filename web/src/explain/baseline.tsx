// What the Compare tab compares with, and the controls that set it.
import { useId } from "preact/hooks";
import type { Request } from "../compiler/types";
import { Toggle } from "../controls/buttons";
import { NumberedText } from "../controls/numbered-text";
import { ProcessorPicker } from "../controls/processor-picker";
import type { Typing } from "../document/document";
import { definePart } from "../document/part";
import { DEFAULT_REQUEST, field, REQUEST } from "../document/snapshot";
import type { Session, SessionProps } from "../session/session";
import "./baseline.css";

/** An empty source, triple or processor of the baseline is the input's own. */
export const COMPARE = definePart("compare", {
  baseline: field.orNull(REQUEST),
  isExact: field.flag,
  isEditing: field.flag,
});

/** As the baseline's processor, it asks for the table over all of them. */
export const ALL = "all";
const TRIPLES = { "amdgcn-amd-amdhsa": "HSA", "amdgcn-amd-amdpal": "PAL", "amdgcn-mesa-mesa3d": "Mesa" };

function baselineOf({ doc }: Session): Request {
  const { mattr, optLevel } = doc.request.value;
  return COMPARE.of(doc).baseline ?? { ...DEFAULT_REQUEST, mattr, optLevel };
}

export const editBaseline = (session: Session, change: Partial<Request>, typing?: Typing) =>
  COMPARE.set(session.doc, { baseline: { ...baselineOf(session), ...change } }, typing);

/** The text of its IR opens by itself on a `faultyLine`. */
export function Baseline({ session, faultyLine }: SessionProps & { faultyLine: number | undefined }) {
  const id = useId();
  const { doc, compilation } = session;
  const state = COMPARE.of(doc);
  const baseline = baselineOf(session);
  const isSurvey = baseline.cpu === ALL;
  const edit = (change: Partial<Request>, typing?: Typing) => editBaseline(session, change, typing);
  const replacing = baseline.source ? "discards" : "adds";
  const showsText = state.isEditing || (baseline.source !== "" && faultyLine !== undefined);
  return (
    <>
      <div class="row baseline">
        <label for={id}>Baseline</label>
        <ProcessorPicker
          id={id}
          value={isSurvey ? "" : baseline.cpu || (compilation.target.value?.processor ?? "")}
          processors={compilation.catalog.value?.processors ?? []}
          onChange={(cpu) => edit({ cpu })}
        />
        {!isSurvey && (
          <>
            <select
              aria-label="Baseline's driver"
              value={baseline.triple}
              onChange={(event) => edit({ triple: event.currentTarget.value })}
            >
              <option value="">Same OS</option>
              {Object.entries(TRIPLES).map(([triple, title]) => (
                <option value={triple}>{title}</option>
              ))}
            </select>
            <input
              aria-label="Baseline's -mattr"
              placeholder="+wavefrontsize64"
              spellcheck={false}
              value={baseline.mattr}
              onInput={(event) => edit({ mattr: event.currentTarget.value })}
            />
            <select
              aria-label="Baseline's level"
              value={baseline.optLevel}
              onChange={(event) => edit({ optLevel: Number(event.currentTarget.value) })}
            >
              {[0, 1, 2, 3].map((level) => (
                <option value={level}>-O{level}</option>
              ))}
            </select>
            <button type="button" onClick={() => edit({ source: doc.request.value.source }, replacing)}>
              Pin this IR
            </button>
            <Toggle label="Edit its IR" isOn={showsText} onChange={(isEditing) => COMPARE.set(doc, { isEditing })} />
          </>
        )}
        <div class="tools spaced">
          {state.baseline && (
            <button
              type="button"
              class="quiet"
              onClick={() => COMPARE.set(doc, { baseline: null }, baseline.source ? "discards" : undefined)}
            >
              Clear
            </button>
          )}
          <button type="button" aria-pressed={isSurvey} onClick={() => edit({ cpu: isSurvey ? "" : ALL })}>
            All processors
          </button>
        </div>
      </div>
      {showsText && !isSurvey && (
        <NumberedText
          label="Baseline's IR"
          placeholder="Paste another version here. While this is empty, the baseline has the same IR."
          value={baseline.source}
          faultyLine={baseline.source ? faultyLine : undefined}
          onInput={(source, discards) => {
            edit({ source }, discards ? "discards" : "adds");
            COMPARE.set(doc, { isEditing: true });
          }}
        />
      )}
    </>
  );
}

import { openSearchPanel } from "@codemirror/search";
import type { ComponentChildren } from "preact";
import { subjectOf } from "../compiler/compose";
import { Choice, CopyAndDownload, download, IconButton, Toggle } from "../controls/buttons";
import { mountAssemblyEditor } from "../editor/assembly";
import type { Session, SessionProps } from "../session/session";
import { CHECK, theirCode } from "../session/theirs";
import { Empty, FunctionSelect, StaleBadge, useEditor } from "./pane";

export function AssemblyPane({ session, children }: SessionProps & { children?: ComponentChildren }) {
  const { parent, editor } = useEditor((element) => mountAssemblyEditor(element, session));
  const { showDirectives, hideComments } = session.doc.view.value;
  const good = session.compilation.good.value;
  return (
    <section class={session.compilation.isStale.value ? "pane assembly stale" : "pane assembly"}>
      <div class="pane-head">
        <h2>Assembly</h2>
        <WhoseCode session={session} />
        <StaleBadge session={session} />
        <FunctionSelect session={session} label="Go to function" functions={session.compilation.functions.value} />
        <div class="tools">
          <Toggle
            label="Directives"
            isOn={showDirectives}
            onChange={(isOn) => session.doc.show({ showDirectives: isOn })}
          />
          <Toggle
            label="Comments"
            isOn={!hideComments}
            onChange={(isOn) => session.doc.show({ hideComments: !isOn })}
          />
          <EncodingsToggle session={session} />
          <button
            type="button"
            class="quiet"
            disabled={!good}
            title="Download the code object"
            onClick={() => downloadCodeObject(session)}
          >
            Code object
          </button>
          <IconButton
            icon="search"
            label="Search the assembly"
            onClick={() => editor.current && openSearchPanel(editor.current)}
          />
          <CopyAndDownload what="the assembly" file="output.s" text={() => good?.report.assembly ?? ""} />
        </div>
      </div>
      {!good && <Empty session={session} />}
      <div class="editor" ref={parent} hidden={!good} />
      {children}
    </section>
  );
}

/** Beside another compiler's code, this pane and all tabs can be about either. */
function WhoseCode({ session: { doc, compilation, marks } }: SessionProps) {
  const { listing, codeObject, isShown } = CHECK.of(doc);
  if (!theirCode(listing, codeObject) || compilation.input.value !== "ir") return null;
  const show = (isShown: boolean) => {
    marks.clear();
    doc.show({ assemblyLines: null });
    CHECK.set(doc, { isShown });
  };
  const options: [boolean, string][] = [
    [false, "gfxc's"],
    [true, "Theirs"],
  ];
  return <Choice label="Whose code" options={options} value={isShown} onChange={show} />;
}

function EncodingsToggle({ session }: SessionProps) {
  const isOn = session.doc.request.value.encodings;
  return <Toggle label="Encodings" isOn={isOn} onChange={(encodings) => session.doc.edit({ encodings })} />;
}

/** HSA loads linked code objects. The other drivers take relocatable ones. */
async function downloadCodeObject(session: Session) {
  const good = session.compilation.good.value;
  if (!good) return;
  const isHsa = good.report.target?.os === "hsa";
  let fileType: "hsaco" | "obj" = isHsa ? "hsaco" : "obj";
  const make = () => session.ask("assemble", subjectOf({ ...good.request, fileType }, good.report));
  let outcome = await make();
  if (outcome.kind === "refused" && isHsa) {
    session.notice.value = `The download is a relocatable object, because linking failed: ${outcome.message}.`;
    fileType = "obj";
    outcome = await make();
  }
  if (outcome.kind === "done") download(fileType === "obj" ? "output.o" : "output.hsaco", outcome.value);
  else session.notice.value = `There is no code object: ${outcome.message}.`;
}

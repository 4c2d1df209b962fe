// The controls that fetch LLVM's code from Compiler Explorer. They say where the IR goes, and nothing else sends it.
import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { targetFlags } from "../session/command";
import type { SessionProps } from "../session/session";
import { replaceTheirCode } from "../session/theirs";
import { addressOf, compileThere, LONGEST_ADDRESS, listCompilers, USUAL_COMPILER } from "./compiler-explorer";

export function FromCompilerExplorer({ session, server }: SessionProps & { server: URL }) {
  const { doc, compilation } = session;
  const compilers = useSignal([{ id: USUAL_COMPILER, name: "llc (trunk)" }]);
  const [chosen, fault] = [useSignal(USUAL_COMPILER), useSignal("")];
  const asking = useSignal<AbortController | null>(null);
  useEffect(() => () => asking.peek()?.abort(), []);
  const question = () => {
    const request = doc.request.value;
    return { compiler: chosen.value, source: request.source, flags: targetFlags(request, compilation.target.value) };
  };
  const attempt = (work: (stop: AbortSignal) => Promise<void>) => async () => {
    const controller = new AbortController();
    [asking.value, fault.value] = [controller, ""];
    await work(controller.signal).catch((error: Error) => (fault.value = error.message));
    asking.value = null;
  };
  const get = attempt(async (stop) => {
    const asked = question();
    const listing = await compileThere(server, asked, stop);
    if (JSON.stringify(asked) !== JSON.stringify(question()))
      throw new Error("The input has changed meanwhile, so ask again.");
    const name = compilers.value.find(({ id }) => id === asked.compiler)?.name;
    const maker = `${name} at ${server.host}, on ${new Date().toISOString().slice(0, 10)}`;
    replaceTheirCode(doc, { listing, maker, command: `llc ${asked.flags} input.ll -o -` });
  });
  const list = attempt(async (stop) => {
    const others = (await listCompilers(server, stop)).filter(({ id }) => id !== USUAL_COMPILER);
    compilers.value = [...compilers.value.slice(0, 1), ...others];
  });
  const visit = () => {
    const address = addressOf(server, question());
    fault.value =
      address.length > LONGEST_ADDRESS ? "The IR is too long for an address there. Paste it in by hand." : "";
    if (!fault.value) open(address, "_blank", "noopener");
  };
  const isBusy = asking.value !== null;
  return (
    <section class="explorer" aria-label="Compiler Explorer">
      <div class="row">
        <button type="button" disabled={isBusy} title={`Sends the IR to ${server.host}`} onClick={get}>
          Get LLVM's code <span class="muted">from {server.host}</span>
        </button>
        <button type="button" title={`Sends the IR to ${server.host}`} onClick={visit}>
          Open in Compiler Explorer <span class="muted">at {server.host}</span>
        </button>
        <select
          aria-label="Version of llc"
          value={chosen.value}
          onChange={(event) => (chosen.value = event.currentTarget.value)}
        >
          {compilers.value.map(({ id, name }) => (
            <option value={id}>{name}</option>
          ))}
        </select>
        <button type="button" class="link" onClick={isBusy ? () => asking.value?.abort() : list}>
          {isBusy ? "Stop waiting" : "List its other versions"}
        </button>
        <span class="muted">Both buttons send your IR to {server.host}.</span>
      </div>
      {fault.value && (
        <p class="error" role="alert">
          {fault.value}
        </p>
      )}
    </section>
  );
}

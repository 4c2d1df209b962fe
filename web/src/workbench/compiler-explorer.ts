// Compiler Explorer's documented interface. Each function here sends something to it, so only a press may call one.
import * as v from "valibot";
import { parseJson } from "../document/snapshot";

export const USUAL_COMPILER = "llctrunk";
/** Its servers take no longer address. */
export const LONGEST_ADDRESS = 8000;
const PATIENCE_SECONDS = 30;

/** Each would remove something that gfxc reads. */
const FILTERS = {
  directives: false,
  commentOnly: false,
  labels: false,
  libraryCode: false,
  trim: false,
  demangle: false,
};

const LINES = v.optional(v.array(v.object({ text: v.string() })), []);
const COMPILATION = v.object({ code: v.number(), asm: LINES, stderr: LINES, truncated: v.optional(v.boolean()) });
const COMPILERS = v.array(v.object({ id: v.string(), name: v.string() }));

export interface Question {
  compiler: string;
  source: string;
  flags: string;
}

/** The address that opens its own page on this input. */
export function addressOf(server: URL, { compiler, source, flags }: Question) {
  const compilers = [{ id: compiler, options: flags, filters: FILTERS }];
  const state = JSON.stringify({ sessions: [{ id: 1, language: "llvm", source, compilers }] });
  const inAscii = state.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return new URL(`clientstate/${encodeURIComponent(btoa(inAscii))}`, server).href;
}

/** Its other compilers for IR make no AMDGPU assembly from these flags. */
export async function listCompilers(server: URL, stop: AbortSignal) {
  const all = await ask(new URL("api/compilers/llvm?fields=id,name", server), COMPILERS, stop);
  return all.filter(({ id, name }) => /llc/i.test(id + name));
}

/** Throws an error whose message is a sentence for the user. */
export async function compileThere(server: URL, { compiler, source, flags }: Question, stop: AbortSignal) {
  const body = {
    source,
    lang: "llvm",
    options: { userArguments: flags, filters: FILTERS },
    allowStoreCodeDebug: false,
  };
  const address = new URL(`api/compiler/${encodeURIComponent(compiler)}/compile`, server);
  const { code, asm, stderr, truncated } = await ask(address, COMPILATION, stop, JSON.stringify(body));
  const join = (lines: { text: string }[]) => lines.map(({ text }) => `${text}\n`).join("");
  // biome-ignore lint/suspicious/noControlCharactersInRegex: it passes on the colours of llc's messages.
  const said = join(stderr.slice(0, 20)).replace(/\x1b\[[\d;]*[mK]/g, "");
  if (code !== 0) throw new Error(`${compiler} did not compile it.\n${said}`);
  if (truncated || asm.at(-1)?.text.startsWith("[truncated"))
    throw new Error(`${server.host} cut the listing short. Keep only one function, or use gfxc link --llc.`);
  return join(asm);
}

async function ask<Schema extends v.GenericSchema>(address: URL, schema: Schema, stop: AbortSignal, body?: string) {
  const [{ host }, timeOut] = [address, new AbortController()];
  const timer = setTimeout(() => timeOut.abort(), PATIENCE_SECONDS * 1000);
  const sent = body ? { method: "POST", body } : {};
  const headers = { Accept: "application/json", ...(body && { "Content-Type": "application/json" }) };
  let response: Response;
  let text: string;
  try {
    response = await fetch(address, {
      ...sent,
      headers,
      credentials: "omit",
      signal: AbortSignal.any([stop, timeOut.signal]),
    });
    text = await response.text();
  } catch {
    if (stop.aborted) throw new Error("Stopped.");
    throw new Error(
      timeOut.signal.aborted
        ? `${host} gave no answer within ${PATIENCE_SECONDS} seconds.`
        : `${host} could not be reached.`,
    );
  } finally {
    clearTimeout(timer);
  }
  if (response.status === 429) throw new Error(`${host} has had too many requests. Try again in a while.`);
  if (!response.ok) throw new Error(`${host} answered with HTTP ${response.status}.`);
  const answer = v.safeParse(schema, parseJson(text));
  if (!answer.success) throw new Error(`${host} gave an answer that is not Compiler Explorer's.`);
  return answer.output;
}

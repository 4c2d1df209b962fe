// A stand-in for Compiler Explorer, after its documented interface. It runs the local llc.
import { spawnSync } from "node:child_process";
import { json } from "node:stream/consumers";
import { findProgram } from "./programs";
import type { Site } from "./site";

type Mood = "working" | "refusing" | "failing" | "limiting" | "garbling" | "hanging";

interface Question {
  source: string;
  options: { userArguments: string; filters: Record<string, boolean> };
}

const COMPILERS = [
  { id: "llctrunk", name: "llc (trunk)" },
  { id: "llc2210", name: "llc 22.1.0" },
  { id: "opttrunk", name: "opt (trunk)" },
];
const STATUS: Partial<Record<Mood, number>> = { failing: 500, limiting: 429 };

function compile({ source, options: { userArguments, filters } }: Question) {
  const llc = findProgram("LLC", ["llc-22", "llc"]);
  const { status, stdout, stderr } = spawnSync(llc, userArguments.split(" "), { input: source, encoding: "utf8" });
  const lines = (text: string) => text.split("\n").map((text) => ({ text }));
  const isDropped = ({ text }: { text: string }) =>
    (filters.directives !== false && /^\s+\./.test(text)) || (filters.commentOnly !== false && /^\s*;/.test(text));
  return { code: status, asm: lines(stdout).filter((line) => !isDropped(line)), stderr: lines(stderr) };
}

export function actAsCompilerExplorer(site: Site) {
  const server = { mood: "working" as Mood };
  site.answer = async (name, request, response) => {
    const headers = { "Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "Content-Type" };
    const send = (status: number, body: unknown) =>
      response.writeHead(status, { ...headers, "Content-Type": "text/plain; charset=utf-8" }).end(JSON.stringify(body));
    const state = /^clientstate\/(.*)/.exec(name)?.[1];
    if (request.method === "OPTIONS") send(200, null);
    else if (state) send(200, JSON.parse(atob(decodeURIComponent(state))));
    else if (name === "api/compilers/llvm") send(200, COMPILERS);
    else if (request.method !== "POST" || !COMPILERS.some(({ id }) => name === `api/compiler/${id}/compile`))
      send(404, null);
    else if (server.mood !== "hanging") {
      const question = (await json(request)) as Question;
      if (server.mood === "refusing") question.source = "no IR";
      send(STATUS[server.mood] ?? 200, server.mood === "garbling" ? "<html>" : compile(question));
    }
  };
  return server;
}

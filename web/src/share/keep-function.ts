// Cuts IR text down to one function and what it needs. What stays is the user's own text, untouched.

/** A definition, a declaration or another statement of the module, with the lines that continue it. */
interface Entity {
  text: string;
  /** Such as `@f`, `%struct.S`, `#0` or `!7`. */
  name: string | undefined;
  uses: string[];
}

const NAME = String.raw`[@%$](?:"[^"]*"|[-\w$.]+)|#\d+|![-\w$.]+`;
/** Names come before strings, and both before comments, as each can hold the others' marks. */
const TOKEN = new RegExp(String.raw`${NAME}|"[^"]*"|;.*|[[\]{}()]|\bcomdat\b`, "g");
const START = new RegExp(String.raw`^\s*(?:define|declare|attributes|target|source_filename|module|(?:${NAME})\s*=)`);
/** They only list globals, and so would keep them all. */
const LISTS = ["@llvm.used", "@llvm.compiler.used", "@llvm.global.annotations", "@llvm.embedded.module"];

const plain = (name: string) => name.replace(/^(.)"(.*)"$/, "$1$2");

function entitiesOf(source: string) {
  const entities: Entity[] = [];
  let [depth, isOpen] = [0, false];
  for (const line of source.split(/(?<=\n)/)) {
    const isFiller = /^\s*(;|$)/.test(line);
    if (!isOpen || (depth <= 0 && (isFiller || START.test(line))))
      entities.push({ text: "", name: undefined, uses: [] });
    const entity = entities.at(-1) as Entity;
    entity.text += line;
    isOpen = depth > 0 || !isFiller;
    for (const [token] of line.matchAll(TOKEN)) {
      if ("[{(".includes(token)) depth++;
      else if ("]})".includes(token)) depth--;
      else if (!/^[";]/.test(token)) entity.uses.push(plain(token));
    }
  }
  for (const entity of entities) {
    const sigil = /^\s*(define|declare)\b/.test(entity.text)
      ? "@"
      : /^\s*(?:attributes\s*)?([@%$#!])/.exec(entity.text)?.[1];
    entity.name = entity.uses.find((name) => name[0] === sigil);
    // A bare `comdat` is that of the entity's own name.
    if (entity.uses.includes("comdat")) entity.uses.push(`$${entity.name?.slice(1)}`);
  }
  return entities;
}

/** `line` is that of the function's `define`. `others` name functions to keep as well, such as a pointer's callees. */
export function keepFunction(source: string, line: number, others: string[] = []) {
  const entities = entitiesOf(source);
  let linesSeen = 0;
  const root = entities.find(
    ({ text }) => (linesSeen += text.split("\n").length - Number(text.endsWith("\n"))) >= line,
  );
  const byName = new Map(entities.map((entity) => [entity.name ?? "", entity]));
  const reach = (starts: (Entity | undefined)[]) => {
    const reached = new Set(starts.flatMap((entity) => entity ?? []));
    // A set's iterator visits what is added along the way.
    for (const entity of reached) for (const name of entity.uses) reached.add(byName.get(name) ?? entity);
    return reached;
  };
  const kept = reach([root, ...others.map((name) => byName.get(`@${name}`))]);
  for (const entity of entities.filter(({ name = "" }) => /^![a-z]/i.test(name) || LISTS.includes(name))) {
    const needed = [...reach([entity])];
    const bringsGlobal = needed.some((each) => each !== entity && each.name?.startsWith("@") && !kept.has(each));
    if (!bringsGlobal || entity.name === "!llvm.dbg.cu") for (const each of needed) kept.add(each);
  }

  const firstCode = entities.findIndex(({ text }) => !/^\s*(;|$)/.test(text));
  const isKept = (entity: Entity, index: number) =>
    entity.name ? kept.has(entity) : index < firstCode || !/^\s*;/.test(entity.text) || entity.text.includes("RUN:");
  // With no caller left, an internal function would not be compiled.
  const textOf = (entity: Entity) =>
    entity === root ? entity.text.replace(/define (internal|private) /, "define ") : entity.text;
  return entities
    .filter(isKept)
    .map(textOf)
    .join("")
    .replace(/\n{3,}/g, "\n\n");
}

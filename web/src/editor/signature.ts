// Spells an intrinsic's signature with the types of LLVM IR. crate/ir/src/intrinsic/amdgpu.txt describes the notation.

const OPEN_TYPES: Record<string, string> = { I: "anyint", F: "anyfloat", P: "anyptr", V: "anyvector", T: "any" };
const NAMES: Record<string, string> = {
  f16: "half",
  bf16: "bfloat",
  f32: "float",
  f64: "double",
  p0: "ptr",
  md: "metadata",
};

/** `i32 <- p1 #i1` becomes `i32 (ptr addrspace(1), i1 immarg)`. */
export function spellSignature(signature: string) {
  const [results = [], parameters = []] = signature.split("<-").map((side) => side.match(/\S+/g) ?? []);
  const open = [...results, ...parameters].flatMap((word) => OPEN_TYPES[word.replace("#", "")] ?? []);
  const spell = (word: string): string => {
    const [, length, element] = /^v(\d+)(.+)/.exec(word) ?? [];
    if (word.startsWith("#")) return `${spell(word.slice(1))} immarg`;
    if (element) return `<${length} x ${spell(element)}>`;
    if (/^p[1-9]/.test(word)) return `ptr addrspace(${word.slice(1)})`;
    if (/^b\d$/.test(word)) return "i1";
    return (/^\d$/.test(word) ? open[Number(word)] : (OPEN_TYPES[word] ?? NAMES[word])) ?? word;
  };
  const result = results.length > 1 ? `{ ${results.map(spell).join(", ")} }` : spell(results[0] ?? "void");
  return `${result} (${parameters.map(spell).join(", ")})`;
}

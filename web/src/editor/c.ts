// Highlighting for HIP and OpenCL C.
import { StreamLanguage } from "@codemirror/language";

const oneOf = (words: string) => new RegExp(`^(?:${words.trim().split(/\s+/).join("|")})\\b`);

/** The first match wins. */
const RULES: [pattern: RegExp, style: string | null][] = [
  [/^\/\/.*/, "comment"],
  [/^#\s*include\s*<[^>]*>|^#\s*\w+/, "meta"],
  [/^"(?:[^"\\]|\\.)*"?|^'(?:[^'\\]|\\.)+'/, "string"],
  [/^\.?\d(?:[eEpP][-+]|[\w.'])*|^(?:true|false|nullptr|NULL)\b/, "number"],
  [
    oneOf(`(?:__)?(?:kernel|global|local|constant|private|generic|read_only|write_only) __\\w+__ asm break case class
      const constexpr continue default do else enum extern for goto if inline namespace operator public restrict return
      sizeof static static_assert \\w+_cast struct switch template this typedef typename union using virtual volatile
      while`),
    "keyword",
  ],
  [
    oneOf(`(?:u?(?:char|short|int|long)|half|float|double)(?:2|3|4|8|16)? auto bool void signed unsigned dim3 \\w+_t
      _Float16 __half2? __hip_bfloat162?`),
    "typeName",
  ],
  [oneOf("threadIdx blockIdx blockDim gridDim warpSize __builtin_\\w+"), "variableName"],
  [/^\w+(?=\s*(?:\(|<<<))/, "labelName"],
  [/^\w+/, null],
];

export const cLanguage = StreamLanguage.define<{ isInComment: boolean }>({
  name: "c",
  languageData: { commentTokens: { line: "//" } },
  startState: () => ({ isInComment: false }),
  token(stream, state) {
    if (state.isInComment || stream.match("/*")) {
      state.isInComment = !stream.match(/^.*?\*\//);
      if (state.isInComment) stream.skipToEnd();
      return "comment";
    }
    if (stream.eatSpace()) return null;
    const rule = RULES.find(([pattern]) => stream.match(pattern));
    if (!rule) stream.next();
    return rule?.[1] ?? null;
  },
});

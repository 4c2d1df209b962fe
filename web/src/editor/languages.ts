// Highlighting for LLVM IR and AMDGPU assembly. Each is a list of patterns, of which the first match wins.
import { StreamLanguage } from "@codemirror/language";

type Rule = [pattern: RegExp, style: string | null];

function language(name: string, rules: Rule[], atLineStart: Rule[]) {
  return StreamLanguage.define<{ isFirstWord: boolean }>({
    name,
    languageData: { commentTokens: { line: ";" } },
    startState: () => ({ isFirstWord: true }),
    token(stream, state) {
      if (stream.sol()) state.isFirstWord = true;
      if (stream.eatSpace()) return null;
      const matches = ([pattern]: Rule) => stream.match(pattern);
      const rule = (state.isFirstWord && atLineStart.find(matches)) || rules.find(matches);
      state.isFirstWord = false;
      if (!rule) stream.next();
      return rule?.[1] ?? null;
    },
  });
}

const NUMBER = /^-?(?:[usf]?0x[\dA-Za-z]+|\d+(?:\.\d*)?(?:e[-+]?\d+)?)/;

export const irLanguage = language(
  "llvm",
  [
    [/^;.*/, "comment"],
    [/^c?"[^"]*"?/, "string"],
    [/^%(?:"[^"]*"|[-\w$.]+)/, "variableName"],
    [/^[@$](?:"[^"]*"|[-\w$.]+)/, "labelName"],
    [/^[!#][-\w$.]*/, "meta"],
    [/^(?:i\d+|half|bfloat|float|double|fp128|ptr|void|label|metadata|token|addrspace)\b/, "typeName"],
    [/^(?:true|false|null|undef|poison|zeroinitializer|none)\b/, "number"],
    [NUMBER, "number"],
    [/^x\b/, null],
    [/^[A-Za-z_][\w.]*/, "keyword"],
  ],
  [[/^(?:"[^"]*"|[-\w$.]+):/, "labelName"]],
);

export const assemblyLanguage = language(
  "amdgpu",
  [
    [/^(?:;.*|\/\*.*?\*\/)/, "comment"],
    [/^"[^"]*"?/, "string"],
    [/^[va](?:\d+(?:\.[lh])?\b|\[\d+:\d+\])/, "variableName"],
    [/^(?:(?:s|ttmp)(?:\d+\b|\[\d+:\d+\])|(?:vcc|exec|flat_scratch)(?:_lo|_hi)?\b|(?:m0|scc)\b)/, "typeName"],
    [NUMBER, "number"],
    [/^\.L[\w$.]+/, "labelName"],
    [/^v_dual_\w+/, "keyword"],
    [/^[A-Za-z_.$][\w.$]*/, null],
  ],
  [
    [/^(?:"[^"]*"|\.L[\w$.]+|[\w$][\w$.]*):/, "labelName"],
    [/^\.[\w.]+/, "meta"],
    [/^[a-z]\w+/, "keyword"],
  ],
);

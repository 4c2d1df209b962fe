import { expect, test } from "vitest";
import { spellSignature } from "./signature";

test.each([
  ["<-", "void ()"],
  ["v2f16 <- p1 p0 #i1 md ...", "<2 x half> (ptr addrspace(1), ptr, i1 immarg, metadata, ...)"],
  ["I b0 <- 0 0", "{ anyint, i1 } (anyint, anyint)"],
  ["F <- I 1 0", "anyfloat (anyint, anyint, anyfloat)"],
])("%s", (signature, spelt) => expect(spellSignature(signature)).toBe(spelt));

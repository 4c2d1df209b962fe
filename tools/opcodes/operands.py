"""Describes each opcode's operands, from its name and from what llvm-mc printed for it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from discover import Found

VALU = ("vop1", "vop2", "vopc", "vop3", "vop3p", "vop3px", "vintrp", "vinterp")


@dataclass
class Operand:
    type: str = "b32"
    dwords: int = 1  # 0: it varies
    accepts: str = "v"  # of VGPR, SGPR, AGPR, inline constant, literal, off
    role: str = ""  # empty: by position
    negates: bool = False
    half: bool = False

    def spell(self, usual_accepts: str) -> str:
        usual_dwords = 0 if self.type == "mask" else 2 if self.type in ("b64", "i64", "f64", "v2f32") else 1
        return "".join(
            [
                f"{self.role}:" if self.role else "",
                "~" * self.negates + self.type + ".h" * self.half,
                "" if self.dwords == usual_dwords else f"*{self.dwords or '?'}",
                "" if self.accepts == usual_accepts or self.type in ("imm16", "label") else f"/{self.accepts}",
            ]
        )


Signature = tuple[list[Operand], list[Operand]]


def widths(entry: Found) -> list[int]:
    """The width of each operand that llvm-mc printed; 0 for what is no register."""
    operands = (
        re.split(r", (?![^(]*\))", re.sub(r"\[v0[^\]]*\]|\[v\[.*\]\]", "v0", entry.arguments))
        if entry.arguments
        else []
    )
    tuples = (re.match(r"[vsa](?:\d|\[0:(\d+)\])|vcc|exec", operand) for operand in operands)
    return [int(found[1] or 0) + 1 if found else 0 for found in tuples]


def signature(name: str, entry: Found) -> Signature:
    if entry.encoding in VALU:
        return vector_alu(name, entry)
    if entry.encoding.startswith("sop"):
        return scalar_alu(name, entry)
    return MEMORY[entry.encoding](name, widths(entry))


# Where the types in a name are not those of the result and all sources: result, then sources, the last repeating.
IRREGULAR_TYPES = [
    (r"v_cmps?x?_class_(f\d\d)", r"mask \1 b32"),
    (r"v_ldexp_f16", "f16 f16 i16"),
    (r"v_(?:ldexp|trig_preop)_(f\d\d)", r"\1 \1 b32"),
    (r"v_mad_(?:nc_)?([iu]64)_.*", r"\1 b32 b32 \1"),
    (r"v_mad_[iu]32_[iu]16", "b32 i16 i16 b32"),
    (r"v_fma_mix\w+_bf16", "f32 bf16"),
    (r"v_(mad|fma)_mix\w+", "f32 f16"),
    (r"v_cvt_sr_pk_(b?f16)_f32", r"v2\1 f32 f32 b32"),
    (r"v_cvt_pk_f16_\w+8", "v2f16 i16"),
    (r"v_cvt_pk_\w+8_f16", "i16 v2f16"),
    (r"v_cvt_sr_\w+8_f16", "b32 f16 b32"),
    (r"v_cvt_scale_pk\w+|v_perm_pk16_\w+|v_wmma_ld_scale\w+", "b32"),
    (r"v_sat_pk4_\w+", "i16 b32"),
    (r"v_wmma_bf16f32_.*", "bf16 b32 b32 f32"),
    (r"v_swmmac_bf16f32_.*", "f32 b32"),
    (r"v_cvt_pk(rtz|_rtz)?_f16_f32|s_cvt_pk_rtz_f16_f32", "v2f16 f32"),
    (r"v_cvt_pk_bf16_f32", "v2bf16 f32"),
    (r"v_cvt_pk(?:norm)?_[iu]16_(\w+)", r"v2i16 \1"),
    (r"v_cvt_pk(accum)?_u8_f32", "b32 f32 b32"),
    (r"v_cvt_pk_f32_\w+8", "v2f32 b32"),
    (r"v_cvt_pk_\w+8_f32", "i16 f32"),
    (r"v_cvt_sr_\w+_f32", "b32 f32 b32"),
    (r"v_cvt_scalef32_sr_pk\w+_(b?f16)", r"b32 v2\1 b32 f32"),
    (r"v_cvt_scalef32_sr_\w+_(b?f16|f32)", r"b32 \1 b32 f32"),
    (r"v_cvt_scalef32_pk\w+_(b?f16)", r"b32 v2\1 f32"),
    (r"v_cvt_scalef32_\w+_f32", "b32 f32"),
    (r"v_cvt_scalef32_\w+", "b32 b32 f32"),
    (r"v_sat_pk_u8_i16", "i16 b32"),
    (r"v_ashr_pk_\w+", "i16 b32"),
    (r"v_pack_b32_f16", "v2f16 f16"),
    (r"v_dot2c?_(\w+)_(b?f16)", r"\1 v2\2 v2\2 \1"),
    (r"v_dot2c?_[iu]32_[iu]16", "b32 v2i16 v2i16 b32"),
    (r"v_dot4_f32_\w+", "f32 b32 b32 f32"),
    (r"v_pk_mov_b32", "v2f32"),
    (r"v_pk_\w+_f(\d\d)", r"v2f\1"),
    (r"v_pk_\w+_bf16", "v2bf16"),
    (r"v_pk_\w+", "v2i16"),
    (r"v_(?:smfmac|swmmac)_([a-z]+\d+)_.*", r"\1 b32"),
    (r"v_(?:mfma|wmma)(?:_scale|_scale16)?_([a-z]+\d+)_.*", r"\1 b32 b32 \1 b32"),
    (r"v_interp_p10(_rtz)?_f16_f32", "f32 f16 f32 f16"),
    (r"v_interp_p2(_rtz)?_f16_f32", "f16 f16 f32"),
    (r"v_interp_p1l._f16", "f32 f32 f16"),
    (r"v_interp_p2(_legacy)?_f16", "f16 f32"),
    (r"v_\w*sad_\w+|s_(pack|sext)_\w+", "b32"),
    (r"v_cvt_off_f32_i4", "f32 b32"),
    (r"s_cvt_hi_f32_f16", "f32 b32"),
]


def types(name: str) -> list[str]:
    for pattern, spelling in IRREGULAR_TYPES:
        if found := re.fullmatch(pattern, name):
            return found.expand(spelling).split()
    named = re.findall(r"_(b?f\d+|[biu]\d+|[fb][pf]8|ubyte\d)(?=_|$)", name)[-2:] or ["b32"]
    return named if len(named) == 2 else named * 2


def typed(named: str, dwords: int, accepts: str) -> Operand:
    """An operand's width settles what the name cannot, such as the amount of a 64-bit shift."""
    if dwords == 2:
        kind = named if named in ("f64", "i64", "v2f32") else "v2f32" if named == "f32" else "b64"
    elif re.fullmatch("[biu]16", named):
        kind = "i16"
    else:
        kind = named if re.fullmatch(r"(v2)?(b?f16|i16)|f32", named) or dwords > 2 and named == "f64" else "b32"
    return Operand(kind, dwords, accepts)


def mask(accepts: str = "s") -> Operand:
    return Operand("mask", 0, accepts)


def typed_operands(name: str, dwords: list[int], has_result: bool, accepts: tuple[str, str]) -> Signature:
    result, *rest = types(name)
    rest = rest or [result]
    results = [typed(result, dwords[0], accepts[0])] if has_result else []
    sources = [
        typed(rest[min(index, len(rest) - 1)], width or 1, accepts[1])
        for index, width in enumerate(dwords[has_result:])
    ]
    if re.search("(mad|fma)[am]k", name):
        constant = sources[1 if "mk_" in name else 2]
        constant.role, constant.accepts = "literal", "l"
        sources[2 if "mk_" in name else 1].role = "src1"
    return results, sources


def vector_alu(name: str, entry: Found) -> Signature:
    dwords = widths(entry)
    if name.startswith("v_cmp"):
        return [mask("so" if "x_" in name[:8] else "s")], typed_operands(name, dwords[-2:], False, ("", "vsil"))[1]
    if name.startswith("v_interp") and entry.encoding != "vinterp":
        del dwords[2]  # the attribute is a modifier
    carries = bool(re.search("_co_|div_scale|mad_[iu]64", name))
    if carries:
        del dwords[1]
    results, sources = typed_operands(name, dwords, bool(dwords) and "ld_scale" not in name, ("v", "vsil"))
    if re.search("cndmask|_co_ci_", name):
        sources[2] = mask()
    if name == "v_interp_mov_f32":
        sources[0] = Operand("imm16")
    if name.startswith("v_s_"):
        sources[0].accepts = "s"
    for operand, text in zip(results + sources, entry.arguments.split(", ")):
        if re.match(r"[sa][0\[]", text) and not carries and "mfma" not in name and operand.type != "mask":
            operand.accepts = text[0]
    return results + [mask()] * carries, sources


def scalar_alu(name: str, entry: Found) -> Signature:
    dwords, immediate = widths(entry), Operand("imm16", role="imm")
    if re.search("branch(_i_fork|$|_[sevc])|s_call|subvector", name):
        immediate.type = "label"
    if entry.encoding == "sopp":
        return [], [immediate] * bool(dwords)
    if entry.encoding == "sopk":
        if name.startswith("s_setreg"):
            return [], [
                immediate,
                Operand(accepts="l", role="literal") if "imm32" in name else Operand(accepts="s", role="dst"),
            ]
        if name == "s_version":
            return [], [immediate]
        register = typed("b32", dwords[0], "s")
        if re.search("cmpk|waitcnt|fork", name):
            register.role = "dst"
            return [], [register, immediate]
        return [register], [immediate]
    has_result = entry.encoding != "sopc" and (
        len(dwords) > (1 if entry.encoding == "sop1" else 2) or name in ("s_getpc_b64", "s_get_shader_cycles_u64")
    )
    results, sources = typed_operands(name, dwords, has_result, ("s", "sil"))
    if re.match("s_sendmsg_rtn|s_set_gpr_idx_on", name):
        sources[-1] = Operand("imm16")
    if re.match("s_(cbranch_g_fork|barrier|get_barrier|wakeup_barrier)", name):
        for source in sources:
            source.accepts = "si"
    if re.match("s_(movrels|setpc|rfe_b64|cbranch_join)", name):
        sources[0].accepts = "s"
    return results, sources


def field(role: str, dwords: int, accepts: str) -> Operand:
    return Operand("b32", dwords, accepts, role)


def access(name: str, dwords: int, accepts: str, rest: list[Operand], data_at: int = 0) -> Signature:
    """A load, store or atomic whose other sources are `rest`."""
    if "atomic" not in name and "store" not in name:
        return [field("", dwords, accepts)], rest
    results = [field("", dwords // 2 if "cmpswap" in name else dwords, accepts + "o")] if "atomic" in name else []
    return results, [*rest[:data_at], field("data", dwords, accepts), *rest[data_at:]]


def scalar_memory(name: str, dwords: list[int]) -> Signature:
    offset, count = field("offset", 1, "so"), Operand("imm16", role="data")
    if "prefetch" in name:
        return [], [field("base", dwords[0], "s")] * ("pc_rel" not in name) + [offset, count]
    if len(dwords) < 2:
        return [field("", width, "s") for width in dwords], []
    if "atc_probe" in name or "discard" in name:
        return [], [count] * ("atc" in name) + [field("base", dwords[-2], "s"), offset]
    return access(name, dwords[0], "s", [field("base", dwords[1], "s"), offset])


def data_share(name: str, dwords: list[int]) -> Signature:
    returns = bool(re.search("rtn|read|load|permute|swizzle|consume|append|ordered_count", name))
    dwords = [width for width in dwords if width]
    roles = ["data"] if re.search("addtid|gs_reg", name) else ["addr", "data", "data1"]
    sources = [field(role, width, "va") for role, width in zip(roles, dwords[returns:])]
    return [field("", width, "va") for width in dwords[:returns]], sources


def flat(name: str, dwords: list[int]) -> Signature:
    if not any(dwords):
        return [], []
    rest = {
        "flat": [field("addr", 2, "v")],
        "global": [field("addr", 0, "v"), field("base", 2, "so")],
        "scratch": [field("addr", 1, "vo"), field("base", 1, "so")],
        "cluster": [field("addr", 0, "v"), field("base", 2, "so")],
        "tensor": [field("base", 2, "s")],
    }[name.split("_")[0]]
    if "async" in name:
        rest.insert("store" in name, field("lds", 1, "v"))
    if re.search("_lds_|prefetch|tensor", name):
        return [], rest
    if "addtid" in name:
        return access(name, 1, "v", rest[1:])
    width = dwords[0] if "load" in name else dwords[-len(rest)]
    results, sources = access(name, width, "va", rest, data_at=1)
    if "load" in name and width == 1 and not re.search("^flat|^cluster|monitor", name):
        results[0].accepts += "o"
    return results, sources


def buffer(name: str, dwords: list[int]) -> Signature:
    rest = [field("addr", 0, "vo"), field("base", 4, "s"), field("offset", 1, "si")]
    if len(dwords) < 4:
        return [], rest[1:] * bool(dwords)
    results, sources = access(name, dwords[0], "va", rest)
    if name.startswith("buffer_load"):
        results[0].accepts += "o"
    return results, sources


def image(name: str, _: list[int]) -> Signature:
    sampler = [field("sampler", 4, "s")] if re.search("sample|gather|get_lod", name) else []
    return access(name, 0, "va", [field("base", 0, "s"), *sampler, field("addr", 0, "v")])


MEMORY: dict[str, Callable[[str, list[int]], Signature]] = {
    "smem": scalar_memory,
    "ds": data_share,
    "flat": flat,
    "global": flat,
    "scratch": flat,
    "mubuf": buffer,
    "mtbuf": buffer,
    "mimg": image,
    "vsample": image,
    "tensor": lambda name, dwords: ([], [field("", 4, "s"), field("", 8, "s"), *[field("", 4, "so")] * 2]),
    "exp": lambda name, dwords: ([], [Operand(accepts="vo") for _ in range(4)]),
    "ldsdir": lambda name, dwords: ([Operand()], []),
}

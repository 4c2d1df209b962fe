"""Finds the opcodes of each instruction set, and which of them mean the same."""

from __future__ import annotations

import re
from dataclasses import dataclass

import mc
from layouts import CPUS, GFX125X, generation, layouts

E32 = ("vop1", "vop2", "vopc", "vintrp")


@dataclass(frozen=True)
class Found:
    encoding: str
    opcode: int
    mnemonic: str
    suffixed: bool  # llvm-mc prints `_e32`
    arguments: str

    @staticmethod
    def of(encoding: str, opcode: int, text: str) -> Found:
        text = re.sub(r"\S+/\*Invalid register, operand has 'SReg.*?\*/", "s0", text)
        name, _, arguments = re.sub(r"/\*.*?\*/", "", text).partition(" ")
        return Found(encoding, opcode, re.sub("_e(32|64)$", "", name), name.endswith("_e32"), arguments)

    def text(self) -> str:
        return f"{self.mnemonic} {self.arguments}"


# llvm-mc 22 takes RDNA 4's matrix shapes on gfx1250, which lacks them; later versions refuse them.
NOT_ON_GFX125X = re.compile(r"v_wmma_\w+x16x16_|v_swmmac_\w+x32_|v_\w+mma\w+_iu4")


def scaled_wmmas(plain: Found) -> dict[str, Found]:
    """Their opcode is that of the prefix, then that of the plain instruction."""
    matrices = ", ".join(plain.arguments.split(" matrix_")[0].split(", ")[:4])
    found = {}
    for kind, prefix, scale in (("scale", 0x35, "v0"), ("scale16", 0x3A, "v[0:1]")):
        name = plain.mnemonic.replace("wmma", f"wmma_{kind}")
        found[name] = Found("vop3px", prefix << 8 | plain.opcode, name, False, f"{matrices}, {scale}, {scale}")
    return found


def sweep(cpu: str) -> dict[str, Found]:
    """Disassembles every opcode of every encoding. Where there are two forms, the 32-bit one is kept."""
    probes = [
        (layout, opcode, filling)
        for layout in layouts(cpu)
        for opcode in layout.opcodes()
        for filling in layout.fillings
    ]
    texts = mc.disassemble(cpu, [layout.instruction(opcode, filling) for layout, opcode, filling in probes])
    found: dict[str, Found] = {}
    for (layout, opcode, _), text in zip(probes, texts):
        if text and not (cpu in GFX125X and NOT_ON_GFX125X.match(text)):
            entry = Found.of(layout.encoding, opcode, text)
            known = found.get(entry.mnemonic)
            if known is None or entry.encoding in E32 and known.encoding not in E32:
                found[entry.mnemonic] = entry
    # A scaled MFMA is an ordinary one behind a prefix, so no sweep of one encoding meets it.
    for name, entry in list(found.items()):
        if cpu in GFX125X and name.endswith(("f8f6f4", "_f4")):
            found |= scaled_wmmas(entry)
        elif name.endswith("f8f6f4"):
            scaled = name.replace("mfma", "mfma_scale")
            found[scaled] = Found("vop3px", entry.opcode, scaled, False, entry.arguments.split(" cbsz")[0] + ", v0, v0")
    return found


# Instructions that no processor with a disassembler has, or that its sweep spells in a way that gfx6 refuses.
GFX6_ONLY = [
    *(f"v_{name}_f32 v0, v0" for name in ("log_clamp", "rcp_clamp", "rcp_legacy", "rsq_clamp", "rsq_legacy")),
    *(f"v_{name}_f64 v[0:1], v[0:1]" for name in ("rcp_clamp", "rsq_clamp")),
    *(f"v_{name} v0, v0, v0" for name in ("lshl_b32", "lshr_b32", "ashr_i32", "min_legacy_f32", "max_legacy_f32")),
    *(f"v_{name} v[0:1], v[0:1], v0" for name in ("lshl_b64", "lshr_b64", "ashr_i64")),
    *(f"v_{name}_i32 v0, vcc, v0, v0" for name in ("add", "sub", "subrev")),
    "buffer_wbinvl1_sc",
    "image_atomic_cmpswap v[0:1], v0, s[0:7] dmask:0x3",
    "image_atomic_fcmpswap v[0:1], v0, s[0:7] dmask:0x3",
]
FIRST_FIXED_BIT = {
    "sop1": 23,
    "sopc": 23,
    "sopp": 23,
    "sop2": 30,
    "sopk": 28,
    "smem": 27,
    "vop1": 25,
    "vopc": 25,
    "vop2": 31,
}


def by_assembling(cpu: str, later: list[Found]) -> dict[str, Found]:
    """llvm-mc cannot disassemble gfx6 and gfx7, so offer them later generations' instructions."""
    texts = GFX6_ONLY + [re.sub(r" (dim|format):\S+", "", entry.text()) for entry in later]
    texts += [text.replace("v_cmp", "v_cmps") for text in texts if text.startswith("v_cmp")]
    found: dict[str, Found] = {}
    for text, words in filter(None, mc.assemble(cpu, texts)):
        for layout in layouts(cpu):
            opcode = layout.opcode_of(words)
            fixed = FIRST_FIXED_BIT.get(layout.encoding, 26)
            if words[0] >> fixed == layout.base >> fixed and opcode in layout.opcodes():
                entry = Found.of(layout.encoding, opcode, text)
                found.setdefault(entry.mnemonic, entry)
    return found


# Older spellings of gfx10's instructions, with the last generation that uses each.
OLDER_SPELLINGS = [
    (r"v_(add|sub|subrev)_i32", r"v_\1_co_u32", 7),
    (r"v_(add|sub|subrev)_u32", r"v_\1_co_u32", 8),
    (r"v_(add|sub|subrev)_u32", r"v_\1_nc_u32", 9),
    (r"v_(add|sub)_(i32|i16|u16)", r"v_\1_nc_\2", 9),
    (r"v_(add|sub)[cb](rev)?_(?:co_)?u32", r"v_\1\2_co_ci_u32", 9),
    (r"(\w+_atomic)_(min|max)_f64", r"\1_f\2_x2", 9),
]
# llvm-mc takes these as aliases, but their meaning changed.
FALSE_ALIASES = re.compile(r"v_dot[48]_i32_i[48]|ds_cmpst_.*")
# Renamings for which llvm-mc has no alias.
LATER_SPELLINGS = {
    "export": "exp",
    "s_wait_alu": "s_waitcnt_depctr",
    "s_set_inst_prefetch_distance": "s_inst_prefetch",
    "global_load_tr8_b64": "global_load_tr_b64",
    "global_load_tr16_b128": "global_load_tr_b128",
    **{
        f"{space}_atomic_{kind}_num_f64": f"{space}_atomic_f{kind}_x2"
        for space in ("flat", "global", "buffer")
        for kind in ("min", "max")
    },
}


def discover() -> dict[str, dict[str, Found]]:
    """For each canonical name, what each instruction set has."""
    by_cpu = {cpu: sweep(cpu) for cpu in CPUS if generation(cpu) >= 8}
    later = [*by_cpu["gfx803"].values(), *by_cpu["gfx1010"].values()]
    by_cpu |= {cpu: by_assembling(cpu, later) for cpu in CPUS if generation(cpu) < 8}
    rows: dict[str, dict[str, Found]] = {}
    for cpu in CPUS:
        renamed = aliases(cpu, by_cpu[cpu], rows)
        for mnemonic, entry in by_cpu[cpu].items():
            row = rows.setdefault(renamed.get(mnemonic) or canonical(mnemonic, cpu), {})
            if row.setdefault(cpu, entry) is not entry:
                raise RuntimeError(f"{cpu}: {mnemonic} and {row[cpu].mnemonic} would share a row")
    return rows


def canonical(mnemonic: str, cpu: str) -> str:
    for pattern, replacement, last in OLDER_SPELLINGS:
        if generation(cpu) <= last and re.fullmatch(pattern, mnemonic):
            return re.sub(pattern, replacement, mnemonic)
    if mnemonic == "v_interp_p2_f32" and generation(cpu) >= 11:
        return "v_interp_p2_f32_inreg"  # another instruction under the old name
    return LATER_SPELLINGS.get(mnemonic, mnemonic)


def aliases(cpu: str, present: dict[str, Found], rows: dict[str, dict[str, Found]]) -> dict[str, str]:
    """New mnemonic to canonical name. Where instructions were renamed, llvm-mc still reads the old names."""
    if generation(cpu) < 11 and cpu not in ("gfx9-4-generic", "gfx942", "gfx950"):
        return {}
    renamed, questions = {}, []
    for name, row in rows.items():
        last_cpu, last = list(row.items())[-1]
        if last.encoding == "vintrp":
            continue
        if last.mnemonic in present and (generation(last_cpu) >= 10 or generation(cpu) == 9):
            renamed[last.mnemonic] = name
        elif generation(last_cpu) >= min(generation(cpu) - 1, 10) and not FALSE_ALIASES.fullmatch(name):
            whole = re.sub(r"\.l\b| wait_vdst:0", "", last.arguments)
            variants = {last.arguments, whole, re.sub(r"\bv0\b", "v0.l", whole), whole.replace(", s0", ", null")}
            questions += [(name, f"{last.mnemonic} {arguments}") for arguments in sorted(variants)]
    for (name, _), answer in zip(questions, mc.assemble(cpu, [text for _, text in questions])):
        if answer:
            renamed.setdefault(Found.of("", 0, answer[0]).mnemonic, name)
    return renamed

#!/usr/bin/env python3
"""Prints crate/isa/tables/opcodes.txt, from what LLVM 22's llvm-mc accepts."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass, field

sys.dont_write_bytecode = True
import mc  # noqa: E402
from discover import E32, Found, discover  # noqa: E402
from layouts import CPUS, GFX125X, generation  # noqa: E402
from operands import VALU, Operand, signature  # noqa: E402
from traits import reversed_twin, traits  # noqa: E402

HEADER = """\
# Every opcode of every generation. Made by tools/opcodes/probe.py; read by build.rs.
#
#   name format | results <- sources | traits | what changes, from that instruction set on
#
# An operand is [role:][~]type[.h][*dwords][/accepts]. `~` takes neg and abs; `.h` is half a VGPR under true16;
# `*?` is a width that varies. It accepts a (v)gpr, (s)gpr, (a)gpr, (i)nline constant, (l)iteral or (o)ff.
# A change is an opcode, `@encoding`, `:mnemonic`, `+form`, `-form`, or `none` where the instruction ends.
"""
SET_NAMES = dict(
    zip(
        CPUS,
        (
            "gfx6 gfx7 gfx8 gfx810 gfx9-generic gfx900 gfx904 gfx906 gfx908 gfx90a gfx94-generic gfx942 gfx950 "
            "gfx1010 gfx1013 gfx1011 gfx1030 gfx11 gfx1150 gfx12 gfx1250 gfx1251"
        ).split(),
    )
)
FORMATS = "sop1 sop2 sopk sopc sopp smem vop1 vop2 vopc vop3 vop3p vintrp vinterp ldsdir ds flat global scratch mubuf mtbuf mimg tensor exp".split()
WHOLE_REGISTERS = ["-mattr=-real-true16"]


@dataclass
class Row:
    name: str
    found: dict[str, Found]
    results: list[Operand]
    sources: list[Operand]
    traits: list[str]
    forms: dict[str, set[str]] = field(default_factory=dict)

    @property
    def format(self) -> str:
        encodings = [
            {"vsample": "mimg", "vop3px": "vop3p"}.get(entry.encoding, entry.encoding) for entry in self.found.values()
        ]
        return next((encoding for encoding in encodings if encoding in E32), encodings[0])

    @property
    def operands(self) -> list[Operand]:
        return self.results + self.sources

    def richest_cpu(self) -> str:
        """The last processor with the widest form. gfx1250 gives some old modifiers new meanings, so it comes last."""
        cpus = sorted(reversed(self.found), key=lambda cpu: cpu in GFX125X)
        return max(cpus, key=lambda cpu: "e64" in self.forms[cpu] or self.found[cpu].encoding not in E32)

    def sample(self, cpu: str, suffix: str, tail: str = "", changed: tuple[int, str] = (-1, "")) -> str:
        """The instruction in one of its forms. `changed` is an operand's index, and a pattern or file for it."""
        texts = []
        for index, operand in enumerate(self.operands):
            change = changed[1] if index == changed[0] else "{}"
            file = change if change in "vsa" else operand.accepts[0]
            if cpu == "gfx908" and "mfma" in self.traits and index in (0, 3):
                file = "a"
            first = 0 if file == "s" else 32 * index
            text = f"{file}[{first}:{first + operand.dwords - 1}]"
            vcc = "vcc" if mc.wave_size(cpu) == 64 else "vcc_lo"
            text = {"mask": vcc, "imm16": "p10"}.get(operand.type, "0x1234" if file == "l" else text)
            texts.append(text if change in "vsa" else change.format(text))
        if self.name.startswith("v_cmpx") and generation(cpu) >= 10:
            del texts[0]
        if self.name.startswith("v_interp") and self.format != "vinterp":
            texts.insert(2, "attr0.x")
        return f"{self.found[cpu].mnemonic}{suffix} {', '.join(texts)} {tail}"


def accepted(cpu: str, texts: list[str]) -> list[bool]:
    return [answer is not None and "Invalid" not in answer[0] for answer in mc.assemble(cpu, texts, WHOLE_REGISTERS)]


def probe_operands(cpu: str, rows: list[Row]) -> None:
    """What each operand accepts, and the output modifiers, in the widest form."""
    questions: list[tuple[Row, int, str, str]] = []
    for row in rows:
        suffix = "_e64" if "e64" in row.forms[cpu] else ""
        for index, operand in enumerate(row.operands):
            if operand.type not in ("mask", "imm16") and operand.role != "literal":
                changes = ["v", "s", "a"] + ["1", "-{}"] * (index >= len(row.results))
                questions += [(row, index, change, row.sample(cpu, suffix, "", (index, change))) for change in changes]
        questions += [
            (row, -1, trait, row.sample(cpu, suffix, tail)) for trait, tail in (("clamp", "clamp"), ("omod", "mul:2"))
        ]
        if row.format == "vop3p" and "mfma" not in row.traits:
            for index in range(len(row.sources)):
                bits = ",".join(str(int(source == index)) for source in range(len(row.sources)))
                questions.append((row, len(row.results) + index, "-{}", row.sample(cpu, "", f"neg_lo:[{bits}]")))
        if "mfma" in row.traits:  # the result and C are in the same file
            questions += [(row, index, "a", re.sub(r"v\[(0|96):", r"a[\1:", row.sample(cpu, ""))) for index in (0, 3)]
    answers = accepted(cpu, [text for *_, text in questions])
    yes = {(row.name, index, change) for (row, index, change, _), answer in zip(questions, answers) if answer}
    for row in rows:
        row.traits += [trait for trait in ("clamp", "omod") if (row.name, -1, trait) in yes]
        for index, operand in enumerate(row.operands):
            accepts = "".join(change for change in "vsa1" if (row.name, index, change) in yes)
            literal = "" if "mfma" in row.traits or "wmma" in row.traits else "l"
            operand.accepts = accepts.replace("1", "i" + literal) or operand.accepts
            operand.negates = (row.name, index, "-{}") in yes and not ("class" in row.name and index == 2)


def probe_forms(cpu: str, rows: list[Row]) -> None:
    questions: list[tuple[Row, str, str]] = []
    controls = ("quad_perm:[0,1,2,3]", "row_share:1" if generation(cpu) >= 10 else "row_newbcast:1")
    for row in rows:
        entry = row.found[cpu]
        row.forms[cpu] = {"suffix"} if entry.suffixed else set()
        wide = "_e64" if entry.encoding in E32 else ""
        if entry.encoding in E32:
            questions.append((row, "e64", row.sample(cpu, "_e64")))
        if entry.encoding in E32 and generation(cpu) >= 8:
            questions += [(row, "dpp", row.sample(cpu, "_dpp", control)) for control in controls]
        if entry.encoding in E32 and 8 <= generation(cpu) <= 10:
            questions.append((row, "sdwa", row.sample(cpu, "_sdwa")))
        if generation(cpu) >= 11:
            questions += [(row, "e64dpp", row.sample(cpu, "_e64_dpp", control)) for control in controls]
        if generation(cpu) >= 9:
            questions.append((row, "opsel", row.sample(cpu, wide, "op_sel:[0,0]")))
    for (row, form, _), answer in zip(questions, accepted(cpu, [text for *_, text in questions])):
        if answer:
            row.forms[cpu].add(form)


def probe_halves(rows: list[Row]) -> None:
    """gfx11 prints `.l` after each operand that is half a VGPR; so does gfx12, when asked to."""
    for cpu in ("gfx1250", "gfx1200", "gfx1100"):
        present = [row for row in rows if cpu in row.found and not (cpu in GFX125X and "gfx1200" in row.found)]
        texts = [row.sample(cpu, "_e64" if "e64" in row.forms[cpu] else "") for row in present]
        words = [answer[1] if answer else (0xBF800000,) for answer in mc.assemble(cpu, texts, WHOLE_REGISTERS)]
        for row, text in zip(present, mc.disassemble(cpu, words, ["-mattr=+real-true16"])):
            for index in re.findall(r"v(\d+)\.l", text or ""):
                row.operands[int(index) // 32].half = True
    for row in rows:  # llvm-mc reads these only with halves
        if row.name in ("v_mov_b16", "v_swap_b16"):
            for operand in row.operands:
                operand.half = True
        for cpu in {"gfx1100", "gfx1150"} & row.found.keys():
            row.forms[cpu] |= {"e64", "dpp", "e64dpp"} if row.name == "v_mov_b16" else set()
            wide = "e64" in row.forms[cpu] or row.found[cpu].encoding not in E32
            row.forms[cpu] |= {"opsel"} if wide and any(operand.half for operand in row.operands) else set()
        if row.name in ("v_mov_b16", "v_swap_b16"):  # and on gfx12 it reads halves only when asked to
            for cpu in ("gfx1200", *GFX125X):
                row.found[cpu], row.forms[cpu] = row.found["gfx1150"], row.forms["gfx1150"]


def describe_matrices(row: Row) -> None:
    """The widths of these operands depend on the generation, the wave size or a modifier."""
    if "f8f6f4" in row.name:
        row.sources[0].dwords = row.sources[1].dwords = 0
    if "wmma" in row.traits and "gfx1250" not in row.found:
        sparse, element = "reads_dst" in row.traits, row.name.split("_")[2].replace("i32", "b32")
        negates = "8_" not in row.name
        row.results = [Operand(element, 0)]
        row.sources = [Operand("b32", 0, negates=negates), Operand("b32", 0, negates=negates)]
        row.sources.append(Operand() if sparse else Operand(element, 0, "vi", negates=element != "b32"))
        row.traits += ["clamp"] * (element == "b32" and "clamp" not in row.traits)


def correct(row: Row) -> None:
    """Takes back what llvm-mc accepts in one form or generation only, or accepts and then drops."""
    for forms in row.forms.values():
        forms -= {"v_nop": {"sdwa", "dpp"}, "v_pk_fmac_f16": {"e64", "sdwa", "opsel", "e64dpp"}}.get(row.name, set())
    if row.name in ("v_readlane_b32", "v_writelane_b32"):
        row.sources[1].accepts = "si"
    if row.name == "v_swap_b16":
        row.sources[0].accepts = "v"
    if row.name == "v_pk_fmac_f16":  # generations disagree on what a constant's high half is
        row.sources[:] = [Operand("v2f16", accepts="vs"), Operand("v2f16")]
    if row.name in ("v_fmaak_f64", "v_fmamk_f64"):
        for source in row.sources:
            source.type, source.dwords = "f64", 2
    if row.name in ("v_cvt_pk_fp8_f16", "v_cvt_pk_bf8_f16"):  # every constant is a literal
        row.sources[0].accepts = "vsl"
    if row.name.startswith("v_wmma_ld_scale"):
        for source in row.sources:
            source.accepts = "vsi"
    if row.name in ("v_cvt_pk_f32_fp8", "v_cvt_pk_f32_bf8"):  # with DPP it gives them gfx942's opcodes
        row.forms["gfx1251"].discard("dpp")
    if row.name.startswith("v_wmma_scale"):  # their `neg_lo` lists only the matrices
        row.sources[2].negates = True
    if row.name in ("v_alignbit_b32", "v_alignbyte_b32"):
        row.traits.remove("clamp")


def changes(row: Row) -> list[str]:
    cells, encoding, opcode, mnemonic, forms, present = [], row.format, -1, row.name, set[str](), False
    for cpu in CPUS:
        entry = row.found.get(cpu)
        items = ["none"] * present
        if entry:
            now = row.forms.get(cpu, set())
            items = [f"{entry.opcode:#04x}"] * (entry.opcode != opcode or not present)
            items += [f"@{entry.encoding}"] * (entry.encoding != encoding) + [f":{entry.mnemonic}"] * (
                entry.mnemonic != mnemonic
            )
            items += [f"+{form}" for form in sorted(now - forms)] + [f"-{form}" for form in sorted(forms - now)]
            encoding, opcode, mnemonic, forms = entry.encoding, entry.opcode, entry.mnemonic, now
        present = entry is not None
        if items:
            cells.append(f"{SET_NAMES[cpu]}={','.join(items)}")
    return cells


def spell(row: Row, names: set[str]) -> str:
    usual = ("v", "vsil") if row.format in VALU else ("s", "sil") if row.format.startswith("sop") else ("", "")
    operands = [operand.spell("s" if operand.type == "mask" else usual[0]) for operand in row.results] + ["<-"]
    operands += [operand.spell("s" if operand.type == "mask" else usual[1]) for operand in row.sources]
    twin = [f"reverses={reversed_twin(row.name)}"] * (reversed_twin(row.name) in names)
    return f"{row.name:29} {row.format:7} | {' '.join(operands):33} | {' '.join(row.traits + twin):21} | {' '.join(changes(row))}"


def main() -> None:
    rows = []
    for name, found in discover().items():
        # The first generation with packed 16-bit data and a disassembler shows widths best.
        model = next(
            (entry for cpu, entry in found.items() if CPUS.index(cpu) >= CPUS.index("gfx810")),
            next(iter(found.values())),
        )
        rows.append(Row(name, found, *signature(name, model), traits(name)))
    valu = [row for row in rows if row.format in VALU]
    for cpu in CPUS:
        probe_forms(cpu, [row for row in valu if cpu in row.found])
    for cpu in CPUS:
        probe_operands(cpu, [row for row in valu if cpu == row.richest_cpu()])
    probe_halves(valu)
    for row in valu:
        describe_matrices(row)
        correct(row)
    names = {row.name for row in rows}
    print(HEADER)
    for row in sorted(rows, key=lambda row: (FORMATS.index(row.format), row.name)):
        print(spell(row, names))


if __name__ == "__main__":
    main()

"""Where each encoding keeps its opcode, and what to put in its other fields so that llvm-mc decodes it."""

from __future__ import annotations

from dataclasses import dataclass

from mc import Words

# The instruction sets of crate/isa, in its order, each under the name of a processor that has it.
CPUS = (
    "gfx600 gfx700 gfx803 gfx810 gfx9-generic gfx900 gfx904 gfx906 gfx908 gfx90a gfx9-4-generic gfx942 gfx950 "
    "gfx1010 gfx1013 gfx1011 gfx1030 gfx1100 gfx1150 gfx1200 gfx1250 gfx1251"
).split()


GFX125X = ("gfx1250", "gfx1251")


def generation(cpu: str) -> int:
    return int(cpu[3:5]) if cpu[3] == "1" else int(cpu[3])


@dataclass(frozen=True)
class Layout:
    encoding: str
    base: int  # the fixed bits, all words as one little-endian number
    shift: int
    bits: int
    words: int = 1
    fillings: tuple[int, ...] = (0,)  # tried in turn
    limit: int = 1 << 10  # opcodes from here on are other encodings
    top_bit: int | None = None  # where an opcode's highest bit sits, if apart from the rest

    def opcodes(self) -> range:
        return range(min(self.limit, 1 << (self.bits + (self.top_bit is not None))))

    def instruction(self, opcode: int, filling: int) -> Words:
        top, low = divmod(opcode, 1 << self.bits)
        value = self.base | filling | low << self.shift | top << (self.top_bit or 0)
        return tuple(value >> 32 * index & 0xFFFFFFFF for index in range(self.words))

    def opcode_of(self, words: Words) -> int:
        value = sum(word << 32 * index for index, word in enumerate(words))
        top = value >> self.top_bit & 1 if self.top_bit is not None else 0
        return value >> self.shift & (1 << self.bits) - 1 | top << self.bits


def vgprs(count: int) -> int:
    """The first `count` sources of a 64-bit VALU instruction set to v0."""
    return sum(256 << 32 + 9 * index for index in range(count))


def layouts(cpu: str) -> list[Layout]:
    gen = generation(cpu)
    gcn3 = gen in (8, 9)
    literal = 0x12345678 << 32
    literal64 = 0x12345678 << 64
    sources = (vgprs(3), vgprs(2), vgprs(1), 0)
    found = [
        Layout("sop2", 0x80000000, 23, 7, 2, (literal,), 0x60),
        Layout("sopk", 0xB0000000, 23, 5, 2, (literal,), 0x1D),
        Layout("sop1", 0xBE800000, 8, 8),
        Layout("sopc", 0xBF000000, 16, 7),
        Layout("sopp", 0xBF800000, 16, 7),
        Layout("vop2", 0, 25, 6, 3, (literal64 | literal | 256, literal), 0x3E),
        Layout("vop1", 0x7E000000, 9, 8, 1, (256, 0)),
        Layout("vopc", 0x7C000000, 17, 8, 1, (256,)),
        Layout("ds", 0xD8000000, 17 if gcn3 else 18, 8, 2, (0, 1 << (16 if gcn3 else 17))),
        Layout("exp", 0xC4000000 if gcn3 else 0xF8000000, 0, 0, 2),
    ]
    if gen <= 7:
        found += [Layout("vop3", 0xD0000000, 17, 9, 2), Layout("smem", 0xC0000000, 22, 5)]
    else:
        exec_result = tuple(filling | 0x7E for filling in sources)
        found += [
            Layout(
                "vop3",
                0xD0000000 if gcn3 else 0xD4000000,
                16,
                10,
                2,
                sources + exec_result,
                0x380 if gen == 9 else 0x400,
            )
        ]
        found += [Layout("smem", 0xC0000000 if gcn3 else 0xF4000000, 13 if gen == 12 else 18, 6 if gen == 12 else 8, 2)]
    if gen >= 9:
        plain = 1 << 14 | 3 << 59
        fillings = (*sources, *(filling | plain for filling in sources))
        found += [Layout("vop3p", 0xD3800000 if gcn3 else 0xCC000000, 16, 8 if cpu in GFX125X else 7, 2, fillings)]
    if gen <= 10:
        found += [Layout("vintrp", 0xD4000000 if gcn3 else 0xC8000000, 16, 2)]
    else:
        found += [Layout("vinterp", 0xCD000000, 16, 7, 2, (vgprs(3),)), Layout("ldsdir", 0xCE000000, 20, 2)]
    return found + (gfx12_memory() if gen == 12 else older_memory(gen))


def older_memory(gen: int) -> list[Layout]:
    glc = 1 << (14 if gen == 11 else 16)
    off = (0x7C if gen == 11 else 0x7D if gen == 10 else 0x7F) << 48
    segment = 16 if gen == 11 else 14
    buffer = (0, 1 << 14, 1 << 16)
    image = (0x100, 0xF00, 0xF00 | 1 << 12 | 1 << 15, 0xF80 | 1 << 15, 0xF00 | 1 << 12 | 1 << 15 | 1 << 62, 0x300)
    found = [Layout("mubuf", 0xE0000000, 18, 8 if gen >= 10 else 7, 2, buffer)]
    if gen in (8, 9, 11):
        found += [Layout("mtbuf", 0xE8000000, 15, 4, 2)]
    else:
        found += [Layout("mtbuf", 0xE8000000, 16, 3, 2, top_bit=53 if gen == 10 else None)]
    if gen == 11:
        found += [Layout("mimg", 0xF0000000, 18, 8, 2, (*image, 0x118))]
    else:
        found += [Layout("mimg", 0xF0000000, 18, 7, 2, (*image, 0x130), top_bit=0 if gen == 10 else None)]
    if gen >= 7:
        found += [Layout("flat", 0xDC000000 | (off if gen >= 10 else 0), 18, 7, 2, (0, glc))]
    if gen >= 9:
        found += [Layout("scratch", 0xDC000000 | 1 << segment, 18, 7, 2)]
        found += [Layout("global", 0xDC000000 | 2 << segment, 18, 7, 2, (0, glc))]
    return found


def gfx12_memory() -> list[Layout]:
    dmask = (1 << 22, 15 << 22, 15 << 22 | 1 << 4, 3 << 22, 1 << 22 | 6)
    return [
        Layout("flat", 0xEC00007C, 14, 8, 3),
        Layout("scratch", 0xED000000, 14, 8, 3),
        Layout("global", 0xEE000000, 14, 8, 3, (0, 1 << 52, 0x7C)),
        Layout("mubuf", 0xC4000000, 14, 7, 3, (1 << 55, 1 << 55 | 1 << 52, 0)),
        Layout("mtbuf", 0xC4200000, 14, 4, 3),
        Layout("mimg", 0xD0000000, 14, 8, 3, dmask),
        Layout("tensor", 0xD0400001, 14, 8, 3, (0x7C << 56,)),
        Layout("vsample", 0xE4000000, 14, 8, 3, dmask),
    ]

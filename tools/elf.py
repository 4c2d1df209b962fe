"""Reads a 64-bit ELF file into parts that can be compared. It shares nothing with gfxc's reader, which it judges."""

import struct
from dataclasses import dataclass
from pathlib import Path

SYMTAB, RELA, NOBITS, REL, DYNSYM = 2, 4, 8, 9, 11
ALLOC, MERGE, SECTION_SYMBOL, FILE_SYMBOL = 2, 16, 3, 4


@dataclass(frozen=True)
class Section:
    name: str
    kind: int
    flags: int
    address: int
    size: int
    link: int
    info: int
    alignment: int
    data: bytes


@dataclass(frozen=True)
class Symbol:
    name: str
    info: int
    visibility: int
    section: str
    value: int
    size: int


def string_at(table: bytes, offset: int) -> str:
    return table[offset : table.index(0, offset)].decode(errors="replace")


class Elf:
    def __init__(self, path: Path) -> None:
        self.bytes = elf = path.read_bytes()
        self.identity = elf[:20] + elf[48:52]
        table, (count, names) = struct.unpack_from("<Q", elf, 40)[0], struct.unpack_from("<HH", elf, 60)
        rows = [struct.unpack_from("<IIQQQQIIQ", elf, table + 64 * index) for index in range(count)]
        data = [b"" if row[1] == NOBITS else elf[row[4] : row[4] + row[5]] for row in rows]
        self.sections = [
            Section(string_at(data[names], name), kind, flags, address, size, link, info, alignment, contents)
            for (name, kind, flags, address, _, size, link, info, alignment), contents in zip(rows, data)
        ]

    def symbols(self, kind: int) -> list[Symbol]:
        return [
            Symbol(string_at(self.sections[table.link].data, name), info, other, self.section_name(index), value, size)
            for table in self.sections
            if table.kind == kind
            for name, info, other, index, value, size in struct.iter_unpack("<IBBHQQ", table.data)
        ]

    def section_name(self, index: int) -> str:
        return self.sections[index].name if index < len(self.sections) else hex(index)

    def contents(self) -> dict[str, object]:
        """What is loaded, and what a driver reads. Debug information is left out, as gfxc drops it."""
        kept = (s for s in self.sections if (s.flags & ALLOC or s.name in (".note", ".AMDGPU.config")) and s.size)
        return {s.name: (s.kind, s.flags, s.size, s.alignment, s.data) for s in kept if s.name != ".eh_frame"}

    def named_symbols(self) -> dict[str, object]:
        return {
            s.name: s
            for s in self.symbols(SYMTAB)
            if s.info & 15 not in (SECTION_SYMBOL, FILE_SYMBOL) and not s.section.startswith(".debug")
        }

    def relocations(self) -> dict[str, object]:
        symbols, found = self.symbols(SYMTAB), dict[str, object]()
        for table in self.sections:
            if table.kind in (RELA, REL) and (name := self.sections[table.info].name) in self.contents():
                for offset, kind, index, *addend in struct.iter_unpack(
                    "<QIIq" if table.kind == RELA else "<QII", table.data
                ):
                    found[f"{name}+{offset:#x}"] = (kind, symbols[index].name or symbols[index].section, addend)
        return found

    def image(self) -> dict[str, object]:
        """The segments, and all that they load bar the file's headers and the order of symbol names."""
        table, count = struct.unpack_from("<Q", self.bytes, 32)[0], struct.unpack_from("<H", self.bytes, 56)[0]
        segments = [struct.unpack_from("<IIQQQQQQ", self.bytes, table + 56 * index) for index in range(count)]
        found: dict[str, object] = {"segments": segments, "symbols": set(self.symbols(DYNSYM))}
        for section in self.sections:
            if section.flags & ALLOC and section.size:
                is_table = section.name in (".dynsym", ".dynstr", ".hash", ".gnu.hash", ".rela.dyn")
                found[section.name] = (section.address, section.size, b"" if is_table else section.data)
            if section.name == ".rela.dyn":
                names = [symbol.name for symbol in self.symbols(DYNSYM)]
                found["relocations"] = {
                    (at, kind, names[index], addend)
                    for at, kind, index, addend in struct.iter_unpack("<QIIq", section.data)
                }
        return found

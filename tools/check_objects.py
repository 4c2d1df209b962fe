#!/usr/bin/env python3
"""Checks gfxc's assembler, linker and disassembler against LLVM 22's, on llc's assembly for a folder of inputs.

  object       the same code, data, symbols and relocations as llvm-mc's object
  link         the same segments, dynamic symbols and loaded bytes as ld.lld -shared makes of it
  round trip   disassembling llvm-mc's object and assembling that gives the same code and data

An input is a .s file with a target directive, or a .ll file, which llc compiles for each of its
`; TARGET: triple cpu [mattr]` lines, or else for each --cpu on HSA.
"""

from __future__ import annotations

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from elf import ALLOC, MERGE, Elf


def run(*command: object) -> str:
    """The error output of a command that fails, else nothing."""
    program = shutil.which(f"{command[0]}-22") or str(command[0])
    done = subprocess.run([program, *map(str, command[1:])], capture_output=True, text=True, errors="replace")
    return "" if done.returncode == 0 else done.stderr.strip().partition("\n")[0] or f"exit {done.returncode}"


def difference(ours: dict[str, object], theirs: dict[str, object]) -> str:
    keys = (key for key in sorted(ours.keys() | theirs.keys()) if ours.get(key) != theirs.get(key))
    return next((f"{key}: {ours.get(key)!s:.150} against {theirs.get(key)!s:.150}" for key in keys), "")


def reference_object(assembly: Path, output: Path) -> bool:
    declared = re.search(
        r'\.(?:amdgcn_target|amd_amdgpu_isa) "(\w+-\w+-\w+)-\w*-([\w-]+?)((?::\w+[+-])*)"',
        assembly.read_text(errors="replace"),
    )
    if not declared:
        return False
    modes = [mode[-1] + mode[:-1] for mode in declared[3].split(":") if mode]
    command = ["llvm-mc", assembly, f"-triple={declared[1]}", f"-mcpu={declared[2]}", "-filetype=obj", "-o", output]
    waves = [[], ["+wavefrontsize64"], ["+wavefrontsize32", "+wavefrontsize64"]]
    return any(not run(*command, "-mattr=" + ",".join(modes + wave)) for wave in waves)


def check_object(gfxc: str, assembly: Path, theirs: Elf, folder: Path) -> str:
    if error := run(gfxc, assembly, "-filetype=obj", "-o", folder / "ours.o"):
        return error
    ours = Elf(folder / "ours.o")
    parts = (difference(part(ours), part(theirs)) for part in (Elf.contents, Elf.named_symbols, Elf.relocations))
    return "the ELF header differs" if ours.identity != theirs.identity else next(filter(None, parts), "")


def check_link(gfxc: str, assembly: Path, theirs: Elf, folder: Path) -> str | None:
    # lld reorders mergeable constants by their hashes, and keeps call frame information; gfxc does neither.
    if any(
        section.name == ".eh_frame" or section.flags & MERGE and section.flags & ALLOC for section in theirs.sections
    ):
        return None
    if run("ld.lld", "-shared", folder / "theirs.o", "-o", folder / "theirs.hsaco"):
        return None
    error = run(gfxc, assembly, "-filetype=hsaco", "-o", folder / "ours.hsaco")
    return error or difference(Elf(folder / "ours.hsaco").image(), Elf(folder / "theirs.hsaco").image())


def check_round_trip(gfxc: str, assembly: Path, theirs: Elf, folder: Path) -> str:
    if error := run(gfxc, folder / "theirs.o", "-o", folder / "back.s") or run(
        gfxc, folder / "back.s", "-filetype=obj", "-o", folder / "back.o"
    ):
        return error
    code = "".join(part for part in (folder / "back.s").read_text().split("\t.section\t") if re.match(r'\S+,"ax', part))
    if ".long" in code:
        return "some code was not decoded"
    return difference(Elf(folder / "back.o").contents(), theirs.contents())


CHECKS = {"object": check_object, "link": check_link, "round trip": check_round_trip}


def check(gfxc: str, path: Path, flags: list[str]) -> dict[str, str | None]:
    """For each check a fault, or nothing, or None where LLVM gives nothing to compare with."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        assembly = path if path.suffix == ".s" else folder / "llc.s"
        if (
            assembly != path
            and run("llc", path, *flags, "-o", assembly)
            or not reference_object(assembly, folder / "theirs.o")
        ):
            return dict.fromkeys(CHECKS)
        return {name: function(gfxc, assembly, Elf(folder / "theirs.o"), folder) for name, function in CHECKS.items()}


def cases(folder: Path, cpus: list[str]) -> list[tuple[Path, list[str]]]:
    found: list[tuple[Path, list[str]]] = [(path, []) for path in sorted(folder.rglob("*.s"))]
    for path in sorted(folder.rglob("*.ll")):
        targets = re.findall(r"^; TARGET: (.*)", path.read_text(errors="replace"), re.M) or [
            f"amdgcn-amd-amdhsa {cpu}" for cpu in cpus
        ]
        found += [
            (path, [f"-{flag}={value}" for flag, value in zip(("mtriple", "mcpu", "mattr"), target.split())])
            for target in targets
        ]
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--gfxc", default="target/release/gfxc")
    parser.add_argument("--cpu", nargs="+", default=["gfx700", "gfx900", "gfx942", "gfx1010", "gfx1100", "gfx1201"])
    parser.add_argument("--only", default="", help="a regular expression that the file's path must match")
    options = parser.parse_args()
    chosen = [case for case in cases(options.folder, options.cpu) if re.search(options.only, str(case[0]))]
    counts: Counter[tuple[str, str]] = Counter()
    with ThreadPoolExecutor() as pool:
        for (path, flags), faults in zip(chosen, pool.map(lambda case: check(options.gfxc, *case), chosen)):
            for name, fault in faults.items():
                counts[name, "skipped" if fault is None else "failed" if fault else "passed"] += 1
                if fault:
                    print(f"{name}: {fault}   in {path.name} {' '.join(flags)}")
    for name in CHECKS:
        print(
            f"{name}: " + ", ".join(f"{counts[name, outcome]} {outcome}" for outcome in ("passed", "failed", "skipped"))
        )
    return int(not chosen or any(counts[name, "failed"] for name in CHECKS))


if __name__ == "__main__":
    sys.exit(main())

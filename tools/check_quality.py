#!/usr/bin/env python3
"""Holds gfxc's code to llc -O2's where a mean would hide a fault: the worst function, occupancy and matrix loops."""

from __future__ import annotations

import argparse
import math
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from check_objects import cases

FUNCTION = re.compile(r"\.type\s+(\S+),\s*@function(.*?)^\s*\.size\s+\1,(.*?)(?=\.type\s|\Z)", re.S | re.M)
NO_WORK = ("s_wait", "s_nop", "s_delay_alu", "s_clause", "s_code_end", "s_inst_prefetch", "s_set_inst_prefetch")
REGISTERS = re.compile(r"\b([va])(?:(\d+)|\[(\d+):(\d+)\])")
MATRIX = re.compile(r"v_s?(mfma|wmma)")
MOVE = re.compile(r"v_(dual_|pk_)?mov_b\d+(_e32|_e64)?$|v_accvgpr")


@dataclass
class Function:
    lines: list[str]
    occupancy: int | None

    def instructions(self) -> int:
        return sum(bool(re.match(r"[a-z]\w*(\s|$)", line)) and not line.startswith(NO_WORK) for line in self.lines)

    def matrix_loops(self) -> Iterator[list[str]]:
        labels: dict[str, int] = {}
        for index, line in enumerate(self.lines):
            if line.endswith(":"):
                labels[line[:-1]] = index
            elif line.startswith(("s_branch", "s_cbranch")) and line.split()[1] in labels:
                loop = self.lines[labels[line.split()[1]] : index]
                if any(MATRIX.match(inner) for inner in loop):
                    yield loop

    def spills_in_loops(self) -> int:
        return sum(bool(re.search(r"(?i);.*(spill|reload)", line)) for loop in self.matrix_loops() for line in loop)


def compiled(command: list[str]) -> str:
    """Empty if the compiler fails."""
    done = subprocess.run([*command, "-o", "-"], capture_output=True, check=False)
    return done.stdout.decode(errors="replace") if done.returncode == 0 else ""


def functions(assembly: str) -> dict[str, Function]:
    found = {}
    for name, body, after in FUNCTION.findall(assembly):
        code = re.sub(r"\.amd(hsa)?_kernel(_code_t)?\s.*?\.end_amd\w+", "", body, flags=re.S)
        lines = [re.sub(r"\s*;.*", "", line) if line.startswith(".") else line.strip() for line in code.splitlines()]
        occupancy = re.search(r"^; Occupancy: (\d+)$", after, re.M)
        found[name] = Function(lines, int(occupancy[1]) if occupancy else None)
    return found


def registers(operand: str) -> set[tuple[str, int]]:
    match = REGISTERS.search(operand)
    if not match:
        return set()
    first, last = int(match[2] or match[3]), int(match[2] or match[4])
    return {(match[1], index) for index in range(first, last + 1)}


def moved_accumulators(loop: list[str]) -> int:
    """Counts moves from a register that holds a matrix instruction's result, once the loop has gone round."""
    results: set[tuple[str, int]] = set()
    moves = 0
    for is_counted in (False, True):
        for instruction in (half for line in loop for half in line.split(" :: ") if " " in half):
            opcode, operands = instruction.split(maxsplit=1)
            destination, _, sources = operands.partition(",")
            moves += is_counted and bool(MOVE.match(opcode)) and bool(registers(sources) & results)
            if MATRIX.match(opcode):
                results |= registers(destination)
            elif not re.search("store|write_b|write2", opcode):
                results -= registers(destination)
    return moves


@dataclass
class Findings:
    ratios: list[tuple[float, str]] = field(default_factory=list)
    reaches_occupancy: list[bool] = field(default_factory=list)
    loops: int = 0
    faults: list[str] = field(default_factory=list)

    def add(self, place: str, ours: Function, theirs: Function | None, has_matrix_loops: bool) -> None:
        if theirs:
            self.ratios.append((ours.instructions() / max(theirs.instructions(), 1), place))
            if ours.occupancy and theirs.occupancy:
                self.reaches_occupancy.append(ours.occupancy >= theirs.occupancy)
        if not has_matrix_loops:
            return
        for loop in ours.matrix_loops():
            self.loops += 1
            if moves := moved_accumulators(loop):
                self.faults.append(f"{place}: a loop moves {moves} accumulators")
        if ours.spills_in_loops() > (theirs.spills_in_loops() if theirs else 0):
            self.faults.append(f"{place}: a loop spills more than llc's")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--gfxc", default="target/release/gfxc")
    parser.add_argument("--worst", type=float, default=math.inf, help="the most instructions, over llc's, of any function")
    parser.add_argument("--occupancy", type=float, required=True, help="the least percentage that reaches llc's")
    parser.add_argument("--loops", default="", help="a regular expression for the files whose matrix loops count")
    options = parser.parse_args()

    found, llc = Findings(), [shutil.which("llc-22") or "llc", "-O2", "-disable-promote-alloca-to-lds"]
    for path, flags in cases(options.folder, []):
        if path.suffix != ".ll":
            continue
        # A listing beside the IR is what the front end's own LLVM made of it.
        listing = path.with_suffix(".s")
        theirs = functions(listing.read_text() if listing.exists() else compiled([*llc, *flags, str(path)]))
        for name, ours in functions(compiled([options.gfxc, *flags, str(path)])).items():
            found.add(f"{name} in {path.name}", ours, theirs.get(name), bool(re.search(options.loops, path.name)))
    occupancy = 100 * sum(found.reaches_occupancy) / len(found.reaches_occupancy)
    found.faults += [f"{place}: {ratio:.2f} of llc's instructions" for ratio, place in found.ratios if ratio > options.worst]
    for fault in found.faults:
        print(fault)
    print(
        f"functions={len(found.ratios)} worst={max(found.ratios)[0]:.3f} "
        f"entry_points={len(found.reaches_occupancy)} occupancy={occupancy:.1f} matrix_loops={found.loops}"
    )
    return int(bool(found.faults) or occupancy < options.occupancy or found.loops == 0)


if __name__ == "__main__":
    sys.exit(main())

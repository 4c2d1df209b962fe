#!/usr/bin/env python3
"""Checks that gfxc's occupancy equals llc's, given llc's own counts of registers and LDS, for a folder of inputs.

llc compiles each .ll file for each of its `; TARGET: triple cpu [mattr]` lines, or else for each --cpu on HSA.
gfxc takes the wave size, group size and attributes from the same file. The least of the limits that the page shows
must be the same figure too. Build the helper first: cargo build -p gfxc-driver --example occupancy
"""

from __future__ import annotations

import argparse
import re
import shutil
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from check_objects import cases

CPUS = [
    "gfx600",
    "gfx700",
    "gfx803",
    "gfx900",
    "gfx908",
    "gfx90a",
    "gfx942",
    "gfx950",
    "gfx1010",
    "gfx1030",
    "gfx1100",
    "gfx1201",
]
COUNTS = ("NumVgprs", "NumAgprs", "TotalNumSgprs", "LDSByteSize")
ENTRY_POINT = re.compile(
    r"^\t\.size\t\"?([^\n]+?)\"?, \.Lfunc_end(?:(?!^\t\.size\t).)*?^; Kernel info:\n((?:;[^\n]*\n)+)", re.M | re.S
)


def llc_assembly(path: Path, flags: list[str]) -> str:
    """Empty if llc fails."""
    llc = shutil.which("llc-22") or "llc"
    done = subprocess.run(
        [llc, "-O2", "-disable-promote-alloca-to-lds", *flags, str(path), "-o", "-"], capture_output=True, check=False
    )
    return done.stdout.decode(errors="replace") if done.returncode == 0 else ""


def check(helper: str, path: Path, flags: list[str]) -> list[tuple[str, str]]:
    """An outcome and a description for each entry point."""
    outcomes, questions, expected = [], [], []
    for name, comments in ENTRY_POINT.findall(llc_assembly(path, flags)):
        figures = {"NumAgprs": "0", **dict(re.findall(r"^; (\w+): (\S+)", comments, re.M))}
        if all(figures[key].isdigit() for key in (*COUNTS, "Occupancy")):
            questions.append(" ".join([*(figures[key] for key in COUNTS), name]))
            expected.append(figures["Occupancy"])
        else:
            outcomes.append(("left symbolic by llc", name))
    if not questions:
        return outcomes
    target = [*(flag.split("=", 1)[1] for flag in flags), ""][:3]
    answers = subprocess.run(
        [helper, str(path), *target], input="\n".join(questions), capture_output=True, text=True, check=True
    )
    for question, theirs, ours in zip(questions, expected, answers.stdout.splitlines(), strict=True):
        outcome = "refused by gfxc" if ours == "-" else "equal" if ours.split() == [theirs, theirs] else "different"
        outcomes.append((outcome, f"{question}: llc {theirs}, gfxc {ours}"))
    return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--helper", default="target/debug/examples/occupancy")
    parser.add_argument("--cpu", nargs="+", default=CPUS)
    parser.add_argument("--only", default="", help="a regular expression that the file's path must match")
    options = parser.parse_args()
    chosen = [case for case in cases(options.folder, options.cpu) if case[1] and re.search(options.only, str(case[0]))]
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor() as pool:
        for (path, flags), outcomes in zip(
            chosen, pool.map(lambda case: check(options.helper, *case), chosen), strict=True
        ):
            for outcome, description in outcomes:
                counts[outcome] += 1
                if outcome == "different":
                    print(f"{description}   in {path.name} {' '.join(flags)}")
    print(
        f"entry points in {len(chosen)} cases: "
        + ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common())
    )
    return int(counts["different"] > 0 or counts["equal"] == 0)


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Compares the cycles that gfxc estimates for a loop with llvm-mca's, on the code for some folders of inputs.

It takes each innermost loop of one block, in each .s file and in llc's code for each .ll file. llvm-mca runs the block
100 times. Before gfx10 one of its cycles is four clocks, and gfxc counts clocks.
"""

from __future__ import annotations

import argparse
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from check_objects import cases

TURNS = 100


def llvm(name: str, flags: list[str], text: str) -> str:
    """Empty if it fails."""
    command = [shutil.which(f"{name}-22") or name, *flags, "-o", "-"]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    return done.stdout if done.returncode == 0 else ""


def clocks_by_mca(body: list[str], processor: str, wave_size: int) -> float | None:
    is_rdna = bool(re.match(r"gfx1\d(\d\d|-)", processor))
    flags = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={processor}", f"-iterations={TURNS}", "-all-views=false"]
    flags += ["-summary-view", *([f"-mattr=+wavefrontsize{wave_size}"] if is_rdna else [])]
    total = re.search(r"^Total Cycles: +(\d+)", llvm("llvm-mca", flags, "\n".join(body) + "\n"), re.M)
    return int(total[1]) / TURNS * (1 if is_rdna else 4) if total else None


def ratios(gfxc: str, path: Path, flags: list[str]) -> list[tuple[str, float | None]]:
    """For each loop, a description, and gfxc's figure over llvm-mca's unless that refuses the code."""
    text = path.read_text(errors="replace")
    listing = text if path.suffix == ".s" else llvm("llc", flags, text)
    if not listing:
        return []
    with tempfile.NamedTemporaryFile("w", suffix=".s") as file:
        file.write(listing)
        file.flush()
        done = subprocess.run([gfxc, "stats", "--json", *flags, file.name], capture_output=True, text=True, check=True)
    (stats,), lines, found = json.loads(done.stdout), listing.split("\n"), []
    for function in stats["functions"]:
        for loop in function.get("loops", []):
            body = [line for first, last in loop["lines"] for line in lines[first - 1 : last]]
            body = [line for line in body if re.match(r"\s+[a-z]", line)]
            if loop["isInnermost"] and not loop["hasCall"] and sum("branch" in line for line in body) == 1:
                ours, theirs = loop["turn"]["cycles"], clocks_by_mca(body, stats["processor"], function["waveSize"])
                place = f"{path.name} {stats['processor']} {loop['label']}: {ours} against {theirs}"
                found.append((place, ours / theirs if theirs else None))
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--gfxc", default="target/release/gfxc")
    parser.add_argument("--cpu", nargs="+", default=["gfx942", "gfx1100"])
    parser.add_argument("--within-two", type=float, default=0, help="the least percentage within a factor of two")
    parser.add_argument("--verbose", action="store_true", help="list every loop")
    options = parser.parse_args()
    chosen = [case for folder in options.folders for case in cases(folder, options.cpu)]
    with ThreadPoolExecutor() as pool:
        loops = [loop for own in pool.map(lambda case: ratios(options.gfxc, *case), chosen) for loop in own]
    if options.verbose:
        print(*(place for place, _ in loops), sep="\n")
    known = [ratio for _, ratio in loops if ratio]
    near, within_two = (100 * sum(1 / by <= ratio <= by for ratio in known) / len(known) for by in (1.25, 2))
    print(f"{len(known)} loops, and {len(loops) - len(known)} that llvm-mca refuses")
    print(f"median ratio {statistics.median(known):.3f}; within 1.25: {near:.2f}%; within 2: {within_two:.2f}%")
    return int(within_two < options.within_two)


if __name__ == "__main__":
    sys.exit(main())

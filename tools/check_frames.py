#!/usr/bin/env python3
"""Checks the frame tables that gfxc rebuilds from llc's code, for a folder of IR.

llc compiles each .ll file for each of its `; TARGET: triple cpu [mattr]` lines, or else for each --cpu on HSA. gfxc
reads the listing, and then the object, which has no comments. In both, a function's slots must tile its frame, the
frame must have the size that llc states, and a kernel's worst-case stack must be that of its metadata where llc knows
a bound. In the listing, each spill to scratch that llc remarks on must be found in a slot. An object does not record
every frame's size: those that gfxc marks as inferred there are counted if they are off, and are no fault.
"""

from __future__ import annotations

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from check_objects import cases

OWN_SIZE = re.compile(r"^\t\.set (?:\.L)?(\S+)\.private_seg_size, (\d+)", re.M)
SPILL = re.compile(r"^\t(?:scratch|buffer)_.*; \d+-byte Folded (?:Spill|Reload)")
OUTSIDE_THE_FRAME = ("outgoingArguments", "dynamicVariable")
Json = dict[str, Any]


def faults_of_frame(function: Json, stated: int | None) -> Iterator[str]:
    frame, end = function["frame"], 0
    for slot in frame["slots"]:
        if slot["kind"] not in OUTSIDE_THE_FRAME:
            if slot["offset"] != end:
                yield f"a slot starts at {slot['offset']}, and the one before ends at {end}"
            end += slot["size"]
    if end != frame["size"]:
        yield f"the slots add up to {end}, and the frame is {frame['size']}"
    if stated is not None and stated != frame["size"]:
        yield f"the frame is {frame['size']}, and llc says {stated}"


def faults_of_stacks(report: Json, listing: str) -> Iterator[str]:
    for stack in report["stacks"]:
        name = report["functions"][stack["function"]]["name"]
        kernel = re.search(rf"\.name: +{re.escape(name)}\n(?:    .*\n)*", listing)
        size = kernel and re.search(r"\.private_segment_fixed_size: (\d+)", kernel[0])
        if kernel and size and ".uses_dynamic_stack: false" in kernel[0] and stack["bytesPerLane"] != int(size[1]):
            yield f"{name}: the stack is {stack['bytesPerLane']}, and the metadata says {size[1]}"


def faults_of_spills(report: Json, listing: str) -> Iterator[str]:
    placed = {line for each in report["functions"] for slot in each["frame"]["slots"] for line in slot["lines"]}
    for number, line in enumerate(listing.split("\n"), 1):
        if SPILL.match(line) and number not in placed:
            yield f"line {number} is in no slot: {line.strip()}"


def check(gfxc: str, path: Path, flags: list[str]) -> tuple[Counter[str], list[str]]:
    counts: Counter[str] = Counter()
    faults: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        files = {"asm": Path(folder, "code.s"), "obj": Path(folder, "code.o")}
        for kind, file in files.items():
            command = [shutil.which("llc-22") or "llc", *flags, f"-filetype={kind}", str(path), "-o", str(file)]
            if subprocess.run(command, capture_output=True, check=False).returncode != 0:
                return Counter({"inputs that llc refuses": 1}), []
        if subprocess.run([gfxc, *flags, "--report"], input=b"", capture_output=True, check=False).returncode != 0:
            return Counter({"targets that gfxc refuses": 1}), []
        listing = files["asm"].read_text()
        stated = {name: int(size) for name, size in OWN_SIZE.findall(listing)}
        for kind, file in files.items():
            done = subprocess.run([gfxc, *flags, str(file), "--report"], capture_output=True, text=True, check=False)
            if done.returncode != 0:
                faults.append(f"{kind}: {done.stderr.strip()}")
                continue
            report = json.loads(done.stdout)
            found = [*faults_of_stacks(report, listing), *(faults_of_spills(report, listing) if kind == "asm" else [])]
            for function in report["functions"]:
                name, frame = function["name"], function["frame"]
                size = stated.get(name)
                if kind == "obj" and frame.get("isInferred"):
                    counts.update({"inferred in objects": 1, "of them off": int(size not in (None, frame["size"]))})
                    size = None
                found += [f"{name}: {fault}" for fault in faults_of_frame(function, size)]
                unknown = sum(slot["size"] for slot in frame["slots"] if slot["kind"] == "unknown")
                counts.update({"frames": 1, "bytes": frame["size"], "bytes of no known use": unknown})
            faults += [f"{kind}: {fault}" for fault in found]
    return counts, [f"{path.name} {' '.join(flags)}: {fault}" for fault in faults]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--gfxc", default="target/release/gfxc")
    parser.add_argument("--cpu", nargs="+", default=["gfx900", "gfx942", "gfx1100"])
    options = parser.parse_args()
    chosen = [case for case in cases(options.folder, options.cpu) if case[0].suffix == ".ll"]
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor() as pool:
        for own, faults in pool.map(lambda case: check(options.gfxc, *case), chosen):
            counts.update(own, faults=len(faults))
            print(*faults, sep="\n", end="\n" if faults else "")
    print(", ".join(f"{count} {name}" for name, count in counts.items()))
    return int(counts["faults"] > 0 or counts["frames"] == 0)


if __name__ == "__main__":
    sys.exit(main())

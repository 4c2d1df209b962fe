#!/usr/bin/env python3
"""Runs gfxc's and llc's code for each kernel in the simulator, and compares how many instructions they execute."""

import argparse
import json
import math
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

PROCESSORS = ["gfx803", "gfx900", "gfx942", "gfx1030", "gfx1100", "gfx1201"]


def executed(gfxc: str, program: Path, launch: Path, target: list[str]) -> int:
    output = subprocess.run([gfxc, "run", program, "--launch", launch, *target], stdout=subprocess.PIPE, check=True)
    return int(json.loads(output.stdout)["instructions"])


def ratio(gfxc: str, source: Path, processor: str) -> float | None:
    """Nothing if the simulator stops at a fault in llc's code. A fault in ours is an error."""
    target, launch = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={processor}"], source.with_name("launch.json")
    with tempfile.TemporaryDirectory() as folder:
        listing = Path(folder, "llc.s")
        llc = [shutil.which("llc-22") or "llc", "-O2", "-disable-promote-alloca-to-lds"]
        subprocess.run([*llc, source, *target, "-o", listing], check=True, stderr=subprocess.DEVNULL)
        ours = executed(gfxc, source, launch, target)
        try:
            return ours / executed(gfxc, listing, launch, target)
        except subprocess.CalledProcessError:
            return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", type=Path, help="a folder of folders, each with NAME.ll and launch.json")
    parser.add_argument("--gfxc", default="target/release/gfxc")
    parser.add_argument("--cpu", action="append", help="a processor; six generations by default")
    parser.add_argument("--at-most", type=float, default=math.inf, help="exit with 1 if the mean is higher")
    options = parser.parse_args()

    folders = sorted(launch.parent for launch in options.kernels.glob("*/launch.json"))
    results = {
        f"{folder.name} {processor}": ratio(options.gfxc, folder / f"{folder.name}.ll", processor)
        for folder in folders
        for processor in options.cpu or PROCESSORS
    }
    ratios = {name: result for name, result in results.items() if result is not None}
    for name in sorted(ratios, key=ratios.__getitem__, reverse=True)[:10]:
        print(f"{ratios[name]:.2f} {name}")
    mean = statistics.geometric_mean(ratios.values())
    print(f"runs={len(ratios)} set_aside={len(results) - len(ratios)} executed={mean:.3f}")
    return int(mean > options.at_most)


if __name__ == "__main__":
    sys.exit(main())

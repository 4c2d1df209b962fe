#!/usr/bin/env python3
"""Holds the share of instructions that `gfxc check` covers in the median function. A skipped one counts as none."""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from check_objects import cases


def shares(gfxc: str, path: Path, flags: list[str]) -> list[float]:
    done = subprocess.run([gfxc, "check", str(path), *flags, "--json"], capture_output=True, check=True)
    return [100 * own["executed"] / max(own["instructions"], 1) for own in json.loads(done.stdout)["coverage"].values()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--gfxc", default="target/release/gfxc")
    parser.add_argument("--median", type=float, required=True, help="the least percentage")
    options = parser.parse_args()
    with ThreadPoolExecutor() as pool:
        by_file = pool.map(lambda case: shares(options.gfxc, *case), cases(options.folder, ["gfx900"]))
        found = [share for own in by_file for share in own]
    median, covered = statistics.median(found), sum(share >= 90 for share in found)
    print(f"functions={len(found)} median={median:.1f} covered_to_90={covered}")
    return int(median < options.median)


if __name__ == "__main__":
    sys.exit(main())

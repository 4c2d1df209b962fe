#!/usr/bin/env python3
"""Measures each of gfxc's aims for speed and size in one run, and prints them beside their targets.

It needs target/release/gfxc, a release build in dist/, Chromium, and the corpus and its scorer in ../shared.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bench_shapes

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
PARTS = ["corpus", "large", "growth", "page"]


@dataclass
class Row:
    measure: str
    figure: float
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self) -> str:
        is_met = (self.at_least or 0) <= self.figure <= (self.at_most or self.figure)
        target = f"at least {self.at_least:,}" if self.at_least else f"at most {self.at_most:,}" if self.at_most else ""
        figure = f"{self.figure:,}" if isinstance(self.figure, int) else f"{self.figure:.2f}"
        return f"{self.measure:72} {figure:>10}  {target:18} {'' if is_met else 'MISSED'}".rstrip()


def score_speed(gfxc: str, folder: Path, *, on_one_core: bool) -> list[Any]:
    """The scorer's cases that both compilers took, each with their times and their start-up times."""
    results = folder / "speed.json"
    pin = ["taskset", "-c", str(min(os.sched_getaffinity(0)))] if on_one_core else []
    command = [*pin, str(SHARED / "tools/score"), "speed", "frontends", "--gfxc", gfxc, "--json", str(results)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return [case for case in json.loads(results.read_text()) if "seconds" in case]


def net_seconds(cases: list[Any]) -> tuple[float, float]:
    """Those of gfxc and of llc."""
    ours, theirs = (sum(case["seconds"][side] - case["start_up"][side] for case in cases) for side in (0, 1))
    return ours, theirs


def large_inputs(gfxc: str) -> Iterator[Row]:
    for name, speed, speed_on_one, memory in bench_shapes.beside_llc(gfxc):
        yield Row(f"{name}: times llc's speed", speed, at_least=20)
        yield Row(f"{name}: times llc's speed, on one thread", speed_on_one)
        yield Row(f"{name}: share of llc's peak memory", memory, at_most=0.33)


def growth(gfxc: str) -> Iterator[Row]:
    for name, time, memory in bench_shapes.tenfold(gfxc):
        yield Row(f"ten times the {name}: times the time", time, at_most=13)
        yield Row(f"ten times the {name}: times the memory", memory, at_most=13)


def page_case(gfxc: str, case: str) -> dict[str, Any]:
    """The scorer names a case by its file, triple, processor and any features."""
    name, triple, cpu, *mattr = case.split()
    path = next((SHARED / "corpus").rglob(name))
    flags = [f"-mtriple={triple}", f"-mcpu={cpu}", *(f"-mattr={each}" for each in mattr), "-o", os.devnull]
    return {
        "request": {"source": path.read_text(), "triple": triple, "cpu": cpu, "mattr": "".join(mattr)},
        "command": [gfxc, "-threads", "1", str(path), *flags],
        "emptyCommand": [gfxc, "-threads", "1", os.devnull, *flags],
    }


def page(gfxc: str, cases: list[Any], folder: Path) -> Iterator[Row]:
    inputs = {"cases": [page_case(gfxc, case["case"]) for case in cases], "module": bench_shapes.functions(100)}
    (folder / "inputs.json").write_text(json.dumps(inputs))
    command = [str(ROOT / "node_modules/.bin/playwright"), "test", "--config", "www-tests/bench.config.ts"]
    subprocess.run(command, check=True, cwd=ROOT, env={**os.environ, "BENCH_FOLDER": str(folder)}, stdout=sys.stderr)
    found = json.loads((folder / "figures.json").read_text())
    yield Row("frontends: native, on one thread, net of start-up, in ms", round(found["native"]))
    yield Row("frontends: warm wasm in Chromium, with reports, in ms", round(found["wasm"]))
    yield Row("frontends: wasm over native", found["wasm"] / found["native"], at_most=2)
    yield Row("100 kernels in the page: the whole module until drawn, in ms", round(found["whole"]))
    yield Row("100 kernels in the page: an edit to one until drawn, in ms", round(found["edit"]))
    yield Row("100 kernels in the page: the edit over the whole", found["edit"] / found["whole"], at_most=0.2)
    yield Row("An edit to a small OpenCL kernel until drawn, in ms", round(found["opencl"]), at_most=2000)
    yield Row("An edit to a small HIP kernel until drawn, in ms", round(found["hip"]), at_most=2000)
    for size in found["sizes"]:
        yield Row(f"gzipped bytes: {size['name']}", size["bytes"], at_most=size["limit"])


def rows(gfxc: str, parts: list[str], folder: Path) -> Iterator[Row]:
    if "corpus" in parts:
        ours, theirs = net_seconds(score_speed(gfxc, folder, on_one_core=False))
        yield Row("frontends: times llc's speed, net of start-up", theirs / ours, at_least=20)
    if "corpus" in parts or "page" in parts:
        one_core = score_speed(gfxc, folder, on_one_core=True)
        ours, theirs = net_seconds(one_core)
        yield Row("frontends: times llc's speed, net of start-up, on one core", theirs / ours)
        if "page" in parts:
            yield from page(gfxc, one_core, folder)
    if "large" in parts:
        yield from large_inputs(gfxc)
    if "growth" in parts:
        yield from growth(gfxc)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="measure this part; it can be repeated")
    parser.add_argument("--gfxc", default=str(ROOT / "target/release/gfxc"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for row in rows(arguments.gfxc, arguments.only or PARTS, Path(folder)):
            print(row, flush=True)


if __name__ == "__main__":
    main()

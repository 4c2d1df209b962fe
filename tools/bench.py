#!/usr/bin/env python3
"""Measures each of gfxc's aims for speed and size in one run, and prints them beside their targets.

`./dev bench` provides what it needs: target/release/gfxc, a release build in dist/, Chromium, the device library and
rocRAND. The corpus must be in ../shared.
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

import bench_real
import bench_shapes

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
PARTS = ["corpus", "large", "growth", "page", "disassembly"]
REAL_SETS = [SHARED / "corpus/frontends", SHARED / "cases/shipped"]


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


def real_inputs(gfxc: str, folder: Path) -> Iterator[Row]:
    ours, on_one_thread, llc = [gfxc], bench_shapes.one_thread(gfxc), [bench_real.llvm("llc"), "-O2"]
    for place in REAL_SETS:
        cases = [case for case in bench_real.cases_in(place) if bench_real.compiles(llc, case)]
        all_cores, one_core, theirs = bench_real.net_seconds([ours, on_one_thread, llc], cases)
        name = f"{place.name}, the {len(cases)} cases that llc takes"
        yield Row(f"{name}: times llc's speed", theirs / all_cores, at_least=25)
        yield Row(f"{name}: the same, on one thread", theirs / one_core)
    library = bench_real.device_library(Path(os.environ["GFXC_ROCM"]), folder)
    all_cores, one_core, theirs = bench_real.net_seconds([ours, on_one_thread, llc], [library])
    yield Row("the device library: times llc's speed", theirs / all_cores, at_least=25)
    yield Row("the device library: the same, on one thread", theirs / one_core, at_least=20)
    our_peak, their_peak = (bench_real.peak_kilobytes(program, library, folder) for program in (ours, llc))
    yield Row("the device library: share of llc's peak memory", our_peak / their_peak, at_most=0.33)


def disassembly(gfxc: str, folder: Path) -> Iterator[Row]:
    speed = bench_real.disassembly_speed(gfxc, Path(os.environ["GFXC_ROCRAND"]), "gfx1030", folder)
    yield Row("disassembling rocRAND for gfx1030: times llvm-objdump's speed", speed, at_least=3)


def large_inputs(gfxc: str) -> Iterator[Row]:
    for name, speed, speed_on_one, memory in bench_shapes.beside_llc(gfxc):
        yield Row(f"{name}: times llc's speed", speed, at_least=25)
        yield Row(f"{name}: times llc's speed, on one thread", speed_on_one)
        yield Row(f"{name}: share of llc's peak memory", memory, at_most=0.33)


def growth(gfxc: str) -> Iterator[Row]:
    for name, time, memory in bench_shapes.tenfold(gfxc):
        yield Row(f"ten times the {name}: times the time", time, at_most=13)
        yield Row(f"ten times the {name}: times the memory", memory, at_most=13)


def page_case(gfxc: str, case: bench_real.Case) -> dict[str, Any]:
    values = dict(flag.split("=", 1) for flag in case.flags)
    target = {"triple": values["-mtriple"], "cpu": values["-mcpu"], "mattr": values.get("-mattr", "")}
    program, flags = bench_shapes.one_thread(gfxc), [*case.flags, "-o", os.devnull]
    return {
        "request": {"source": case.path.read_text(), **target},
        "command": [*program, str(case.path), *flags],
        "emptyCommand": [*program, os.devnull, *flags],
    }


def page(gfxc: str, folder: Path) -> Iterator[Row]:
    cases = [page_case(gfxc, case) for case in bench_real.cases_in(REAL_SETS[0])]
    inputs = {"cases": cases, "module": bench_shapes.functions(100)}
    (folder / "inputs.json").write_text(json.dumps(inputs))
    command = [str(ROOT / "node_modules/.bin/playwright"), "test", "--config", "www-tests/bench.config.ts"]
    subprocess.run(command, check=True, cwd=ROOT, env={**os.environ, "BENCH_FOLDER": str(folder)}, stdout=sys.stderr)
    found = json.loads((folder / "figures.json").read_text())
    yield Row("frontends: native, on one thread, net of start-up, in ms", round(found["native"]))
    yield Row("frontends: warm wasm in Chromium, with reports, in ms", round(found["wasm"]))
    yield Row("frontends: wasm over native", found["wasm"] / found["native"], at_most=1.8)
    for tab, times in found["tabs"].items():
        name = f"an edit to one of 100 kernels, in {tab}: {times['edit']:.0f} ms over {times['whole']:.0f} for all"
        yield Row(name, times["edit"] / times["whole"], at_most=0.2)
    yield Row("An edit to a small OpenCL kernel until drawn, in ms", round(found["opencl"]), at_most=2000)
    yield Row("An edit to a small HIP kernel until drawn, in ms", round(found["hip"]), at_most=2000)
    for size in found["sizes"]:
        yield Row(f"gzipped bytes: {size['name']}", size["bytes"], at_most=size["limit"])


def rows(gfxc: str, parts: list[str], folder: Path) -> Iterator[Row]:
    if "corpus" in parts:
        yield from real_inputs(gfxc, folder)
    if "large" in parts:
        yield from large_inputs(gfxc)
    if "growth" in parts:
        yield from growth(gfxc)
    if "page" in parts:
        yield from page(gfxc, folder)
    if "disassembly" in parts:
        yield from disassembly(gfxc, folder)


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

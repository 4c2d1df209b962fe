"""Times gfxc beside LLVM's tools on real inputs, for bench.py.

The programs take turns, the median of five runs counts, and each one's time on an empty input is taken off.
"""

import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from time import perf_counter

import check_objects

RUNS = 5
LIBRARY_TARGET = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1100"]


@dataclass
class Case:
    path: Path
    flags: list[str]


def llvm(tool: str) -> str:
    return shutil.which(f"{tool}-22") or tool


def cases_in(folder: Path) -> Iterator[Case]:
    """Each file, for each target that it names."""
    return (Case(path, flags) for path, flags in check_objects.cases(folder, []) if path.suffix == ".ll")


def device_library(rocm: Path, folder: Path) -> Case:
    """The maths library, whole. The rest of the device library holds code that no one processor can run."""
    path = folder / "ocml.ll"
    subprocess.run([llvm("llvm-dis"), rocm / "amdgcn/bitcode/ocml.bc", "-o", path], check=True)
    return Case(path, LIBRARY_TARGET)


def compiles(program: list[str], case: Case) -> bool:
    command = [*program, str(case.path), *case.flags, "-o", os.devnull]
    return subprocess.run(command, stderr=subprocess.DEVNULL).returncode == 0


def seconds(command: list[str]) -> float:
    start = perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return perf_counter() - start


def in_turns(commands: list[list[str]]) -> list[float]:
    rounds = [[seconds(command) for command in commands] for _ in range(RUNS)]
    return [median(runs) for runs in zip(*rounds, strict=True)]


def net_seconds(programs: list[list[str]], cases: list[Case]) -> list[float]:
    """For each program, the sum over the cases."""
    sums = [0.0] * len(programs)
    for case in cases:
        inputs = [str(case.path), os.devnull]
        times = in_turns([[*program, path, *case.flags, "-o", os.devnull] for program in programs for path in inputs])
        for index in range(len(programs)):
            sums[index] += times[2 * index] - times[2 * index + 1]
    return sums


def peak_kilobytes(program: list[str], case: Case, folder: Path) -> int:
    peak = folder / "peak"
    seconds(["time", "-f", "%M", "-o", str(peak), *program, str(case.path), *case.flags, "-o", os.devnull])
    return int(peak.read_text())


def disassembly_speed(gfxc: str, library: Path, processor: str, folder: Path) -> float:
    """Times llvm-objdump's speed. That cannot open a host library, so it gets the code objects ready unpacked."""
    copy = Path(shutil.copy(library, folder / "library.so"))
    subprocess.run([llvm("llvm-objdump"), "--offloading", copy], check=True, stdout=subprocess.DEVNULL)
    objects = sorted(str(path) for path in folder.glob(f"library.so.*{processor}*"))
    if not objects:
        raise SystemExit(f"{library} has no code for {processor}")
    ours, theirs = in_turns([[gfxc, str(copy), f"-mcpu={processor}", "-o", "-"], [llvm("llvm-objdump"), "-d", *objects]])
    return theirs / ours

"""Times gfxc on generated IR, for bench.py: large inputs beside llc -O2, and each shape at two sizes."""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import fmean, median, median_low
from time import perf_counter

TARGET = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-O2", "-o", os.devnull]
RUNS = 5


def kernel(name: str, body: list[str]) -> str:
    """Wraps lines that turn `%x0` into `%result`."""
    start = [
        "%lane = call i32 @llvm.amdgcn.workitem.id.x()",
        "%cell = getelementptr i32, ptr addrspace(1) %data, i32 %lane",
        "%x0 = load i32, ptr addrspace(1) %cell",
    ]
    end = ["store i32 %result, ptr addrspace(1) %cell", "ret void"]
    lines = "\n".join(start + body + end)
    return f"define amdgpu_kernel void @{name}(ptr addrspace(1) %data, i32 %n) {{\nentry:\n{lines}\n}}\n"


def element(index: int) -> list[str]:
    return [
        f"%p{index} = getelementptr i32, ptr addrspace(1) %cell, i32 {64 * index + 64}",
        f"%v{index} = load volatile i32, ptr addrspace(1) %p{index}",
    ]


def mix(index: int) -> list[str]:
    return [f"%m{index} = mul i32 %x{index}, %v{index}", f"%x{index + 1} = xor i32 %m{index}, {index}"]


def result(index: int) -> list[str]:
    return [f"%result = add i32 %x{index}, 1"]


def straight(count: int, name: str = "k") -> str:
    return kernel(name, [line for index in range(count) for line in element(index) + mix(index)] + result(count))


def functions(count: int) -> str:
    return "".join(straight(75, f"k{index}") for index in range(count))


def blocks(count: int) -> str:
    body = ["br label %join0", "join0:"]
    for index in range(count):
        body += [
            f"%c{index} = icmp ult i32 %x{index}, {index + 5}",
            f"br i1 %c{index}, label %then{index}, label %join{index + 1}",
            f"then{index}:",
            *element(index),
            f"br label %join{index + 1}",
            f"join{index + 1}:",
            f"%x{index + 1} = phi i32 [%x{index}, %join{index}], [%v{index}, %then{index}]",
        ]
    return kernel("k", body + result(count))


def loops(depth: int) -> str:
    body = []
    for level in range(depth):
        outer = f"head{level - 1}" if level else "entry"
        body += [f"br label %head{level}", f"head{level}:"]
        body += [f"%i{level} = phi i32 [0, %{outer}], [%next{level}, %latch{level}]"]
    body += element(0)
    for level in reversed(range(depth)):
        body += [f"br label %latch{level}", f"latch{level}:", f"%next{level} = add i32 %i{level}, 1"]
        body += [f"%c{level} = icmp ult i32 %next{level}, %x0"]
        body += [f"br i1 %c{level}, label %head{level}, label %exit{level}", f"exit{level}:"]
    return kernel("k", body + result(0))


def live_values(count: int) -> str:
    loads = [line for index in range(count) for line in element(index)]
    stores = [f"store volatile i32 %v{index}, ptr addrspace(1) %cell" for index in range(count)]
    return kernel("k", loads + stores + result(0))


def spilling(count: int) -> str:
    """A loop that carries far more values than there are registers, and changes each by its neighbour."""
    body = [line for index in range(count) for line in element(index)] + ["br label %loop", "loop:"]
    body += [f"%old{index} = phi i32 [%v{index}, %entry], [%new{index}, %loop]" for index in range(count)]
    body += [f"%new{index} = mul i32 %old{index}, %old{(index + 1) % count}" for index in range(count)]
    body += ["%again = icmp ult i32 %new0, %n", "br i1 %again, label %loop, label %done", "done:"]
    stores = [f"store volatile i32 %new{index}, ptr addrspace(1) %cell" for index in range(count)]
    return kernel("k", body + stores + result(0))


def allocas(count: int) -> str:
    body = [f"%a{index} = alloca i32, addrspace(5)" for index in range(count)]
    for index in range(count):
        body += [f"store volatile i32 %x{index}, ptr addrspace(5) %a{index}"]
        body += [f"%v{index} = load volatile i32, ptr addrspace(5) %a{index}", *mix(index)]
    return kernel("k", body + result(count))


LARGE = {"100 kernels, 31,000 lines": functions(100), "one function of 10,000 instructions": straight(2500)}
EXPLAIN = ["--explain", "k"]
# How each is made, its smaller size, and its flags.
SHAPES: dict[str, tuple[Callable[[int], str], int, list[str]]] = {
    "functions": (functions, 30, []),
    "blocks": (blocks, 400, []),
    "block length": (straight, 1000, []),
    "loop depth": (loops, 100, []),
    "live values": (live_values, 400, []),
    "spills in a loop": (spilling, 400, []),
    "allocas": (allocas, 500, []),
    "blocks, explained": (blocks, 400, EXPLAIN),
    "block length, explained": (straight, 1000, EXPLAIN),
    "live values, explained": (live_values, 400, EXPLAIN),
}


@dataclass
class Cost:
    seconds: float
    wall_seconds: float
    kilobytes: int


def processor_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_once(command: list[str], text: str) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        source, peak = Path(folder, "input.ll"), Path(folder, "peak")
        source.write_text(text)
        start, wall_start = processor_time(), perf_counter()
        subprocess.run(["time", "-f", "%M", "-o", peak, *command, source, *TARGET], check=True)
        return Cost(processor_time() - start, perf_counter() - wall_start, int(peak.read_text()))


def measure(jobs: list[tuple[list[str], str]]) -> list[Cost]:
    """For each command and text, the median times and peak memory. They take turns, as a machine's speed drifts."""
    rounds = [[astuple(run_once(*job)) for job in jobs] for _ in range(RUNS)]
    return [Cost(*map(median_low, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]


def one_thread(gfxc: str) -> list[str]:
    if not shutil.which("time"):
        sys.exit("this needs GNU time: install your system's `time` package")
    return [gfxc, "-threads", "1"]


def beside_llc(gfxc: str) -> Iterator[tuple[str, float, float, float]]:
    """For each large input: times llc's speed on all cores and on one, net of start-up, and the share of its memory."""
    commands = [[gfxc], one_thread(gfxc), [shutil.which("llc-22") or "llc"]]
    starts = measure([(command, "") for command in commands])
    for name, text in LARGE.items():
        costs = measure([(command, text) for command in commands])
        all_cores, one_core, llc = (
            cost.wall_seconds - start.wall_seconds for cost, start in zip(costs, starts, strict=True)
        )
        yield (name, llc / all_cores, llc / one_core, costs[0].kilobytes / costs[2].kilobytes)


def growth_in_one_round(command: list[str], small: str, large: str) -> tuple[float, float]:
    """The small input runs for as long as the large one, before and after it, so that both meet the same machine."""
    start = fmean(run_once(command, kernel("k", result(0))).seconds for _ in range(5))
    smalls = [run_once(command, small) for _ in range(5)]
    cost = run_once(command, large)
    smalls += [run_once(command, small) for _ in range(5)]
    seconds, kilobytes = fmean(run.seconds for run in smalls), fmean(run.kilobytes for run in smalls)
    return (cost.seconds - start) / (seconds - start), cost.kilobytes / kilobytes


def tenfold(gfxc: str) -> Iterator[tuple[str, float, float]]:
    """For each shape: how many times the time, net of start-up, and the memory it takes at ten times the size."""
    for name, (make, size, flags) in SHAPES.items():
        ours, small, large = one_thread(gfxc) + flags, make(size), make(10 * size)
        times, memories = zip(*(growth_in_one_round(ours, small, large) for _ in range(RUNS)), strict=True)
        yield (name, median(times), median(memories))

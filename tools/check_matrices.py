#!/usr/bin/env python3
"""Runs Triton's matrix and attention kernels in the simulator, and compares their results with plain arithmetic.

The interpreter and the simulator share one account of where a matrix's elements lie, so `gfxc check` cannot find a
mistake in it. Triton has its own, and this does.
"""

import argparse
import json
import math
import operator
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Matrix = list[list[float]]
Argument = dict[str, object]

TILE = 128
LDS_KIB = {"gfx950": 160, "gfx1250": 320}
# Twice what rounding to bf16 may lose.
PRECISION = 2**-7
FP4 = [0, 0.5, 1, 1.5, 2, 3, 4, 6]
SCALE_BLOCK = 32


@dataclass
class Problem:
    kernel: str
    groups: list[int]
    arguments: list[Argument]
    # By the index of the argument that points to them.
    expected: dict[int, list[float]]
    # What a result may be off by, besides its own rounding.
    slack: float = 0


def flat(matrix: Sequence[Sequence[float]]) -> list[float]:
    return [element for row in matrix for element in row]


def dot(a: Sequence[float], b: Sequence[float]) -> float:
    return float(sum(map(operator.mul, a, b)))


def times_transposed(a: Matrix, b: Matrix) -> list[float]:
    return [dot(row, column) for row in a for column in b]


def buffer(element: str, rows: Sequence[Sequence[float]]) -> Argument:
    return {"type": element, "buffer": flat(rows)}


def zeros(element: str, count: int) -> Argument:
    return {"type": element, "zeros": count}


def sizes(*values: int) -> list[Argument]:
    return [{"type": "i32", "value": value} for value in values]


def draw(rng: random.Random, rows: int, columns: int, choices: Sequence[int]) -> list[list[int]]:
    return [rng.choices(choices, k=columns) for _ in range(rows)]


def fp8(bits: int) -> float:
    """A normal number in E4M3."""
    return math.ldexp(8 + (bits & 7), (bits >> 3 & 15) - 10) * (-1 if bits & 128 else 1)


def fp8_product(rng: random.Random) -> Problem:
    m, n, k = TILE, 2 * TILE, 384
    near_one = [sign | bits for sign in (0, 128) for bits in range(0x30, 0x48)]
    a, b = draw(rng, m, k, near_one), draw(rng, n, k, near_one)
    values = [[[fp8(bits) for bits in row] for row in matrix] for matrix in (a, b)]
    arguments = [buffer("u8", a), buffer("u8", b), zeros("bf16", m * n), *sizes(m, n, k, k, k, n)]
    return Problem("gemm", [2, 1, 1], arguments, {2: times_transposed(*values)})


def scaled_fp4(pairs: list[int], scales: list[int]) -> list[float]:
    """A row's elements. Its bytes of data and of scales are both padded to that many."""
    nibbles = [pairs[index // 2] >> index % 2 * 4 & 15 for index in range(len(pairs))]
    return [
        math.ldexp(FP4[bits & 7], scales[index // SCALE_BLOCK] - 127) * (-1 if bits & 8 else 1)
        for index, bits in enumerate(nibbles)
    ]


def fp4_product(rng: random.Random) -> Problem:
    m, n, k = TILE, 2 * TILE, 768
    data = [draw(rng, rows, k, range(256)) for rows in (m, n)]
    scales = [draw(rng, rows, k, range(125, 129)) for rows in (m, n)]
    values = [list(map(scaled_fp4, rows, own)) for rows, own in zip(data, scales, strict=True)]
    arguments = [*(buffer("u8", rows) for rows in data + scales), zeros("bf16", m * n), *sizes(n, k)]
    return Problem("mxgemm", [1, 2, 1], arguments, {4: times_transposed(*values)})


def attention(rng: random.Random, width: int = 128) -> Problem:
    """One causal head. The second result is the binary logarithm of each row's sum of weights."""
    length, scale = 2 * TILE, 0.25
    q, k, v = ([[eighths / 8 for eighths in row] for row in draw(rng, length, width, range(-12, 13))] for _ in range(3))
    output, logarithms = [], []
    for index, query in enumerate(q):
        weights = [math.exp(scale * dot(query, key)) for key in k[: index + 1]]
        total = sum(weights)
        output += [dot(weights, column) / total for column in zip(*v, strict=True)]
        logarithms.append(math.log2(total))
    results = [zeros("bf16", length * width), zeros("f32", length)]
    arguments = [*(buffer("bf16", rows) for rows in (q, k, v)), *results, {"type": "f32", "value": scale}]
    # The kernel rounds its weights to bf16.
    return Problem("attn", [2, 1, 1], arguments + sizes(length), {3: output, 4: logarithms}, slack=PRECISION)


# A file gets the first that its name starts with.
PROBLEMS: dict[str, Callable[[random.Random], Problem]] = {
    "triton-fp8gemm": fp8_product,
    "triton-mxfp4": fp4_product,
    "triton-attn-gfx1201": lambda rng: attention(rng, width=64),
    "triton-attn": attention,
}


def mistake(gfxc: str, program: Path, problem: Problem) -> str | None:
    # Triton adds two pointers to scratch memory, which these kernels leave alone.
    arguments = problem.arguments + [zeros("u8", 1)] * 2
    processor, ir = program.stem.rpartition("-")[2], program.with_suffix(".ll").read_text()
    threads = int(re.findall(r'"amdgpu-flat-work-group-size"="\d+,(\d+)"', ir)[0])
    shape = {"groups": problem.groups, "group_size": [threads, 1, 1], "dynamic_lds": LDS_KIB.get(processor, 64) << 10}
    with tempfile.TemporaryDirectory() as folder:
        launch = Path(folder, "launch.json")
        launch.write_text(json.dumps({"kernel": problem.kernel, "args": arguments, **shape}))
        command = [gfxc, "run", str(program), f"-mcpu={processor}", "--launch", str(launch)]
        run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode != 0:
        return run.stderr.strip()
    buffers = json.loads(run.stdout)["buffers"]
    for argument, expected in problem.expected.items():
        for index, (got, wanted) in enumerate(zip(buffers[str(argument)], expected, strict=True)):
            if not isinstance(got, int | float) or abs(got - wanted) > PRECISION * abs(wanted) + problem.slack:
                return f"element {index} of argument {argument} is {got}, not {wanted}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds files such as triton-attn-gfx1250.ll and .hsaco")
    parser.add_argument("--gfxc", default="target/release/gfxc")
    options = parser.parse_args()

    runs = wrong = 0
    for source in sorted(options.folder.glob("*.ll")):
        if name := next(filter(source.name.startswith, PROBLEMS), None):
            problem = PROBLEMS[name](random.Random(1))
            for program in (source, source.with_suffix(".hsaco")):
                what = mistake(options.gfxc, program, problem)
                print(f"{program.name}: {what or 'right'}")
                runs, wrong = runs + 1, wrong + bool(what)
    print(f"runs={runs} wrong={wrong}")
    return int(wrong > 0 or runs == 0)


if __name__ == "__main__":
    sys.exit(main())

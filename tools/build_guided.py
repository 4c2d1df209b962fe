#!/usr/bin/env python3
"""Builds target/release/gfxc with profile-guided optimisation, for `./dev build`.

A first build counts its branches while it compiles the project's own examples, tests and generated programs. No file of
the corpus is among them, so the benchmark's real inputs stay unseen.
"""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import bench_shapes
from bench_real import llvm

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "target/guided"
COUNTING = WORK / "release/gfxc"
COUNTS = WORK / "counts"
PROFILE = WORK / "gfxc.profdata"

WRITTEN = ["web/examples/*.ll", "docs/examples/*.ll", "crate/cli/tests/filetests/**/*.ll"]
PROCESSORS = ["gfx803", "gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"]
RANDOM_PROGRAMS = 150


def build(flag: str, target_folder: Path) -> None:
    # This form of RUSTFLAGS allows a path with spaces.
    flags = "\x1f".join([*os.environ.get("RUSTFLAGS", "").split(), flag])
    command = ["cargo", "build", "--release", "--locked", "-p", "gfxc", "--target-dir", str(target_folder)]
    subprocess.run(command, check=True, cwd=ROOT, env={**os.environ, "CARGO_ENCODED_RUSTFLAGS": flags})


def run(arguments: list[str], text: str = "") -> str:
    """A refusal is no failure, as some tests suit only some processors."""
    done = subprocess.run([COUNTING, *arguments], input=text.encode(), capture_output=True)
    if done.returncode not in (0, 1):
        raise SystemExit(f"gfxc {' '.join(arguments)} crashed:\n{done.stderr.decode()}")
    return done.stdout.decode()


def jobs() -> Iterator[tuple[list[str], str]]:
    for path in (path for pattern in WRITTEN for path in ROOT.glob(pattern)):
        yield from (([str(path), f"-mcpu={processor}"], "") for processor in PROCESSORS)
    for seed in range(RANDOM_PROGRAMS):
        # Each names its own target. Its object then goes to the disassembler.
        yield ["-filetype=obj"], run(["fuzz", "--print", f"--seed={seed}", "--count=1"])
        yield [str(shutil.copy(WORK / "output", WORK / "random.o"))], ""
    for index, (make, size, flags) in enumerate(bench_shapes.SHAPES.values()):
        yield [f"-mcpu={PROCESSORS[index % len(PROCESSORS)]}", *flags], make(size)


def train() -> None:
    shutil.rmtree(COUNTS, ignore_errors=True)
    for arguments, text in jobs():
        # Threads would lose each other's counts.
        run([*arguments, "--threads=1", "-o", str(WORK / "output")], text)
    subprocess.run([llvm("llvm-profdata"), "merge", "-o", PROFILE, COUNTS], check=True)


def main() -> None:
    build(f"-Cprofile-generate={COUNTS}", WORK)
    if not PROFILE.exists() or PROFILE.stat().st_mtime < COUNTING.stat().st_mtime:
        train()
    build(f"-Cprofile-use={PROFILE}", ROOT / "target")


if __name__ == "__main__":
    main()

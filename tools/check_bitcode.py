#!/usr/bin/env python3
"""Holds the bitcode reader to LLVM: each file must give the same code from its bitcode as from its text.

A .ll file is given to llvm-as, and left out if that refuses it. A .bc file's text is llvm-dis's.
"""
from __future__ import annotations

import argparse
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path


def run(command: list[str], data: bytes) -> bytes | None:
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    if done.returncode not in (0, 1):
        print(f"{command[0]} ended with {done.returncode}", file=sys.stderr)
    return done.stdout if done.returncode == 0 else None


def target_flags(text: bytes) -> list[str]:
    """The first of a corpus file's targets."""
    header = re.search(rb"^; TARGET: (.*)", text, re.M)
    values = header[1].decode().split() if header else []
    return [f"-{flag}={value}" for flag, value in zip(["mtriple", "mcpu", "mattr"], values)]


def code(gfxc: str, flags: list[str], data: bytes) -> list[bytes] | None:
    """Comments name values, whose numbers may differ."""
    listing = run([gfxc, "-", "-o", "-", *flags], data)
    return None if listing is None else [line.split(b";")[0].rstrip() for line in listing.splitlines()]


def judge(path: Path, gfxc: str, llvm_as: str, cpu: list[str]) -> str:
    data = path.read_bytes()
    bitcode = data if path.suffix == ".bc" else run([llvm_as], data)
    upgraded = bitcode and run(["llvm-dis-22"], bitcode)
    if not bitcode or not upgraded:
        return "left out, as LLVM refuses them"
    if run([gfxc, "-", "--emit-llvm"], bitcode) is None:
        return "FAILED to be read"
    flags = target_flags(data) or cpu
    ours = code(gfxc, flags, bitcode)
    if path.suffix == ".ll" and ours == code(gfxc, flags, data):
        return "give the same code" if ours else "are refused in both forms"
    if ours != code(gfxc, flags, upgraded):
        return "FAILED to give the same code"
    if not ours:
        return "are refused in both forms"
    return "give the same code" if path.suffix == ".bc" else "are changed by llvm-as, and give the code of llvm-dis's text"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="files, or folders of them")
    parser.add_argument("--gfxc", default="target/release/gfxc")
    parser.add_argument("--llvm-as", default="llvm-as-22")
    parser.add_argument("--mcpu", help="for files that have no TARGET line")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth file")
    options = parser.parse_args()
    found = (file for path in options.paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path]))
    counts: Counter[str] = Counter()
    for file in [file for file in found if file.suffix in (".ll", ".bc")][:: options.every]:
        verdict = judge(file, options.gfxc, options.llvm_as, [f"-mcpu={options.mcpu}"] if options.mcpu else [])
        counts[verdict] += 1
        if verdict.startswith(("FAILED", "are changed")):
            print(f"{file}: {verdict}", flush=True)
    for verdict, count in counts.most_common():
        print(count, verdict)
    sys.exit(not counts or any(verdict.startswith("FAILED") for verdict in counts))


if __name__ == "__main__":
    main()

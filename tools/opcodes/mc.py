"""Runs LLVM 22's llvm-mc on many instructions at once."""

from __future__ import annotations

import re
import shutil
import subprocess
from collections.abc import Sequence

Words = tuple[int, ...]
# Stands between instructions, so that each answer can be matched to its question.
SEPARATOR = ("s_nop 0x77", 0xBF800077)
ENCODING = re.compile(r"\s*(.*?)\s*; encoding: \[(.*)\]")


def wave_size(cpu: str) -> int:
    return 32 if cpu.startswith("gfx125") else 64


def run(cpu: str, flags: list[str], lines: list[str]) -> list[tuple[str, Words] | None]:
    """The first instruction that llvm-mc prints before each separator."""
    program = shutil.which("llvm-mc-22") or "llvm-mc"
    wave = f"-mattr=+wavefrontsize{wave_size(cpu)}"
    command = [program, "-triple=amdgcn", f"-mcpu={cpu}", wave, "-show-encoding", *flags]
    done = subprocess.run(command, input="\n".join(lines), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    answers: list[tuple[str, Words] | None] = []
    answer = None
    for found in filter(None, map(ENCODING.match, done.stdout.splitlines())):
        data = bytes(int(byte, 16) for byte in found[2].split(","))
        words = tuple(int.from_bytes(data[at : at + 4], "little") for at in range(0, len(data), 4))
        if words == (SEPARATOR[1],):
            answers.append(answer)
            answer = None
        elif answer is None:
            answer = (found[1], words)
    if len(answers) * 2 != len(lines):
        raise RuntimeError(f"llvm-mc stopped on {cpu} at or after: {lines[len(answers) * 2]}")
    return answers


def assemble(cpu: str, texts: Sequence[str], flags: Sequence[str] = ()) -> list[tuple[str, Words] | None]:
    """Each instruction as llvm-mc prints and encodes it, or None where it refuses."""
    return run(cpu, list(flags), [line for text in texts for line in (text, SEPARATOR[0])])


def disassemble(cpu: str, instructions: Sequence[Words], flags: Sequence[str] = ()) -> list[str | None]:
    def block(words: Words) -> str:
        return "[" + " ".join(hex(byte) for word in words for byte in word.to_bytes(4, "little")) + "]"

    lines = [line for words in instructions for line in (block(words), block((SEPARATOR[1],)))]
    return [answer and answer[0] for answer in run(cpu, ["--disassemble", *flags], lines)]

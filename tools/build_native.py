#!/usr/bin/env python3
"""Puts what native clang 22 and llc make of each source beside the IR that the page made of it.

The scorer then compares gfxc's code for that IR with the native tool chain's. www-tests/scripts/corpus.ts fills the
folder: NAME.cl or NAME.hip, and NAME.ll, whose first lines give the target and clang's flags.
"""
from __future__ import annotations

import argparse
import re
import shlex
import shutil
import subprocess
from pathlib import Path


def build(source: Path, rocm: str) -> None:
    header = re.match(r"; TARGET: (\S+) (\S+)\n; FLAGS: (.*)", source.with_suffix(".ll").read_text())
    assert header, f"the IR of {source} names no target"
    triple, cpu, flags = header.groups()
    wave_size = 64 if len(cpu) == len("gfx900") else 32
    opencl = [f"--target={triple}", f"-mcpu={cpu}"]
    hip = [f"--offload-arch={cpu}", "--offload-device-only", f"-D__AMDGCN_WAVEFRONT_SIZE={wave_size}"]
    clang = ["clang-22", *(opencl if source.suffix == ".cl" else hip), f"--rocm-path={rocm}", "-O3", *shlex.split(flags)]
    ir = subprocess.run([*clang, "-S", "-emit-llvm", source, "-o", "-"], stdout=subprocess.PIPE, check=True).stdout
    # The page drops the copy of each OpenCL kernel that nothing calls.
    ir = re.sub(rb"(?ms)^define [^\n]*@__clang_ocl_kern_imp_.*?^}\n", b"", ir)
    listing, relocatable = source.with_suffix(".s"), source.with_suffix(".o")
    subprocess.run(["llc-22", "-O3", f"-mcpu={cpu}", "-o", listing], input=ir, check=True)
    assemble = ["llvm-mc-22", f"-triple={triple}", f"-mcpu={cpu}", "-filetype=obj"]
    subprocess.run([*assemble, listing, "-o", relocatable], check=True)
    subprocess.run([shutil.which("ld.lld-22") or "ld.lld", "-shared", relocatable, "-o", source.with_suffix(".hsaco")], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rocm-path", required=True)
    options = parser.parse_args()
    for source in sorted([*options.folder.glob("*.cl"), *options.folder.glob("*.hip")]):
        build(source, options.rocm_path)


if __name__ == "__main__":
    main()

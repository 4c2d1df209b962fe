"""Makes the fuzzers' first inputs from the IR files under some folders: seed.py GFXC OUT FOLDER..."""

import base64
import json
import random
import re
import struct
import subprocess
import sys
import zlib
from pathlib import Path

LARGEST_SEED = 4000
FUNCTIONS_PER_FILE = 2
OBJECTS = 150
TRIPLES = ["amdgcn-amd-amdhsa", "amdgcn-amd-amdhsa", "amdgcn-amd-amdpal", "amdgcn-mesa-mesa3d", "amdgcn--"]
PROCESSORS = ["gfx600", "gfx803", "gfx900", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"]
FUNCTION = re.compile(r"^define .*?^}\n", re.MULTILINE | re.DOTALL)
DEFINITION = re.compile(r"^(?:(?:attributes )?([@%#][\w.]+) = |declare [^@\n]*(@[\w.]+)).*\n", re.MULTILINE)
MACROS = rb""".macro add to, from=2
.irp part, 0, 1
v_add_f32 v[\to + \part], v\from, v0
.endr
.endm
again:
.rept 3
.if 1
add 4
.else
.irpc digit, 12
s_nop \digit
.endr
.endif
.endr
s_cbranch_scc1 again
"""


def small_modules(text: str) -> list[str]:
    """The file if it is small, else a few of its functions, each with the globals and types that it names."""
    header = re.search(r"^; TARGET: (\S+) (\S+)", text, re.MULTILINE)
    triple, cpu = header.groups() if header else (random.choice(TRIPLES), random.choice(PROCESSORS))
    run_line = f"; RUN: llc -mtriple={triple} -mcpu={cpu} -O2\n"
    text = re.sub(r"^\s*;.*\n", "", text, flags=re.MULTILINE)
    if len(text) < LARGEST_SEED // 2:
        return [run_line + text]
    definitions = {found[1] or found[2]: found[0] for found in DEFINITION.finditer(text)}
    functions = [function for function in FUNCTION.findall(text) if len(function) < LARGEST_SEED]
    modules = []
    for function in random.sample(functions, min(len(functions), FUNCTIONS_PER_FILE)):
        names = sorted(set(re.findall(r"[@%#][\w.]+", function)))
        modules.append(run_line + "".join(definitions.get(name, "") for name in names) + function)
    return modules


def launches() -> list[bytes]:
    memory = [{"address": 4096, "bytes": "00ff"}, {"lds_of_group": 0, "address": 0, "bytes": "01"}]
    pointers = [
        {"type": "f32", "buffer": [1.5, "nan", "0x1"]},
        {"type": "i8", "zeros": 8},
        {"type": "u64", "value": 4096},
    ]
    rest = {"groups": [1, 1, 1], "group_size": [4, 1, 1], "exec": 3, "dynamic_lds": 4, "stack": 16, "memory": memory}
    return [
        json.dumps({"kernel": name, "args": [pointer, number], **rest}).encode()
        for name in ["kernel_entry", "function_entry"]
        for pointer in pointers
        for number in [{"type": "i32", "value": 7}, {"type": "u32", "lanes": [1, 2]}]
    ]


def bundles(image: bytes) -> list[bytes]:
    """Plain, and compressed with zlib."""
    plain = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<4Q", 1, 56, len(image), 0) + image
    packed = zlib.compress(plain)
    return [plain, b"CCOB" + struct.pack("<HHIIQ", 2, 0, 24 + len(packed), len(plain), 0) + packed]


def main(gfxc: str, out: str, *folders: str) -> None:
    def run(module: bytes, *flags: str) -> bytes:
        return subprocess.run([gfxc, *flags], input=module, capture_output=True, check=False).stdout

    random.seed(0)
    files = sorted(file for folder in folders for file in Path(folder).rglob("*.ll"))
    modules = [module.encode() for file in files for module in small_modules(file.read_text(errors="replace"))]
    some = random.sample(modules, min(len(modules), OBJECTS))
    links = [run(module, "link").strip() for module in some[:10]]
    links += [file.read_bytes().strip() for file in Path("crate/driver/tests/links").iterdir()]
    insides = [zlib.decompress(base64.urlsafe_b64decode(link.split(b"#v1.")[1] + b"=="), -15) for link in links]
    kinds = [file.read_bytes() for file in Path("crate/cli/tests/source/bitcode").iterdir()]
    seeds = {
        "ir": modules,
        "assembler": [re.sub(rb"(?m)^\s*;.*\n", b"", run(module)) for module in some],
        "elf": [run(module, "-filetype", random.choice(["obj", "hsaco"])) for module in some],
        "bitcode": [subprocess.run(["llvm-as-22"], input=each, capture_output=True).stdout for each in [*some, *kinds]],
        "decoders": [*links, *insides, *launches(), b"#ir=%3B%0A&cpu=gfx900&triple=amdgcn--&mattr=+xnack"],
    }
    seeds["elf"] += [bundle for image in seeds["elf"][:10] for bundle in bundles(image)]
    seeds["assembler"].append(MACROS)
    for target, inputs in seeds.items():
        Path(out, target).mkdir(parents=True)
        for index, seed in enumerate(inputs):
            Path(out, target, str(index)).write_bytes(seed)


if __name__ == "__main__":
    main(*sys.argv[1:])

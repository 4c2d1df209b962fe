"""Prints Triton's assembly of a matrix product for gfx942. It needs no GPU: python3 matmul.py STAGES > matmul.s"""

import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def matmul(a: tl.tensor, b: tl.tensor, c: tl.tensor, depth: tl.tensor) -> None:
    side, step = tl.arange(0, 64), tl.arange(0, 32)
    total = tl.zeros((64, 64), tl.float32)
    for k in range(0, depth, 32):
        rows = tl.load(a + side[:, None] * depth + k + step[None, :])
        columns = tl.load(b + side[None, :] * depth + k + step[:, None])
        total = tl.dot(rows, columns, total)
    tl.store(c + side[:, None] * 64 + side[None, :], total)


signature = {"a": "*fp16", "b": "*fp16", "c": "*fp32", "depth": "i32"}
aligned = {(index,): [["tt.divisibility", 16]] for index in range(4)}
options = {"num_stages": int(sys.argv[1]), "num_warps": 1}
source = ASTSource(matmul, signature, attrs=aligned)
print(triton.compile(source, target=GPUTarget("hip", "gfx942", 64), options=options).asm["amdgcn"])

; groupstaticsize counts all static LDS
; It is asked before either array is used, and still gives their whole
; size: 0x500 bytes.
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a

@tile = internal addrspace(3) global [256 x float] poison, align 16
@flags = internal addrspace(3) global [64 x i32] poison, align 4

define amdgpu_kernel void @size(ptr addrspace(1) %out) {
  %size = call i32 @llvm.amdgcn.groupstaticsize()
  store i32 %size, ptr addrspace(1) %out
  store volatile float 1.0, ptr addrspace(3) @tile
  store volatile i32 1, ptr addrspace(3) @flags
  ret void
}

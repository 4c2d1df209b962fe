; soffset: 0, s32 or s33
; A kernel's slots are absolute, a leaf's start at s32, and a caller's at
; s33. Compare the last operand of each buffer_store_dword.
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900

define amdgpu_kernel void @kernel() {
  %a = alloca i32, addrspace(5)
  store volatile i32 1, ptr addrspace(5) %a
  call void @caller()
  ret void
}

define internal void @caller() noinline {
  %b = alloca i32, addrspace(5)
  call void @leaf()
  store volatile i32 2, ptr addrspace(5) %b
  ret void
}

define internal void @leaf() noinline {
  %c = alloca i32, addrspace(5)
  store volatile i32 3, ptr addrspace(5) %c
  ret void
}

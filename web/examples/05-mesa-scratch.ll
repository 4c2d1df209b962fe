; Mesa: where scratch comes from
; A compute shader copies its scratch base from s[0:1]. Choose "No OS"
; to get relocations instead.
; RUN: llc -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx900

define amdgpu_cs float @main(i32 inreg %index, float %value) {
  %table = alloca [64 x float], addrspace(5)
  %entry = getelementptr float, ptr addrspace(5) %table, i32 %index
  store volatile float %value, ptr addrspace(5) %entry
  %first = load volatile float, ptr addrspace(5) %table
  ret float %first
}

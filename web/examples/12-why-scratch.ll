; Why a variable is in scratch
; %small becomes registers. The frame table says what kept each of the
; other two in memory.
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942

define float @lookup(i32 %i, i32 %j, float %x, ptr addrspace(1) %out) {
  %small = alloca [2 x float], addrspace(5)
  %large = alloca [256 x float], addrspace(5)
  %shared = alloca float, align 16, addrspace(5)
  store float %x, ptr addrspace(5) %small
  %y = load float, ptr addrspace(5) %small
  %to = getelementptr [256 x float], ptr addrspace(5) %large, i32 0, i32 %i
  store float %y, ptr addrspace(5) %to
  store ptr addrspace(5) %shared, ptr addrspace(1) %out
  %from = getelementptr [256 x float], ptr addrspace(5) %large, i32 0, i32 %j
  %z = load float, ptr addrspace(5) %from
  ret float %z
}

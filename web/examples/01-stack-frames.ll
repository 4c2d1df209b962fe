; A kernel, a call and two frames
; The kernel's array stays in scratch because @sum gets its address.
; Hover over a line to see what it became.
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, float %x) {
  %taps = alloca [4 x float], align 16, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %all = insertelement <4 x float> <float 0.0, float 1.0, float 2.0, float 4.0>, float %x, i32 0
  store <4 x float> %all, ptr addrspace(5) %taps
  %sum = call float @sum(ptr addrspace(5) %taps, i32 %id)
  %to = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %sum, ptr addrspace(1) %to
  ret void
}

define internal float @sum(ptr addrspace(5) %taps, i32 %id) noinline {
  %last = alloca float, addrspace(5)
  %index = and i32 %id, 3
  %from = getelementptr float, ptr addrspace(5) %taps, i32 %index
  %tap = load float, ptr addrspace(5) %from
  store volatile float %tap, ptr addrspace(5) %last
  %sum = fadd float %tap, 1.0
  ret float %sum
}

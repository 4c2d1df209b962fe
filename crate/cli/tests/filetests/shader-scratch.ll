; Shaders reach their own scratch as Mesa, PAL and no OS set it up, before and after a call that uses many SGPRs.
; targets: gfx600/none gfx803/mesa gfx900/mesa gfx1030/mesa gfx1030/mesa/wave64 gfx1100/mesa gfx1201/mesa/wave64
; unchecked: @compute @vertex @through_stack
; targets: gfx700/pal gfx900/pal gfx1010/pal gfx1030/pal/wave64 gfx1100/pal gfx1100/pal/wave64 gfx1201/pal
; run: @compute(4096, [0, 9, 2], [1.5, 2.5, 3.5]) == [3, 5, 7]
; run: @vertex(4096, [7, 1], [4, 8]) == [4, 8]
define amdgpu_cs float @compute(i32 inreg %table, i32 %index, float %value) {
  %array = alloca [64 x float], addrspace(5)
  %slot = getelementptr float, ptr addrspace(5) %array, i32 %index
  store volatile float %value, ptr addrspace(5) %slot
  %same = call amdgpu_gfx float @through_stack(i32 %index, float %value)
  %loaded = load volatile float, ptr addrspace(5) %slot
  %sum = fadd float %loaded, %same
  ret float %sum
}

define amdgpu_vs float @vertex(i32 inreg %table, i32 %index, float %value) {
  %array = alloca [64 x float], addrspace(5)
  %slot = getelementptr float, ptr addrspace(5) %array, i32 %index
  store volatile float %value, ptr addrspace(5) %slot
  %loaded = load volatile float, ptr addrspace(5) %slot
  ret float %loaded
}

define amdgpu_gfx float @through_stack(i32 %index, float %value) noinline {
  %array = alloca [64 x float], addrspace(5)
  %slot = getelementptr float, ptr addrspace(5) %array, i32 %index
  store volatile float %value, ptr addrspace(5) %slot
  call void asm sideeffect "s_mov_b64 s[48:49], 0", "~{s48},~{s49}"()
  %loaded = load volatile float, ptr addrspace(5) %slot
  ret float %loaded
}

; A callee that may store runs for live lanes alone, and not at all without any.
; targets: gfx1030/pal
; has: s_wqm_b.*s_and_saveexec_b32 (s\d+), [^\n]*\s+s_cbranch_execz.*s_swappc.*s_mov_b32 exec_lo, .*image_sample
; unchecked: @main
declare hidden amdgpu_gfx void @record(float)

define amdgpu_ps float @main(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u) {
  call amdgpu_gfx void @record(float %u)
  %r = call float @llvm.amdgcn.image.sample.2d.f32.f32(i32 1, float %u, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret float %r
}

; A point sample may finish before an earlier sample, so it waits before it takes over its registers.
; targets: gfx1150/pal gfx1151/pal gfx11-generic/pal
; has: image_sample_lz[^\n]*\s+s_waitcnt vmcnt\(0\)\s+image_sample_lz
; unchecked: @twice
define amdgpu_ps float @twice(<8 x i32> inreg %image, <4 x i32> inreg %sampler, i32 %x, i32 %y) {
  %u = bitcast i32 %x to float
  %a = call <4 x float> @llvm.amdgcn.image.sample.lz.1d.v4f32.f32(i32 15, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %b = call <4 x float> @llvm.amdgcn.image.sample.lz.1d.v4f32.f32(i32 15, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 true, i32 0, i32 0)
  %a0 = extractelement <4 x float> %a, i32 0
  %b3 = extractelement <4 x float> %b, i32 3
  %r = fadd float %a0, %b3
  ret float %r
}

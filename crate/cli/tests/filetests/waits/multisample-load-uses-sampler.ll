; A multisample load goes through the sampler, and so is not in order with a plain load.
; targets: gfx1100/pal
; has: image_load[^\n]*\s+s_waitcnt vmcnt\(0\)\s+image_msaa_load
; unchecked: @twice
define amdgpu_ps float @twice(<8 x i32> inreg %image, <4 x i32> inreg %sampler, i32 %x, i32 %y) {
  %u = bitcast i32 %x to float
  %a = call <4 x float> @llvm.amdgcn.image.load.1d.v4f32.i32(i32 15, i32 %x, <8 x i32> %image, i32 0, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %b = call <4 x float> @llvm.amdgcn.image.msaa.load.2dmsaa.v4f32.i32(i32 1, i32 %x, i32 %y, i32 %x, <8 x i32> %image, i32 0, i32 0)
  %a0 = extractelement <4 x float> %a, i32 0
  %b3 = extractelement <4 x float> %b, i32 3
  %r = fadd float %a0, %b3
  ret float %r
}

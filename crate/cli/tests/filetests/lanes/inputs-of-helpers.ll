; Helper lanes are on before any input is copied.
; targets: gfx900/pal gfx1100/pal
; has: s_wqm_b.*v_\w*mov_b32.*image_sample
; lacks: v_\w*mov_b32.*s_wqm_b
; unchecked: @main
define amdgpu_ps float @main(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %second, float %first) {
  %r = call float @llvm.amdgcn.image.sample.2d.f32.f32(i32 1, float %first, float %second, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret float %r
}

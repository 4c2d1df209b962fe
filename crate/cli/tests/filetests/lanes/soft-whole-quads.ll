; Once a shader has helpers, they stay on for what softwqm names.
; targets: gfx1030/pal
; has: image_sample.*ds_swizzle.*s_and_b32 exec_lo
; unchecked: @main
define amdgpu_ps float @main(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u) {
  %texel = call float @llvm.amdgcn.image.sample.2d.f32.f32(i32 1, float %u, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %bits = bitcast float %texel to i32
  %other = call i32 @llvm.amdgcn.ds.swizzle(i32 %bits, i32 32795)
  %soft = call i32 @llvm.amdgcn.softwqm.i32(i32 %other)
  %r = bitcast i32 %soft to float
  ret float %r
}

; A pixel shader samples a texture
; Sampling needs whole quads, hence s_wqm. The metadata decodes
; SPI_PS_INPUT_ENA.
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030

define amdgpu_ps <4 x float> @main(<8 x i32> inreg %image, <4 x i32> inreg %sampler, <2 x float> %uv) {
  %u = extractelement <2 x float> %uv, i32 0
  %v = extractelement <2 x float> %uv, i32 1
  %texel = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(i32 15, float %u, float %v, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret <4 x float> %texel
}

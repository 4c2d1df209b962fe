; The hardware negates only the accumulator, and a scalar scale would give one byte to every block.
; targets: gfx1250
; has: v_wmma_f32_16x16x32_bf16[^\n]* neg_lo:\[0,0,1\]
; has: v_wmma_scale_f32_16x16x128_f8f6f4 (v\[\d+:\d+\], ){4}v\d+, v\d+ matrix_b_fmt:MATRIX_FMT_FP4
; has: v_swmmac_f32_16x16x64_f16
; has: negated_factor:.*0x80008000.*v_wmma_f32_16x16x32_f16
; unchecked: @negated_factor
define <8 x float> @negated(<16 x bfloat> %a, <16 x bfloat> %b, <8 x float> %c) {
  %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x32.bf16(i1 0, <16 x bfloat> %a, i1 0, <16 x bfloat> %b, i16 1, <8 x float> %c, i1 0, i1 0)
  ret <8 x float> %d
}

define <8 x float> @scaled(<16 x i32> %a, <8 x i32> %b, i32 inreg %scale) {
  %d = call <8 x float> @llvm.amdgcn.wmma.scale.f32.16x16x128.f8f6f4(i32 0, <16 x i32> %a, i32 4, <8 x i32> %b, i16 0, <8 x float> splat (float 3.0), i32 0, i32 0, i32 %scale, i32 0, i32 0, i32 2139062143, i1 0, i1 0)
  ret <8 x float> %d
}

define <8 x float> @sparse(<16 x half> %a, <16 x half> %b) {
  %twice = shufflevector <16 x half> %b, <16 x half> %a, <32 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17, i32 18, i32 19, i32 20, i32 21, i32 22, i32 23, i32 24, i32 25, i32 26, i32 27, i32 28, i32 29, i32 30, i32 31>
  %d = call <8 x float> @llvm.amdgcn.swmmac.f32.16x16x64.f16(i1 0, <16 x half> %a, i1 0, <32 x half> %twice, <8 x float> zeroinitializer, i32 1145324612, i1 0, i1 0)
  ret <8 x float> %d
}

define <8 x float> @negated_factor(<16 x half> %a, <16 x half> %b, <8 x float> %c) {
  %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x32.f16(i1 1, <16 x half> %a, i1 0, <16 x half> %b, i16 0, <8 x float> %c, i1 0, i1 0)
  ret <8 x float> %d
}

; A WMMA and a transcendental run beside the vector instructions after them.
; targets: gfx1250
; has: v_wmma_f32_16x16x32_f16[^\n]*\n(\s*(v_nop|s_delay_alu[^\n]*)\n){4,}\s*v_add_f32
; has: v_sqrt_f32[^\n]*\n(\s*s_delay_alu[^\n]*\n)?\s*v_nop
define float @matrix(<16 x half> %a, <16 x half> %b, <8 x float> %c) {
  %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x32.f16(i1 0, <16 x half> %a, i1 0, <16 x half> %b, i16 0, <8 x float> %c, i1 0, i1 0)
  %first = extractelement <8 x float> %d, i32 0
  %sum = fadd float %first, 1.0
  ret float %sum
}

define float @transcendental(float %x) {
  %root = call float @llvm.amdgcn.sqrt.f32(float %x)
  %sum = fadd float %root, 1.0
  ret float %sum
}

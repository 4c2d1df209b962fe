; The error names the type that this processor takes.
; targets: gfx1100
; refused: argument 1 must be `<16 x half>`, not `<8 x half>`
define <8 x float> @f(<8 x half> %a, <8 x float> %sum) {
  %r = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v8f16(<8 x half> %a, <8 x half> %a, <8 x float> %sum)
  ret <8 x float> %r
}

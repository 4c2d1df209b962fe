; Equal products in different rounding modes are different values.
; targets: gfx900 gfx1201
; has: v_mul_f32.*s_setreg.*v_mul_f32
; unchecked: @spread
define float @spread(float %a, float %b) strictfp {
  %nearest = call float @llvm.experimental.constrained.fmul.f32(float %a, float %b, metadata !"round.dynamic", metadata !"fpexcept.ignore")
  call void @llvm.set.rounding(i32 0)
  %chopped = call float @llvm.experimental.constrained.fmul.f32(float %a, float %b, metadata !"round.dynamic", metadata !"fpexcept.ignore")
  call void @llvm.set.rounding(i32 1)
  %r = call float @llvm.experimental.constrained.fsub.f32(float %nearest, float %chopped, metadata !"round.dynamic", metadata !"fpexcept.ignore")
  ret float %r
}

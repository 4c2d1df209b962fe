; Only the short encoding takes a literal, and it has no room for an inline constant as well.
; targets: gfx700 gfx900
; run: @least([0]) == [-3]
define float @least(i32 %unused) {
  %least = call float @llvm.minnum.f32(float -3.0, float 1.0)
  ret float %least
}

; Only a power of two, or a licence to be inexact, lets a division become a product. 5 times a rounded third is not 5 / 3.
; targets: gfx803 gfx900 gfx1100
; unchecked: @saturated
; run: @exact([5.0, 1.0]) == [1070945621, 1051372203]
; run: @halved([5.0, -3.0]) == [2.5, -1.5]
define i32 @exact(float %x) {
  %quotient = fdiv float %x, 3.0
  %bits = bitcast float %quotient to i32
  ret i32 %bits
}

define double @halved(double %x) {
  %quotient = fdiv double %x, 2.0
  ret double %quotient
}

; The last divisor's reciprocal is a denormal.
define <3 x float> @loose(<3 x float> %x) {
  %quotient = fdiv <3 x float> %x, <float 100.0, float -0.25, float 0x47E0000000000000>, !fpmath !{float 2.5}
  ret <3 x float> %quotient
}

define float @saturated(float %x) {
  %quotient = fdiv float %x, 100.0, !fpmath !{float 2.5}
  %clamped = call float @llvm.amdgcn.fmed3.f32(float %quotient, float 1.0, float 0.0)
  ret float %clamped
}

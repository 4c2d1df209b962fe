; Each rounding direction of llvm.fptrunc.round: inexact on both sides of zero, exact, too large and too small.
; targets: gfx700 gfx900 gfx1100
; unchecked: @up @down @inward @inward_from_double
; run: @nearest([1.0001, 1.0009, -1.0009, 1e6, 1e-10]) == [15360, 15361, 48129, 31744, 0]
; run: @up([1.0001, -1.0009, 1.0, 1e6, -1e6, 1e-10]) == [15361, 48128, 15360, 31744, 64511, 1]
; run: @down([1.0009, -1.0001, 1.0, 1e6, -1e6, -1e-10]) == [15360, 48129, 15360, 31743, 64512, 32769]
; run: @inward([1.0009, -1.0009, 1.0, 1e6]) == [15360, 48128, 15360, 31743]
; run: @inward_from_double([1.0000001, -1.0000001, 1e300]) == [1065353216, -1082130432, 2139095039]
define i32 @nearest(float %x) {
  %rounded = fptrunc float %x to half
  %bits = bitcast half %rounded to i16
  %wide = zext i16 %bits to i32
  ret i32 %wide
}

define i32 @up(float %x) {
  %rounded = call half @llvm.fptrunc.round.f16.f32(float %x, metadata !"round.upward")
  %bits = bitcast half %rounded to i16
  %wide = zext i16 %bits to i32
  ret i32 %wide
}

define i32 @down(float %x) {
  %rounded = call half @llvm.fptrunc.round.f16.f32(float %x, metadata !"round.downward")
  %bits = bitcast half %rounded to i16
  %wide = zext i16 %bits to i32
  ret i32 %wide
}

define i32 @inward(float %x) {
  %rounded = call half @llvm.fptrunc.round.f16.f32(float %x, metadata !"round.towardzero")
  %bits = bitcast half %rounded to i16
  %wide = zext i16 %bits to i32
  ret i32 %wide
}

define i32 @inward_from_double(double %x) {
  %rounded = call float @llvm.fptrunc.round.f32.f64(double %x, metadata !"round.towardzero")
  %bits = bitcast float %rounded to i32
  ret i32 %bits
}

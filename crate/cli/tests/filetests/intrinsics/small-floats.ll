; Conversions to and from 8-bit floats, by instruction where there is one. A decoded value is given as its bits, and
; NaN as -1.
; targets: gfx803 gfx942 gfx950 gfx1201
; run: @e4m3([1, 8, 56, 126, 127, -128, -72]) == [989855744, 1015021568, 1065353216, 1138753536, -1, -2147483648, -1082130432]
; run: @e5m2([1, 60, 123, 124, 125, -4]) == [931135488, 1065353216, 1197473792, 2139095040, -1, -8388608]
; run: @e4m3_fnuz([1, 64, 127, -128]) == [981467136, 1065353216, 1131413504, -1]
; run: @nearest([1.0, 1.0625, 1.1875, 500.0, -0.001953125, 0.0009765625, 0.001]) == [56, 56, 58, 126, -127, 0, 1]
; run: @upward([1.01, -1.01, 60000.0, -70000.0, 1e-30]) == [61, -68, 124, -5, 1]
; run: @from_half([-0.0, 0.000030517578125, -1.0]) == [0, 4, -64]
; unchecked: @e4m3 @e5m2 @e4m3_fnuz @nearest @upward @from_half
define i32 @e4m3(i8 %code) {
  %value = call float @llvm.convert.from.arbitrary.fp.f32.i8(i8 %code, metadata !"Float8E4M3FN")
  %is.nan = fcmp uno float %value, 0.0
  %bits = bitcast float %value to i32
  %r = select i1 %is.nan, i32 -1, i32 %bits
  ret i32 %r
}

define i32 @e5m2(i8 %code) {
  %value = call float @llvm.convert.from.arbitrary.fp.f32.i8(i8 %code, metadata !"Float8E5M2")
  %is.nan = fcmp uno float %value, 0.0
  %bits = bitcast float %value to i32
  %r = select i1 %is.nan, i32 -1, i32 %bits
  ret i32 %r
}

define i32 @e4m3_fnuz(i8 %code) {
  %value = call float @llvm.convert.from.arbitrary.fp.f32.i8(i8 %code, metadata !"Float8E4M3FNUZ")
  %is.nan = fcmp uno float %value, 0.0
  %bits = bitcast float %value to i32
  %r = select i1 %is.nan, i32 -1, i32 %bits
  ret i32 %r
}

define i8 @nearest(float %value) {
  %r = call i8 @llvm.convert.to.arbitrary.fp.i8.f32(float %value, metadata !"Float8E4M3FN", metadata !"round.tonearest", i1 true)
  ret i8 %r
}

define i8 @upward(double %value) {
  %r = call i8 @llvm.convert.to.arbitrary.fp.i8.f64(double %value, metadata !"Float8E5M2", metadata !"round.upward", i1 false)
  ret i8 %r
}

define i8 @from_half(half %value) {
  %r = call i8 @llvm.convert.to.arbitrary.fp.i8.f16(half %value, metadata !"Float8E5M2FNUZ", metadata !"round.towardzero", i1 false)
  ret i8 %r
}

; Fixed-point numbers with four bits after the point, so 24 is 1.5; and the carry-less product.
; targets: gfx700 gfx900 gfx1100/O0
; unchecked: @wide_quotient
; run: @product([24, -24, 1], [32, 40, -1]) == [48, -60, -1]
; run: @clamped_product([24, 100, -100], [32, 100, 100]) == [48, 127, -128]
; run: @clamped_quotient([24, -24, 100, -1], [32, 8, 1, 32]) == [12, -48, 127, -1]
; run: @wide_quotient([48, 7], [32, 1]) == [24, 112]
; run: @carryless([3, 5, 255, 9], [3, 7, 0, -1]) == [5, 27, 0, 7]
define i32 @product(i32 %x, i32 %y) {
  %result = call i32 @llvm.smul.fix.i32(i32 %x, i32 %y, i32 4)
  ret i32 %result
}

define i32 @clamped_product(i8 %x, i8 %y) {
  %result = call i8 @llvm.smul.fix.sat.i8(i8 %x, i8 %y, i32 4)
  %wide = sext i8 %result to i32
  ret i32 %wide
}

define i32 @clamped_quotient(i8 %x, i8 %y) {
  %result = call i8 @llvm.sdiv.fix.sat.i8(i8 %x, i8 %y, i32 4)
  %wide = sext i8 %result to i32
  ret i32 %wide
}

define i64 @wide_quotient(i64 %x, i64 %y) {
  %result = call i64 @llvm.udiv.fix.sat.i64(i64 %x, i64 %y, i32 4)
  ret i64 %result
}

define <2 x i16> @clamped_pair(<2 x i16> %x, <2 x i16> %y) {
  %result = call <2 x i16> @llvm.umul.fix.sat.v2i16(<2 x i16> %x, <2 x i16> %y, i32 1)
  ret <2 x i16> %result
}

define i32 @carryless(i32 %x, i32 %y) {
  %result = call i32 @llvm.clmul.i32(i32 %x, i32 %y)
  ret i32 %result
}

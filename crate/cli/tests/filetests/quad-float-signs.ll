; The sign and the class of an `fp128` need no arithmetic. Bit 0 is for NaN, 1 for infinity, 2 for negative normal or
; zero, and 3 for subnormal.
; targets: gfx900 gfx1201/O0
; run: @classes([0, 0, 65536, 2147418112, 2147418112, 2147450880, -2147483648, -1073741824], [0, 1, 0, 0, 1, 0, 0, 0]) == [0, 8, 0, 2, 1, 1, 4, 4]
; run: @signs([5, -2147483643], [0, -1]) == [-2147483643, 5]
; unchecked: @classes @signs
define i32 @classes(i32 %top, i32 %low) {
  %half = insertelement <4 x i32> zeroinitializer, i32 %top, i32 3
  %bits = insertelement <4 x i32> %half, i32 %low, i32 1
  %x = bitcast <4 x i32> %bits to fp128
  %nan = call i1 @llvm.is.fpclass.f128(fp128 %x, i32 3)
  %infinite = call i1 @llvm.is.fpclass.f128(fp128 %x, i32 516)
  %negative = call i1 @llvm.is.fpclass.f128(fp128 %x, i32 40)
  %subnormal = call i1 @llvm.is.fpclass.f128(fp128 %x, i32 144)
  %a = select i1 %nan, i32 1, i32 0
  %b = select i1 %infinite, i32 2, i32 0
  %c = select i1 %negative, i32 4, i32 0
  %d = select i1 %subnormal, i32 8, i32 0
  %ab = or i32 %a, %b
  %cd = or i32 %c, %d
  %r = or i32 %ab, %cd
  ret i32 %r
}

define i32 @signs(i32 %top, i32 %sign) {
  %bits = insertelement <4 x i32> zeroinitializer, i32 %top, i32 3
  %other.bits = insertelement <4 x i32> zeroinitializer, i32 %sign, i32 3
  %x = bitcast <4 x i32> %bits to fp128
  %other = bitcast <4 x i32> %other.bits to fp128
  %size = call fp128 @llvm.fabs.f128(fp128 %x)
  %signed = call fp128 @llvm.copysign.f128(fp128 %size, fp128 %other)
  %negated = fneg fp128 %signed
  %result = bitcast fp128 %negated to <4 x i32>
  %r = extractelement <4 x i32> %result, i32 3
  ret i32 %r
}

; A dividend of 32 bits is divided in 32 bits, whatever the divisor.
; targets: gfx803 gfx1100
; lacks: v_trunc_f32
; run: @both([100, 100, 100], [7, 4294967296, 4294967303]) == [14002, 100, 100]
define i64 @both(i32 %n, i64 %d) {
  %wide = zext i32 %n to i64
  %quotient = udiv i64 %wide, %d
  %remainder = urem i64 %wide, %d
  %scaled = mul i64 %quotient, 1000
  %r = add i64 %scaled, %remainder
  ret i64 %r
}

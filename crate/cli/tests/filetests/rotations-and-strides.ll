; Shifts that meet become one funnel shift, and rows a constant apart share one multiply.
; targets: gfx600/none gfx900 gfx1030 gfx1100/wave64 gfx1201
; run: @rotate([1, 1073741824, -2147483647]) == [8, 2, 12]
; run: @overlapping([1, 1073741824, -1]) == [8, 4, 7]
; run: @rows([0, 16777217, -9], 3) == [24, 24, -6]
define i32 @rotate(i32 %x) {
  %up = shl i32 %x, 3
  %down = lshr i32 %x, 29
  %sum = add i32 %up, %down
  ret i32 %sum
}

define i32 @overlapping(i32 %x) {
  %up = shl i32 %x, 3
  %down = lshr i32 %x, 28
  %sum = add i32 %up, %down
  ret i32 %sum
}

define i32 @rows(i32 %row, i32 inreg %stride) {
  %first = mul i32 %row, %stride
  %later_row = add i32 %row, 8
  %later = mul i32 %later_row, %stride
  %plain = sub i32 %later, %first
  %is_negative = icmp slt i32 %row, 0
  %twice = shl i32 %later, 1
  %result = select i1 %is_negative, i32 %twice, i32 %plain
  ret i32 %result
}

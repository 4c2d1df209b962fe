; targets: gfx1250
; has: v_add_nc_u64[^\n]*0x7048860ddf79.*v_min_i64
; has: v_add_f64[^\n]*0x3fb999999999999a
; run: @integers([1, -2], [5, 7]) == [5, -14]
define i64 @integers(i64 %a, i64 %b) {
  %product = mul i64 %a, %b
  %sum = add i64 %product, 123456789012345
  %least = call i64 @llvm.smin.i64(i64 %product, i64 %sum)
  ret i64 %least
}

define double @floats(double %x) {
  %sum = fadd double %x, 0x3FB999999999999A
  ret double %sum
}

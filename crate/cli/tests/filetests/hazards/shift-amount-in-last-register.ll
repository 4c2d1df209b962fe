; A 64-bit shift must not read its amount from the wave's last VGPR.
; targets: gfx90a gfx942 gfx950 gfx9-4-generic
; has: v_swap_b32 v\d, v7\s.*v_lshrrev_b64
; lacks: v_lshrrev_b64 v\[\d:\d\], v7,
define i64 @shift(i64 %value, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %amount) {
  %wide = zext i32 %amount to i64
  %r = lshr i64 %value, %wide
  ret i64 %r
}

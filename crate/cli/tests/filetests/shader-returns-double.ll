; A shader returns a double in SGPRs, as it does integers.
; targets: gfx900/pal gfx1100/mesa
; run: @twice(1.25) == [2.5]
define amdgpu_ps double @twice(double inreg %x) {
  %sum = fadd double %x, %x
  ret double %sum
}

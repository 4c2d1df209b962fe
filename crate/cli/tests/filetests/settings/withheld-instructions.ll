; An instruction set that a function turns off is done without.
; targets: gfx942 gfx1100
; lacks: v_pk_|v_dual_
define <4 x float> @sum(<4 x float> %a, <4 x float> %b) "target-features"="-packed-fp32-ops,-vopd" {
  %r = fadd <4 x float> %a, %b
  ret <4 x float> %r
}

; Two VGPRs in one source of a dual-issue pair are one even and one odd on gfx11.
; targets: gfx1100 gfx1151
; has: v_dual_
; lacks: v_dual_\w+ v\d+, v\d*[02468],[^\n]*:: v_dual_\w+ v\d+, v\d*[02468],
; lacks: v_dual_\w+ v\d+, v\d*[13579],[^\n]*:: v_dual_\w+ v\d+, v\d*[13579],
define <4 x float> @products(float %a, float %b, float %c, float %d, float %e, float %f, float %g, float %h) {
  %w = fmul float %a, %e
  %x = fmul float %c, %h
  %y = fmul float %b, %g
  %z = fmul float %d, %f
  %r0 = insertelement <4 x float> poison, float %w, i32 0
  %r1 = insertelement <4 x float> %r0, float %x, i32 1
  %r2 = insertelement <4 x float> %r1, float %y, i32 2
  %r3 = insertelement <4 x float> %r2, float %z, i32 3
  ret <4 x float> %r3
}

; A generic target waits as long as its slowest member: 19 states here, where gfx942 needs 11.
; targets: gfx9-4-generic gfx950
; has: v_mfma_f64[^\n]*\s+s_nop 15\s+s_nop 2\s+v_add_f64
define double @first(double %a, double %b) {
  %all = call <4 x double> @llvm.amdgcn.mfma.f64.16x16x4f64(double %a, double %b, <4 x double> zeroinitializer, i32 0, i32 0, i32 0)
  %x = extractelement <4 x double> %all, i32 1
  %r = fadd double %x, 1.0
  ret double %r
}

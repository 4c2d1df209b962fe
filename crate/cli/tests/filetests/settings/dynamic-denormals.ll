; An exact division needs denormals in its middle steps, and must then give the caller its mode back.
; targets: gfx900 gfx1100
; has: ^divide:.*s_getreg_b32 s\d+, hwreg\(HW_REG_MODE, 4, 2\).*v_fma.*s_setreg_b32 hwreg\(HW_REG_MODE, 4, 2\), s\d+.*v_div_fmas
; run: @flushing(f32 [1.0], 3.0, 4.0) == [0.75]
define internal float @divide(float %a, float %b) noinline "denormal-fp-math"="dynamic,dynamic" {
  %r = fdiv float %a, %b
  ret float %r
}

define amdgpu_kernel void @flushing(ptr addrspace(1) %out, float %a, float %b) "denormal-fp-math-f32"="preserve-sign" {
  %r = call float @divide(float %a, float %b)
  store float %r, ptr addrspace(1) %out
  ret void
}

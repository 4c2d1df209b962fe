; 16-bit interpolation runs with rounding toward zero, and the arithmetic after it does not.
; targets: gfx900/pal gfx1030/pal
; has: hwreg\(HW_REG_MODE, 2, 2\), 3\s+(s_nop 0\s+)?v_interp_p2\w*_f16[^\n]*\s+(s_nop 0\s+)?s_setreg_imm32_b32 hwreg\(HW_REG_MODE, 2, 2\), 0.*v_mul_f16
; unchecked: @colour
define amdgpu_ps half @colour(i32 inreg %primitive, <2 x float> %centre) {
  %i = extractelement <2 x float> %centre, i32 0
  %j = extractelement <2 x float> %centre, i32 1
  %partial = call float @llvm.amdgcn.interp.p1.f16(float %i, i32 1, i32 2, i1 true, i32 %primitive)
  %value = call half @llvm.amdgcn.interp.p2.f16(float %partial, float %j, i32 1, i32 2, i1 true, i32 %primitive)
  %r = fmul half %value, %value
  ret half %r
}

; The mode must not change under the last vector instructions, and a status is right only once the ALUs are idle.
; targets: gfx1250
; has: v_nop\s+v_nop\s+s_setreg_b32.*s_wait_alu[^\n]*\s+s_getreg_b32
; unchecked: @swap
define i32 @swap(i32 inreg %mode) {
  call void @llvm.amdgcn.s.setreg(i32 2049, i32 %mode)
  %status = call i32 @llvm.amdgcn.s.getreg(i32 63490)
  ret i32 %status
}

; Before gfx9 the code itself must repeat a GWS operation that was refused.
; targets: gfx600/none gfx803
; has: (\.LBB\w+): ; loop header, depth 1\s+(s_mov_b32 m0, 0\s+)?s_setreg_imm32_b32 hwreg\(HW_REG_TRAPSTS, 8, 1\), 0.*ds_gws_init[^\n]*\s+s_waitcnt.*s_getreg_b32.*s_cbranch_scc1
; unchecked: @start @acquire
define amdgpu_kernel void @start(i32 %waves) {
  call void @llvm.amdgcn.ds.gws.init(i32 %waves, i32 3)
  ret void
}

define amdgpu_kernel void @acquire() {
  call void @llvm.amdgcn.ds.gws.sema.p(i32 0)
  ret void
}

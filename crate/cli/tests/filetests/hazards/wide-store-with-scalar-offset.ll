; The data of a wide buffer store outlives it by one wait state, even when an SGPR holds its offset.
; targets: gfx942 gfx950
; has: buffer_store_dwordx4 [^\n]*, s\d+ offen\s+s_nop 0\s+;;#ASMSTART
; unchecked: @overwrite
define void @overwrite(ptr addrspace(8) inreg %buffer, i32 inreg %offset, <4 x i32> %data, i32 %at) {
  call void @llvm.amdgcn.raw.ptr.buffer.store.v4i32(<4 x i32> %data, ptr addrspace(8) %buffer, i32 %at, i32 %offset, i32 0)
  call void asm sideeffect "v_mov_b32 v2, 0", "~{v2}"()
  ret void
}

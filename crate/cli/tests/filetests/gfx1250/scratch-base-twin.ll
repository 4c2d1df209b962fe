; The base of flat scratch may be read as what was just written to s102, by inline assembly too.
; targets: gfx1250
; has: s_mov_b32 s102, 0.*s_wait_alu depctr_sa_sdst\(0\) depctr_va_sdst\(0\).*src_flat_scratch_base_lo
; unchecked: @to_flat
define ptr @to_flat(ptr addrspace(5) %private) {
  %same = call ptr addrspace(5) asm sideeffect "s_mov_b32 s102, 0", "=v,0,~{s102}"(ptr addrspace(5) %private)
  %flat = addrspacecast ptr addrspace(5) %same to ptr
  ret ptr %flat
}

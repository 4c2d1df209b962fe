; A store whose address faults is replayed, so its registers stay as they are until it is past translation.
; targets: gfx1250
; has: global_store_b32 [^\n]*v2.*s_wait_xcnt 0x0.*ASMSTART
define void @overwrite(ptr addrspace(1) %out, i32 %value) {
  store i32 %value, ptr addrspace(1) %out
  call void asm sideeffect "", "~{v2}"()
  ret void
}

; Each access is over before the next instruction.
; targets: gfx900/+precise-memory gfx1030/+precise-memory gfx1201/+precise-memory
; has: global_store[^\n]*\s+s_wait.*global_store[^\n]*\s+s_wait
; lacks: (load|store)_\w+ [^\n]*\n\t(v_|global|s_end|s_load)
define amdgpu_kernel void @both(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %x) {
  store i32 %x, ptr addrspace(1) %p
  store i32 %x, ptr addrspace(1) %q
  ret void
}

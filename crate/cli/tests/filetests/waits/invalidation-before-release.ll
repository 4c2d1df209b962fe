; An invalidation counts as a load on gfx12, and a release waits for it.
; targets: gfx1201 gfx1201/cumode
; has: global_inv scope:SCOPE_DEV\s+s_wait_loadcnt 0x0.*global_store
define amdgpu_kernel void @pass_on(ptr addrspace(1) %flag) {
  fence syncscope("agent") acquire
  store atomic i32 1, ptr addrspace(1) %flag syncscope("workgroup") release, align 4
  ret void
}

; Scalar and vector memory are not ordered, so a load ends before a store that may hit it, and not before one that
; cannot.
; targets: gfx900 gfx942 gfx1100 
; has: ^reset:.*s_load_\w+ s\d+, s\[\d+:\d+\], 0x40\n[^g]*(lgkmcnt\(0\)|kmcnt 0x0).*global_store[^\n]*offset:64.*^apart:
; has: ^apart:.*s_load_\w+ s\d+, s\[\d+:\d+\], 0x40\s+(v_[^\n]*\s+)*global_store
define amdgpu_kernel void @reset(ptr addrspace(1) %p) {
  %counter = getelementptr i32, ptr addrspace(1) %p, i32 16
  %old = load i32, ptr addrspace(1) %counter
  store i32 0, ptr addrspace(1) %counter
  store i32 %old, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @apart(ptr addrspace(1) noalias %p, ptr addrspace(1) noalias %q) {
  %counter = getelementptr i32, ptr addrspace(1) %p, i32 16
  %old = load i32, ptr addrspace(1) %counter
  store volatile i32 0, ptr addrspace(1) %q
  store volatile i32 %old, ptr addrspace(1) %q
  ret void
}

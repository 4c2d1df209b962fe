; After a barrier another wave may overwrite what a scalar load has yet to read.
; targets: gfx90a gfx1030 gfx1201
; has: s_load_\w+ s\d+, s\[\d+:\d+\], 0x40\s.*(lgkmcnt\(0\)|kmcnt 0x0).*s_barrier
define amdgpu_kernel void @read_first(ptr addrspace(1) %p, ptr addrspace(1) %out) {
  %shared = getelementptr i32, ptr addrspace(1) %p, i32 16
  %old = load i32, ptr addrspace(1) %shared
  call void @llvm.amdgcn.s.barrier()
  store i32 %old, ptr addrspace(1) %out
  ret void
}

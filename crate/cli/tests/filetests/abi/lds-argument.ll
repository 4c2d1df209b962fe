; A kernel with an LDS argument is told how much LDS was added at launch.
; targets: gfx942
; has: hidden_dynamic_lds_size
define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(3) %shared) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %groups = load i32, ptr addrspace(4) %hidden
  store i32 %groups, ptr addrspace(1) %out
  ret void
}

; The command line wins over the module, with a note.
; targets: gfx90a/+xnack
; says: made for -xnack, and is compiled for +xnack
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  store i32 1, ptr addrspace(1) %p
  ret void
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"amdgpu.xnack", i32 0}
!1 = !{i32 1, !"amdgpu.sramecc", i32 1}

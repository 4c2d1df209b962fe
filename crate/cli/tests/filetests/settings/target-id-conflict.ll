; A code object has one XNACK mode.
; targets: gfx90a
; refused: @k asks for +xnack, but the rest of the module for -xnack
define amdgpu_kernel void @k(ptr addrspace(1) %p) "target-features"="+xnack" {
  store i32 1, ptr addrspace(1) %p
  ret void
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"amdgpu.xnack", i32 0}
!1 = !{i32 1, !"amdgpu.sramecc", i32 1}

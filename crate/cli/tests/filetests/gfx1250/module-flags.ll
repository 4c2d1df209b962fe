; IREE states SRAM ECC, which this processor's target ID does not have.
; targets: gfx1250
; has: amdhsa--gfx1250"
define amdgpu_kernel void @store(ptr addrspace(1) %out) {
  store i32 1, ptr addrspace(1) %out
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdgpu.sramecc", i32 1}

; An entry point has one block of dynamic VGPRs, and the blocks set the occupancy.
; targets: gfx1201/pal
; says: @main uses 101 VGPRs, but with dynamic VGPRs a wave starts with 16
; has: Occupancy: 13
define amdgpu_cs void @main(ptr addrspace(1) %p) "target-features"="+dynamic-vgpr" {
  call void asm sideeffect "", "~{v100}"()
  store i32 1, ptr addrspace(1) %p
  ret void
}

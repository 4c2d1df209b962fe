; What a processor cannot do without is not dropped in silence.
; targets: gfx1100/-gfx10-insts
; refused: it is part of what gfx1100 is
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  store i32 1, ptr addrspace(1) %p
  ret void
}

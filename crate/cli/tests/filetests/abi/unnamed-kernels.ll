; A kernel without a name gets one, in its symbols and in the metadata alike.
; targets: gfx900 gfx1100/pal
; has: ^__unnamed_0:.*^__unnamed_:
; lacks: ^"":|!str ''
define amdgpu_kernel void @0(ptr addrspace(1) %p) {
  store i32 1, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @""(ptr addrspace(1) %p) {
  store i32 2, ptr addrspace(1) %p
  ret void
}

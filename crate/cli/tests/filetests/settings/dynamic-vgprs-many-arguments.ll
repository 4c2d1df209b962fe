; Where s33 carries an argument, the frame is found from another register.
; targets: gfx1201/pal
; has: s_cselect_b32 s105, 0x380, 0
define amdgpu_cs void @main(<32 x i32> inreg %first, i32 inreg %x, i32 inreg %y, ptr addrspace(1) %p) "amdgpu-dynamic-vgpr-block-size"="32" {
  %slot = alloca i32, addrspace(5)
  store volatile i32 %y, ptr addrspace(5) %slot
  %r = load volatile i32, ptr addrspace(5) %slot
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; The registers that PAL programs turn on every id that the code counts past.
; targets: gfx803/pal gfx1030/pal gfx1201/pal
; has: COMPUTE_PGM_RSRC2\)': 0x\w*3[89a-f]\w$
define amdgpu_kernel void @depth(ptr addrspace(1) %out) {
  %slot = alloca i32, addrspace(5)
  %z = call i32 @llvm.amdgcn.workgroup.id.z()
  store volatile i32 %z, ptr addrspace(5) %slot
  %back = load volatile i32, ptr addrspace(5) %slot
  store i32 %back, ptr addrspace(1) %out
  ret void
}

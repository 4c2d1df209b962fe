; An attribute that cannot hold is ignored, as in llc, but with a note.
; targets: gfx900
; says: "amdgpu-waves-per-eu"="99" on @k is ignored
define amdgpu_kernel void @k(ptr addrspace(1) %p) "amdgpu-waves-per-eu"="99" {
  store i32 1, ptr addrspace(1) %p
  ret void
}

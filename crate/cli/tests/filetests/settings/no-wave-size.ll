; To turn both wave sizes off leaves the default.
; targets: gfx1030 gfx1201
; has: wavefront_size: 32
define amdgpu_kernel void @k(ptr addrspace(1) %p) "target-features"="-wavefrontsize64,-wavefrontsize32" {
  store i32 1, ptr addrspace(1) %p
  ret void
}

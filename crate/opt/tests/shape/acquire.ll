; After an acquire, another work-group may have written anything.
; has: fence
; lacks: noclobber
define amdgpu_kernel void @k(ptr addrspace(1) noalias %data, ptr addrspace(1) noalias %out) {
  fence syncscope("agent") acquire
  %x = load i32, ptr addrspace(1) %data
  store i32 %x, ptr addrspace(1) %out
  ret void
}

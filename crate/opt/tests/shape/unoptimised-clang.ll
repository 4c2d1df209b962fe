; Variables as clang emits them at -O0 leave no trace, and the pointer that they held turns out to be global.
; has: %slot = getelementptr inbounds i8, ptr addrspace(1) %out
; has: store i32 %n, ptr addrspace(1) %slot
; lacks: alloca
; lacks: addrspacecast
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %cell = alloca ptr, addrspace(5)
  %cell.flat = addrspacecast ptr addrspace(5) %cell to ptr
  %reference = alloca ptr, addrspace(5)
  store ptr %cell.flat, ptr addrspace(5) %reference
  %out.flat = addrspacecast ptr addrspace(1) %out to ptr
  store ptr %out.flat, ptr %cell.flat
  %cell.again = load ptr, ptr addrspace(5) %reference
  %base = load ptr, ptr %cell.again
  %slot = getelementptr inbounds i32, ptr %base, i32 %n
  store i32 %n, ptr %slot
  ret void
}

; Loads at i and i + 1 share a base and merge. Only a load that no store may have changed is marked.
; has: load <2 x float>
; has: !amdgpu.noclobber
; has: store float
; has: load float, ptr addrspace(1) %other, align 4
; lacks: %other, align 4, !amdgpu.noclobber
define amdgpu_kernel void @k(ptr addrspace(1) noalias %in, ptr addrspace(1) %out, ptr addrspace(1) %other, i32 %i) {
  %j = add nsw i32 %i, 1
  %p = getelementptr inbounds float, ptr addrspace(1) %in, i32 %i
  %q = getelementptr inbounds float, ptr addrspace(1) %in, i32 %j
  %a = load float, ptr addrspace(1) %p
  store float %a, ptr addrspace(1) %out
  %b = load float, ptr addrspace(1) %q
  %c = load float, ptr addrspace(1) %other
  %sum = fadd float %b, %c
  store float %sum, ptr addrspace(1) %other
  ret void
}

; Indices row + k and row + (k + 1) are neighbours, though no constant stands at the top of either.
; has: load <2 x float>
define float @f(ptr addrspace(1) %in, i32 %row, i32 %k) {
  %first = add nsw i32 %row, %k
  %p = getelementptr inbounds float, ptr addrspace(1) %in, i32 %first
  %a = load float, ptr addrspace(1) %p
  %odd = or disjoint i32 %k, 1
  %second = add nsw i32 %odd, %row
  %q = getelementptr inbounds float, ptr addrspace(1) %in, i32 %second
  %b = load float, ptr addrspace(1) %q
  %sum = fadd float %a, %b
  ret float %sum
}

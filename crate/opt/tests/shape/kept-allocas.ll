; An alloca that cannot move stays as it was written, and says why.
; has: %watched = alloca float, i32 4, align 4
; has: kept [Volatile, Escapes, Indexed, Dynamic]
; lacks: %small = alloca
declare void @take(ptr addrspace(5))

define float @f(i32 %i) {
  %watched = alloca float, i32 4, addrspace(5)
  %passed = alloca i32, addrspace(5)
  %large = alloca [100 x float], addrspace(5)
  %small = alloca [4 x float], addrspace(5)
  %sized = alloca i32, i32 %i, addrspace(5)
  store volatile float 1.0, ptr addrspace(5) %watched
  call void @take(ptr addrspace(5) %passed)
  store i32 0, ptr addrspace(5) %sized
  %in.large = getelementptr float, ptr addrspace(5) %large, i32 %i
  %in.small = getelementptr float, ptr addrspace(5) %small, i32 %i
  %x = load float, ptr addrspace(5) %in.large
  store float %x, ptr addrspace(5) %in.small
  %y = load float, ptr addrspace(5) %small
  ret float %y
}

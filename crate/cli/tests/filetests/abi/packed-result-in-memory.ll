; A packed struct that is returned in memory lies wherever it can be stored.
; targets: gfx700 gfx803 gfx1100/mesa
; run: @k(i32 [0], 9) == [9]
define internal <{ i8, i32, [50 x i32] }> @make(i32 %x) noinline {
  %r = insertvalue <{ i8, i32, [50 x i32] }> zeroinitializer, i32 %x, 1
  ret <{ i8, i32, [50 x i32] }> %r
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
  %odd = alloca [3 x i8], addrspace(5)
  store volatile i8 0, ptr addrspace(5) %odd
  %all = call <{ i8, i32, [50 x i32] }> @make(i32 %x)
  %r = extractvalue <{ i8, i32, [50 x i32] }> %all, 1
  store i32 %r, ptr addrspace(1) %out
  ret void
}

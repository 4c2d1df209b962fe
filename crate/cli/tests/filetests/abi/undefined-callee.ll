; Counts that rest on a guess say so.
; targets: gfx942
; says: calls @elsewhere without defining it
; unchecked: @k
declare void @elsewhere()

define amdgpu_kernel void @k() {
  call void @elsewhere()
  ret void
}

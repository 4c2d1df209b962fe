; Arguments on the stack
; What does not fit in v0 to v30 lies past the caller's frame, and counts
; in the callee's.
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030

define internal i32 @callee(<32 x i32> %many, i32 %extra) noinline {
  %last = extractelement <32 x i32> %many, i32 31
  %sum = add i32 %last, %extra
  ret i32 %sum
}

define amdgpu_kernel void @caller(ptr addrspace(1) %out) {
  %sum = call i32 @callee(<32 x i32> zeroinitializer, i32 7)
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

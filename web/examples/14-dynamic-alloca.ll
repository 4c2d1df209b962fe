; A frame with no bound
; The alloca's size is known only at run time, so s32 moves and the frame
; size is only a minimum.
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100

define amdgpu_gfx void @grow(i32 inreg %count) {
  %items = alloca i32, i32 %count, addrspace(5)
  store volatile i32 0, ptr addrspace(5) %items
  ret void
}

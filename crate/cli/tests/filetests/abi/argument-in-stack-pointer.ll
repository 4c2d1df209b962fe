; A call needs s32 for the stack pointer.
; targets: gfx1100/pal
; refused: an argument arrives in s32
declare amdgpu_gfx void @callee(i32)

define amdgpu_cs void @main(<32 x i32> inreg %first, i32 inreg %x) {
  call amdgpu_gfx void @callee(i32 %x)
  ret void
}

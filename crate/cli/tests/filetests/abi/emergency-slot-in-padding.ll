; In a frame of over 4 KB the emergency slot takes padding, so the frame is no larger than llc's: 16 + 8,000 bytes.
; targets: gfx900/pal gfx1100/pal
; has: stack_frame_size_in_bytes: 0x1f50
define amdgpu_gfx i32 @large(i32 %x) {
  %small = alloca i32, addrspace(5)
  %array = alloca [2000 x i32], align 16, addrspace(5)
  store volatile i32 %x, ptr addrspace(5) %small
  store volatile i32 %x, ptr addrspace(5) %array
  %back = load volatile i32, ptr addrspace(5) %small
  ret i32 %back
}

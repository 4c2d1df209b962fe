; A frame pointer is kept, a frame is realigned, and a large one is reported, when attributes ask.
; targets: gfx900 gfx1100
; has: ^kept:[^:]*s_mov_b32 s33, s32
; has: ^aligned:[^:]*s_and_b32 s33, s33, (0xffffe000|0xffffff80)
; says: the frame of @aligned takes
define i32 @kept(i32 %x) "frame-pointer"="all" {
  ret i32 %x
}

define i32 @aligned(i32 %x) alignstack(128) "warn-stack-size"="64" {
  %slot = alloca i32, addrspace(5)
  store volatile i32 %x, ptr addrspace(5) %slot
  %r = load volatile i32, ptr addrspace(5) %slot
  ret i32 %r
}

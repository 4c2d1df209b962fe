; `amdgpu_gfx` may destroy s34, by which a realigned frame finds its way back.
; targets: gfx900/pal gfx1100/pal
; unchecked: @inner @outer
; run: @outer([1, 2, 3]) == [2, 4, 6]
define amdgpu_gfx i32 @inner(i32 %x) noinline {
  call void asm sideeffect "s_mov_b32 s34, 1", "~{s34}"()
  ret i32 %x
}

define amdgpu_gfx i32 @outer(i32 %x) {
  %slot = alloca i32, align 64, addrspace(5)
  store volatile i32 %x, ptr addrspace(5) %slot
  %y = call amdgpu_gfx i32 @inner(i32 %x)
  %z = load volatile i32, ptr addrspace(5) %slot
  %sum = add i32 %y, %z
  ret i32 %sum
}

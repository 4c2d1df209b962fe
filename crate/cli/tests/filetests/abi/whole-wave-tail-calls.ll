; A whole-wave function gives exec back before it jumps, and may be jumped to.
; targets: gfx900/pal gfx1030/pal gfx1201/wave64/pal gfx1250/pal
; run: @jumps_in([1, 2, 3]) == [9, 9, 30]
; lacks: s_swappc
define amdgpu_gfx i32 @tripled(i32 %x) noinline {
  %r = mul i32 %x, 3
  ret i32 %r
}

define amdgpu_gfx_whole_wave i32 @jumps_out(i1 %active, i32 %x) {
  %own = select i1 %active, i32 %x, i32 7
  %next = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %own, i32 177, i32 15, i32 15, i1 true)
  %sum = add i32 %own, %next
  %r = tail call amdgpu_gfx i32 @tripled(i32 %sum)
  ret i32 %r
}

define amdgpu_gfx i32 @jumps_in(i32 %x) {
  %r = tail call i32 (ptr, ...) @llvm.amdgcn.call.whole.wave(ptr @jumps_out, i32 %x)
  ret i32 %r
}

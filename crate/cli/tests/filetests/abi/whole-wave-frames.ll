; The other lanes get their registers back from a far, realigned or dynamic frame, and after spills and unknown callees.
; targets: gfx700/pal gfx908/pal gfx90a/pal gfx1030/pal/+enable-flat-scratch gfx1100/wave64/pal gfx1201/pal/O0
; run: @far(0, [1, 2, 3]) == [1, 2, 3]
; run: @dynamic(0, [1, 2, 3], 1) == [2, 4, 6]
define weak amdgpu_gfx i32 @elsewhere(i32 %x) {
  call void asm sideeffect "v_mov_b32 v1, 0\0Av_mov_b32 v55, 0", "~{v1},~{v55}"()
  ret i32 %x
}

define amdgpu_gfx_whole_wave i32 @far(i1 %active, i32 %x) {
  %array = alloca [1100 x i32], align 64, addrspace(5)
  %last = getelementptr i32, ptr addrspace(5) %array, i32 1099
  store volatile i32 %x, ptr addrspace(5) %last
  call void asm sideeffect "v_mov_b32 v40, 0\0Av_mov_b32 v2, 0", "~{v2},~{v40},~{s[4:29]},~{s[36:39]}"()
  %r = load volatile i32, ptr addrspace(5) %last
  ret i32 %r
}

define amdgpu_gfx_whole_wave i32 @dynamic(i1 %active, i32 %x, i32 inreg %n) {
  %few = and i32 %n, 3
  %count = add i32 %few, 1
  %array = alloca i32, i32 %count, addrspace(5)
  %own = select i1 %active, i32 %x, i32 7
  store volatile i32 %own, ptr addrspace(5) %array
  %y = call amdgpu_gfx i32 @elsewhere(i32 %own)
  %z = load volatile i32, ptr addrspace(5) %array
  %r = add i32 %y, %z
  ret i32 %r
}

define amdgpu_gfx_whole_wave <32 x i32> @spills(i1 %active, <32 x i32> %a, <8 x i32> %b) "amdgpu-num-vgpr"="40" {
  call void asm sideeffect "", "~{v[0:31]}"()
  %wide = shufflevector <8 x i32> %b, <8 x i32> poison, <32 x i32> zeroinitializer
  %r = add <32 x i32> %a, %wide
  ret <32 x i32> %r
}

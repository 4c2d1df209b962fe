; A whole-wave function sees which lanes called it, computes in all, and gives the others their registers back.
; targets: gfx900/pal gfx908/pal gfx90a/pal gfx1030/pal gfx1100/wave64/pal gfx1201/pal gfx1201/pal/O0 gfx1250/pal
; run: @main(i32 [1, 2, 3, 4], 100) == [206, 2, 210, 4]
; has: s_xor_saveexec_b.. s.*36.*, -1
define amdgpu_gfx_whole_wave i32 @with_neighbour(i1 %active, i32 %x, i32 inreg %others) {
  %own = select i1 %active, i32 %x, i32 %others
  %next = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %own, i32 177, i32 15, i32 15, i1 true)
  call void asm sideeffect "", "~{v3},~{v40},~{v49},~{s20}"()
  %sum = add i32 %own, %next
  ret i32 %sum
}

define amdgpu_gfx i32 @doubled(i32 %x) noinline {
  call void asm sideeffect "", "~{v1},~{v2},~{v5}"()
  %r = shl i32 %x, 1
  ret i32 %r
}

; Its callees run in all lanes, so it saves what they destroy too.
define amdgpu_gfx_whole_wave i32 @calling(i1 %active, i32 %x, i1 %on.stack, i32 inreg %others) {
  %own = select i1 %active, i32 %x, i32 %others
  %twice = call amdgpu_gfx i32 @doubled(i32 %own)
  %sum = tail call i32 (ptr, ...) @llvm.amdgcn.call.whole.wave(ptr @with_neighbour, i32 %twice, i32 inreg 0)
  %r = select i1 %on.stack, i32 %sum, i32 0
  ret i32 %r
}

define amdgpu_kernel void @main(ptr addrspace(1) %p, i32 %others) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %id
  %x = load i32, ptr addrspace(1) %at
  %is.odd = trunc i32 %id to i1
  br i1 %is.odd, label %done, label %even
even:
  %y = add i32 %x, 2
  %sum = call i32 (ptr, ...) @llvm.amdgcn.call.whole.wave(ptr @calling, i32 %y, i1 true, i32 inreg %others)
  br label %done
done:
  %r = phi i32 [ %x, %entry ], [ %sum, %even ]
  store i32 %r, ptr addrspace(1) %at
  ret void
}

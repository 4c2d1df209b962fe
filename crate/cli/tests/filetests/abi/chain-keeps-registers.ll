; A chain function hands on the inactive lanes that its whole-wave code borrows, and `amdgpu_cs_chain_preserve` does
; not put back the arguments that it passes on.
; targets: gfx1030/pal gfx1100/pal gfx1201/pal
; run: @main(i32 [0, 0]) == [17, 16]
; has: ^borrows:.*s_xor_saveexec_b32 (s\d+), -1\s+(scratch|buffer)_store\w+ (off, )?v8,.*^last:
; unchecked: @adds @borrows @last
define amdgpu_cs void @main(ptr addrspace(1) inreg %p) {
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  call void (ptr, i32, ptr addrspace(1), i32, i32, ...) @llvm.amdgcn.cs.chain(ptr @adds, i32 3, ptr addrspace(1) inreg %p, i32 %lane, i32 0)
  unreachable
}

define amdgpu_cs_chain_preserve void @adds(ptr addrspace(1) inreg %p, i32 %x) {
  %y = add i32 %x, 16
  call void (ptr, i32, ptr addrspace(1), i32, i32, ...) @llvm.amdgcn.cs.chain(ptr @borrows, i32 3, ptr addrspace(1) inreg %p, i32 %y, i32 0)
  unreachable
}

define amdgpu_cs_chain void @borrows(ptr addrspace(1) inreg %p, i32 %x) {
  %all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 0)
  call void asm sideeffect "", "~{v[0:7]}"()
  %next = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %all, i32 177, i32 15, i32 15, i1 true)
  %y = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %next)
  call void (ptr, i32, ptr addrspace(1), i32, i32, ...) @llvm.amdgcn.cs.chain(ptr @last, i32 3, ptr addrspace(1) inreg %p, i32 %y, i32 0)
  unreachable
}

define amdgpu_cs_chain void @last(ptr addrspace(1) inreg %p, i32 %x) {
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %lane
  store i32 %x, ptr addrspace(1) %at
  ret void
}

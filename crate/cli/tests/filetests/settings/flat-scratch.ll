; The stack is reached without a descriptor, in entry points and their callees.
; targets: gfx900/+enable-flat-scratch gfx90a/+enable-flat-scratch gfx1010/+enable-flat-scratch gfx1030/pal/+enable-flat-scratch
; has: (flat_scratch_lo|FLAT_SCR_LO).*scratch_store_dword
; lacks: buffer_(load|store)
; run: @outer(i32 [0, 0], 5) == [6, 6]
define amdgpu_kernel void @outer(ptr addrspace(1) %out, i32 %x) {
  %slot = alloca i32, addrspace(5)
  store i32 %x, ptr addrspace(5) %slot
  %r = call i32 @inner(ptr addrspace(5) %slot)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %at
  ret void
}

define internal i32 @inner(ptr addrspace(5) %from) noinline {
  %own = alloca i32, addrspace(5)
  %x = load i32, ptr addrspace(5) %from
  store volatile i32 %x, ptr addrspace(5) %own
  %y = load volatile i32, ptr addrspace(5) %own
  %r = add i32 %y, 1
  ret i32 %r
}

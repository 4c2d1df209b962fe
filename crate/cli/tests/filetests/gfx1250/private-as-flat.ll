; A flat address of private memory holds the lane's number, and has no aperture.
; targets: gfx1250 gfx1250/O0
; has: src_flat_scratch_base_lo
; lacks: src_private_base
; run: @through_flat(i32 [1, 2, 3]) == [12, 13, 14]
define amdgpu_kernel void @through_flat(ptr addrspace(1) %data) {
  %slot = alloca i32, addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i32, ptr addrspace(1) %data, i32 %lane
  %value = load i32, ptr addrspace(1) %place
  store volatile i32 %value, ptr addrspace(5) %slot
  %flat = addrspacecast ptr addrspace(5) %slot to ptr
  %result = call i32 @bump(ptr %flat)
  store i32 %result, ptr addrspace(1) %place
  ret void
}

define internal i32 @bump(ptr %flat) noinline {
  %old = atomicrmw add ptr %flat, i32 10 syncscope("agent") monotonic
  %is.private = call i1 @llvm.amdgcn.is.private(ptr %flat)
  br i1 %is.private, label %private, label %other
private:
  %slot = addrspacecast ptr %flat to ptr addrspace(5)
  %new = load volatile i32, ptr addrspace(5) %slot
  %result = add i32 %new, 1
  ret i32 %result
other:
  ret i32 %old
}

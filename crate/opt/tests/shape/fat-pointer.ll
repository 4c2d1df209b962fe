; A fat pointer that walks through a buffer is only an offset, and fences give an atomic its ordering.
; has: phi i32 [ 0, %entry ]
; has: fence syncscope("agent") release
; has: @llvm.amdgcn.raw.ptr.buffer.atomic.add(i32 1, ptr addrspace(8) %buffer
; has: fence syncscope("agent") acquire
; lacks: addrspace(7)
define void @f(ptr addrspace(8) inreg %buffer) {
entry:
  %start = addrspacecast ptr addrspace(8) %buffer to ptr addrspace(7)
  br label %loop
loop:
  %p = phi ptr addrspace(7) [ %start, %entry ], [ %next, %loop ]
  %old = atomicrmw add ptr addrspace(7) %p, i32 1 syncscope("agent") acq_rel
  %next = getelementptr i32, ptr addrspace(7) %p, i32 1
  %more = icmp ne i32 %old, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

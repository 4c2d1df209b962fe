; Lanes enter one cycle at different blocks, and each block passes new values to the other.
; targets: gfx803 gfx942 gfx1030 gfx1030/O0
; run: @walk(i32 [0, 3, 4, 9], 20) == [30, 30, 22, 38]
define amdgpu_kernel void @walk(ptr addrspace(1) %values, i32 %limit) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %values, i32 %id
  %start = load i32, ptr addrspace(1) %own
  %odd = trunc i32 %start to i1
  br i1 %odd, label %double, label %increment
increment:
  %x = phi i32 [ %start, %entry ], [ %doubled, %double ]
  %incremented = add i32 %x, 1
  br label %double
double:
  %y = phi i32 [ %start, %entry ], [ %incremented, %increment ]
  %doubled = shl i32 %y, 1
  %more = icmp ult i32 %doubled, %limit
  br i1 %more, label %increment, label %done
done:
  store i32 %doubled, ptr addrspace(1) %own
  ret void
}

; A whole-wave value keeps its inactive lanes around a loop. Each even lane adds its odd neighbour, which is off.
; targets: gfx900 gfx1030 gfx1100/wave64
; run: @k(i32 [0, 0, 0, 0], 3) == [40, 0, 48, 0]
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %turns) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %low = and i32 %id, 1
  %is.even = icmp eq i32 %low, 0
  br i1 %is.even, label %start, label %exit
start:
  %first = call i32 @llvm.amdgcn.set.inactive.i32(i32 %id, i32 10)
  br label %loop
loop:
  %left = phi i32 [ %turns, %start ], [ %fewer, %loop ]
  %own = phi i32 [ %first, %start ], [ %sum, %loop ]
  %other = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %own, i32 177, i32 15, i32 15, i1 true)
  %sum = add i32 %own, %other
  %fewer = add i32 %left, -1
  %again = icmp sgt i32 %fewer, 0
  br i1 %again, label %loop, label %done
done:
  %r = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %sum)
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %at
  br label %exit
exit:
  ret void
}

; @carried is live all round the loop, though its end comes before the other's start in the text.
; targets: gfx900 gfx1100
; has: private_segment_fixed_size 2[0-9][0-9][0-9]$
; run: @count(i32 [1, 2], 3) == [4, 8]
define amdgpu_kernel void @count(ptr addrspace(1) %data, i32 %turns) {
entry:
  %carried = alloca [256 x i32], addrspace(5)
  %brief = alloca [256 x i32], addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %data, i32 %lane
  %x = load i32, ptr addrspace(1) %p
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %carried)
  store volatile i32 %x, ptr addrspace(5) %carried
  br label %test

test:
  %turn = phi i32 [ 0, %entry ], [ %next, %body ]
  %is_over = icmp uge i32 %turn, %turns
  br i1 %is_over, label %done, label %body

done:
  %result = load volatile i32, ptr addrspace(5) %carried
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %carried)
  store i32 %result, ptr addrspace(1) %p
  ret void

body:
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %brief)
  store volatile i32 %x, ptr addrspace(5) %brief
  %step = load volatile i32, ptr addrspace(5) %brief
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %brief)
  %old = load volatile i32, ptr addrspace(5) %carried
  %new = add i32 %old, %step
  store volatile i32 %new, ptr addrspace(5) %carried
  %next = add i32 %turn, 1
  br label %test
}

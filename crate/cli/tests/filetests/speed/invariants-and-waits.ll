; The loop tests at its top, divides by an invariant, and stores what was loaded before it. It ends up with one branch,
; no reciprocal and no wait.
; targets: gfx900 gfx942 gfx1100
; has: v_rcp_iflag.*vmcnt\(0\).*^\.LBB
; lacks: s_branch|^\.LBB[^;]*(v_rcp|vmcnt)
; run: @fill(i32 [100], 7, 3) == [14]
define amdgpu_kernel void @fill(ptr addrspace(1) %data, i32 %divisor, i32 %turns) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %data, i32 %lane
  %x = load i32, ptr addrspace(1) %p
  br label %test

test:
  %turn = phi i32 [ 0, %entry ], [ %next, %body ]
  %goes_on = icmp ult i32 %turn, %turns
  br i1 %goes_on, label %body, label %done

body:
  %sum = add i32 %x, %turn
  %quotient = udiv i32 %sum, %divisor
  store i32 %quotient, ptr addrspace(1) %p
  %next = add i32 %turn, 1
  br label %test

done:
  ret void
}

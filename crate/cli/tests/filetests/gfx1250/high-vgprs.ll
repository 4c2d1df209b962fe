; 320 values are alive at once, which needs VGPRs past v255 and no scratch. Each run of instructions names its 256.
; targets: gfx1250 gfx1251
; has: s_set_vgpr_msb.*/\*v3\d\d
; lacks: scratch_
define amdgpu_kernel void @weigh(ptr addrspace(1) %data, i32 %turns) "amdgpu-flat-work-group-size"="1,32" {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr <320 x i32>, ptr addrspace(1) %data, i32 %lane
  %first = load <320 x i32>, ptr addrspace(1) %place, align 16
  %last = and i32 %turns, 3
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next.turn, %loop ]
  %values = phi <320 x i32> [ %first, %entry ], [ %next, %loop ]
  %sum = call i32 @llvm.vector.reduce.add(<320 x i32> %values)
  %one = insertelement <320 x i32> poison, i32 %sum, i32 0
  %all = shufflevector <320 x i32> %one, <320 x i32> poison, <320 x i32> zeroinitializer
  %next = xor <320 x i32> %values, %all
  %next.turn = add i32 %turn, 1
  %is.done = icmp eq i32 %turn, %last
  br i1 %is.done, label %exit, label %loop
exit:
  store <320 x i32> %next, ptr addrspace(1) %place, align 16
  ret void
}

; Alias scopes say that the first read is of other bytes than the load fills. The second has to wait.
; targets: gfx942
; has: global_load_lds[^;]*ds_read[^;]*vmcnt\(0\)[^;]*ds_read
; run: @stage(i32 [1, 2]) == [8, 9]
@lds = addrspace(3) global [128 x i32] poison

define amdgpu_kernel void @stage(ptr addrspace(1) %data) "amdgpu-flat-work-group-size"="1,64" {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %data, i32 %lane
  %filled = getelementptr i32, ptr addrspace(3) @lds, i32 %lane
  %other = getelementptr i32, ptr addrspace(3) %filled, i32 64
  store i32 7, ptr addrspace(3) %other
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %p, ptr addrspace(3) @lds, i32 4, i32 0, i32 0), !alias.scope !0
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %x = load i32, ptr addrspace(3) %other, !noalias !0
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %y = load i32, ptr addrspace(3) %filled
  %sum = add i32 %x, %y
  store i32 %sum, ptr addrspace(1) %p
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}

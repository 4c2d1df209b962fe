; Transposes a 32 by 32 matrix through LDS, in one group of 32 by 32 work-items.
target triple = "amdgcn-amd-amdhsa"

%row = type { [32 x float] }
@tile = internal addrspace(3) global [32 x %row] poison

define amdgpu_kernel void @transpose(ptr addrspace(1) %in, ptr addrspace(1) %out) !reqd_work_group_size !0 {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %from = getelementptr [32 x float], ptr addrspace(1) %in, i32 %y, i32 %x
  %value = load float, ptr addrspace(1) %from
  %in.row = getelementptr %row, ptr addrspace(3) @tile, i32 %y, i32 0, i32 %x
  store float %value, ptr addrspace(3) %in.row
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %in.column = getelementptr %row, ptr addrspace(3) @tile, i32 %x, i32 0, i32 %y
  %mirrored = load float, ptr addrspace(3) %in.column
  %to = getelementptr [32 x float], ptr addrspace(1) %out, i32 %y, i32 %x
  store float %mirrored, ptr addrspace(1) %to
  ret void
}

!0 = !{i32 32, i32 32, i32 1}

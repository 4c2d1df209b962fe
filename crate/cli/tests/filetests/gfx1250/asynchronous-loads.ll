; The second transfer stays in flight while the first one's data is read.
; targets: gfx1250
; has: global_load_async_to_lds_b32.*global_load_async_to_lds_b32.*s_wait_asynccnt 0x1.*ds_load_b32.*s_wait_asynccnt 0x0.*ds_load_b32
; run: @double_buffered(i32 [0, 0], i32 [1, 2, 30, 40]) == [31, 42]
@first = internal addrspace(3) global [1024 x i32] poison
@second = internal addrspace(3) global [1024 x i32] poison

define amdgpu_kernel void @double_buffered(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %later = getelementptr i32, ptr addrspace(1) %from, i32 2
  %a.place = getelementptr i32, ptr addrspace(3) @first, i32 %lane
  %b.place = getelementptr i32, ptr addrspace(3) @second, i32 %lane
  call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %from, ptr addrspace(3) %a.place, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %later, ptr addrspace(3) %b.place, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.wait.asyncmark(i16 1)
  call void @llvm.amdgcn.s.barrier()
  %a = load i32, ptr addrspace(3) %a.place
  call void @llvm.amdgcn.s.barrier()
  call void @llvm.amdgcn.wait.asyncmark(i16 0)
  call void @llvm.amdgcn.s.barrier()
  %b = load i32, ptr addrspace(3) %b.place
  %sum = add i32 %a, %b
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %sum, ptr addrspace(1) %to
  ret void
}

; A load to LDS through a fat pointer is the buffer instruction's.
; targets: gfx900 gfx942 gfx1030
; run: @k(i32 [5, 6, 7, 8]) == [6, 7, 8, 0]
; has: buffer_load_dword v\d+, s\S+, 0 offen offset:4 lds
@lds = internal addrspace(3) global [65 x i32] poison

define amdgpu_kernel void @k(ptr addrspace(1) %data) "amdgpu-flat-work-group-size"="1,32" {
  %start = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %data, i16 0, i64 16, i32 822243328)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(7) %start, i32 %id
  call void @llvm.amdgcn.load.to.lds.p7(ptr addrspace(7) %from, ptr addrspace(3) @lds, i32 4, i32 4, i32 0)
  fence syncscope("workgroup") seq_cst
  call void @llvm.amdgcn.s.barrier()
  %cell = getelementptr [1 x i32], ptr addrspace(3) @lds, i32 1, i32 %id
  %value = load i32, ptr addrspace(3) %cell
  %to = getelementptr i32, ptr addrspace(1) %data, i32 %id
  store i32 %value, ptr addrspace(1) %to
  ret void
}

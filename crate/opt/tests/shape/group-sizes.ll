; Every group of the first kernel is whole and of a known size. The second promises neither.
; has: @whole
; has: store i16 64
; has: @any
; has: select
define amdgpu_kernel void @whole(ptr addrspace(1) %out) "uniform-work-group-size"="true" !reqd_work_group_size !1 {
  %size = call i16 @size()
  store i16 %size, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @any(ptr addrspace(1) %out) "uniform-work-group-size"="false" {
  %size = call i16 @size()
  store i16 %size, ptr addrspace(1) %out
  ret void
}

define internal i16 @size() alwaysinline {
  %arguments = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %count = load i32, ptr addrspace(4) %arguments
  %is_whole = icmp ult i32 %group, %count
  %offset = select i1 %is_whole, i64 12, i64 18
  %at = getelementptr i8, ptr addrspace(4) %arguments, i64 %offset
  %size = load i16, ptr addrspace(4) %at
  ret i16 %size
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!1 = !{i32 64, i32 1, i32 1}

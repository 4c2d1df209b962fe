; SAXPY and its arguments
; The metadata lays out the kernel's arguments, and decodes the
; register words of its descriptor.
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942

define amdgpu_kernel void @saxpy(float %a, ptr addrspace(1) noalias %x, ptr addrspace(1) noalias %y) {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %first = shl i32 %group, 8
  %id = add i32 %first, %item
  %index = zext i32 %id to i64
  %px = getelementptr float, ptr addrspace(1) %x, i64 %index
  %py = getelementptr float, ptr addrspace(1) %y, i64 %index
  %vx = load float, ptr addrspace(1) %px
  %vy = load float, ptr addrspace(1) %py
  %result = call float @llvm.fma.f32(float %a, float %vx, float %vy)
  store float %result, ptr addrspace(1) %py
  ret void
}

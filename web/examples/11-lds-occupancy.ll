; LDS limits occupancy
; Each group holds 32 KB, so few fit at once. Shrink the array and
; watch the occupancy rise.
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a

@buffer = internal addrspace(3) global [8192 x float] poison

define amdgpu_kernel void @reverse(ptr addrspace(1) %data) "amdgpu-flat-work-group-size"="256,256" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %global = getelementptr float, ptr addrspace(1) %data, i32 %id
  %value = load float, ptr addrspace(1) %global
  %mine = getelementptr float, ptr addrspace(3) @buffer, i32 %id
  store float %value, ptr addrspace(3) %mine
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %mirror = sub i32 255, %id
  %theirs = getelementptr float, ptr addrspace(3) @buffer, i32 %mirror
  %swapped = load float, ptr addrspace(3) %theirs
  store float %swapped, ptr addrspace(1) %global
  ret void
}

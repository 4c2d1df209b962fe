; The wait leaves the second batch in flight.
; targets: gfx942 gfx950
; has: vmcnt\(1\)\s+ds_read
; run: @stage(i32 [1, 2]) == [2, 3]
@first = addrspace(3) global [64 x i32] poison
@second = addrspace(3) global [64 x i32] poison

define amdgpu_kernel void @stage(ptr addrspace(1) %data) "amdgpu-flat-work-group-size"="1,64" {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %data, i32 %lane
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %p, ptr addrspace(3) @first, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %p, ptr addrspace(3) @second, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.wait.asyncmark(i16 1)
  %at = getelementptr i32, ptr addrspace(3) @first, i32 %lane
  %x = load i32, ptr addrspace(3) %at
  %y = add i32 %x, 1
  store i32 %y, ptr addrspace(1) %p
  ret void
}

; The offset in a VGPR is signed here, and can be scaled by the size of the access.
; targets: gfx1250
; has: scaled:.*global_load_b32 v\d+, v\d+, s\[\d+:\d+\].* scale_offset.*unsigned:
; has: unsigned:.*global_load_u8 v\d+, v\[\d+:\d+\], off
; run: @scaled(i32 [10, 20, 30, 40], 2) == [30, 20, 10, 40]
define amdgpu_kernel void @scaled(ptr addrspace(1) %data, i32 %middle) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %base = getelementptr i32, ptr addrspace(1) %data, i32 %middle
  %is.last = icmp eq i32 %lane, 3
  %back = sub i32 0, %lane
  %index = select i1 %is.last, i32 1, i32 %back
  %from = getelementptr i32, ptr addrspace(1) %base, i32 %index
  %value = load i32, ptr addrspace(1) %from
  %to = getelementptr i32, ptr addrspace(1) %data, i32 %lane
  store i32 %value, ptr addrspace(1) %to
  ret void
}

define i8 @unsigned(ptr addrspace(1) inreg %data, i32 %index) {
  %wide = zext i32 %index to i64
  %from = getelementptr i8, ptr addrspace(1) %data, i64 %wide
  %value = load i8, ptr addrspace(1) %from
  ret i8 %value
}

; A strided pointer is a resource, an index and an offset. Address arithmetic moves the offset.
; targets: gfx900 gfx1100 gfx1201/O0
; run: @within(i32 [5, 6, 7, 8], 1) == [5, 6, 7, 14]
; run: @by_index(i32 [5, 6, 7, 8]) == [7, 6, 7, 8]
; has: idxen
; unchecked: @by_index
define amdgpu_kernel void @within(ptr addrspace(1) %data, i32 %which) {
entry:
  %start = call ptr addrspace(9) @llvm.amdgcn.make.buffer.rsrc.p9.p1(ptr addrspace(1) %data, i16 16, i64 1, i32 285372416)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is.first = icmp eq i32 %id, 0
  br i1 %is.first, label %work, label %done
work:
  %is.one = icmp eq i32 %which, 1
  %second = getelementptr i32, ptr addrspace(9) %start, i32 1
  %from = select i1 %is.one, ptr addrspace(9) %second, ptr addrspace(9) %start
  %to = getelementptr i32, ptr addrspace(9) %start, i32 3
  %value = load i32, ptr addrspace(9) %from
  atomicrmw add ptr addrspace(9) %to, i32 %value monotonic
  br label %done
done:
  ret void
}

define amdgpu_kernel void @by_index(ptr addrspace(1) %data) {
  %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %data, i16 8, i64 2, i32 285372416)
  %first = addrspacecast ptr addrspace(8) %resource to ptr addrspace(9)
  %bits = ptrtoint ptr addrspace(9) %first to i192
  %with.index = or i192 %bits, 4294967296
  %second = inttoptr i192 %with.index to ptr addrspace(9)
  %value = load i32, ptr addrspace(9) %second
  store i32 %value, ptr addrspace(9) %first
  ret void
}

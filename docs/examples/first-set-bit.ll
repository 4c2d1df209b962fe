; Where the highest set bit of each byte is, counted from the top, or -1 if it has none; and how many bits are set.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @first_set_bit(ptr addrspace(1) %bytes, ptr addrspace(1) %places, ptr addrspace(1) %counts) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i8, ptr addrspace(1) %bytes, i32 %id
  %byte = load i8, ptr addrspace(1) %from
  %zeros = call i8 @llvm.ctlz.i8(i8 %byte, i1 false)
  %none = icmp eq i8 %byte, 0
  %place = select i1 %none, i8 -1, i8 %zeros
  %place.at = getelementptr i8, ptr addrspace(1) %places, i32 %id
  store i8 %place, ptr addrspace(1) %place.at
  %count = call i8 @llvm.ctpop.i8(i8 %byte)
  %count.at = getelementptr i8, ptr addrspace(1) %counts, i32 %id
  store i8 %count, ptr addrspace(1) %count.at
  ret void
}

; targets: gfx900 gfx1100
; run: @copy(i32 [5, 6, 7, 8]) == [5, 6, 7, 6]
define amdgpu_kernel void @copy(ptr addrspace(1) %data) {
  %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %data, i16 0, i64 16, i32 822243328)
  %one = insertelement <2 x ptr addrspace(8)> poison, ptr addrspace(8) %resource, i32 0
  %both = shufflevector <2 x ptr addrspace(8)> %one, <2 x ptr addrspace(8)> poison, <2 x i32> zeroinitializer
  %starts = addrspacecast <2 x ptr addrspace(8)> %both to <2 x ptr addrspace(7)>
  %cells = getelementptr i32, <2 x ptr addrspace(7)> %starts, <2 x i32> <i32 1, i32 3>
  %from = extractelement <2 x ptr addrspace(7)> %cells, i32 0
  %to = extractelement <2 x ptr addrspace(7)> %cells, i32 1
  %value = load i32, ptr addrspace(7) %from
  store i32 %value, ptr addrspace(7) %to
  ret void
}

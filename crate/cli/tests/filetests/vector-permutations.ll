; Each kernel starts from <0, 1, 2, 3> and the first four numbers of its buffer.
; targets: gfx900 gfx1201
; unchecked: @pattern
; run: @splice(i32 [10, 11, 12, 13, 0, 0, 0, 0]) == [10, 11, 12, 13, 3, 10, 11, 12]
; run: @interleave(i32 [10, 11, 12, 13, 0, 0, 0, 0, 0, 0, 0, 0]) == [10, 11, 12, 13, 0, 10, 1, 11, 2, 12, 3, 13]
; run: @odd_ones(i32 [10, 11, 12, 13, 0, 0]) == [10, 11, 12, 13, 11, 13]
; run: @pattern(i32 [1, 1, 1, 1, 1], 2) == [7, 0, 7, 0, 1]
; run: @pattern(i32 [1, 1], 0) == [1, 1]
define amdgpu_kernel void @splice(ptr addrspace(1) %data) {
  %given = load <4 x i32>, ptr addrspace(1) %data, align 4
  %steps = call <4 x i32> @llvm.stepvector.v4i32()
  %result = call <4 x i32> @llvm.vector.splice.v4i32(<4 x i32> %steps, <4 x i32> %given, i32 -1)
  %out = getelementptr i32, ptr addrspace(1) %data, i32 4
  store <4 x i32> %result, ptr addrspace(1) %out, align 4
  ret void
}

define <4 x i16> @splice_left(<4 x i16> %x, <4 x i16> %y) {
  %result = call <4 x i16> @llvm.vector.splice.left.v4i16(<4 x i16> %x, <4 x i16> %y, i32 1)
  ret <4 x i16> %result
}

define amdgpu_kernel void @interleave(ptr addrspace(1) %data) {
  %given = load <4 x i32>, ptr addrspace(1) %data, align 4
  %steps = call <4 x i32> @llvm.stepvector.v4i32()
  %result = call <8 x i32> @llvm.vector.interleave2.v8i32(<4 x i32> %steps, <4 x i32> %given)
  %out = getelementptr i32, ptr addrspace(1) %data, i32 4
  store <8 x i32> %result, ptr addrspace(1) %out, align 4
  ret void
}

define amdgpu_kernel void @odd_ones(ptr addrspace(1) %data) {
  %given = load <4 x i32>, ptr addrspace(1) %data, align 4
  %halves = call {<2 x i32>, <2 x i32>} @llvm.vector.deinterleave2.v4i32(<4 x i32> %given)
  %result = extractvalue {<2 x i32>, <2 x i32>} %halves, 1
  %out = getelementptr i32, ptr addrspace(1) %data, i32 4
  store <2 x i32> %result, ptr addrspace(1) %out, align 4
  ret void
}

define amdgpu_kernel void @pattern(ptr addrspace(1) %data, i32 %count) {
  call void @llvm.experimental.memset.pattern.p1.i64.i32(ptr addrspace(1) align 4 %data, i64 7, i32 %count, i1 false)
  ret void
}

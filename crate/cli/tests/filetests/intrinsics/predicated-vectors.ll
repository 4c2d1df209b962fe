; `vp.*` leaves out the elements that its mask or its length turns off, where they could be seen.
; targets: gfx900 gfx1201/O0 gfx1250
; run: @sum_of_quotients([15, 5, 13, 15], [3, 4, 4, 0]) == [141, 123, 123, 100]
; run: @least([15, 14, 0], [2, 4, 4]) == [-1.0, 2.0, 50.0]
; run: @copy(i32 [1, 2, 3, 4, 0, 0, 0, 0], 13, 3) == [1, 2, 3, 4, -1, 0, 9, 0]
define i32 @sum_of_quotients(i4 %bits, i32 %n) {
  %mask = bitcast i4 %bits to <4 x i1>
  %length = call i32 @llvm.experimental.get.vector.length.i32(i32 %n, i32 4, i1 false)
  %is.safe = and <4 x i1> %mask, <i1 1, i1 1, i1 1, i1 0>
  %q = call <4 x i32> @llvm.vp.udiv.v4i32(<4 x i32> splat (i32 36), <4 x i32> <i32 2, i32 2, i32 7, i32 0>, <4 x i1> %is.safe, i32 %length)
  %r = call i32 @llvm.vp.reduce.add.v4i32(i32 100, <4 x i32> %q, <4 x i1> %is.safe, i32 %length)
  ret i32 %r
}

define float @least(i4 %bits, i32 %n) {
  %mask = bitcast i4 %bits to <4 x i1>
  %length = call i32 @llvm.umin.i32(i32 %n, i32 4)
  %v = call <4 x float> @llvm.vp.sitofp.v4f32.v4i32(<4 x i32> <i32 -1, i32 5, i32 2, i32 7>, <4 x i1> %mask, i32 %length)
  %r = call float @llvm.vp.reduce.fmin.v4f32(float 50.0, <4 x float> %v, <4 x i1> %mask, i32 %length)
  ret float %r
}

define amdgpu_kernel void @copy(ptr addrspace(1) %p, i32 %bits, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is.first = icmp eq i32 %id, 0
  br i1 %is.first, label %work, label %done
work:
  %low = trunc i32 %bits to i4
  %mask = bitcast i4 %low to <4 x i1>
  %length = call i32 @llvm.umin.i32(i32 %n, i32 4)
  %v = call <4 x i32> @llvm.vp.load.v4i32.p1(ptr addrspace(1) align 4 %p, <4 x i1> %mask, i32 %length)
  %square = call <4 x i32> @llvm.vp.mul.v4i32(<4 x i32> %v, <4 x i32> %v, <4 x i1> %mask, i32 %length)
  %is.more = call <4 x i1> @llvm.vp.icmp.v4i32(<4 x i32> %square, <4 x i32> %v, metadata !"ugt", <4 x i1> %mask, i32 %length)
  %r = call <4 x i32> @llvm.vp.merge.v4i32(<4 x i1> %is.more, <4 x i32> %square, <4 x i32> splat (i32 -1), i32 %length)
  %to = getelementptr i32, ptr addrspace(1) %p, i32 4
  call void @llvm.vp.store.v4i32.p1(<4 x i32> %r, ptr addrspace(1) align 4 %to, <4 x i1> %mask, i32 %length)
  br label %done
done:
  ret void
}

; Intrinsics that make a mask of elements, or pick elements by one.
; targets: gfx900 gfx1201/O0 gfx1250
; run: @lanes([0, 5, 9, -2], [2, 8, 3, -1]) == [3, 7, 0, 1]
; run: @dependences([0, 8, -8, 100]) == [255, 51, 63, 255]
; run: @first([0, 1, 12, 8]) == [4, 0, 2, 3]
; run: @last([0, 1, 6, 9]) == [-1, 10, 30, 40]
; run: @compress([0, 5, 10, 15]) == [5678, 1378, 2478, 1234]
; run: @match([3, 4, 0]) == [5, 1, 1]
; run: @partial([0, 1]) == [1012, 1113]
; run: @interleave([9]) == [134925]
; run: @packed(i32 [1, 2, 3, 0, 0, 0], 10) == [1, 2, 3, 9, 1, 2]
; run: @histogram(i32 [0, 0, 0], 11) == [10, 0, 5]
define i8 @lanes(i8 %base, i8 %n) {
  %mask = call <8 x i1> @llvm.get.active.lane.mask.v8i1.i8(i8 %base, i8 %n)
  %r = bitcast <8 x i1> %mask to i8
  ret i8 %r
}

define i32 @dependences(i16 %distance) {
  %a = inttoptr i64 1048576 to ptr
  %b = getelementptr i8, ptr %a, i16 %distance
  %war = call <4 x i1> @llvm.loop.dependence.war.mask.v4i1(ptr %a, ptr %b, i64 4)
  %raw = call <4 x i1> @llvm.loop.dependence.raw.mask.v4i1(ptr %a, ptr %b, i64 4)
  %both = call <8 x i1> @llvm.vector.insert.v8i1.v4i1(<8 x i1> zeroinitializer, <4 x i1> %war, i64 0)
  %all = call <8 x i1> @llvm.vector.insert.v8i1.v4i1(<8 x i1> %both, <4 x i1> %raw, i64 4)
  %bits = bitcast <8 x i1> %all to i8
  %r = zext i8 %bits to i32
  ret i32 %r
}

define i32 @first(i4 %bits) {
  %mask = bitcast i4 %bits to <4 x i1>
  %r = call i32 @llvm.experimental.cttz.elts.i32.v4i1(<4 x i1> %mask, i1 false)
  ret i32 %r
}

define i32 @last(i4 %bits) {
  %mask = bitcast i4 %bits to <4 x i1>
  %r = call i32 @llvm.experimental.vector.extract.last.active.v4i32(<4 x i32> <i32 10, i32 20, i32 30, i32 40>, <4 x i1> %mask, i32 -1)
  ret i32 %r
}

define i32 @compress(i4 %bits) {
  %mask = bitcast i4 %bits to <4 x i1>
  %v = call <4 x i32> @llvm.experimental.vector.compress.v4i32(<4 x i32> <i32 1, i32 2, i32 3, i32 4>, <4 x i1> %mask, <4 x i32> <i32 5, i32 6, i32 7, i32 8>)
  %digits = mul <4 x i32> %v, <i32 1000, i32 100, i32 10, i32 1>
  %r = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %digits)
  ret i32 %r
}

define i32 @match(i32 %x) {
  %needles = insertelement <2 x i32> splat (i32 1), i32 %x, i32 1
  %found = call <4 x i1> @llvm.experimental.vector.match.v4i32.v2i32(<4 x i32> <i32 1, i32 2, i32 3, i32 4>, <2 x i32> %needles, <4 x i1> <i1 1, i1 1, i1 1, i1 0>)
  %bits = bitcast <4 x i1> %found to i4
  %r = zext i4 %bits to i32
  ret i32 %r
}

define i32 @partial(i32 %x) {
  %one = insertelement <2 x i32> poison, i32 %x, i32 0
  %start = shufflevector <2 x i32> %one, <2 x i32> poison, <2 x i32> zeroinitializer
  %sums = call <2 x i32> @llvm.vector.partial.reduce.add.v2i32.v6i32(<2 x i32> %start, <6 x i32> <i32 2, i32 2, i32 3, i32 4, i32 5, i32 6>)
  %digits = mul <2 x i32> %sums, <i32 100, i32 1>
  %r = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %digits)
  ret i32 %r
}

define i32 @interleave(i32 %x) {
  %v = insertelement <6 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6>, i32 %x, i32 5
  %parts = call { <2 x i32>, <2 x i32>, <2 x i32> } @llvm.vector.deinterleave3.v6i32(<6 x i32> %v)
  %a = extractvalue { <2 x i32>, <2 x i32>, <2 x i32> } %parts, 0
  %b = extractvalue { <2 x i32>, <2 x i32>, <2 x i32> } %parts, 1
  %c = extractvalue { <2 x i32>, <2 x i32>, <2 x i32> } %parts, 2
  %mixed = call <6 x i32> @llvm.vector.interleave3.v6i32(<2 x i32> %a, <2 x i32> %c, <2 x i32> %b)
  %digits = mul <6 x i32> %mixed, <i32 100000, i32 10000, i32 10, i32 1000, i32 100, i32 1>
  %r = call i32 @llvm.vector.reduce.add.v6i32(<6 x i32> %digits)
  ret i32 %r
}

define amdgpu_kernel void @packed(ptr addrspace(1) %p, i32 %bits) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is.first = icmp eq i32 %id, 0
  br i1 %is.first, label %work, label %done
work:
  %low = trunc i32 %bits to i4
  %mask = bitcast i4 %low to <4 x i1>
  %from = addrspacecast ptr addrspace(1) %p to ptr
  %v = call <4 x i32> @llvm.masked.expandload.v4i32(ptr align 4 %from, <4 x i1> %mask, <4 x i32> splat (i32 9))
  %more = or <4 x i1> %mask, <i1 1, i1 0, i1 0, i1 0>
  %to = getelementptr i32, ptr %from, i32 3
  call void @llvm.masked.compressstore.v4i32(<4 x i32> %v, ptr align 4 %to, <4 x i1> %more)
  br label %done
done:
  ret void
}

define amdgpu_kernel void @histogram(ptr addrspace(1) %p, i32 %bits) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is.first = icmp eq i32 %id, 0
  br i1 %is.first, label %work, label %done
work:
  %low = trunc i32 %bits to i4
  %mask = bitcast i4 %low to <4 x i1>
  %buckets = getelementptr i32, ptr addrspace(1) %p, <4 x i32> <i32 0, i32 2, i32 1, i32 0>
  call void @llvm.experimental.vector.histogram.add.v4p1.i32(<4 x ptr addrspace(1)> %buckets, i32 5, <4 x i1> %mask)
  br label %done
done:
  ret void
}

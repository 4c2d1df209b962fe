; Copies that overlap either way, masked accesses, and atomics by loop.

define void @move(ptr %m) {
  %p1 = getelementptr i8, ptr %m, i64 1
  %p2 = getelementptr i8, ptr %m, i64 2
  %to.at = load i8, ptr %m
  %from.at = load i8, ptr %p1
  %length.byte = load i8, ptr %p2
  %length = zext i8 %length.byte to i64
  %middle = getelementptr i8, ptr %m, i64 256
  %to = getelementptr i8, ptr %middle, i8 %to.at
  %from = getelementptr i8, ptr %middle, i8 %from.at
  call void @llvm.memmove(ptr %to, ptr %from, i64 %length, i1 false)
  call void @llvm.memmove(ptr %from, ptr %to, i64 1111, i1 false)
  call void @llvm.memmove(ptr %to, ptr %from, i64 47, i1 false)
  ret void
}

define void @set_and_copy(ptr %m) {
  %far = getelementptr i8, ptr %m, i64 1600
  %byte = load i8, ptr %m
  %length = zext i8 %byte to i32
  call void @llvm.memcpy(ptr %far, ptr %m, i32 %length, i1 false)
  call void @llvm.memset(ptr %far, i8 %byte, i64 23, i1 false)
  call void @llvm.memset(ptr %m, i8 9, i64 1091, i1 false)
  ret void
}

define void @masked(ptr %m) {
  %q = getelementptr i8, ptr %m, i64 64
  %v = load <4 x i32>, ptr %m
  %mask = icmp sgt <4 x i32> %v, zeroinitializer
  %got = call <4 x i32> @llvm.masked.load(ptr align 4 %q, <4 x i1> %mask, <4 x i32> %v)
  store <4 x i32> %got, ptr %m
  %places = getelementptr i32, ptr %q, <4 x i32> <i32 3, i32 9, i32 1, i32 3>
  call void @llvm.masked.scatter(<4 x i32> %v, <4 x ptr> align 4 %places, <4 x i1> %mask)
  ret void
}

define void @atomics(ptr %m) {
  %q = getelementptr i8, ptr %m, i64 16
  %p3 = getelementptr i8, ptr %m, i64 19
  %p6 = getelementptr i8, ptr %m, i64 22
  %out = getelementptr i8, ptr %m, i64 32
  %x = load i32, ptr %m
  %byte = trunc i32 %x to i8
  %a = atomicrmw udec_wrap ptr %q, i32 %x seq_cst
  %b = atomicrmw uinc_wrap ptr %q, i32 %a monotonic
  %c = atomicrmw and ptr %p3, i8 %byte seq_cst
  %d = atomicrmw max ptr %p3, i8 %c release
  %e = atomicrmw nand ptr %p6, i16 77 seq_cst
  %pair = cmpxchg ptr %p3, i8 %c, i8 %byte seq_cst seq_cst
  %won = extractvalue { i8, i1 } %pair, 1
  %f = select i1 %won, i8 %d, i8 5
  store i32 %b, ptr %m
  store i8 %f, ptr %out
  store i16 %e, ptr %q
  ret void
}

define void @neighbours(ptr %m) {
  %p4 = getelementptr i8, ptr %m, i64 4
  %p8 = getelementptr i8, ptr %m, i64 8
  %p12 = getelementptr i8, ptr %m, i64 12
  %p14 = getelementptr i8, ptr %m, i64 14
  %a = load i32, ptr %m
  %low = and i32 %a, 12
  %unknown = getelementptr i8, ptr %m, i32 %low
  %b = load float, ptr %p4
  store i32 1, ptr %unknown
  %c = load i32, ptr %p8
  %d = load i16, ptr %p12
  %e = load i16, ptr %p14
  store i16 %e, ptr %p12
  store i16 %d, ptr %p14
  store float %b, ptr %p8
  %again = load i32, ptr %unknown
  store i32 %again, ptr %p4
  store i32 %c, ptr %m
  ret void
}

define void @wrapping_index(ptr %m) {
  %i = load i8, ptr %m
  %middle = getelementptr i8, ptr %m, i64 1024
  %wraps = add i8 %i, 100
  %p = getelementptr i32, ptr %middle, i8 %wraps
  store i32 1, ptr %p
  %small = and i8 %i, 60
  %next = or i8 %small, 3
  %less = sub nsw i8 %next, 70
  %q = getelementptr [2 x i16], ptr %middle, i8 %less, i32 1
  store i16 2, ptr %q
  %overlaps = xor i8 %small, 6
  %wide = zext i8 %overlaps to i64
  %r = getelementptr i8, ptr %m, i64 %wide
  store i8 3, ptr %r
  ret void
}

; Loads may pass stores to other elements of an array, but not stores to their own, however the index is spelled.
; targets: gfx700 gfx900 gfx942 gfx1030 gfx1100 gfx1201
; run: @chain(i32 [1, 10, 100, 1000], 0) == [1, 11, 111, 1111]
; run: @chain(i32 [1, 10, 100, 1000], 1) == [1, 10, 100, 1000]
define amdgpu_kernel void @chain(ptr addrspace(1) %array, i32 %skip) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %x = add i32 %lane, %skip
  %is_first = icmp ult i32 %x, 1
  br i1 %is_first, label %body, label %end

body:
  %i0 = zext i32 %x to i64
  %p0 = getelementptr i32, ptr addrspace(1) %array, i64 %i0
  %x1 = add i32 %x, 1
  %i1 = zext i32 %x1 to i64
  %p1 = getelementptr i32, ptr addrspace(1) %array, i64 %i1
  %x2 = add i32 %x, 2
  %i2 = zext i32 %x2 to i64
  %p2 = getelementptr i32, ptr addrspace(1) %array, i64 %i2
  %p1_again = getelementptr i8, ptr addrspace(1) %p2, i64 -4
  %p2_again = getelementptr i8, ptr addrspace(1) %p0, i64 8
  %p3 = getelementptr i8, ptr addrspace(1) %p1, i64 8

  %a = load i32, ptr addrspace(1) %p0
  %b = load i32, ptr addrspace(1) %p1
  %ab = add i32 %a, %b
  store i32 %ab, ptr addrspace(1) %p1
  %ab_again = load i32, ptr addrspace(1) %p1_again
  %c = load i32, ptr addrspace(1) %p2
  %abc = add i32 %ab_again, %c
  store i32 %abc, ptr addrspace(1) %p2
  %abc_again = load i32, ptr addrspace(1) %p2_again
  %d = load i32, ptr addrspace(1) %p3
  %abcd = add i32 %abc_again, %d
  store i32 %abcd, ptr addrspace(1) %p3
  br label %end

end:
  ret void
}

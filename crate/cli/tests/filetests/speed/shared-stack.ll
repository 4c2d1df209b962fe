; Arrays whose lifetimes are apart share their bytes, be it by markers or by inlining. @kept lives through them all.
; targets: gfx900 gfx1100 gfx1201
; has: private_segment_fixed_size 2[0-9][0-9][0-9]$
; run: @sum(i32 [1, 2]) == [1015, 2030]
define internal i32 @through_memory(i32 %x, i32 %factor) alwaysinline {
  %array = alloca [256 x i32], addrspace(5)
  %at = getelementptr i32, ptr addrspace(5) %array, i32 %x
  %product = mul i32 %x, %factor
  store volatile i32 %product, ptr addrspace(5) %at
  %back = load volatile i32, ptr addrspace(5) %at
  ret i32 %back
}

define amdgpu_kernel void @sum(ptr addrspace(1) %data) {
entry:
  %kept = alloca [256 x i32], addrspace(5)
  %marked = alloca [200 x i32], addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %data, i32 %lane
  %loaded = load i32, ptr addrspace(1) %p
  %x = and i32 %loaded, 63
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %kept)
  %in_kept = getelementptr i32, ptr addrspace(5) %kept, i32 %x
  %thousands = mul i32 %x, 1000
  store i32 %thousands, ptr addrspace(5) %in_kept
  %a = call i32 @through_memory(i32 %x, i32 1)
  %b = call i32 @through_memory(i32 %x, i32 2)
  %is_odd = trunc i32 %x to i1
  br i1 %is_odd, label %odd, label %join

odd:
  %c = call i32 @through_memory(i32 %x, i32 4)
  br label %join

join:
  %d = phi i32 [ %c, %odd ], [ 8, %entry ]
  call void @llvm.lifetime.start.p5(i64 800, ptr addrspace(5) %marked)
  %in_marked = getelementptr i32, ptr addrspace(5) %marked, i32 %x
  %eights = mul i32 %x, 8
  store volatile i32 %eights, ptr addrspace(5) %in_marked
  %e = load volatile i32, ptr addrspace(5) %in_marked
  call void @llvm.lifetime.end.p5(i64 800, ptr addrspace(5) %marked)
  %f = load volatile i32, ptr addrspace(5) %in_kept
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %kept)
  %ab = add i32 %a, %b
  %de = add i32 %d, %e
  %most = add i32 %ab, %de
  %all = add i32 %most, %f
  store i32 %all, ptr addrspace(1) %p
  ret void
}

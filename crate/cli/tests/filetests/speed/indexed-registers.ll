; An index that all lanes share picks a register. One that is out of range must not reach another value.
; targets: gfx700 gfx803 gfx900 gfx942 gfx1030 gfx1100 gfx1201
; has: v_movreld_b32|gpr_idx\(DST\)
; lacks: (v_cndmask.*){4}
; run: @bump(i32 [5, 6], 3, 3) == [115, 118]
; run: @bump(i32 [5, 6], 3, 4) == [20, 24]
; run: @wide(i32 [5, 6], 2) == [10, 12]
define amdgpu_kernel void @bump(ptr addrspace(1) %data, i32 %written, i32 %read) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %data, i32 %lane
  %x = load i32, ptr addrspace(1) %p
  %one = insertelement <12 x i32> poison, i32 %x, i32 0
  %all = shufflevector <12 x i32> %one, <12 x i32> poison, <12 x i32> zeroinitializer
  %bins = mul <12 x i32> %all, <i32 12, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11>
  %old = extractelement <12 x i32> %bins, i32 %written
  %new = add i32 %old, 100
  %updated = insertelement <12 x i32> %bins, i32 %new, i32 %written
  %result = extractelement <12 x i32> %updated, i32 %read
  store i32 %result, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @wide(ptr addrspace(1) %data, i32 %index) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %data, i32 %lane
  %x = load i32, ptr addrspace(1) %p
  %long = zext i32 %x to i64
  %one = insertelement <4 x i64> poison, i64 %long, i32 0
  %all = shufflevector <4 x i64> %one, <4 x i64> poison, <4 x i32> zeroinitializer
  %terms = mul <4 x i64> %all, <i64 u0x700000001, i64 u0x100000003, i64 u0x200000005, i64 u0x300000007>
  %term = extractelement <4 x i64> %terms, i32 %index
  %high = lshr i64 %term, 32
  %result = trunc i64 %high to i32
  store i32 %result, ptr addrspace(1) %p
  ret void
}

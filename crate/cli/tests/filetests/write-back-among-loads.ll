; The conversion of %first lies between the release's write-back and its wait, and must not count on the write-back.
; targets: gfx90a gfx942 gfx950 gfx1201
define void @release(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row.out = getelementptr inbounds [2048 x i8], ptr addrspace(1) %out, i32 %id
  %row.in = getelementptr inbounds [32 x i8], ptr addrspace(1) %in, i32 %id
  %first.at = getelementptr inbounds i8, ptr addrspace(1) %in, i64 320
  %first = load float, ptr addrspace(1) %first.at, align 4
  %left.at = getelementptr inbounds i8, ptr addrspace(1) %row.in, i64 102400
  %left = load <8 x i32>, ptr addrspace(1) %left.at, align 16
  %right.at = getelementptr inbounds i8, ptr addrspace(1) %row.in, i64 110592
  %right = load <8 x i32>, ptr addrspace(1) %right.at, align 4
  %floats.at = getelementptr inbounds i8, ptr addrspace(1) %row.in, i64 118784
  %floats = load <4 x float>, ptr addrspace(1) %floats.at, align 16
  %last.at = getelementptr inbounds i8, ptr addrspace(1) %in, i64 544
  %last = load float, ptr addrspace(1) %last.at, align 4
  %whole = call i32 @llvm.fptoui.sat.i32.f32(float %first)
  %amount = or i32 %whole, 2
  %counter = getelementptr inbounds i8, ptr addrspace(1) %out, i32 -8
  %old = atomicrmw add ptr addrspace(1) %counter, i32 %amount syncscope("agent") acq_rel
  %bound = call i32 @llvm.fptoui.sat.i32.f32(float %last)
  %bound.0 = insertelement <8 x i32> poison, i32 %bound, i32 0
  %bounds = shufflevector <8 x i32> %bound.0, <8 x i32> poison, <8 x i32> zeroinitializer
  %float = extractelement <4 x float> %floats, i32 0
  %fill = call i32 @llvm.fptosi.sat.i32.f32(float %float)
  %fill.0 = insertelement <8 x i32> poison, i32 %fill, i32 0
  %fills = shufflevector <8 x i32> %fill.0, <8 x i32> poison, <8 x i32> zeroinitializer
  %is.large = icmp sge <8 x i32> %left, %bounds
  %chosen = select <8 x i1> %is.large, <8 x i32> %fills, <8 x i32> %right
  %mixed = shufflevector <8 x i32> %chosen, <8 x i32> %right, <8 x i32> <i32 8, i32 7, i32 13, i32 1, i32 2, i32 0, i32 6, i32 0>
  %product = mul <8 x i32> %left, %mixed
  %product.at = getelementptr inbounds i8, ptr addrspace(1) %row.out, i32 512
  store <8 x i32> %product, ptr addrspace(1) %product.at, align 16
  ret void
}

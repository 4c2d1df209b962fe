; DPP would permute the wrong source of a reversed subtraction or shift, so the move stays apart.
; targets: gfx900 gfx942 gfx1030
; lacks: rev_\w+_dpp
; has: v_sub_\w+_dpp
define amdgpu_kernel void @neighbours(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <2 x i32>, ptr addrspace(1) %p, i32 %id
  %pair = load <2 x i32>, ptr addrspace(1) %at
  %x = extractelement <2 x i32> %pair, i32 0
  %y = extractelement <2 x i32> %pair, i32 1
  %a = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %x, i32 177, i32 15, i32 15, i1 true)
  %right = sub i32 %y, %a
  %b = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %right, i32 177, i32 15, i32 15, i1 true)
  %left = sub i32 %b, %y
  %small = and i32 %x, 7
  %c = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %small, i32 177, i32 15, i32 15, i1 true)
  %shifted = lshr i32 %left, %c
  store i32 %shifted, ptr addrspace(1) %at
  ret void
}

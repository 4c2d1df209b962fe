; Matrix cores and their hazards
; The store must not read the result too early, so no-ops marked
; "hazard" come between. Choose gfx1100 to see an error.
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942

define void @multiply(<4 x half> %a, <4 x half> %b, <4 x float> %c, ptr addrspace(1) %out) {
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %b, <4 x float> %c, i32 0, i32 0, i32 0)
  store <4 x float> %d, ptr addrspace(1) %out
  ret void
}

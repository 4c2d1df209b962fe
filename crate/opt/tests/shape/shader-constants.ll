; Neighbouring constants come in one load; one beyond a gap stays by itself.
; has: call <2 x float> @llvm.amdgcn.s.buffer.load(<4 x i32> %table, i32 4, i32 0)
; has: call float @llvm.amdgcn.s.buffer.load(<4 x i32> %table, i32 16, i32 0)
; lacks: i32 8, i32 0)
define amdgpu_ps float @main(<4 x i32> inreg %table) {
  %b = call float @llvm.amdgcn.s.buffer.load.f32(<4 x i32> %table, i32 8, i32 0)
  %c = call float @llvm.amdgcn.s.buffer.load.f32(<4 x i32> %table, i32 16, i32 0)
  %a = call float @llvm.amdgcn.s.buffer.load.f32(<4 x i32> %table, i32 4, i32 0)
  %result = call float @llvm.fma.f32(float %a, float %b, float %c)
  ret float %result
}

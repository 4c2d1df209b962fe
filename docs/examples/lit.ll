; RUN: gfxc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -verify-machineinstrs < %s | FileCheck %s
; RUN: gfxc -march=amdgcn -mcpu=tahiti -global-isel=0 %s -o - | FileCheck %s

; CHECK-LABEL: {{^}}multiply:
; CHECK: s_waitcnt
; CHECK: v_mul_f32_e32 v0, v{{[01]}}, v{{[01]}}
; CHECK-NEXT: s_setpc_b64 s[30:31]
; CHECK: ; ScratchSize: 0
define float @multiply(float %a, float %b) {
  %product = fmul float %a, %b
  ret float %product
}

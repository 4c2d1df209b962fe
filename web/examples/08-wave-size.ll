; Wave size and a function's own features
; A function's target-features add to the module's, so @own_features
; stays wave64 and its lane mask is vcc, not vcc_lo.
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 -mattr=+wavefrontsize64

define amdgpu_ps float @own_features(float %a, float %b) "target-features"="+cumode" {
  %is_less = fcmp olt float %a, %b
  %result = select i1 %is_less, float %a, float 2.0
  ret float %result
}

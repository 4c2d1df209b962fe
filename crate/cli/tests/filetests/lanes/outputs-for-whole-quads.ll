; The next part takes derivatives of these results, and starts with the live lanes.
; targets: gfx900/mesa gfx1100/mesa
; has: s_wqm_b.*v_sub_f32.*s_and_b\d\d exec.*return to shader part
define amdgpu_ps float @prolog(float %a, float %b) "amdgpu-ps-wqm-outputs" {
  %r = fsub float %a, %b
  ret float %r
}

; PAL: the frame size of each function
; In the metadata, .shader_functions gives each callable function's own
; frame, without its callees'.
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030

define amdgpu_gfx float @miss(float %t) {
  ret float %t
}

define amdgpu_gfx float @shade(float %t) noinline {
  %payload = alloca [6 x float], addrspace(5)
  store volatile float %t, ptr addrspace(5) %payload
  ret float %t
}

define amdgpu_gfx float @closest_hit(float %t) {
  %colour = call amdgpu_gfx float @shade(float %t)
  %dimmed = fmul float %colour, 0.5
  ret float %dimmed
}

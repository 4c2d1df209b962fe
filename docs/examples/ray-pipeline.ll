; A ray-generation shader calls a miss shader or a recursive hit shader through a pointer.
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100

define amdgpu_cs void @ray_generation(ptr inreg %shader, float %t) {
  call amdgpu_gfx void %shader(float %t)
  ret void
}

define amdgpu_gfx void @miss(float %t) {
  %sky = alloca [3 x float], addrspace(5)
  store volatile float %t, ptr addrspace(5) %sky
  ret void
}

define amdgpu_gfx void @bounce(float %t) {
  %ray = alloca [8 x float], addrspace(5)
  %is_bright = fcmp ogt float %t, 0.25
  br i1 %is_bright, label %again, label %done
again:
  %dimmer = fmul float %t, 0.5
  call amdgpu_gfx void @bounce(float %dimmer)
  br label %done
done:
  store volatile float %t, ptr addrspace(5) %ray
  ret void
}

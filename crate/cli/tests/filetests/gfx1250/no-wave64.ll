; targets: gfx1250/wave64
; refused: wavefrontsize64
define amdgpu_kernel void @empty() {
  ret void
}

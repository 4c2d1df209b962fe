; This changes the launch and the frame in ways that gfxc does not follow.
; targets: gfx1201/pal
; refused: asks for dynamic VGPRs
define amdgpu_cs void @main() "amdgpu-dynamic-vgpr-block-size"="32" {
  ret void
}

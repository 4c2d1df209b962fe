; PAL's metadata has room for one.
; targets: gfx1030/pal
; says: @a and @b are of one stage
define amdgpu_vs float @a(float %x) {
  ret float %x
}

define amdgpu_vs float @b(float %x) {
  ret float %x
}

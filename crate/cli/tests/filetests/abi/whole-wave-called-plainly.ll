; Only the intrinsic can call a whole-wave function.
; targets: gfx1201/pal
; refused: a whole-wave function cannot be called like this
declare amdgpu_gfx_whole_wave void @callee(i1)

define amdgpu_cs void @main() {
  call amdgpu_gfx_whole_wave void @callee(i1 true)
  ret void
}

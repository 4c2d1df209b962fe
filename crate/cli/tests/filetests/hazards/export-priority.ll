; The wave starts at priority 2 if a callee may export, and its own priorities count from there.
; targets: gfx1151/pal gfx11-generic/pal
; has: ^vertex:\s+s_setprio 2.*s_setprio 3.*s_swappc
; unchecked: @vertex
declare hidden amdgpu_gfx void @finish()

define amdgpu_vs void @vertex() {
  call void @llvm.amdgcn.s.setprio(i16 1)
  call amdgpu_gfx void @finish()
  ret void
}

; On gfx12 a compute shader finds its ids in trap temporaries, if they are turned on.
; targets: gfx1200/pal
; has: COMPUTE_PGM_RSRC2\)': 0x280$
define amdgpu_cs i32 @layer() "amdgpu-no-workgroup-id-y" {
  %z = call i32 @llvm.amdgcn.workgroup.id.z()
  ret i32 %z
}

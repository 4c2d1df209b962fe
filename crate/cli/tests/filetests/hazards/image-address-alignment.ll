; On gfx90a even an image address of one dword lies in an even register.
; targets: gfx90a/pal
; has: image_store v\d+, v\d*[02468],
; unchecked: @write
define amdgpu_cs void @write(<8 x i32> inreg %image, float %texel, i32 %x) {
  call void @llvm.amdgcn.image.store.1d.f32.i32(float %texel, i32 1, i32 %x, <8 x i32> %image, i32 0, i32 0)
  ret void
}

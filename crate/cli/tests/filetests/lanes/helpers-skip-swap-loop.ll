; A helper never performs the swap, so it sits the loop out and comes back for the sample.
; targets: gfx900/pal gfx1030/pal
; has: s_wqm_b.*s_and_b\d\d exec[^\n]*\s+s_cbranch_execz.*^\.LBB\w+:.*cmpswap.*s_or_b\d\d exec.*image_sample
; unchecked: @main
define amdgpu_ps float @main(<8 x i32> inreg %image, <4 x i32> inreg %sampler, ptr addrspace(1) inreg %word, float %u) {
  %old = atomicrmw nand ptr addrspace(1) %word, i32 5 monotonic
  %r = call float @llvm.amdgcn.image.sample.2d.f32.f32(i32 1, float %u, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret float %r
}

; An intrinsic that needs a set which is turned off names the feature.
; targets: gfx906/-dot7-insts
; refused: the feature dot7-insts is turned off
define i32 @dot(i32 %a, i32 %b) {
  %r = call i32 @llvm.amdgcn.udot4(i32 %a, i32 %b, i32 0, i1 false)
  ret i32 %r
}

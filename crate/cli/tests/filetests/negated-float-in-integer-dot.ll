; Negating a float flips one bit of an integer dot product's source, which no modifier of that instruction does.
; targets: gfx906 gfx1030 gfx1100
; run: @dot([0], [16777216]) == [128]
define i32 @dot(float %a, i32 %b) {
  %negated = fneg float %a
  %bytes = bitcast float %negated to i32
  %sum = call i32 @llvm.amdgcn.udot4(i32 %bytes, i32 %b, i32 0, i1 false)
  ret i32 %sum
}

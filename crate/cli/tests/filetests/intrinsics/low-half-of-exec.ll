; Device libraries read exec in this way, whatever the wave size.
; targets: gfx942
; run: @lanes() == [7, 7, 7]
; unchecked: @lanes
define i32 @lanes() {
  %r = call i32 @llvm.amdgcn.ballot.i32(i1 true)
  ret i32 %r
}

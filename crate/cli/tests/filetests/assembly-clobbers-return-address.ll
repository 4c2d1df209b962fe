; A leaf function keeps its return address when inline assembly may destroy half of it and every spare SGPR.
; targets: gfx900 gfx1100
; run: @leaf([1, 2]) == [2, 3]
define i32 @leaf(i32 %x) {
  call void asm sideeffect "", "~{s[4:29]},~{s31},~{s[40:47]}"()
  %next = add i32 %x, 1
  ret i32 %next
}

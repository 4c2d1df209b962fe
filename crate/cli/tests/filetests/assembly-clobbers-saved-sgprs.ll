; Callee-saved SGPRs that only inline assembly destroys are saved too, in lanes once no SGPR is free.
; targets: gfx700 gfx1151
; run: @same([5, 6]) == [5, 6]
define i32 @same(i32 %x) {
  call void asm sideeffect "", "~{s[4:19]},~{s[20:27]},~{s[28:29]},~{s[34:35]},~{s[36:39]},~{s[40:55]},~{s[64:71]}"()
  ret i32 %x
}

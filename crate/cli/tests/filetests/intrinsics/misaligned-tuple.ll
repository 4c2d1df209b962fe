; No instruction can name these registers together.
; targets: gfx1100
; refused: s[2:5] is not a tuple that gfx1100 has
define void @f(<4 x i32> inreg %x) {
  call void asm sideeffect "; $0", "{s[2:5]}"(<4 x i32> %x)
  ret void
}

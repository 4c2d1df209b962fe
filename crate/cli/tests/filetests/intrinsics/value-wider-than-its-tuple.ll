; The pair is aligned, but the value takes four registers.
; targets: gfx900 gfx1100
; refused: s[2:5], which this value would fill, is not a tuple
define void @f(<4 x i32> inreg %x) {
  call void asm sideeffect "; $0", "{s[2:3]}"(<4 x i32> %x)
  ret void
}

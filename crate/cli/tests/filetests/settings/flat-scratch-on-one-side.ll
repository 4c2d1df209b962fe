; A call cannot cross from one stack ABI to the other.
; targets: gfx900
; refused: only one of them has +enable-flat-scratch
define void @callee() noinline "target-features"="+enable-flat-scratch" {
  ret void
}

define void @caller() {
  call void @callee()
  ret void
}

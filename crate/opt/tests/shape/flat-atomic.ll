; A flat 64-bit atomic that may be on private memory tests for that, and its other path still gets its loop.
; has: @llvm.amdgcn.is.private(ptr %p)
; has: store double
; has: cmpxchg ptr %p
; lacks: atomicrmw
define double @f(ptr %p) {
  %old = atomicrmw fadd ptr %p, double 1.0 monotonic
  ret double %old
}

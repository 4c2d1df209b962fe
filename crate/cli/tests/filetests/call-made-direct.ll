; A call that folding makes direct still brings its callee's stack and registers to the kernel.
; targets: gfx900 gfx1100
; run: @k(i32 [0], 9) == [9]
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
  %zero = sub i32 %x, %x
  %always = icmp eq i32 %zero, 0
  %callee = select i1 %always, ptr @through_stack, ptr null
  %result = call i32 %callee(i32 %x)
  store i32 %result, ptr addrspace(1) %out
  ret void
}

define internal i32 @through_stack(i32 %x) {
  %result = call i32 @deeper(i32 %x)
  ret i32 %result
}

define internal i32 @deeper(i32 %x) noinline {
  %slot = alloca i32, addrspace(5)
  store volatile i32 %x, ptr addrspace(5) %slot
  %result = load volatile i32, ptr addrspace(5) %slot
  ret i32 %result
}

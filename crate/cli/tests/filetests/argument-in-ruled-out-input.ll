; An `inreg` argument takes s4 where an attribute rules the dispatch pointer out, even if a callee might read that.
; targets: gfx810 gfx900 gfx1100
; run: @k(i32 [0], 9) == [19]
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
  %result = call i32 @middle(<5 x i32> inreg splat (i32 5), i32 %x)
  store i32 %result, ptr addrspace(1) %out
  ret void
}

define internal i32 @middle(<5 x i32> inreg %fives, i32 %x) noinline "amdgpu-no-dispatch-ptr" {
  %first = extractelement <5 x i32> %fives, i32 0
  %last = extractelement <5 x i32> %fives, i32 4
  %ten = add i32 %first, %last
  %result = call i32 @inner(i32 %ten, i32 %x)
  ret i32 %result
}

define internal i32 @inner(i32 %a, i32 %b) noinline {
  %is_never = icmp ne i32 %a, 10
  br i1 %is_never, label %read, label %add
read:
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %word = load i32, ptr addrspace(4) %packet
  ret i32 %word
add:
  %sum = add i32 %a, %b
  ret i32 %sum
}

; An inlined callee gives its stack back, so each turn of the loop gets the same address.
; targets: gfx900 gfx1100
; run: @drift(3) == [0]
; unchecked: @drift
define internal i32 @where(i32 %count) alwaysinline {
  %array = alloca i32, i32 %count, addrspace(5)
  store volatile i32 0, ptr addrspace(5) %array
  %r = ptrtoint ptr addrspace(5) %array to i32
  ret i32 %r
}

define i32 @drift(i32 %count) {
entry:
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
  %before = phi i32 [ 0, %entry ], [ %now, %loop ]
  %now = call i32 @where(i32 %count)
  %next = add i32 %turn, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %loop, label %exit
exit:
  %r = sub i32 %now, %before
  ret i32 %r
}

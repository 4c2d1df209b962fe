; Folding the branch leaves the loop with only its back edge, so its counter must not be folded into itself.
; targets: gfx900
; run: @skip([4, 9]) == [4, 9]
define i32 @skip(i32 %x) {
entry:
  %zero = sub i32 %x, %x
  %never = icmp ne i32 %zero, 0
  br i1 %never, label %loop, label %done
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %half = add i32 %count, 2
  %next = add i32 %half, 1
  %more = icmp ult i32 %next, %x
  br i1 %more, label %loop, label %done
done:
  %result = phi i32 [ %x, %entry ], [ %next, %loop ]
  ret i32 %result
}

; Lanes leave the loop at different times, so the uniform counter must leave in a VGPR.
; targets: gfx600/none gfx900 gfx1100 gfx1100/wave64 gfx1200
; run: @count([1, 3, 2]) == [1, 3, 2]
define i32 @count(i32 %n) {
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

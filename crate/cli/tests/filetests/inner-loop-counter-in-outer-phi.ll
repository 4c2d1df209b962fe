; Lanes leave the inner loop at different times, so the counter that they carry round the outer loop is divergent.
; targets: gfx900 gfx1100
; run: @total([1, 2, 3]) == [2, 4, 6]
define i32 @total(i32 %n) {
entry:
  br label %outer
outer:
  %start = phi i32 [ 0, %entry ], [ %next, %latch ]
  %first = phi i1 [ true, %entry ], [ false, %latch ]
  br label %inner
inner:
  %count = phi i32 [ %start, %outer ], [ %next, %inner ]
  %next = add i32 %count, 1
  %rest = urem i32 %next, %n
  %more = icmp ne i32 %rest, 0
  br i1 %more, label %inner, label %latch
latch:
  br i1 %first, label %outer, label %done
done:
  ret i32 %next
}

; A loop that lanes leave one by one
; Lanes that are done drop out of exec, and the wave goes round until
; none is left.
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201

define i32 @collatz_steps(i32 %start) {
entry:
  br label %loop
loop:
  %n = phi i32 [ %start, %entry ], [ %next, %loop ]
  %steps = phi i32 [ 0, %entry ], [ %counted, %loop ]
  %is_odd = trunc i32 %n to i1
  %half = lshr i32 %n, 1
  %triple = mul i32 %n, 3
  %up = add i32 %triple, 1
  %next = select i1 %is_odd, i32 %up, i32 %half
  %counted = add i32 %steps, 1
  %goes_on = icmp ugt i32 %next, 1
  br i1 %goes_on, label %loop, label %done
done:
  ret i32 %counted
}

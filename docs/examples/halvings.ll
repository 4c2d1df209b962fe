define i32 @halvings(i32 %x) {
entry:
  br label %loop
loop:
  %rest = phi i32 [ %x, %entry ], [ %half, %loop ]
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %half = lshr i32 %rest, 1
  %next = add i32 %count, 1
  %more = icmp ugt i32 %half, 100
  br i1 %more, label %loop, label %done
done:
  %scaled = mul i32 %next, 4
  %sum = add i32 %scaled, %half
  ret i32 %sum
}

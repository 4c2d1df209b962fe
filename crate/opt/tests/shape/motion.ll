; An invariant product leaves the loop, a small branch becomes a select, and a value sinks to its only use.
; has: %scale = mul
; has: loop:
; has: select
; has: rare:
; has: %late = xor
define i32 @f(i32 %a, i32 %b) {
entry:
  %late = xor i32 %a, 5
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %join ]
  %scale = mul i32 %a, %b
  %low = icmp ult i32 %i, %scale
  br i1 %low, label %bump, label %join
bump:
  %bumped = add i32 %i, 3
  br label %join
join:
  %next = phi i32 [ %bumped, %bump ], [ %b, %loop ]
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %rare
rare:
  ret i32 %late
}

; targets: gfx900 gfx1100
; run: @pick([0, 1, 2, 3, 7]) == [10, 20, 10, 40, 40]
define i32 @pick(i32 %x) {
entry:
  %low = and i32 %x, 3
  switch i32 %low, label %never [i32 0, label %done  i32 1, label %one  i32 3, label %three  i32 2, label %done]
one:
  br label %done
three:
  br label %done
never:
  unreachable
done:
  %result = phi i32 [10, %entry], [10, %entry], [20, %one], [40, %three]
  ret i32 %result
}

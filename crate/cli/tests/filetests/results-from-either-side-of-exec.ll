; One result is written before exec is restored and one after, and exec changes again before both are read.
; targets: gfx1100/wave64 gfx1151/wave64
; run: @mix([1, 2, 3]) == [2, 1, 4]
define i32 @mix(i32 %x) {
entry:
  %odd = trunc i32 %x to i1
  br label %loop
loop:
  %kept = phi i32 [ 0, %entry ], [ %chosen, %latch ]
  %count = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %odd, label %latch, label %even
even:
  %copy = call i32 @llvm.fshr.i32(i32 %x, i32 %x, i32 0)
  br label %latch
latch:
  %chosen = phi i32 [ %kept, %loop ], [ %copy, %even ]
  %next = add i32 %count, 1
  %more = icmp ule i32 %next, %x
  br i1 %more, label %loop, label %done
done:
  %result = xor i32 %chosen, %next
  ret i32 %result
}

; A walk down a column keeps a pointer, and multiplies only before the loop.
; has: mul i64
; has: loop:
; has: phi ptr addrspace(1)
; lacks: mul nsw
define void @f(ptr addrspace(1) %matrix, i32 %pitch, i32 %first, i32 %end) {
entry:
  br label %loop
loop:
  %row = phi i32 [ %first, %entry ], [ %next, %loop ]
  %index = mul nsw i32 %row, %pitch
  %p = getelementptr inbounds float, ptr addrspace(1) %matrix, i32 %index
  store float 0.0, ptr addrspace(1) %p
  %next = add nsw i32 %row, 1
  %more = icmp slt i32 %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}

; `callbr` leaves by any of its labels, with its outputs, also under a divergent branch and in a loop.
; targets: gfx900 gfx1030/O0 gfx1201 gfx1250
; run: @pick([1, 2, 3], 0) == [102, 103, 104]
; run: @pick([1, 2, 3], 1) == [202, 203, 204]
; run: @pick([1, 2, 3], 7) == [2, 3, 4]
; run: @count([0, 1, 1], 3) == [0, 4, 4]
; has: s_cbranch_scc1 .Lgoto
define i32 @pick(i32 %x, i32 inreg %which) {
entry:
  %y = callbr i32 asm "v_mov_b32 $0, $1\0As_cmp_eq_u32 $2, 0\0As_cbranch_scc1 ${3:l}\0As_cmp_eq_u32 $2, 1\0As_cbranch_scc1 $4", "=v,v,s,!i,!i,~{scc}"(i32 %x, i32 %which) to label %done [label %first, label %second]
first:
  br label %done
second:
  br label %done
done:
  %base = phi i32 [ 1, %entry ], [ 101, %first ], [ 201, %second ]
  %r = add i32 %base, %y
  ret i32 %r
}

define i32 @count(i32 %x, i32 inreg %n) {
entry:
  %last = and i32 %n, 7
  %skips = icmp eq i32 %x, 0
  br i1 %skips, label %done, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  callbr void asm "s_cmp_lt_u32 $0, $1\0As_cbranch_scc1 ${2:l}", "s,s,!i"(i32 %i, i32 %last) to label %done [label %loop]
done:
  %r = phi i32 [ 0, %entry ], [ %next, %loop ]
  ret i32 %r
}

define amdgpu_gfx void @no_labels() {
  callbr void asm "", ""() to label %next []
next:
  ret void
}

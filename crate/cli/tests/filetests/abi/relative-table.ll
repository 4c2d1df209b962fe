; A table holds each entry's distance from itself, which the linker fills in.
; targets: gfx900 gfx1201
; run: @pick([0, 1]) == [11, 23]
; has: \.long\s+second\+4-table
; unchecked: @pick
@first = internal addrspace(1) global i32 11
@second = internal addrspace(4) constant [2 x i32] [i32 22, i32 23]
@table = internal addrspace(4) constant [2 x i32] [
  i32 trunc (i64 sub (i64 ptrtoint (ptr addrspace(1) @first to i64), i64 ptrtoint (ptr addrspace(4) @table to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @second, i64 4) to i64), i64 ptrtoint (ptr addrspace(4) @table to i64)) to i32)]

define i32 @pick(i32 %index) {
  %offset = shl i32 %index, 2
  %entry = call ptr @llvm.load.relative.i32(ptr addrspacecast (ptr addrspace(4) @table to ptr), i32 %offset)
  %r = load i32, ptr %entry
  ret i32 %r
}

; Extra arguments lie in the caller's frame at multiples of 4, and printf's go to its buffer.
; has: declare void @log(i32, ptr)
; has: alloca i8, i32 12, align 4
; has: call void @log(i32 2, ptr
; has: @__printf_alloc(i32 12)
; has: !"1:2:4:4:%s\5C72 %d\5Cn"
@format = addrspace(4) constant [8 x i8] c"%s: %d\0A\00"
@word = addrspace(4) constant [3 x i8] c"hi\00"

declare void @log(i32, ...)
declare i32 @printf(ptr addrspace(4), ...)

define void @f(i8 %byte, double %real) {
  call void (i32, ...) @log(i32 2, i8 %byte, double %real)
  call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @format, ptr addrspace(4) @word, i8 %byte)
  ret void
}

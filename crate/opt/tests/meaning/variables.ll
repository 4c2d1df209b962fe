; Allocas that are cut up, indexed and carried round loops, and inlined callees.

define void @overlapping_fields(ptr %m) {
  %s = alloca { i64, i16, i8, float }, addrspace(5)
  call void @llvm.memcpy(ptr addrspace(5) %s, ptr %m, i64 16, i1 false)
  %p3 = getelementptr i8, ptr addrspace(5) %s, i32 3
  %p9 = getelementptr i8, ptr addrspace(5) %s, i32 9
  %across = load <3 x i16>, ptr addrspace(5) %p3, align 1
  store <3 x i16> %across, ptr addrspace(5) %p9, align 1
  %whole = load [2 x double], ptr addrspace(5) %s
  store [2 x double] %whole, ptr %m
  ret void
}

define void @histogram(ptr %m) {
entry:
  %counts = alloca [8 x i32], align 16, addrspace(5)
  %i = alloca i32, addrspace(5)
  call void @llvm.memset(ptr addrspace(5) %counts, i8 0, i32 32, i1 false)
  store i32 0, ptr addrspace(5) %i
  br label %head
head:
  %at = load i32, ptr addrspace(5) %i
  %more = icmp slt i32 %at, 20
  br i1 %more, label %body, label %done
body:
  %p = getelementptr inbounds i8, ptr %m, i32 %at
  %byte = load i8, ptr %p
  %bin = and i8 %byte, 6
  %slot = getelementptr inbounds i32, ptr addrspace(5) %counts, i8 %bin
  %negative = icmp slt i8 %byte, 0
  br i1 %negative, label %pair, label %next
pair:
  %old = load <2 x i32>, ptr addrspace(5) %slot, align 8
  %new = add <2 x i32> %old, <i32 1, i32 3>
  store <2 x i32> %new, ptr addrspace(5) %slot, align 8
  br label %next
next:
  %step = add i32 %at, 1
  store i32 %step, ptr addrspace(5) %i
  br label %head
done:
  call void @llvm.memcpy(ptr %m, ptr addrspace(5) %counts, i32 32, i1 false)
  ret void
}

define internal i32 @distance(i32 %a, i32 %b) alwaysinline {
  %less = icmp ult i32 %a, %b
  br i1 %less, label %up, label %down
up:
  %gain = sub i32 %b, %a
  ret i32 %gain
down:
  %loss = sub i32 %a, %b
  ret i32 %loss
}

define void @guarded_division_in_a_loop(ptr %m) {
entry:
  %divisor = load i32, ptr %m
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %p = getelementptr i32, ptr %m, i32 %i
  %x = load i32, ptr %p
  %far = call i32 @distance(i32 %x, i32 %divisor)
  %zero = icmp eq i32 %divisor, 0
  br i1 %zero, label %latch, label %divide
divide:
  %share = udiv i32 -1, %divisor
  %sum = add i32 %share, %far
  br label %latch
latch:
  %result = phi i32 [ %far, %loop ], [ %sum, %divide ]
  store i32 %result, ptr %p
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 9
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @strided_walk(ptr %m) {
entry:
  %seed = load i8, ptr %m
  %pitch = srem i8 %seed, 9
  %middle = getelementptr i8, ptr %m, i64 1024
  br label %loop
loop:
  %i = phi i8 [ -3, %entry ], [ %next, %loop ]
  %row = mul nsw i8 %pitch, %i
  %cell = add nsw i8 %row, %pitch
  %exact = getelementptr i32, ptr %middle, i8 %cell
  store i8 %i, ptr %exact
  %wraps = mul i8 %seed, %i
  %inexact = getelementptr i32, ptr %middle, i8 %wraps
  store i8 %seed, ptr %inexact
  %next = add nsw i8 %i, 2
  %more = icmp slt i8 %next, 9
  br i1 %more, label %loop, label %done
done:
  ret void
}

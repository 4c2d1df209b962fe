; Each lane adds up 64 columns over all the rows of its own table.
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900

define amdgpu_kernel void @column_sums(ptr addrspace(1) %tables, i32 %rows) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = mul i32 %id, %rows
  %table = getelementptr <64 x float>, ptr addrspace(1) %tables, i32 %first
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sums = phi <64 x float> [ zeroinitializer, %entry ], [ %added, %loop ]
  %address = getelementptr <64 x float>, ptr addrspace(1) %table, i32 %i
  %row = load <64 x float>, ptr addrspace(1) %address, align 16
  %added = fadd <64 x float> %sums, %row
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %rows
  br i1 %more, label %loop, label %done
done:
  store <64 x float> %added, ptr addrspace(1) %table, align 16
  ret void
}

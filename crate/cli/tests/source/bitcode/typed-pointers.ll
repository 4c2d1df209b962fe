; ../llvm-15.bc is this file after `llvm-as-15 -opaque-pointers=0`, as ROCm 5 would write it.
target triple = "amdgcn-amd-amdhsa"

%node = type { %node addrspace(1)*, i32 }

@table = addrspace(4) constant [2 x i32] [i32 5, i32 6]

declare i32 @llvm.amdgcn.atomic.inc.i32.p1i32(i32 addrspace(1)*, i32, i32, i32, i1) argmemonly nounwind

define amdgpu_kernel void @follow(%node addrspace(1)* nocapture %first) {
  %link = getelementptr inbounds %node, %node addrspace(1)* %first, i64 0, i32 0
  %next = load %node addrspace(1)*, %node addrspace(1)* addrspace(1)* %link, align 8
  %count = bitcast %node addrspace(1)* %next to i32 addrspace(1)*
  %most = load i32, i32 addrspace(4)* getelementptr ([2 x i32], [2 x i32] addrspace(4)* @table, i64 0, i64 1), align 4
  %old = call i32 @llvm.amdgcn.atomic.inc.i32.p1i32(i32 addrspace(1)* %count, i32 %most, i32 2, i32 0, i1 false)
  ret void
}

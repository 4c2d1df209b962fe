; With clusters, the registers that held a group's ID hold its cluster's.
; targets: gfx1250
; has: \.cluster_dims:\s+- 2\s+- 1\s+- 1
; has: s_barrier_signal -3.*s_barrier_wait -3
; unchecked: @meet
define amdgpu_kernel void @identify(ptr addrspace(1) %out) "amdgpu-cluster-dims"="2,1,1" {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %cluster = call i32 @llvm.amdgcn.cluster.id.x()
  %member = call i32 @llvm.amdgcn.cluster.workgroup.id.x()
  %first = insertelement <2 x i32> poison, i32 %cluster, i32 0
  %both = insertelement <2 x i32> %first, i32 %member, i32 1
  %to = getelementptr <2 x i32>, ptr addrspace(1) %out, i32 %group
  store <2 x i32> %both, ptr addrspace(1) %to
  ret void
}

define i32 @of_any_launch() {
  %group = call i32 @llvm.amdgcn.workgroup.id.y()
  ret i32 %group
}

define amdgpu_kernel void @meet() "amdgpu-cluster-dims"="2,1,1" {
  call void @llvm.amdgcn.s.cluster.barrier()
  ret void
}

; A named barrier takes no LDS, and the descriptor counts it.
; targets: gfx1250
; has: s_barrier_init.*s_barrier_join.*s_barrier_signal.*s_barrier_wait
; has: \.amdhsa_group_segment_fixed_size 0.*\.amdhsa_named_barrier_count 1
@barrier = internal addrspace(3) global target("amdgcn.named.barrier", 0) poison

define amdgpu_kernel void @meet(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="32,32" {
  call void @llvm.amdgcn.s.barrier.init(ptr addrspace(3) @barrier, i32 1)
  call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @barrier)
  call void @llvm.amdgcn.s.barrier.signal.var(ptr addrspace(3) @barrier, i32 1)
  call void @llvm.amdgcn.s.barrier.wait(i16 1)
  store i32 1, ptr addrspace(1) %out
  ret void
}

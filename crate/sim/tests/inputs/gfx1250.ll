; Each kernel gets 64 zeros, and the numbers from 0 to 63.

@lds = internal addrspace(3) global [64 x i32] poison, align 16
@barrier = internal addrspace(3) global target("amdgcn.named.barrier", 0) poison

define amdgpu_kernel void @asynchronous(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %own = getelementptr i32, ptr addrspace(3) @lds, i32 %id
  call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %from, ptr addrspace(3) %own, i32 0, i32 0)
  call void @llvm.amdgcn.s.wait.asynccnt(i16 0)
  %other = xor i32 %id, 1
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %other
  call void @llvm.amdgcn.global.store.async.from.lds.b32(ptr addrspace(1) %to, ptr addrspace(3) %own, i32 0, i32 0)
  call void @llvm.amdgcn.s.wait.asynccnt(i16 0)
  ret void
}

; A tile of 4 by 2 dwords, from a tensor that is 3 wide and whose rows are 16 apart.
define amdgpu_kernel void @tensor(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %place = ptrtoint ptr addrspace(3) @lds to i32
  %address = ptrtoint ptr addrspace(1) %in to i64
  %typed = or i64 %address, u0x8000000000000000
  %words = bitcast i64 %typed to <2 x i32>
  %start = insertelement <2 x i32> <i32 1, i32 poison>, i32 %place, i32 1
  %first = shufflevector <2 x i32> %start, <2 x i32> %words, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  call void @llvm.amdgcn.tensor.load.to.lds.d2(<4 x i32> %first,
      <8 x i32> <i32 u0x20000, i32 u0x30000, i32 u0x20000, i32 u0x40000, i32 2, i32 16, i32 0, i32 0>, i32 0)
  call void @llvm.amdgcn.s.wait.tensorcnt(i16 0)
  %index = and i32 %id, 7
  %from = getelementptr i32, ptr addrspace(3) @lds, i32 %index
  %value = load i32, ptr addrspace(3) %from
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @named_barrier(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @barrier)
  %own = getelementptr i32, ptr addrspace(3) @lds, i32 %id
  store i32 %id, ptr addrspace(3) %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier.signal.var(ptr addrspace(3) @barrier, i32 2)
  call void @llvm.amdgcn.s.barrier.wait(i16 1)
  fence syncscope("workgroup") acquire
  %other = xor i32 %id, 32
  %from = getelementptr i32, ptr addrspace(3) @lds, i32 %other
  %value = load i32, ptr addrspace(3) %from
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @clusters(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %cluster = call i32 @llvm.amdgcn.cluster.id.x()
  %place = call i32 @llvm.amdgcn.cluster.workgroup.id.x()
  %tens = mul i32 %cluster, 10
  %value = add i32 %tens, %place
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %group
  store i32 %value, ptr addrspace(1) %to
  ret void
}

; The flat address of a lane's private memory means the same in every lane.
define amdgpu_kernel void @neighbours_stack(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %slot = alloca i32, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %number = add i32 %id, 7
  store volatile i32 %number, ptr addrspace(5) %slot
  fence syncscope("wavefront") seq_cst
  %flat = addrspacecast ptr addrspace(5) %slot to ptr
  %third = call ptr @llvm.amdgcn.readlane.p0(ptr %flat, i32 2)
  %value = load volatile i32, ptr %third
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %to
  ret void
}

; A size may need more than 32 bits.
define amdgpu_kernel void @long_buffer(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %offset = shl i32 %id, 2
  %short = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %in, i16 0, i64 12, i32 0)
  %long = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 u0x100000000, i32 0)
  %value = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %short, i32 %offset, i32 0, i32 0)
  %more = add i32 %value, 1
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %more, ptr addrspace(8) %long, i32 %offset, i32 0, i32 0)
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="32,32" }

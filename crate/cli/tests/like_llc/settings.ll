; A module on which most settings show. Each word in capitals between braces marks where one kind of setting goes.
@lds = internal addrspace(3) global [64 x i32] poison {VARIABLE}
@handle = internal addrspace(1) externally_initialized constant i64 0, section ".amdgpu.kernel.runtime.handle"

declare void @outside(<8 x i32> inreg, <12 x i32> inreg) #0

define void @leaf(ptr addrspace(1) %p, float %x, ptr addrspace(6) inreg %constants, ptr addrspace(3) %shared) #0 {
  %slot = alloca [4 x i32], align 32, addrspace(5)
  %c = load float, ptr addrspace(6) %constants
  %q = fdiv float %x, %c {DIVISION}
  %m = call float @llvm.maxnum.f32(float %q, float %x)
  store volatile float %m, ptr addrspace(5) %slot
  %wide = load <4 x i32>, ptr addrspace(3) %shared, align 16
  store <4 x i32> %wide, ptr addrspace(1) %p, align 1
  ret void
}

define void @tail(ptr addrspace(1) %p) #0 {
  tail call void @leaf(ptr addrspace(1) %p, float 1.0, ptr addrspace(6) inreg null, ptr addrspace(3) null)
  ret void
}

define void @light() #0 {
  call void @nothing()
  ret void
}

define void @nothing() noinline {
  ret void
}

define void @caller() #0 {
  call void @outside(<8 x i32> inreg zeroinitializer, <12 x i32> inreg zeroinitializer)
  ret void
}

define amdgpu_kernel void @kernel(ptr addrspace(1) inreg %p) #0 {KERNEL} {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr <32 x float>, ptr addrspace(1) %p, i32 %id
  %many = load volatile <32 x float>, ptr addrspace(1) %own
  %constant = addrspacecast ptr addrspace(1) %p to ptr addrspace(4)
  %scalars = load <32 x float>, ptr addrspace(4) %constant
  %sums = fadd <32 x float> %many, %scalars
  store volatile <32 x float> %sums, ptr addrspace(1) %own
  call void @llvm.amdgcn.s.barrier()
  %count = load i32, ptr addrspace(1) %p {LOAD}
  store volatile i32 %count, ptr addrspace(3) @lds
  fence syncscope("agent") seq_cst {FENCE}
  %anywhere = load volatile ptr, ptr addrspace(1) %own
  %a = atomicrmw fadd ptr addrspace(1) %own, float 1.0 syncscope("agent") monotonic {ATOMIC}
  %b = atomicrmw or ptr %anywhere, i64 1 monotonic {ATOMIC}
  %is.zero = icmp eq i32 %count, 0
  br i1 %is.zero, label %stop, label %call {BRANCH}
stop:
  call void @llvm.trap()
  unreachable
call:
  call void @caller()
  ret void
}

define amdgpu_kernel void @pressure(ptr addrspace(1) %p) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr <32 x float>, ptr addrspace(1) %p, i32 %id
  %many = load volatile <32 x float>, ptr addrspace(1) %own
  %constant = addrspacecast ptr addrspace(1) %p to ptr addrspace(4)
  %scalars = load volatile <32 x float>, ptr addrspace(4) %constant
  store volatile <32 x float> %scalars, ptr addrspace(1) %own
  store volatile <32 x float> %many, ptr addrspace(1) %own
  ret void
}

; Only for graphics.
define amdgpu_ps float @pixel(i32 inreg %table, <2 x float> %sample, <2 x float> %centre) #0 {
  %slot = alloca float, addrspace(5)
  %x = extractelement <2 x float> %centre, i32 0
  %keeps = fcmp ogt float %x, 0.0
  call void @llvm.amdgcn.kill(i1 %keeps)
  store volatile float %x, ptr addrspace(5) %slot
  %r = fmul float %x, %x
  ret float %r
}

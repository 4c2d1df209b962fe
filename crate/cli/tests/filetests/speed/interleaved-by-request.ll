; iglp.opt puts the reads of LDS between the matrix instructions, two at a time.
; targets: gfx90a gfx942
; has: ds_read.*ds_read.*v_mfma.*ds_read.*ds_read.*v_mfma
@lds = addrspace(3) global [1024 x <4 x half>] poison

define amdgpu_kernel void @product(ptr addrspace(1) %out, <4 x half> %x) "amdgpu-flat-work-group-size"="64,64" {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %i1 = xor i32 %lane, 65
  %p1 = getelementptr <4 x half>, ptr addrspace(3) @lds, i32 %i1
  store <4 x half> %x, ptr addrspace(3) %p1
  %i2 = xor i32 %lane, 130
  %p2 = getelementptr <4 x half>, ptr addrspace(3) @lds, i32 %i2
  store <4 x half> %x, ptr addrspace(3) %p2
  %i3 = xor i32 %lane, 195
  %p3 = getelementptr <4 x half>, ptr addrspace(3) @lds, i32 %i3
  store <4 x half> %x, ptr addrspace(3) %p3
  %i4 = xor i32 %lane, 260
  %p4 = getelementptr <4 x half>, ptr addrspace(3) @lds, i32 %i4
  store <4 x half> %x, ptr addrspace(3) %p4
  call void @llvm.amdgcn.sched.barrier(i32 0)
  call void @llvm.amdgcn.iglp.opt(i32 0)
  %m1 = load volatile <4 x half>, ptr addrspace(3) %p1
  %m2 = load volatile <4 x half>, ptr addrspace(3) %p2
  %m3 = load volatile <4 x half>, ptr addrspace(3) %p3
  %m4 = load volatile <4 x half>, ptr addrspace(3) %p4
  %first = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %m1, <4 x half> %m2, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  %second = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %m3, <4 x half> %m4, <4 x float> %first, i32 0, i32 0, i32 0)
  %at = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %lane
  store <4 x float> %second, ptr addrspace(1) %at
  ret void
}

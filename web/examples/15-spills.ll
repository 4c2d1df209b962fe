; Spills
; The inline assembly claims v0 to v15 of the 24 registers allowed, so
; part of %values waits in scratch.
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900

define amdgpu_kernel void @spills(ptr addrspace(1) %data) "amdgpu-num-vgpr"="24" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr <16 x float>, ptr addrspace(1) %data, i32 %id
  %values = load volatile <16 x float>, ptr addrspace(1) %mine
  call void asm sideeffect "; v0 to v15 are lost here", "~{v[0:15]}"()
  store volatile <16 x float> %values, ptr addrspace(1) %mine
  ret void
}

; llc's own pass makes parameters of the hidden arguments that it preloads. They are no part of the explicit ones.
; targets: gfx942 gfx1100 gfx1250
; run: @k(i32 [0, 0, 0]) == [31, 31, 31]
; lacks: \.name: +count
define amdgpu_kernel void @k(ptr addrspace(1) inreg %p, i32 inreg "amdgpu-hidden-argument" %count.x, i32 inreg "amdgpu-hidden-argument" %count.y, i32 inreg "amdgpu-hidden-argument" %count.z, i16 inreg "amdgpu-hidden-argument" %size.x, i16 inreg "amdgpu-hidden-argument" %size.y) {
  %tens = mul i16 %size.x, 10
  %both = add i16 %tens, %size.y
  %wide = zext i16 %both to i32
  %r = mul i32 %wide, %count.z
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %id
  store i32 %r, ptr addrspace(1) %at
  ret void
}

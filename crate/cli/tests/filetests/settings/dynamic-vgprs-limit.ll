; Eight blocks are all that a function may have, so this one spills. Its slots and its dynamic stack lie above the
; trap handler's place.
; targets: gfx1201 gfx1201/wave64/pal
; has: ; spill
; lacks: \bv(12[89]|1[3-9]\d|2\d\d)\b
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) "amdgpu-dynamic-vgpr-block-size"="16" "amdgpu-flat-work-group-size"="1,32" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <128 x i32>, ptr addrspace(1) %p, i32 %id
  %few = and i32 %n, 3
  %count = add i32 %few, 1
  %array = alloca i32, i32 %count, addrspace(5)
  %all = load volatile <128 x i32>, ptr addrspace(1) %at, align 16
  store volatile i32 %id, ptr addrspace(5) %array
  %again = load volatile i32, ptr addrspace(5) %array
  %changed = insertelement <128 x i32> %all, i32 %again, i32 5
  store volatile <128 x i32> %changed, ptr addrspace(1) %at, align 16
  ret void
}

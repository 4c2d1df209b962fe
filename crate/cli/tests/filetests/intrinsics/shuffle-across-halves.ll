; Lanes read from both halves of a wave64, where the lanes opposite the sources are off.
; targets: gfx900 gfx1030/wave64 gfx1100/wave64 gfx1201/wave64
; run: @rotate(i32 [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39]) == [13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39,0,1,2,3,4,5,6,7,8,9,10,11,12]
define amdgpu_kernel void @rotate(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %id
  %own = load i32, ptr addrspace(1) %at
  %ahead = add i32 %id, 13
  %source = urem i32 %ahead, 40
  %r = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %own, i32 %source)
  store i32 %r, ptr addrspace(1) %at
  ret void
}

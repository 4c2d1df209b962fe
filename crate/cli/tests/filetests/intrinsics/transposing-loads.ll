; The result's width follows the wave's size.
; targets: gfx1201 gfx1250
; unchecked: @halves @bytes
; has: global_load_tr(16)?_b128 v\[0:3\].*global_load_tr8?_b64 v\[0:1\]
define <8 x i16> @halves(ptr addrspace(1) %tile) {
  %column = call <8 x i16> @llvm.amdgcn.global.load.tr.b128(ptr addrspace(1) %tile)
  ret <8 x i16> %column
}

define <2 x i32> @bytes(ptr addrspace(1) %tile) {
  %column = call <2 x i32> @llvm.amdgcn.global.load.tr.b64(ptr addrspace(1) %tile)
  ret <2 x i32> %column
}

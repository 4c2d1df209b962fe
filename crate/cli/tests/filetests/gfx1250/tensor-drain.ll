; Tensor transfers must not pile up in flight.
; targets: gfx1250
; has: tensor_load_to_lds.*s_wait_tensorcnt 0xa.*tensor_store_from_lds
; unchecked: @copy
define void @copy(<4 x i32> inreg %from, <4 x i32> inreg %to, <8 x i32> inreg %shape) {
  call void @llvm.amdgcn.tensor.load.to.lds.d2(<4 x i32> %from, <8 x i32> %shape, i32 0)
  call void @llvm.amdgcn.tensor.store.from.lds.d2(<4 x i32> %to, <8 x i32> %shape, i32 0)
  ret void
}

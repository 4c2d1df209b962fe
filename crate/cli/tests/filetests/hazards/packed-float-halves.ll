; gfx950 cannot take the high half of a later source for the low half of a packed result.
; targets: gfx950 gfx9-4-generic
; has: v_pk_add_f32.*v_pk_fma_f32
; lacks: op_sel:\[[01],1
; lacks: op_sel:\[[01],[01],1
define <2 x float> @crossed(ptr addrspace(1) %p, ptr addrspace(1) %q, ptr addrspace(1) %s) {
  %a = load <2 x float>, ptr addrspace(1) %p
  %b = load <2 x float>, ptr addrspace(1) %q
  %c = load <2 x float>, ptr addrspace(1) %s
  %b.swapped = shufflevector <2 x float> %b, <2 x float> poison, <2 x i32> <i32 1, i32 0>
  %c.swapped = shufflevector <2 x float> %c, <2 x float> poison, <2 x i32> <i32 1, i32 0>
  %sum = fadd <2 x float> %a, %b.swapped
  %r = call <2 x float> @llvm.fma.v2f32(<2 x float> %sum, <2 x float> %b.swapped, <2 x float> %c.swapped)
  ret <2 x float> %r
}

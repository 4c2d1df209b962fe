; This conversion writes its result before it has read its sources, so the old value needs a register of its own.
; targets: gfx950
; has: v_cvt_scalef32_sr_pk_fp4_bf16 (v[^01], v0, v1|v0, v[^0], v1)
; unchecked: @pack
define i32 @pack(i32 %bits, i32 %seed, float inreg %scale) {
  %pair = bitcast i32 %bits to <2 x bfloat>
  %r = call i32 @llvm.amdgcn.cvt.scalef32.sr.pk.fp4.bf16(i32 %bits, <2 x bfloat> %pair, i32 %seed, float %scale, i32 1)
  ret i32 %r
}

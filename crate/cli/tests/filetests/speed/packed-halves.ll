; Operations on vectors of 16-bit elements stay packed.
; targets: gfx900 gfx950 gfx1030 gfx1100 gfx1201
; has: v_pk_max_i16
; has: v_pk_mad_u16
; has: v_pk_add_f16[^\n]*clamp
; has: v_cvt_pk_i16_i32.*v_cvt_pk_u16_u32
define <4 x i16> @magnitude(<4 x i16> %a) {
  %r = call <4 x i16> @llvm.abs.v4i16(<4 x i16> %a, i1 false)
  ret <4 x i16> %r
}

define <4 x i16> @multiply_add(<4 x i16> %a, <4 x i16> %b, <4 x i16> %c) {
  %swapped = shufflevector <4 x i16> %c, <4 x i16> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 3>
  %product = mul <4 x i16> %a, %b
  %r = add <4 x i16> %swapped, %product
  ret <4 x i16> %r
}

define <4 x half> @signs(<4 x half> %a, <4 x half> %b) {
  %negated = fneg <4 x half> %b
  %r = call <4 x half> @llvm.copysign.v4f16(<4 x half> %a, <4 x half> %negated)
  ret <4 x half> %r
}

define <4 x half> @larger(<4 x half> %a, <4 x half> %b) {
  %r = call <4 x half> @llvm.maximum.v4f16(<4 x half> %a, <4 x half> %b)
  ret <4 x half> %r
}

define <4 x half> @clamped(<4 x half> %a, <4 x half> %b) {
  %sum = fadd <4 x half> %a, %b
  %low = call <4 x half> @llvm.maxnum.v4f16(<4 x half> %sum, <4 x half> zeroinitializer)
  %r = call <4 x half> @llvm.minnum.v4f16(<4 x half> %low, <4 x half> splat (half 1.0))
  ret <4 x half> %r
}

define <4 x half> @narrowed(<4 x float> %a) {
  %r = fptrunc <4 x float> %a to <4 x half>
  ret <4 x half> %r
}

define <4 x i16> @saturated(<4 x i32> %a) {
  %low = call <4 x i32> @llvm.smax.v4i32(<4 x i32> %a, <4 x i32> splat (i32 -32768))
  %both = call <4 x i32> @llvm.smin.v4i32(<4 x i32> %low, <4 x i32> splat (i32 32767))
  %r = trunc <4 x i32> %both to <4 x i16>
  ret <4 x i16> %r
}

define <4 x i16> @saturated_unsigned(<4 x i32> %a) {
  %bounded = call <4 x i32> @llvm.umin.v4i32(<4 x i32> %a, <4 x i32> splat (i32 65535))
  %r = trunc <4 x i32> %bounded to <4 x i16>
  ret <4 x i16> %r
}

define <4 x bfloat> @smaller_bfloats(<4 x bfloat> %a, <4 x bfloat> %b) {
  %r = call <4 x bfloat> @llvm.minnum.v4bf16(<4 x bfloat> %a, <4 x bfloat> %b)
  ret <4 x bfloat> %r
}

define <4 x bfloat> @sum_of_bfloats(<4 x bfloat> %a, <4 x bfloat> %b) {
  %r = fadd <4 x bfloat> %a, %b
  ret <4 x bfloat> %r
}

define i16 @total(<8 x i16> %a) {
  %r = call i16 @llvm.vector.reduce.add.v8i16(<8 x i16> %a)
  ret i16 %r
}

; Wide division and conversions, and the exact remainder.

define void @unsigned_division(ptr %m) {
  %q = getelementptr i8, ptr %m, i64 32
  %x = load i128, ptr %m
  %raw = load i128, ptr %q
  %odd = or i128 %raw, 1
  %y = and i128 %odd, -3
  %d = udiv i128 %x, %y
  %r = urem i128 %x, %y
  store i128 %d, ptr %m
  store i128 %r, ptr %q
  ret void
}

define void @signed_division(ptr %m) {
  %q = getelementptr i8, ptr %m, i64 32
  %x = load i200, ptr %m
  %raw = load i200, ptr %q
  %odd = or i200 %raw, 1
  %y = and i200 %odd, -3
  %d = sdiv i200 %x, %y
  %r = srem i200 %x, %y
  store i200 %d, ptr %m
  store i200 %r, ptr %q
  ret void
}

define void @remainder_float(ptr %m) {
  %q = getelementptr i8, ptr %m, i64 8
  %x = load float, ptr %m
  %y = load float, ptr %q
  %r = frem float %x, %y
  %nan = fcmp uno float %r, %r
  %tidy = select i1 %nan, float 7.0, float %r
  store float %tidy, ptr %m
  ret void
}

define void @remainder_double(ptr %m) {
  %q = getelementptr i8, ptr %m, i64 8
  %x = load double, ptr %m
  %y = load double, ptr %q
  %r = frem double %x, %y
  %nan = fcmp uno double %r, %r
  %tidy = select i1 %nan, double 7.0, double %r
  store double %tidy, ptr %m
  ret void
}

define void @remainder_half(ptr %m) {
  %q = getelementptr i8, ptr %m, i64 8
  %x = load half, ptr %m
  %y = load half, ptr %q
  %r = frem half %x, %y
  %nan = fcmp uno half %r, %r
  %tidy = select i1 %nan, half 7.0, half %r
  store half %tidy, ptr %m
  ret void
}

define void @to_float(ptr %m) {
  %q = getelementptr i8, ptr %m, i64 16
  %x = load i128, ptr %m
  %f = sitofp i128 %x to float
  %d = uitofp i128 %x to double
  store float %f, ptr %m
  store double %d, ptr %q
  ret void
}

define void @from_float(ptr %m) {
  %q = getelementptr i8, ptr %m, i64 16
  %x = load float, ptr %m
  %size = call float @llvm.fabs(float %x)
  %fits = fcmp olt float %size, 0x47E0000000000000
  %safe = select i1 %fits, float %x, float -2.5
  %i = fptosi float %safe to i128
  %d = fpext float %safe to double
  %j = fptosi double %d to i160
  store i128 %i, ptr %m
  store i160 %j, ptr %q
  ret void
}

define void @reductions(ptr %m) {
  %q = getelementptr i8, ptr %m, i64 32
  %v = load <5 x i16>, ptr %m
  %turned = call <5 x i16> @llvm.vector.reverse(<5 x i16> %v)
  %largest = call i16 @llvm.vector.reduce.smax(<5 x i16> %v)
  %floats = sitofp <5 x i16> %turned to <5 x float>
  %product = call float @llvm.vector.reduce.fmul(float 3.0, <5 x float> %floats)
  store i16 %largest, ptr %m
  store float %product, ptr %q
  ret void
}

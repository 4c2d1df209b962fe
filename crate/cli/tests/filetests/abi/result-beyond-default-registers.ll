; A pixel shader has room for a result that a function's default work-group size would leave no room for.
; targets: gfx900/pal gfx900/pal/O0
define amdgpu_gfx [100 x i32] @change([100 x i32] %all) noinline {
  %changed = insertvalue [100 x i32] %all, i32 77, 90
  ret [100 x i32] %changed
}

define amdgpu_ps float @main(i32 %x) {
  %all = insertvalue [100 x i32] zeroinitializer, i32 %x, 80
  %changed = call amdgpu_gfx [100 x i32] @change([100 x i32] %all)
  %kept = extractvalue [100 x i32] %changed, 80
  %result = bitcast i32 %kept to float
  ret float %result
}

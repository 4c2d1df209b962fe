; A swap of rows that fetches from inactive lanes, or zeroes them, needs the 64-bit encoding.
; targets: gfx950 gfx1250
; has: v_permlane16_swap_b32_e64 v\d+, v\d+ fi:1.*v_permlane16_swap_b32_e64 v\d+, v\d+ bound_ctrl:1
define i32 @swaps(i32 %a, i32 %b) {
  %fetched = call { i32, i32 } @llvm.amdgcn.permlane16.swap(i32 %a, i32 %b, i1 true, i1 false)
  %low = extractvalue { i32, i32 } %fetched, 0
  %high = extractvalue { i32, i32 } %fetched, 1
  %zeroed = call { i32, i32 } @llvm.amdgcn.permlane16.swap(i32 %high, i32 %low, i1 false, i1 true)
  %result = extractvalue { i32, i32 } %zeroed, 0
  ret i32 %result
}

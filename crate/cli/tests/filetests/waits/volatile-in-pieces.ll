; A volatile access that takes two instructions is waited for once, and before the next one starts.
; targets: gfx900
; has: global_load_dwordx4[^;]*global_load_dwordx4[^;]*vmcnt\(0\)[^;]*global_load_dword\b
; lacks: global_load_dwordx4[^;]*vmcnt[^;]*global_load_dwordx4
define <8 x i32> @twice(ptr addrspace(1) %wide, ptr addrspace(1) %narrow) {
  %first = load volatile <8 x i32>, ptr addrspace(1) %wide
  %second = load volatile i32, ptr addrspace(1) %narrow
  %both = insertelement <8 x i32> %first, i32 %second, i32 0
  ret <8 x i32> %both
}

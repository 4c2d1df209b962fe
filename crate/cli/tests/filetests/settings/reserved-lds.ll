; Variables lie after the LDS that the attribute sets aside.
; targets: gfx1030
; has: ds_write_b32 [^\n]*offset:96\n|v_mov_b32_e32 v\d, 0x60
; has: group_segment_fixed_size 100$
; unchecked: @k
@own = internal addrspace(3) global i32 poison

define amdgpu_kernel void @k(i32 %x) "amdgpu-lds-size"="96" {
  store volatile i32 %x, ptr addrspace(3) @own
  ret void
}

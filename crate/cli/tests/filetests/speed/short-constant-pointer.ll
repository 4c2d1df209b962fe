; An offset from a 32-bit constant pointer goes into the instruction, unless the sum might wrap.
; targets: gfx900/pal gfx1100/pal
; has: ^bounded:.*s_load_\w+ s\d+, s\[\d+:\d+\], 0x30.*^wrapping:.*s_add_i32 s\d+, s\d+, 48
; unchecked: @bounded @wrapping
define amdgpu_ps i32 @bounded(ptr addrspace(6) inreg %table) {
  %entry = getelementptr inbounds i8, ptr addrspace(6) %table, i32 48
  %value = load i32, ptr addrspace(6) %entry
  ret i32 %value
}

define amdgpu_ps i32 @wrapping(ptr addrspace(6) inreg %table) {
  %entry = getelementptr i8, ptr addrspace(6) %table, i32 48
  %value = load i32, ptr addrspace(6) %entry
  ret i32 %value
}

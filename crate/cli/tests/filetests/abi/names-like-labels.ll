; Local names give way to the compiler's own labels and to each other, and a first byte of 1 is no part of a name.
; targets: gfx900
; has: ^plain:
; run: @plain(i32 [0]) == [15]
@func_end0 = private addrspace(1) global i32 1
@BB0_1 = private addrspace(1) global i32 2
@".Lx" = internal addrspace(1) global i32 4
@x = private addrspace(1) global i32 8
@plain.kd = internal addrspace(1) global i32 0

define amdgpu_kernel void @"\01plain"(ptr addrspace(1) %out) {
  %a = load volatile i32, ptr addrspace(1) @func_end0
  %b = load volatile i32, ptr addrspace(1) @BB0_1
  %c = load volatile i32, ptr addrspace(1) @".Lx"
  %d = load volatile i32, ptr addrspace(1) @x
  %ab = or i32 %a, %b
  %cd = or i32 %c, %d
  %r = or i32 %ab, %cd
  store i32 %r, ptr addrspace(1) %out
  ret void
}

define internal amdgpu_kernel void @"123"(ptr addrspace(1) %p) {
  store i32 1, ptr addrspace(1) %p
  ret void
}

define private amdgpu_kernel void @hidden(ptr addrspace(1) %p) {
  store i32 1, ptr addrspace(1) %p
  ret void
}

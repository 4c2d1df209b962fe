; The run time launches the kernels of kind init and fini, which walk the arrays.
; targets: gfx900 gfx1201
; has: ^amdgcn.device.init:.*__init_array_start.*s_swappc.*^amdgcn.device.fini:.*s_swappc
; has: \.kind: +init.*\.kind: +fini
; run: @k(i32 [0]) == [1]
@digits = protected addrspace(1) global i32 0
@llvm.global_ctors = appending addrspace(1) global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 300, ptr @second, ptr null }, { i32, ptr, ptr } { i32 20, ptr @first, ptr null }]
@llvm.global_dtors = appending addrspace(1) global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @first, ptr null }]

define internal void @first() {
  store i32 1, ptr addrspace(1) @digits
  ret void
}

define internal void @second() {
  store i32 2, ptr addrspace(1) @digits
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  store i32 1, ptr addrspace(1) %p
  ret void
}

; The run time finds a kernel that others enqueue, and its handle, by name.
; targets: gfx1030
; has: \.protected\s+child\s+\.globl\s+child
; has: \.globl\s+child.handle.*\.device_enqueue_symbol: child.handle
@child.handle = internal addrspace(1) externally_initialized constant [2 x i64] zeroinitializer, section ".amdgpu.kernel.runtime.handle"

define internal amdgpu_kernel void @child(ptr addrspace(1) %p) !associated !{ptr addrspace(1) @child.handle} {
  store i32 1, ptr addrspace(1) %p
  ret void
}

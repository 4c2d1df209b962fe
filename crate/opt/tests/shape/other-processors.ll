; Library code behind a test of a constant is dropped, and an internal function that is still called is not.
; has: declare void @for_newer()
; has: define internal void @for_all()
; lacks: s.sleep
@version = linkonce_odr addrspace(4) constant i32 9000

define internal void @for_newer() {
  call void @llvm.amdgcn.s.sleep(i32 1)
  ret void
}

define internal void @for_all() {
  ret void
}

define amdgpu_kernel void @k() {
  %version = load i32, ptr addrspace(4) @version
  %is.newer = icmp sge i32 %version, 10000
  br i1 %is.newer, label %newer, label %all
newer:
  call void @for_newer()
  br label %all
all:
  call void @for_all()
  ret void
}

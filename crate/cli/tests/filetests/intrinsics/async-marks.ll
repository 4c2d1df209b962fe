; Both spellings of the marks are read.
; targets: gfx950
; has: global_load_lds_dword.*s_waitcnt vmcnt\(0\).*ds_read
; unchecked: @copy
define i32 @copy(ptr addrspace(1) %from, ptr addrspace(3) inreg %to) {
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark(i32 0)
  call void @llvm.amdgcn.wait.asyncmark(i16 0, i32 0)
  %r = load i32, ptr addrspace(3) %to
  ret i32 %r
}

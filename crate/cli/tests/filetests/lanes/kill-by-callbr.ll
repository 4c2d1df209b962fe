; As a `callbr`, a kill has an edge that no lane takes.
; targets: gfx900/pal gfx1201/pal
; has: s_cbranch_scc0
define amdgpu_ps void @main(i32 %x, ptr addrspace(1) %p) {
  %keeps = trunc i32 %x to i1
  callbr void @llvm.amdgcn.kill(i1 %keeps) to label %alive [label %killed]
alive:
  store i32 %x, ptr addrspace(1) %p
  ret void
killed:
  unreachable
}

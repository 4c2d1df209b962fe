; The memory model
; Acquire and release become waits and cache operations. Try another
; processor, or syncscope("workgroup").
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942

define i32 @take_ticket(ptr addrspace(1) %counter) {
  %ticket = atomicrmw add ptr addrspace(1) %counter, i32 1 syncscope("agent") acq_rel
  ret i32 %ticket
}

; Uniform and divergent branches
; The whole wave agrees on %mode, so that is a real branch. Lanes
; disagree on %id, so that one is done with exec.
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100

define amdgpu_kernel void @branches(ptr addrspace(1) %out, i32 %mode) {
  %is_on = icmp ne i32 %mode, 0
  br i1 %is_on, label %uniform, label %done
uniform:
  store volatile i32 1, ptr addrspace(1) %out
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is_low = icmp ult i32 %id, 8
  br i1 %is_low, label %divergent, label %done
divergent:
  store volatile i32 2, ptr addrspace(1) %out
  br label %done
done:
  ret void
}

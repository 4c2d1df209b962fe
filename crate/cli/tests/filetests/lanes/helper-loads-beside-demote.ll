; Helpers load on one side while the other side demotes their quad's last live lane. Either side may run first, so
; `check` must provide the memory that they read.
; targets: gfx1030/pal gfx900/pal
define amdgpu_ps float @sides(ptr addrspace(1) inreg %choices, ptr addrspace(1) inreg %rows, float %x) {
entry:
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %own = getelementptr inbounds i32, ptr addrspace(1) %choices, i32 %lane
  %choice = load i32, ptr addrspace(1) %own
  %way = and i32 %choice, 3
  switch i32 %way, label %demotes [ i32 1, label %loads
                                    i32 2, label %join ]

demotes:
  call void @llvm.amdgcn.wqm.demote(i1 false)
  br label %join

loads:
  %row = getelementptr inbounds [2048 x i8], ptr addrspace(1) %rows, i32 %lane
  %loaded = load float, ptr addrspace(1) %row
  br label %join

join:
  %value = phi float [ 0.0, %entry ], [ 0.0, %demotes ], [ %loaded, %loads ]
  %quad = call float @llvm.amdgcn.wqm.f32(float %x)
  %result = fadd float %quad, %value
  ret float %result
}

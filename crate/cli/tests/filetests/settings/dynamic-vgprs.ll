; A chain call asks for the next function's VGPRs, and goes elsewhere if it cannot have them. Frames lie above the
; place where the trap handler saves VGPRs.
; targets: gfx1200/pal gfx1201/pal/O0 gfx1250/pal
; run: @main(i32 [0, 0, 5], 48) == [16, 16, 5]
; run: @main(i32 [0, 0, 5], 129) == [-1, 0, 5]
; has: s_getreg_b32 s33, hwreg\(HW_REG_WAVE_HW_ID2, 8, 2\).*s_cselect_b32 s33, 0x1c0, 0
; has: s_alloc_vgpr s\d+\s+s_cselect_b32 exec_lo
; has: \.set _dvgpr\$wide, wide\+16\s+\.globl\s+_dvgpr\$wide
; has: dynamic_vgpr_en: +true.*dynamic_vgpr_saved_count: +0x70
; unchecked: @wide @denied
define amdgpu_cs void @main(ptr addrspace(1) inreg %p, i32 inreg %vgprs) #0 {
  %slot = alloca i32, addrspace(5)
  %enough = or i32 %vgprs, 48
  %last = getelementptr i32, ptr addrspace(1) %p, i32 2
  %given = load i32, ptr addrspace(1) %last
  store volatile i32 %given, ptr addrspace(5) %slot
  %x = load volatile i32, ptr addrspace(5) %slot
  call void (ptr, i32, ptr addrspace(1), i32, i32, ...) @llvm.amdgcn.cs.chain(ptr @wide, i32 3, ptr addrspace(1) inreg %p, i32 %x, i32 1, i32 inreg %enough, i32 inreg 1, ptr @denied)
  unreachable
}

define amdgpu_gfx i32 @tripled(i32 %x) noinline #0 {
  %slot = alloca i32, addrspace(5)
  store volatile i32 %x, ptr addrspace(5) %slot
  %y = load volatile i32, ptr addrspace(5) %slot
  %r = mul i32 %y, 3
  ret i32 %r
}

define amdgpu_cs_chain void @wide(ptr addrspace(1) inreg %p, i32 %x) #0 {
  %slot = alloca i32, addrspace(5)
  store volatile i32 1, ptr addrspace(5) %slot
  call void asm sideeffect "v_mov_b32 v40, 0", "~{v40}"()
  %y = call amdgpu_gfx i32 @tripled(i32 %x)
  %one = load volatile i32, ptr addrspace(5) %slot
  %r = add i32 %y, %one
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %lane
  store i32 %r, ptr addrspace(1) %at
  ret void
}

define amdgpu_cs_chain_preserve void @denied(ptr addrspace(1) inreg %p, i32 %x) #0 {
  store i32 -1, ptr addrspace(1) %p
  ret void
}

attributes #0 = { "amdgpu-dynamic-vgpr-block-size"="16" }
!amdgpu.pal.metadata.msgpack = !{!0}
!0 = !{!"\82\B0amdpal.pipelines\91\80\AEamdpal.version\92\03\06"}

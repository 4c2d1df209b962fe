//! `lint` finds each rule broken by name, and nothing in the mended code.

mod support;

use gfxc_sim::{Linted, RULES};

/// A rule, a target, and instructions between `;`. Those marked `+` are only in the mended code, and those marked `-`
/// only in the broken code.
const CASES: &str = "
MissingWait | gfx900 | global_load_dword v3, v[0:1], off; +s_waitcnt vmcnt(0); v_mov_b32 v4, v3
MissingWait | gfx900 | ds_read_b32 v3, v2; s_cbranch_scc0 1; ds_read_b32 v4, v2; +s_waitcnt lgkmcnt(0); -s_waitcnt lgkmcnt(1); v_mov_b32 v5, v3
MissingWait | gfx1030 | .Lloop:; +s_waitcnt vmcnt(0); v_mov_b32 v4, v3; global_load_dword v3, v[0:1], off; s_cbranch_scc0 .Lloop
MissingWait | gfx1030 | s_load_dword s6, s[4:5], 0; ds_read_b32 v3, v2; +s_waitcnt lgkmcnt(0); -s_waitcnt lgkmcnt(1); s_mov_b32 s7, s6
MissingWait | gfx1100 | image_msaa_load v[4:7], v[0:2], s[0:7] dmask:1 dim:SQ_RSRC_IMG_2D_MSAA; +s_waitcnt vmcnt(0); global_load_b32 v4, v[0:1], off
MissingWait | gfx1201 | image_msaa_load v[4:7], [v0, v1, v2], s[0:7] dmask:1 dim:SQ_RSRC_IMG_2D_MSAA; +s_wait_samplecnt 0; -s_wait_loadcnt 0; v_mov_b32 v3, v4
MissingWait | gfx1201 | global_load_b32 v3, v[0:1], off; +global_inv; s_wait_loadcnt 1; v_mov_b32 v4, v3
MissingWait | gfx1201 | s_barrier_signal_isfirst -1; +s_wait_kmcnt 0; s_cselect_b32 s0, 1, 0
MissingWait | gfx900 | exp mrt0 v0, off, off, off; +s_waitcnt expcnt(0); v_mov_b32 v0, 0
MissingWait | gfx900 | ds_write_b32 v0, v1 gds; +s_waitcnt expcnt(0); v_mov_b32 v1, 0
WaitBeforeBarrier | gfx908 | global_store_dword v[0:1], v2, off; +s_waitcnt vmcnt(0); s_barrier
WaitBeforeReturn | gfx900 | s_waitcnt 0; ds_read_b32 v3, v2; +s_waitcnt lgkmcnt(0); s_setpc_b64 s[30:31]
WaitAfterGWS | gfx900 | ds_gws_barrier v0 gds; +s_waitcnt 0
WriteBackNotAwaited | gfx1201 | global_wb scope:SCOPE_SYS; +s_wait_storecnt 0; global_atomic_add_u32 v[0:1], v2, off scope:SCOPE_SYS
InvalidateNotAwaited | gfx1201 | global_inv scope:SCOPE_DEV; +s_wait_loadcnt 0; s_barrier_signal -1
PointSampleOvertakes | gfx1151 | image_sample v2, v0, s[0:7], s[8:11] dmask:1 dim:SQ_RSRC_IMG_1D; +s_waitcnt vmcnt(0); image_sample v2, v1, s[0:7], s[8:11] dmask:1 dim:SQ_RSRC_IMG_1D
StaleVCCZ | gfx900 | s_mov_b32 vcc_lo, 0; +s_mov_b64 vcc, vcc; s_cbranch_vccz 0
StaleVCCZ | gfx700 | s_load_dword s6, s[4:5], 0; s_mov_b64 vcc, 0; s_waitcnt 0; +s_mov_b64 vcc, vcc; s_cbranch_vccz 0
VALUWriteSGPRVMEMRead | gfx900 | v_readfirstlane_b32 s4, v0; s_nop 3; +s_nop 0; buffer_load_dword v1, off, s[0:3], s4
VALUWriteSGPRVMEMReadGfx6 | gfx700 | v_readfirstlane_b32 s4, v0; +s_nop 4; buffer_load_dword v1, off, s[0:3], s4
SGPRWriteSMEMRead | gfx600 | s_mov_b32 s0, 0; +s_nop 3; s_buffer_load_dword s4, s[0:3], 0
VALUWriteLaneSelect | gfx900 | v_readfirstlane_b32 s4, v0; s_cbranch_scc0 1; s_nop 7; +s_nop 2; v_readlane_b32 s5, v0, s4
VALUWriteVCCDivFmas | gfx803 | v_cmp_eq_u32 vcc, 0, v0; +s_nop 3; v_div_fmas_f32 v0, v1, v2, v3
VGPRWriteDPPRead | gfx803 | v_mov_b32 v3, v2; +s_nop 1; v_mov_b32_dpp v4, v3 row_shr:1
VALUWriteExecDPP | gfx900 | v_cmpx_eq_u32 vcc, 0, v0; +s_nop 4; v_mov_b32_dpp v4, v3 row_shr:1
SetregThenUse | gfx900 | s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s0; +s_nop 1; s_getreg_b32 s1, hwreg(HW_REG_MODE)
SetregVskip | gfx900 | s_setreg_b32 hwreg(HW_REG_MODE, 28, 1), s0; +s_nop 1; v_mov_b32 v0, 0
SALUWriteM0 | gfx900 | s_mov_b32 m0, 0; +s_nop 0; ds_read_addtid_b32 v0
SALUWriteM0Gfx6 | gfx700 | s_mov_b32 m0, 0; +s_nop 0; s_sendmsg 1
InterpThenReadlane | gfx600 | v_interp_mov_f32 v0, p0, attr0.x; +s_nop 0; v_readfirstlane_b32 s0, v0
WideStoreData | gfx942 | global_store_dwordx4 v[0:1], v[2:5], off; s_nop 0; +s_nop 0; v_mov_b32 v3, 0
WideStoreDataSGPROffset | gfx950 | buffer_store_dwordx4 v[2:5], off, s[0:3], s4; +s_nop 0; v_mov_b32 v3, 0
XnackReplay | gfx900 | s_load_dword s6, s[4:5], 0; +s_nop 0; s_load_dword s4, s[0:1], 0
TransForwarding | gfx942 | v_rcp_f32 v3, v2; +s_nop 0; v_add_f32 v4, v3, v3
DstSelForwarding | gfx942 | v_mov_b32_sdwa v3, v2 dst_sel:WORD_1; +s_nop 0; v_mov_b32 v3, 0
VALUWriteSGPRVALURead | gfx942 | v_cmp_eq_u32 vcc, 0, v0; +s_nop 1; v_cndmask_b32 v0, v1, v2, vcc
VALUWriteThenLaneAccess | gfx950 | v_mov_b32 v0, 0; +s_nop 1; v_permlane32_swap_b32 v0, v1
DotResult | gfx90a | v_dot4_u32_u8 v0, v1, v2, v3; +s_nop 2; v_mov_b32 v1, v0
VALUWriteMFMARead | gfx90a | v_mov_b32 v0, 0; +s_nop 1; v_mfma_f32_4x4x1f32 a[0:3], v0, v1, 0
MFMAResult | gfx950 | v_mfma_f32_16x16x128_f8f6f4 a[0:3], v[0:7], v[8:15], 0; s_nop 10; +s_nop 0; v_accvgpr_read_b32 v0, a0
MFMAAddendOverwrite | gfx90a | v_mfma_f32_4x4x1f32 v[4:7], v0, v1, v[8:11]; +s_nop 0; v_mov_b32 v8, 0
MFMAThenFMA64 | gfx90a | v_mfma_f64_4x4x4f64 a[0:1], v[0:1], v[2:3], 0; +s_nop 1; v_fma_f64 v[4:5], v[4:5], v[4:5], v[4:5]
AccVGPRMove | gfx908 | v_mov_b32 v2, 0; v_accvgpr_read_b32 v3, a0; +s_nop 0; global_store_dword v[0:1], v2, off
GenericTargetMember | gfx9-4-generic | v_mfma_f64_16x16x4_f64 a[0:7], v[0:1], v[2:3], 0; s_nop 10; +s_nop 7; v_accvgpr_read_b32 v0, a0
VcmpxPermlane | gfx1100 | v_cmpx_eq_u32 4, v2; v_nop; +v_mov_b32 v2, v2; v_permlane16_b32 v3, v2, 0, 0
VMEMtoScalarWrite | gfx1010 | buffer_store_dword v2, off, s[0:3], s4; +s_waitcnt_depctr 0xffe3; s_mov_b32 s4, 0
SMEMtoVectorWrite | gfx1010 | s_load_dword s6, s[4:5], 0; +s_mov_b32 null, 0; v_readfirstlane_b32 s4, v0
VcmpxExecWAR | gfx1010 | s_mov_b32 s0, exec_lo; +s_waitcnt_depctr 0xfffe; v_cmpx_eq_u32 4, v2
LdsBranchVmemWAR | gfx1010 | ds_write_b32 v2, v2; s_branch 0; +s_waitcnt_vscnt null, 0; global_store_dword v[0:1], v2, off
NSALimits | gfx1010 | -s_clause 1; image_load v4, [v2, v0], s[0:7] dmask:1 dim:SQ_RSRC_IMG_2D; image_load v5, v[0:1], s[0:7] dmask:1 dim:SQ_RSRC_IMG_2D
NSAAfterWritelane | gfx1010 | v_writelane_b32 v2, s0, 0; +s_nop 0; image_load v4, [v2, v0], s[0:7] dmask:1 dim:SQ_RSRC_IMG_2D
NSAAfterExecWrite | gfx1030 | s_mov_b32 exec_lo, 1; +s_nop 0; image_sample_d v8, [v5, v4, v3, v2, v1, v0], s[0:7], s[8:11] dmask:1 dim:SQ_RSRC_IMG_2D
NSAtoVMEM | gfx1010 | image_sample_d v8, [v5, v4, v3, v2, v1, v0], s[0:7], s[8:11] dmask:1 dim:SQ_RSRC_IMG_2D; +s_nop 0; buffer_load_ushort v9, off, s[0:3], 0 offset:2
Offset3f | gfx1010 | -.long 0xbf84003f; +s_cbranch_scc0 0x40
InstFwdPrefetch | gfx1010 | -s_inst_prefetch 1
FPAtomicToDenormMode | gfx1030 | global_atomic_fmin v[0:1], v2, off; s_nop 1; +s_nop 0; s_denorm_mode 0
VALUTransUse | gfx11-generic | v_rcp_f32 v3, v2; v_nop; +s_waitcnt_depctr 0x0fff; v_mov_b32 v4, v3
VALUPartialForwarding | gfx1100 +wavefrontsize64 | v_mov_b32 v3, 0; s_mov_b64 exec, exec; v_mov_b32 v4, 0; +s_waitcnt_depctr 0x0fff; v_or_b32 v5, v3, v4
VALUPartialForwardingPastBranch | gfx1100 +wavefrontsize64 | v_mov_b32 v3, 0; s_mov_b64 exec, exec; s_cbranch_scc0 0; v_mov_b32 v4, 0; +s_waitcnt_depctr 0x0fff; v_or_b32 v5, v3, v4
VALUMaskWrite | gfx1100 +wavefrontsize64 | v_cndmask_b32 v3, v2, v2, s[16:17]; s_mov_b64 s[16:17], exec; +s_waitcnt_depctr 0xfffe; s_mov_b32 s18, s16
LdsDirectVALU | gfx1100 | v_mov_b32 v1, v0; v_nop; +lds_param_load v0, attr0.x wait_vdst:1; -lds_param_load v0, attr0.x wait_vdst:2
LdsDirectVMEM | gfx1100 | ds_store_b32 v0, v1; +s_waitcnt_depctr 0xffe3; lds_param_load v0, attr0.x wait_vdst:15
WMMA | gfx1201 | v_wmma_f32_16x16x16_f16 v[8:15], v[0:3], v[4:7], v[8:15]; +v_nop; v_wmma_f32_16x16x16_f16 v[16:23], v[8:11], v[4:7], v[16:23]
RequiredExportPriority | gfx1151 | +s_setprio 2; exp mrt0 v0, off, off, off; s_setprio 0; s_nop 0; s_nop 0
RequiredExportPriority | gfx11-generic | s_setprio 2; exp mrt0 v0, off, off, off; +s_setprio 0; s_nop 0; s_nop 0
VALUReadSGPR | gfx1201 | v_mov_b32 v3, s17; s_mov_b32 s16, 0; +s_wait_alu 0xfffe; v_mov_b32 v3, s16
VALUReadSGPR | gfx1201 | s_wait_idle; s_mov_b32 s16, 0; +s_wait_alu 0xfffe; s_setpc_b64 s[30:31]
DeallocVGPRs | gfx1100 | v_mov_b32 v0, 0; +s_nop 0; s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)
ClauseLength | gfx1100 | +s_clause 31; -s_clause 32
DestinationOverlap | gfx1100 | +v_mad_u64_u32 v[4:5], null, v0, v1, v[2:3]; -v_mad_u64_u32 v[0:1], null, v0, v1, v[2:3]
DestinationOverlap | gfx950 | +v_cvt_scalef32_sr_pk_fp4_f16 v3, v0, v1, v2; -v_cvt_scalef32_sr_pk_fp4_f16 v1, v0, v1, v2
DestinationOverlap | gfx90a | +v_mfma_f32_16x16x1f32 v[0:15], v16, v17, 0; -v_mfma_f32_16x16x1f32 v[0:15], v2, v17, 0
InlineConstant | gfx1201 | +v_s_rcp_f16 s0, s1; -v_s_rcp_f16 s0, 1.0
DotOpSel | gfx1100 | +v_dot2_f32_f16 v0, v1, v2, v3; -.long 0xcc134800, 0x1c0e0501
Shift64HighReg | gfx90a | v_lshlrev_b64 v[0:1], v7, v[0:1]; +v_mov_b32 v8, 0
Shift64HighRegGfx942 | gfx950 | +v_lshlrev_b64 v[0:1], v6, v[0:1]; -v_lshlrev_b64 v[0:1], v7, v[0:1]
OddImageAddress | gfx90a | +image_load v2, v0, s[0:7] dmask:1; -.long 0xf0000100, 0x00000201
VOPDSourceParity | gfx1151 | +v_dual_mov_b32 v4, v0 :: v_dual_mov_b32 v5, v1; -v_dual_mov_b32 v4, v0 :: v_dual_mov_b32 v5, v2
ReversedDPP | gfx1201 | +v_sub_nc_u32_dpp v0, v1, v2 row_shr:1; -v_subrev_nc_u32_dpp v0, v1, v2 row_shr:1
ReversedDPP | gfx1030 | -v_lshlrev_b32_dpp v0, v1, v2 row_shr:1
PackedF32OpSel | gfx9-4-generic | +v_pk_mul_f32 v[0:1], v[2:3], v[4:5] op_sel:[1,0]; -v_pk_mul_f32 v[0:1], v[4:5], v[2:3] op_sel:[0,1]
ExpertScheduling | gfx1201 | s_setreg_imm32_b32 hwreg(26, 0, 2), 2; v_mov_b32 v2, 0; +s_wait_alu depctr_va_vdst(0); ds_store_b32 v0, v2
ExpertScheduling | gfx1250 | s_setreg_imm32_b32 hwreg(26, 0, 2), 2; ds_store_b32 v0, v2; +s_wait_alu depctr_vm_vsrc(0); v_mov_b32 v2, 0
ExpertSchedulingLater | gfx1250 | s_setreg_imm32_b32 hwreg(26, 0, 2), 2; v_mov_b32 v3, v2; +s_wait_alu depctr_va_vdst(0); ds_load_b32 v2, v0
AddressTranslation | gfx1251 | global_store_b32 v[0:1], v2, off; global_store_b32 v[0:1], v3, off; +s_wait_xcnt 1; v_mov_b32 v2, 0
AddressTranslation | gfx1250 | s_load_b32 s2, s[0:1], 0; s_load_b32 s3, s[4:5], 0; s_wait_xcnt 1; +s_wait_xcnt 0; s_mov_b32 s0, 0
AddressTranslation | gfx1250 | global_load_b32 v2, v[0:1], off; +s_wait_loadcnt 0; s_mov_b32 exec_lo, 1
AtomicReplay | gfx1251 | global_store_b32 v[0:1], v2, off; +s_wait_xcnt 0; global_atomic_add_u32 v[0:1], v2, off
ReplayMode | gfx1250 | +s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1; global_load_b32 v0, v[0:1], off
WMMACoexecution | gfx1250 | v_wmma_f32_16x16x32_f16 v[16:23], v[0:7], v[8:15], 0; v_nop; v_nop; s_nop 7; v_nop; +v_nop; v_mov_b32 v24, v16
WMMACoexecutionLater | gfx1250 | v_wmma_f32_16x16x64_fp8_fp8 v[16:23], v[0:7], v[8:15], v[24:31]; +v_nop; v_mov_b32 v24, 0
TransCoexecution | gfx1250 | v_rcp_f32 v3, v2; +v_nop; v_mov_b32 v2, 0
TransCoexecutionVOPD | gfx1250 | v_rcp_f32 v3, v2; +v_nop; v_dual_mov_b32 v5, v1 :: v_dual_mov_b32 v2, v0
VGPRMSB | gfx1250 | +s_set_vgpr_msb 1; s_cbranch_scc0 1; s_set_vgpr_msb 1; v_mov_b32 v0, v1; s_set_vgpr_msb 0
VGPRMSB | gfx1250 | s_wait_idle; s_set_vgpr_msb 1; +s_set_vgpr_msb 0; s_set_pc_i64 s[30:31]
MissingWait | gfx1250 | s_set_vgpr_msb 0x40; ds_load_b32 v3, v2; s_set_vgpr_msb 0; v_mov_b32 v4, v3; s_set_vgpr_msb 1; +s_wait_dscnt 0; v_mov_b32 v4, v3
SetregThenVGPRMSB | gfx1250 | s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 0, 4), 0; +s_nop 0; s_set_vgpr_msb 0
GetregWaitIdle | gfx1250 | v_mov_b32 v0, 0; +s_wait_alu 0; s_getreg_b32 s0, hwreg(HW_REG_WAVE_STATUS)
SetregMode | gfx1250 | v_mov_b32 v0, 0; v_nop; +v_nop; s_setreg_b32 hwreg(HW_REG_WAVE_MODE, 0, 1), s0
AsyncBarrierArrive | gfx1250 | s_wait_alu depctr_vm_vsrc(0); ds_atomic_async_barrier_arrive_b64 v0; +s_wait_alu depctr_vm_vsrc(0); s_nop 0
ScratchBaseForwarding | gfx1250 | s_mov_b32 s102, 0; +s_wait_alu depctr_sa_sdst(0) depctr_va_sdst(0); s_mov_b32 s0, src_flat_scratch_base_lo
ScratchBaseHigh | gfx1250 | +s_mov_b32 s0, src_flat_scratch_base_hi; -.long 0xbe8001e7
InitialVMEM | gfx1250 | +global_prefetch_b8 v0, s[0:1] scope:SCOPE_SE; +v_nop; s_clause 1; global_load_b32 v2, v[0:1], off; global_load_b32 v3, v[0:1], off
TensorDrain | gfx1250 | tensor_load_to_lds s[0:3], s[4:11]; +s_wait_tensorcnt 10; tensor_load_to_lds s[0:3], s[4:11]
PermPk16 | gfx1250 | v_perm_pk16_b4_u4 v[0:1], v4, v5, v[2:3]; +v_nop; s_nop 0
";

/// These depend on addresses, so only a run shows them: see `strictness.rs`.
const ONLY_IN_RUNS: [&str; 5] =
    ["LoadToLDS", "StaleCache", "UnwrittenCache", "ScalarLoadThenStore", "ScalarLoadOverlap"];

fn lint(text: &str, target: &str) -> Vec<Linted> {
    gfxc_sim::lint(&support::assembled(text, target))
}

fn rules_broken(functions: &[Linted]) -> Vec<&'static str> {
    functions.iter().flat_map(|function| &function.findings).map(|finding| finding.rule.name).collect()
}

fn cases() -> impl Iterator<Item = [&'static str; 3]> {
    CASES.trim().lines().map(|line| line.split(" | ").collect::<Vec<_>>().try_into().unwrap())
}

#[test]
fn each_rule_is_found_by_name_and_only_where_it_is_broken() {
    let mut failures = Vec::new();
    for [rule, target, body] in cases() {
        let function = |name: &str, left_out| {
            let text = support::variant(body, left_out).replace(".Lloop", &format!(".L{name}"));
            format!(".type {name},@function\n{name}:\n{text}\ns_endpgm\n.size {name}, .-{name}\n")
        };
        let functions = lint(&(function("mended", '-') + &function("broken", '+')), target);
        let [mended, broken] = [0, 1].map(|index| rules_broken(&functions[index..=index]));
        // The only address lists that are long enough for one rule are too long by another.
        let is_clean = mended.is_empty() || (rule, &mended[..]) == ("NSAtoVMEM", &["NSALimits"]);
        if !is_clean || !broken.contains(&rule) {
            failures.push(format!("{rule} on {target}: {mended:?} in the mended code, {broken:?} in `{body}`"));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn each_rule_has_a_case_and_a_row_in_the_manual() {
    let manual = include_str!("../../../docs/lint.md");
    for rule in RULES {
        assert!(cases().any(|case| case[0] == rule.name) || ONLY_IN_RUNS.contains(&rule.name), "{}", rule.name);
        let errata = manual.find("## Errata").unwrap();
        let row = manual.find(&format!("`{}`", rule.name)).and(manual.rfind(&format!("`{}`", rule.name)));
        assert_eq!(row.map(|row| row > errata), Some(rule.is_erratum), "{} in docs/lint.md", rule.name);
    }
}

#[test]
fn a_rule_holds_only_on_the_processors_that_have_it() {
    for (target, text) in [
        ("gfx1201", "v_dual_mov_b32 v4, v0 :: v_dual_mov_b32 v5, v2"),
        ("gfx1100", "v_lshlrev_b32_dpp v0, v1, v2 row_shr:1"),
        ("gfx942", "v_pk_mul_f32 v[0:1], v[4:5], v[2:3] op_sel:[0,1]"),
        ("gfx90a", "buffer_store_dwordx4 v[2:5], off, s[0:3], s4\nv_mov_b32 v3, 0"),
        ("gfx1151", "v_mad_u64_u32 v[0:1], null, v0, v1, v[2:3]"),
        ("gfx1250", "v_mov_b32 v3, s17\ns_mov_b32 s16, 0\nv_mov_b32 v3, s16"),
        ("gfx1201", "global_store_b32 v[0:1], v2, off\nv_mov_b32 v2, 0"),
    ] {
        let functions = lint(text, target);
        assert!(functions[0].instructions > 0 && rules_broken(&functions).is_empty(), "{text} on {target}");
    }
}

#[test]
fn a_listing_needs_no_directives_and_a_finding_names_both_instructions() {
    let functions = lint("ds_read_b32 v3, v2\nagain:\nv_mov_b32 v4, v3\ns_cbranch_scc0 again", "gfx900");
    let [Linted { findings, instructions: 3, .. }] = &functions[..] else { panic!("{} functions", functions.len()) };
    assert_eq!(
        findings[0].to_string(),
        "`v_mov_b32_e32 v4, v3` at again+0x0: it reads v3, which is still being loaded: a wait on lgkmcnt is missing \
         (MissingWait, after `ds_read_b32 v3, v2` at .text+0x0)"
    );
}

#[test]
fn a_long_branch_is_followed_and_bytes_that_are_no_instruction_are_reported() {
    let jump =
        "s_getpc_b64 s[0:1]\n.La:\ns_add_u32 s0, s0, (.Lb-.La)&4294967295\ns_addc_u32 s1, s1, 0\ns_setpc_b64 s[0:1]";
    let functions =
        lint(&format!("f:\nds_read_b32 v3, v2\n{jump}\ns_endpgm\n.Lb:\nv_mov_b32 v4, v3\n.long -1"), "gfx900");
    assert_eq!(rules_broken(&functions), ["MissingWait"]);
    assert!(functions[0].unreadable.is_some());
}

//! Each rule's name, cure and source. `docs/lint.md` lists the same names.

/// A rule that the hardware leaves to the compiler.
#[derive(Debug, PartialEq, Eq)]
pub struct Rule {
    pub name: &'static str,
    pub cure: &'static str,
    pub source: &'static str,
    /// llc 22 does not keep it. Breaking it is then the hardware's fault rather than a miscompile, and stops no run.
    pub is_erratum: bool,
}

const WAITCNT: &str = "LLVM, SIInsertWaitcnts.cpp";
const HAZARDS: &str = "LLVM, GCNHazardRecognizer.cpp";
const MODEL: &str = "LLVM, AMDGPUUsage, \"Memory Model\"";
const ACO: &str = "Mesa, aco_insert_NOPs.cpp and README-ISA.md";
const TABLES: &str = "LLVM's instruction definitions";
const MSBS: &str = "LLVM, AMDGPULowerVGPREncoding.cpp";
const V_NOPS: &str = "add `v_nop`, or move other vector ALU instructions between the two";
const NOPS: &str = "add `s_nop`, or move other instructions between the two";

macro_rules! rules {
    ($($is_erratum:literal { $($constant:ident $name:literal, $cure:expr, $source:expr;)* })*) => {
        $($(pub(crate) static $constant: Rule =
            Rule { name: $name, cure: $cure, source: $source, is_erratum: $is_erratum };)*)*
        pub static RULES: &[&Rule] = &[$($(&$constant),*),*];
    };
}

rules! {
    false {
        MISSING_WAIT "MissingWait", "wait on the first instruction's counter before the second", WAITCNT;
        WAIT_BEFORE_BARRIER "WaitBeforeBarrier", "wait for every counter before `s_barrier`", WAITCNT;
        WAIT_BEFORE_RETURN "WaitBeforeReturn", "wait for every load before a function returns", WAITCNT;
        WAIT_AFTER_GWS "WaitAfterGWS", "put `s_waitcnt lgkmcnt(0)` straight after it", "LLVM, SIISelLowering.cpp";
        WRITE_BACK "WriteBackNotAwaited", "wait for the write-back before the store that releases", MODEL;
        LOAD_TO_LDS "LoadToLDS", "wait on the load's counter before touching the LDS that it fills", WAITCNT;
        STALE_CACHE "StaleCache", "invalidate after acquiring, or give the access a wider scope", MODEL;
        UNWRITTEN_CACHE "UnwrittenCache", "write the cache back before releasing, or give the store a wider scope", MODEL;
        STALE_VCCZ "StaleVCCZ", "refresh it with `s_mov_b64 vcc, vcc`, once no scalar load is in flight", WAITCNT;

        SGPR_TO_VMEM "VALUWriteSGPRVMEMRead", NOPS, HAZARDS;
        SGPR_TO_SMEM "SGPRWriteSMEMRead", NOPS, HAZARDS;
        LANE_SELECT "VALUWriteLaneSelect", NOPS, HAZARDS;
        DIV_FMAS "VALUWriteVCCDivFmas", NOPS, HAZARDS;
        DPP_SOURCE "VGPRWriteDPPRead", NOPS, HAZARDS;
        DPP_EXEC "VALUWriteExecDPP", NOPS, HAZARDS;
        SETREG "SetregThenUse", NOPS, HAZARDS;
        M0_READ "SALUWriteM0", NOPS, HAZARDS;
        STORE_DATA "WideStoreData", NOPS, HAZARDS;
        SOFT_CLAUSE "XnackReplay", "put `s_nop 0` between the two, or load into other registers", HAZARDS;
        TRANS_FORWARDING "TransForwarding", NOPS, HAZARDS;
        DST_SEL_FORWARDING "DstSelForwarding", NOPS, HAZARDS;
        VALU_TO_VALU_SGPR "VALUWriteSGPRVALURead", NOPS, HAZARDS;
        LANE_ACCESS "VALUWriteThenLaneAccess", NOPS, HAZARDS;
        DOT_RESULT "DotResult", NOPS, HAZARDS;
        MFMA_OPERAND "VALUWriteMFMARead", NOPS, HAZARDS;
        MFMA_RESULT "MFMAResult", NOPS, HAZARDS;
        MFMA_ADDEND "MFMAAddendOverwrite", NOPS, HAZARDS;
        MFMA_THEN_FMA "MFMAThenFMA64", NOPS, HAZARDS;
        ACCUMULATOR_MOVE "AccVGPRMove", NOPS, HAZARDS;

        VCMPX_PERMLANE "VcmpxPermlane", "put a vector ALU instruction other than `v_nop` between the two", HAZARDS;
        VMEM_TO_SCALAR_WRITE "VMEMtoScalarWrite", "put a vector ALU instruction or `depctr_vm_vsrc(0)` between the two", HAZARDS;
        SMEM_TO_VECTOR_WRITE "SMEMtoVectorWrite", "put `s_mov_b32 null, 0` between the two", HAZARDS;
        VCMPX_EXEC_WAR "VcmpxExecWAR", "wait with `depctr_sa_sdst(0)`", HAZARDS;
        LDS_BRANCH_VMEM "LdsBranchVmemWAR", "put `s_waitcnt_vscnt null, 0` between the two", HAZARDS;
        NSA_TO_VMEM "NSAtoVMEM", NOPS, HAZARDS;
        NSA_LIMITS "NSALimits", "give the address as one tuple, or keep it out of the clause", "LLVM, GCNFeatures.td";
        OFFSET_3F "Offset3f", "put `s_nop 0` after the branch", "LLVM, GCNFeatures.td";
        INST_PREFETCH "InstFwdPrefetch", "remove it", "LLVM, GCNFeatures.td";
        ATOMIC_TO_DENORM_MODE "FPAtomicToDenormMode", NOPS, HAZARDS;
        VALU_TRANS_USE "VALUTransUse", "wait with `depctr_va_vdst(0)`", HAZARDS;
        PARTIAL_FORWARDING "VALUPartialForwarding", "wait with `depctr_va_vdst(0)`", HAZARDS;
        VALU_MASK_WRITE "VALUMaskWrite", "wait after the write with `depctr_sa_sdst(0)`, `va_sdst(0)` or `va_vcc(0)`", HAZARDS;
        LDS_DIRECT_VALU "LdsDirectVALU", "lower the load's `wait_va_vdst`", HAZARDS;
        LDS_DIRECT_VMEM "LdsDirectVMEM", "wait with `depctr_vm_vsrc(0)`", HAZARDS;
        WMMA_OPERAND "WMMA", "put `v_nop` between the two", HAZARDS;
        EXPORT_PRIORITY "RequiredExportPriority", "export at priority 2, then drop to 0, wait for the export, idle twice and raise it again", HAZARDS;
        VALU_READ_SGPR "VALUReadSGPR", "wait before the read with `depctr_sa_sdst(0)`, `va_sdst(0)` or `va_vcc(0)`", "LLVM, AMDGPUWaitSGPRHazards.cpp";
        CLAUSE_LENGTH "ClauseLength", "split the clause", "LLVM, SIInsertHardClauses.cpp";

        XCNT "AddressTranslation", "wait on `xcnt` before the write", WAITCNT;
        ATOMIC_REPLAY "AtomicReplay", "put `s_wait_xcnt 0` before the atomic", MODEL;
        REPLAY_MODE "ReplayMode", "set bit 25 of MODE at the start of the kernel", "LLVM, SIFrameLowering.cpp";
        EXPERT_MODE "ExpertScheduling", "wait with `depctr_va_vdst` or `depctr_vm_vsrc`", WAITCNT;
        WMMA_COEXECUTION "WMMACoexecution", V_NOPS, HAZARDS;
        TRANS_COEXECUTION "TransCoexecution", V_NOPS, HAZARDS;
        GETREG_IDLE "GetregWaitIdle", "put `s_wait_alu 0` straight before it", HAZARDS;
        SETREG_MODE "SetregMode", "put two `v_nop` before it", HAZARDS;
        ASYNC_ARRIVE "AsyncBarrierArrive", "put `depctr_vm_vsrc(0)` straight before and after it", HAZARDS;
        SCRATCH_BASE "ScratchBaseForwarding", "wait with `depctr_sa_sdst(0) depctr_va_sdst(0)`", HAZARDS;
        SCRATCH_BASE_HIGH "ScratchBaseHigh", "read it with a 32-bit instruction", "LLVM, SIInstrInfo.cpp";
        VGPR_MSB "VGPRMSB", "set the same high bits on every path, and zero before a call or return", MSBS;

        OVERLAP "DestinationOverlap", "give the result registers of its own", TABLES;
        INLINE_CONSTANT "InlineConstant", "put the constant in a register", "LLVM, GCNFeatures.td";
        DOT_OP_SEL "DotOpSel", "move the halves into place first", "LLVM, GCNSubtarget.h";
        SHIFT64 "Shift64HighReg", "move the amount to another VGPR", HAZARDS;
        IMAGE_ADDRESS "OddImageAddress", "start the address in an even VGPR", TABLES;
    }
    true {
        VOPD_PARITY "VOPDSourceParity", "pair only sources of which one is even and one odd", "LLVM pull request 220348";
        REVERSED_DPP "ReversedDPP", "keep the `v_mov_b32_dpp` apart", "LLVM pull request 216835";
        STORE_DATA_OFFSET "WideStoreDataSGPROffset", NOPS, "LLVM pull request 197267";
        SHIFT64_942 "Shift64HighRegGfx942", "move the amount to another VGPR", "LLVM pull request 183839";
        PACKED_OP_SEL "PackedF32OpSel", "swap the factors, or move the high half down first", "LLVM after release 22, GCNHazardRecognizer.cpp";
        GENERIC_MEMBER "GenericTargetMember", "leave the wait states that gfx950 needs", "LLVM, AMDGPUUsage, \"Generic Processor Versioning\"";
        SCALAR_LOAD_THEN_STORE "ScalarLoadThenStore", "wait for the scalar load first", WAITCNT;
        SCALAR_LOAD_OVERLAP "ScalarLoadOverlap", "load into registers other than the address", TABLES;
        INVALIDATE "InvalidateNotAwaited", "wait on `loadcnt` before the barrier", MODEL;
        POINT_SAMPLE "PointSampleOvertakes", "wait for the first sample, or use other registers", WAITCNT;
        PARTIAL_FORWARDING_PAST_BRANCH "VALUPartialForwardingPastBranch", "wait with `depctr_va_vdst(0)`", HAZARDS;
        DEALLOC_NOP "DeallocVGPRs", "put `s_nop 0` before the message", WAITCNT;
        WMMA_COEXECUTION_LATER "WMMACoexecutionLater", V_NOPS, "LLVM pull requests 183573, 186269 and 203658, and issue 222932";
        TRANS_COEXECUTION_VOPD "TransCoexecutionVOPD", V_NOPS, "AMD, CDNA5 Instruction Set Architecture, 5.7.2";
        EXPERT_MODE_LATER "ExpertSchedulingLater", "wait with `depctr_va_vdst` or `depctr_vm_vsrc`", "LLVM after release 22, SIInsertWaitcnts.cpp";
        INITIAL_VMEM "InitialVMEM", "start with `v_nop` and a `global_prefetch_b8`", "LLVM pull requests 208467 and 210874";
        SETREG_THEN_MSB "SetregThenVGPRMSB", NOPS, MSBS;
        TENSOR_DRAIN "TensorDrain", "put `s_wait_tensorcnt 10` between the two", "LLVM after release 22, GCNHazardRecognizer.cpp";
        PERM_PK16 "PermPk16", "put `v_nop` straight after it", "LLVM after release 22, GCNHazardRecognizer.cpp";
        SGPR_TO_VMEM_GFX6 "VALUWriteSGPRVMEMReadGfx6", NOPS, ACO;
        M0_READ_GFX6 "SALUWriteM0Gfx6", NOPS, ACO;
        VSKIP "SetregVskip", NOPS, ACO;
        INTERP_READLANE "InterpThenReadlane", NOPS, ACO;
        NSA_AFTER_WRITELANE "NSAAfterWritelane", NOPS, ACO;
        NSA_AFTER_EXEC "NSAAfterExecWrite", NOPS, ACO;
    }
}

//! What sets processors apart, beyond which opcodes they have (ask [`crate::Op::exists`] for those).

use super::InstructionSet::{self, *};
use super::LATEST;
use super::flags::{Features, flags};

flags! {
    /// 16-bit integer and float arithmetic.
    INSTS_16_BIT,
    /// Packed 16-bit arithmetic, and `op_sel`.
    VOP3P,
    /// `v_pk_add_f32` and its kin.
    PACKED_F32,
    /// `v_mad_f32` and `v_mac_f32`.
    MAD_MAC_F32,
    /// `v_fma_f32` runs at full rate.
    FAST_FMA_F32,
    /// Vector add and subtract without a carry out.
    ADD_NO_CARRY,
    /// `clamp` saturates integer arithmetic.
    INT_CLAMP,
    /// 1/(2 pi) is an inline constant.
    INLINE_INV_2PI,
    /// VOP3 and VOP3P may carry a literal.
    VOP3_LITERAL,
    SALU_FLOAT,
    /// Instructions can name either half of a VGPR.
    TRUE16,
    /// Assembly spells 16-bit VGPR operands `v0.l` and `v0.h`.
    HALF_REGISTER_SYNTAX,
    SDWA,
    /// SDWA takes SGPRs and constants, `omod`, and any SGPR for a comparison's result.
    SDWA_SCALAR,
    DPP,
    DPP8,
    /// DPP on 64-bit operands, with `row_newbcast` or `row_share` only.
    DPP_64_BIT,
    VOPD,
    WAVE32,
    WAVE64,
    /// A work-group may spread over the two compute units of a work-group processor.
    WGP_MODE,
    /// Sine and cosine need their argument reduced with `v_fract`.
    TRIG_REDUCED_RANGE,
    /// `v_cmpx` writes only exec.
    CMPX_WRITES_ONLY_EXEC,
    /// Accumulation registers, and MFMA.
    AGPRS,
    /// VGPRs and AGPRs share one file; memory instructions take AGPRs and MFMA takes VGPRs.
    UNIFIED_VGPRS,
    /// VGPR and AGPR tuples start at even registers.
    ALIGNED_VGPR_TUPLES,
    /// The VGPR file is half as large again.
    LARGE_VGPR_FILE,

    FLAT,
    /// `global_*` and `scratch_*`.
    GLOBAL_SCRATCH,
    /// `scratch_*` with neither an SGPR nor a VGPR address.
    SCRATCH_OFFSET_ONLY,
    /// `scratch_*` with both an SGPR and a VGPR address.
    SCRATCH_SGPR_AND_VGPR,
    /// The hardware sets up flat scratch.
    ARCHITECTED_FLAT_SCRATCH,
    /// Work-group ids arrive in trap temporaries.
    ARCHITECTED_SGPRS,
    /// All three work-item ids arrive in `v0`.
    PACKED_WORK_ITEM_IDS,
    KERNARG_PRELOAD,
    /// `src_shared_base` and its kin.
    APERTURE_REGISTERS,
    /// MUBUF takes a 64-bit address.
    ADDR64,
    /// A buffer's `soffset` must be a register.
    RESTRICTED_SOFFSET,
    UNALIGNED_BUFFER_ACCESS,
    UNALIGNED_DS_ACCESS,
    UNALIGNED_SCRATCH_ACCESS,
    /// DS accesses are bounded by m0.
    DS_NEEDS_M0,
    GDS,
    /// Buffer and global loads can write LDS.
    LOAD_TO_LDS,
    LDS_16_BANKS,
    /// Stores count on their own counter.
    STORE_COUNTER,
    /// `s_barrier` needs no wait before it.
    BACK_OFF_BARRIER,
    XNACK,
    SRAMECC,
    /// Gathers, and samples with derivatives, offsets or comparisons.
    EXTENDED_IMAGES,
    /// Each 16-bit component of a `d16` access takes a whole VGPR.
    UNPACKED_D16,
    A16,
    G16,
    /// Image addresses need not be consecutive.
    NSA,
    /// The last NSA address may be a tuple.
    PARTIAL_NSA,
    /// The gfx90a additions, which gfx942 and gfx950 keep.
    GFX90A_INSTS,
    GFX942_INSTS,
    GFX950_INSTS,
    GFX10_3_INSTS,
    /// Float atomics in memory keep `f32` denormals.
    ATOMIC_F32_DENORMALS,
    /// Atomics of agent scope work on fine-grained remote memory.
    FINE_GRAINED_REMOTE_ATOMICS,
    /// `global_atomic_add_f32` and `global_atomic_pk_add_f16` exist but cannot return a value.
    FLOAT_ATOMICS_NEVER_RETURN,
    /// Matrix results take as long as on gfx950, which a target that may run there must allow for.
    GFX950_MATRIX_LATENCIES,
    /// A point sample may finish before an earlier sample.
    POINT_SAMPLE_ACCELERATION,

    GFX1250_INSTS,
    /// There are 1,024 VGPRs, and `s_set_vgpr_msb` gives the high bits of their numbers. See [`crate::vgpr_msb`].
    VGPR_MSB,
    /// The SALU and the 32-bit VALU encodings take 64-bit literals.
    LITERAL_64,
    /// The 96-bit encoding of dual issue, with three sources and `neg`.
    VOPD3,
    /// An access can multiply its offset register by its size.
    SCALE_OFFSET,
    /// `flat_*` can take an SGPR base.
    FLAT_SGPR_BASE,
    /// `s_wait_xcnt` counts the accesses that may yet be replayed.
    XCNT,
    /// Work-groups can be launched in clusters.
    CLUSTERS,
    NAMED_BARRIERS,
    /// A flat address of scratch holds the lane, and starts at `src_flat_scratch_base_lo`.
    GLOBAL_SCRATCH_ADDRESSES,
    /// A buffer descriptor has a base of 57 bits and a size of 45.
    BUFFER_RECORDS_45_BIT,
    /// `clamp` makes a conversion of `fp8` mean E5M3.
    FP8_E5M3,
    /// gfx1251 has fast `f64` arithmetic, and slower WMMA than gfx1250.
    FULL_RATE_F64,

    // Modes that `-mattr` and `target-features` choose.
    /// The stack is reached with `scratch_*`, and its registers count one lane's bytes.
    FLAT_SCRATCH_ABI,
    /// gfx7 reaches global memory with `flat_*` rather than `buffer_*`.
    FLAT_FOR_GLOBAL,
    /// Each memory access is over before the next instruction starts.
    PRECISE_MEMORY,
    /// The waves of a work-group may run on different compute units.
    TG_SPLIT,
    TRAP_HANDLER,
    UNALIGNED_ACCESS_MODE,
    /// LDS may be accessed 12 or 16 bytes at a time.
    DS_128,

    // Errata and hazards, under their usual names.
    VCMPX_PERMLANE_HAZARD,
    VMEM_TO_SCALAR_WRITE_HAZARD,
    SMEM_TO_VECTOR_WRITE_HAZARD,
    VCMPX_EXEC_WAR_HAZARD,
    LDS_BRANCH_VMEM_WAR_HAZARD,
    NSA_TO_VMEM_BUG,
    NSA_CLAUSE_BUG,
    OFFSET_3F_BUG,
    INST_FWD_PREFETCH_BUG,
    FP_ATOMIC_TO_DENORM_MODE_HAZARD,
    VALU_TRANS_USE_HAZARD,
    /// In wave64 only.
    VALU_PARTIAL_FORWARDING_HAZARD,
    /// In wave64 only.
    VALU_MASK_WRITE_HAZARD,
    REQUIRED_EXPORT_PRIORITY,
    VALU_READ_SGPR_HAZARD,
    /// Multi-dword LDS and flat accesses must be naturally aligned in WGP mode.
    LDS_MISALIGNED_BUG,
    /// `flat_*` ignores its offset.
    FLAT_SEGMENT_OFFSET_BUG,
    NEGATIVE_SCRATCH_OFFSET_BUG,
    NEGATIVE_UNALIGNED_SCRATCH_OFFSET_BUG,
    /// Scratch swizzling goes wrong when adding an SGPR and a VGPR carries out of bit 1.
    SCRATCH_SWIZZLE_BUG,
    /// The result of `v_mad_u64_u32` must not overlap a source.
    MAD_INTRA_FWD_BUG,
    MFMA_INLINE_LITERAL_BUG,
    /// A 64-bit shift's amount must not sit in the last VGPR of a block of eight.
    SHIFT64_HIGH_REGISTER_BUG,
    /// A kernel must declare exactly 96 SGPRs.
    SGPR_INIT_BUG,
    /// In wave32, user and system SGPRs must add up to 16 or more.
    USER_SGPR_INIT16_BUG,
    /// `s_trap 2` may do nothing.
    TRAP2_NOP_BUG,
    IMAGE_GATHER4_D16_BUG,
    IMAGE_STORE_D16_BUG,
    MSAA_LOAD_DST_SEL_BUG,
    /// vccz goes stale while a scalar load is in flight.
    VCCZ_SMEM_BUG,
    /// vccz goes stale after a write to half of vcc.
    VCCZ_PARTIAL_WRITE_BUG,
    /// The flag from `v_div_scale_f64` is unusable.
    DIV_SCALE_F64_BUG,
    FRACT_F64_BUG,
    /// A DS offset may be folded only onto a base that is not negative.
    DS_NEGATIVE_BASE_BUG,
    /// `s_getpc_b64` zero-extends from 48 bits.
    GETPC_ZERO_EXTENDS,
    WAITS_BEFORE_SYSTEM_SCOPE_STORES,
    /// A `d16` load owns both halves of its VGPR.
    D16_WRITES_WHOLE_VGPR,
    /// `v_cvt_f32_fp8` and its kin need their SDWA form.
    CVT_FP8_VOP1_BUG,
    /// Two different VGPRs in one source of a VOPD pair must be one even and one odd.
    VOPD_INTERLOCK_HAZARD,
    /// Packed `f32` arithmetic miscomputes some `op_sel` patterns.
    PACKED_F32_OP_SEL_BUG,
    /// A GWS operation that is refused is not tried again.
    GWS_NEEDS_RETRY,
    /// `s_setreg_imm32_b32` of any part of MODE also takes the VGPRs' high bits from bits 12 to 19 of its constant.
    SETREG_VGPR_MSB_FIXUP,
}

/// Features that follow from the instruction set: each holds from the first set to the last.
const SPANS: &[(Features, InstructionSet, InstructionSet)] = &[
    (Features::INSTS_16_BIT, Gfx8, LATEST),
    (Features::VOP3P, Gfx9Generic, LATEST),
    (Features::PACKED_F32, Gfx90a, Gfx950),
    (Features::MAD_MAC_F32, Gfx6, Gfx90a),
    (Features::MAD_MAC_F32, Gfx1010, Gfx1011),
    (Features::FAST_FMA_F32, Gfx9Generic, LATEST),
    (Features::ADD_NO_CARRY, Gfx9Generic, LATEST),
    (Features::INT_CLAMP, Gfx8, LATEST),
    (Features::INLINE_INV_2PI, Gfx8, LATEST),
    (Features::VOP3_LITERAL, Gfx1010, LATEST),
    (Features::SALU_FLOAT, Gfx1150, LATEST),
    (Features::TRUE16, Gfx11, LATEST),
    (Features::HALF_REGISTER_SYNTAX, Gfx11, Gfx1150),
    (Features::SDWA, Gfx8, Gfx1030),
    (Features::SDWA_SCALAR, Gfx9Generic, Gfx1030),
    (Features::DPP, Gfx8, LATEST),
    (Features::DPP8, Gfx1010, LATEST),
    (Features::DPP_64_BIT, Gfx90a, Gfx950),
    (Features::VOPD, Gfx11, LATEST),
    (Features::WAVE32, Gfx1010, LATEST),
    (Features::WAVE64, Gfx6, Gfx12),
    (Features::WGP_MODE, Gfx1010, Gfx12),
    (Features::TRIG_REDUCED_RANGE, Gfx6, Gfx810),
    (Features::CMPX_WRITES_ONLY_EXEC, Gfx1010, LATEST),
    (Features::AGPRS, Gfx908, Gfx950),
    (Features::UNIFIED_VGPRS, Gfx90a, Gfx950),
    (Features::ALIGNED_VGPR_TUPLES, Gfx90a, Gfx950),
    (Features::LARGE_VGPR_FILE, Gfx12, Gfx12),
    (Features::FLAT, Gfx7, LATEST),
    (Features::GLOBAL_SCRATCH, Gfx9Generic, LATEST),
    (Features::SCRATCH_OFFSET_ONLY, Gfx94Generic, Gfx950),
    (Features::SCRATCH_OFFSET_ONLY, Gfx1030, LATEST),
    (Features::SCRATCH_SGPR_AND_VGPR, Gfx94Generic, Gfx950),
    (Features::SCRATCH_SGPR_AND_VGPR, Gfx11, LATEST),
    (Features::ARCHITECTED_FLAT_SCRATCH, Gfx94Generic, Gfx950),
    (Features::ARCHITECTED_FLAT_SCRATCH, Gfx11, LATEST),
    (Features::ARCHITECTED_SGPRS, Gfx12, LATEST),
    (Features::PACKED_WORK_ITEM_IDS, Gfx90a, Gfx950),
    (Features::PACKED_WORK_ITEM_IDS, Gfx11, LATEST),
    (Features::KERNARG_PRELOAD, Gfx90a, Gfx950),
    (Features::APERTURE_REGISTERS, Gfx9Generic, LATEST),
    (Features::ADDR64, Gfx6, Gfx7),
    (Features::RESTRICTED_SOFFSET, Gfx12, LATEST),
    (Features::UNALIGNED_BUFFER_ACCESS, Gfx7, LATEST),
    (Features::UNALIGNED_DS_ACCESS, Gfx9Generic, LATEST),
    (Features::UNALIGNED_SCRATCH_ACCESS, Gfx9Generic, LATEST),
    (Features::DS_NEEDS_M0, Gfx6, Gfx810),
    (Features::GDS, Gfx6, Gfx908),
    (Features::GDS, Gfx1010, Gfx1150),
    (Features::LOAD_TO_LDS, Gfx9Generic, Gfx1030),
    (Features::LDS_16_BANKS, Gfx810, Gfx810),
    (Features::STORE_COUNTER, Gfx1010, LATEST),
    (Features::BACK_OFF_BARRIER, Gfx90a, LATEST),
    (Features::XNACK, Gfx810, Gfx1011),
    (Features::SRAMECC, Gfx906, Gfx950),
    (Features::EXTENDED_IMAGES, Gfx6, Gfx908),
    (Features::EXTENDED_IMAGES, Gfx1010, Gfx12),
    (Features::UNPACKED_D16, Gfx8, Gfx8),
    (Features::A16, Gfx9Generic, Gfx12),
    (Features::G16, Gfx1010, Gfx12),
    (Features::NSA, Gfx1010, Gfx12),
    (Features::PARTIAL_NSA, Gfx11, Gfx12),
    (Features::GFX90A_INSTS, Gfx90a, Gfx950),
    (Features::GFX942_INSTS, Gfx94Generic, Gfx950),
    (Features::GFX950_INSTS, Gfx950, Gfx950),
    (Features::GFX10_3_INSTS, Gfx1030, LATEST),
    (Features::ATOMIC_F32_DENORMALS, Gfx94Generic, Gfx950),
    (Features::ATOMIC_F32_DENORMALS, Gfx11, LATEST),
    (Features::FINE_GRAINED_REMOTE_ATOMICS, Gfx94Generic, Gfx950),
    (Features::FINE_GRAINED_REMOTE_ATOMICS, Gfx12, LATEST),
    (Features::FLOAT_ATOMICS_NEVER_RETURN, Gfx908, Gfx908),
    (Features::GFX950_MATRIX_LATENCIES, Gfx94Generic, Gfx94Generic),
    (Features::GFX950_MATRIX_LATENCIES, Gfx950, Gfx950),
    (Features::PACKED_F32, Gfx1250, LATEST),
    (Features::ALIGNED_VGPR_TUPLES, Gfx1250, LATEST),
    (Features::KERNARG_PRELOAD, Gfx1250, LATEST),
    (Features::XNACK, Gfx1250, LATEST),
    (Features::SRAMECC, Gfx1250, LATEST),
    (Features::GFX1250_INSTS, Gfx1250, LATEST),
    (Features::VGPR_MSB, Gfx1250, LATEST),
    (Features::LITERAL_64, Gfx1250, LATEST),
    (Features::VOPD3, Gfx1250, LATEST),
    (Features::SCALE_OFFSET, Gfx1250, LATEST),
    (Features::FLAT_SGPR_BASE, Gfx1250, LATEST),
    (Features::XCNT, Gfx1250, LATEST),
    (Features::CLUSTERS, Gfx1250, LATEST),
    (Features::NAMED_BARRIERS, Gfx1250, LATEST),
    (Features::GLOBAL_SCRATCH_ADDRESSES, Gfx1250, LATEST),
    (Features::BUFFER_RECORDS_45_BIT, Gfx1250, LATEST),
    (Features::FP8_E5M3, Gfx1250, LATEST),
    (Features::DPP_64_BIT, Gfx1251, Gfx1251),
    (Features::FULL_RATE_F64, Gfx1251, Gfx1251),
    (Features::FLAT_SCRATCH_ABI, Gfx94Generic, Gfx950),
    (Features::FLAT_SCRATCH_ABI, Gfx11, LATEST),
    (Features::DS_128, Gfx7, LATEST),
    (Features::VCMPX_PERMLANE_HAZARD, Gfx1010, Gfx1011),
    (Features::VCMPX_PERMLANE_HAZARD, Gfx11, LATEST),
    (Features::VMEM_TO_SCALAR_WRITE_HAZARD, Gfx1010, Gfx1011),
    (Features::SMEM_TO_VECTOR_WRITE_HAZARD, Gfx1010, Gfx1011),
    (Features::VCMPX_EXEC_WAR_HAZARD, Gfx1010, Gfx1011),
    (Features::LDS_BRANCH_VMEM_WAR_HAZARD, Gfx1010, Gfx1011),
    (Features::NSA_TO_VMEM_BUG, Gfx1010, Gfx1011),
    (Features::NSA_CLAUSE_BUG, Gfx1010, Gfx1011),
    (Features::OFFSET_3F_BUG, Gfx1010, Gfx1011),
    (Features::INST_FWD_PREFETCH_BUG, Gfx1010, Gfx1011),
    (Features::FP_ATOMIC_TO_DENORM_MODE_HAZARD, Gfx1010, Gfx1030),
    (Features::VALU_TRANS_USE_HAZARD, Gfx11, Gfx11),
    (Features::VALU_PARTIAL_FORWARDING_HAZARD, Gfx11, Gfx1150),
    (Features::VALU_MASK_WRITE_HAZARD, Gfx11, Gfx1150),
    (Features::REQUIRED_EXPORT_PRIORITY, Gfx1150, Gfx1150),
    (Features::VALU_READ_SGPR_HAZARD, Gfx12, Gfx12),
    (Features::LDS_MISALIGNED_BUG, Gfx1010, Gfx1011),
    (Features::FLAT_SEGMENT_OFFSET_BUG, Gfx1010, Gfx1011),
    (Features::NEGATIVE_SCRATCH_OFFSET_BUG, Gfx9Generic, Gfx950),
    (Features::NEGATIVE_UNALIGNED_SCRATCH_OFFSET_BUG, Gfx1010, Gfx1011),
    (Features::SCRATCH_SWIZZLE_BUG, Gfx11, Gfx1150),
    (Features::MAD_INTRA_FWD_BUG, Gfx11, Gfx11),
    (Features::MFMA_INLINE_LITERAL_BUG, Gfx908, Gfx908),
    (Features::SHIFT64_HIGH_REGISTER_BUG, Gfx90a, Gfx950),
    (Features::TRAP2_NOP_BUG, Gfx11, Gfx11),
    (Features::IMAGE_GATHER4_D16_BUG, Gfx810, Gfx908),
    (Features::IMAGE_STORE_D16_BUG, Gfx810, Gfx810),
    (Features::MSAA_LOAD_DST_SEL_BUG, Gfx11, Gfx11),
    (Features::VCCZ_SMEM_BUG, Gfx6, Gfx7),
    (Features::VCCZ_PARTIAL_WRITE_BUG, Gfx6, Gfx950),
    (Features::DIV_SCALE_F64_BUG, Gfx6, Gfx6),
    (Features::FRACT_F64_BUG, Gfx6, Gfx6),
    (Features::DS_NEGATIVE_BASE_BUG, Gfx6, Gfx6),
    (Features::GETPC_ZERO_EXTENDS, Gfx12, Gfx12),
    (Features::WAITS_BEFORE_SYSTEM_SCOPE_STORES, Gfx12, Gfx12),
    (Features::D16_WRITES_WHOLE_VGPR, Gfx11, LATEST),
    (Features::CVT_FP8_VOP1_BUG, Gfx942, Gfx942),
    (Features::VOPD_INTERLOCK_HAZARD, Gfx11, Gfx1150),
    (Features::PACKED_F32_OP_SEL_BUG, Gfx94Generic, Gfx94Generic),
    (Features::PACKED_F32_OP_SEL_BUG, Gfx950, Gfx950),
    (Features::GWS_NEEDS_RETRY, Gfx6, Gfx810),
    (Features::SETREG_VGPR_MSB_FIXUP, Gfx1250, Gfx1250),
];

impl Features {
    /// The features that every processor with this instruction set has.
    pub(super) const fn of(set: InstructionSet) -> Features {
        let mut features = Features::empty();
        let mut row = 0;
        while row < SPANS.len() {
            let (feature, first, last) = SPANS[row];
            if first as u8 <= set as u8 && set as u8 <= last as u8 {
                features = features.union(feature);
            }
            row += 1;
        }
        features
    }
}

//! What sets processors apart, beyond which opcodes they have (ask [`crate::Op::exists`] for those).

use super::InstructionSet::{self, *};

bitflags::bitflags! {
    /// Abilities and errata of a processor.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Features: u128 {
        /// 16-bit integer and float arithmetic.
        const INSTS_16_BIT = 1 << 0;
        /// Packed 16-bit arithmetic, and `op_sel`.
        const VOP3P = 1 << 1;
        /// `v_pk_add_f32` and its kin.
        const PACKED_F32 = 1 << 2;
        /// `v_mad_f32` and `v_mac_f32`.
        const MAD_MAC_F32 = 1 << 5;
        /// `v_fma_f32` runs at full rate.
        const FAST_FMA_F32 = 1 << 6;
        /// Vector add and subtract without a carry out.
        const ADD_NO_CARRY = 1 << 8;
        /// `clamp` saturates integer arithmetic.
        const INT_CLAMP = 1 << 9;
        /// 1/(2 pi) is an inline constant.
        const INLINE_INV_2PI = 1 << 10;
        /// VOP3 and VOP3P may carry a literal.
        const VOP3_LITERAL = 1 << 11;
        const SALU_FLOAT = 1 << 12;
        /// Instructions can name either half of a VGPR.
        const TRUE16 = 1 << 13;
        /// Assembly spells 16-bit VGPR operands `v0.l` and `v0.h`.
        const HALF_REGISTER_SYNTAX = 1 << 14;
        const SDWA = 1 << 15;
        /// SDWA takes SGPRs and constants, `omod`, and any SGPR for a comparison's result.
        const SDWA_SCALAR = 1 << 16;
        const DPP = 1 << 17;
        const DPP8 = 1 << 18;
        /// DPP on 64-bit operands, with `row_newbcast` only.
        const DPP_64_BIT = 1 << 19;
        const VOPD = 1 << 21;
        const WAVE32 = 1 << 22;
        /// Sine and cosine need their argument reduced with `v_fract`.
        const TRIG_REDUCED_RANGE = 1 << 25;
        /// `v_cmpx` writes only exec.
        const CMPX_WRITES_ONLY_EXEC = 1 << 26;
        /// Accumulation registers, and MFMA.
        const AGPRS = 1 << 27;
        /// VGPRs and AGPRs share one file; memory instructions take AGPRs and MFMA takes VGPRs.
        const UNIFIED_VGPRS = 1 << 28;
        /// VGPR and AGPR tuples start at even registers.
        const ALIGNED_VGPR_TUPLES = 1 << 29;
        /// The VGPR file is half as large again.
        const LARGE_VGPR_FILE = 1 << 30;

        const FLAT = 1 << 32;
        /// `global_*` and `scratch_*`.
        const GLOBAL_SCRATCH = 1 << 34;
        /// `scratch_*` with neither an SGPR nor a VGPR address.
        const SCRATCH_OFFSET_ONLY = 1 << 35;
        /// `scratch_*` with both an SGPR and a VGPR address.
        const SCRATCH_SGPR_AND_VGPR = 1 << 36;
        /// The hardware sets up flat scratch.
        const ARCHITECTED_FLAT_SCRATCH = 1 << 37;
        /// Work-group ids arrive in trap temporaries.
        const ARCHITECTED_SGPRS = 1 << 38;
        /// All three work-item ids arrive in `v0`.
        const PACKED_WORK_ITEM_IDS = 1 << 39;
        const KERNARG_PRELOAD = 1 << 40;
        /// `src_shared_base` and its kin.
        const APERTURE_REGISTERS = 1 << 41;
        /// MUBUF takes a 64-bit address.
        const ADDR64 = 1 << 42;
        /// A buffer's `soffset` must be a register.
        const RESTRICTED_SOFFSET = 1 << 43;
        const UNALIGNED_BUFFER_ACCESS = 1 << 44;
        const UNALIGNED_DS_ACCESS = 1 << 45;
        const UNALIGNED_SCRATCH_ACCESS = 1 << 46;
        /// DS accesses are bounded by m0.
        const DS_NEEDS_M0 = 1 << 47;
        const GDS = 1 << 48;
        /// Buffer and global loads can write LDS.
        const LOAD_TO_LDS = 1 << 50;
        const LDS_16_BANKS = 1 << 51;
        /// Stores count on their own counter.
        const STORE_COUNTER = 1 << 52;
        /// `s_barrier` needs no wait before it.
        const BACK_OFF_BARRIER = 1 << 53;
        const XNACK = 1 << 54;
        const SRAMECC = 1 << 55;
        /// Gathers, and samples with derivatives, offsets or comparisons.
        const EXTENDED_IMAGES = 1 << 57;
        /// Each 16-bit component of a `d16` access takes a whole VGPR.
        const UNPACKED_D16 = 1 << 58;
        const A16 = 1 << 59;
        const G16 = 1 << 60;
        /// Image addresses need not be consecutive.
        const NSA = 1 << 61;
        /// The last NSA address may be a tuple.
        const PARTIAL_NSA = 1 << 62;
        /// The gfx90a additions, which gfx942 and gfx950 keep.
        const GFX90A_INSTS = 1 << 64;
        const GFX942_INSTS = 1 << 65;
        const GFX950_INSTS = 1 << 66;
        const GFX10_3_INSTS = 1 << 67;
        /// Float atomics in memory keep `f32` denormals.
        const ATOMIC_F32_DENORMALS = 1 << 68;
        /// Atomics of agent scope work on fine-grained remote memory.
        const FINE_GRAINED_REMOTE_ATOMICS = 1 << 69;
        /// `global_atomic_add_f32` and `global_atomic_pk_add_f16` exist but cannot return a value.
        const FLOAT_ATOMICS_NEVER_RETURN = 1 << 70;
        /// Matrix results take as long as on gfx950, which a target that may run there must allow for.
        const GFX950_MATRIX_LATENCIES = 1 << 71;
        /// A point sample may finish before an earlier sample.
        const POINT_SAMPLE_ACCELERATION = 1 << 72;

        // Modes that `-mattr` and `target-features` choose.
        /// The stack is reached with `scratch_*`, and its registers count one lane's bytes.
        const FLAT_SCRATCH_ABI = 1 << 73;
        /// gfx7 reaches global memory with `flat_*` rather than `buffer_*`.
        const FLAT_FOR_GLOBAL = 1 << 74;
        /// Each memory access is over before the next instruction starts.
        const PRECISE_MEMORY = 1 << 75;
        /// The waves of a work-group may run on different compute units.
        const TG_SPLIT = 1 << 76;
        const TRAP_HANDLER = 1 << 77;
        const UNALIGNED_ACCESS_MODE = 1 << 78;
        /// LDS may be accessed 12 or 16 bytes at a time.
        const DS_128 = 1 << 79;

        // Errata and hazards, under their usual names.
        const VCMPX_PERMLANE_HAZARD = 1 << 80;
        const VMEM_TO_SCALAR_WRITE_HAZARD = 1 << 81;
        const SMEM_TO_VECTOR_WRITE_HAZARD = 1 << 82;
        const VCMPX_EXEC_WAR_HAZARD = 1 << 83;
        const LDS_BRANCH_VMEM_WAR_HAZARD = 1 << 84;
        const NSA_TO_VMEM_BUG = 1 << 85;
        const NSA_CLAUSE_BUG = 1 << 86;
        const OFFSET_3F_BUG = 1 << 87;
        const INST_FWD_PREFETCH_BUG = 1 << 88;
        const FP_ATOMIC_TO_DENORM_MODE_HAZARD = 1 << 89;
        const VALU_TRANS_USE_HAZARD = 1 << 90;
        /// In wave64 only.
        const VALU_PARTIAL_FORWARDING_HAZARD = 1 << 91;
        /// In wave64 only.
        const VALU_MASK_WRITE_HAZARD = 1 << 92;
        const REQUIRED_EXPORT_PRIORITY = 1 << 93;
        const VALU_READ_SGPR_HAZARD = 1 << 94;
        /// Multi-dword LDS and flat accesses must be naturally aligned in WGP mode.
        const LDS_MISALIGNED_BUG = 1 << 95;
        /// `flat_*` ignores its offset.
        const FLAT_SEGMENT_OFFSET_BUG = 1 << 96;
        const NEGATIVE_SCRATCH_OFFSET_BUG = 1 << 97;
        const NEGATIVE_UNALIGNED_SCRATCH_OFFSET_BUG = 1 << 98;
        /// Scratch swizzling goes wrong when adding an SGPR and a VGPR carries out of bit 1.
        const SCRATCH_SWIZZLE_BUG = 1 << 99;
        /// The result of `v_mad_u64_u32` must not overlap a source.
        const MAD_INTRA_FWD_BUG = 1 << 100;
        const MFMA_INLINE_LITERAL_BUG = 1 << 101;
        /// A 64-bit shift's amount must not sit in the last VGPR of a block of eight.
        const SHIFT64_HIGH_REGISTER_BUG = 1 << 102;
        /// A kernel must declare exactly 96 SGPRs.
        const SGPR_INIT_BUG = 1 << 103;
        /// In wave32, user and system SGPRs must add up to 16 or more.
        const USER_SGPR_INIT16_BUG = 1 << 104;
        /// `s_trap 2` may do nothing.
        const TRAP2_NOP_BUG = 1 << 105;
        const IMAGE_GATHER4_D16_BUG = 1 << 106;
        const IMAGE_STORE_D16_BUG = 1 << 107;
        const MSAA_LOAD_DST_SEL_BUG = 1 << 108;
        /// vccz goes stale while a scalar load is in flight.
        const VCCZ_SMEM_BUG = 1 << 109;
        /// vccz goes stale after a write to half of vcc.
        const VCCZ_PARTIAL_WRITE_BUG = 1 << 110;
        /// The flag from `v_div_scale_f64` is unusable.
        const DIV_SCALE_F64_BUG = 1 << 111;
        const FRACT_F64_BUG = 1 << 112;
        /// A DS offset may be folded only onto a base that is not negative.
        const DS_NEGATIVE_BASE_BUG = 1 << 113;
        /// `s_getpc_b64` zero-extends from 48 bits.
        const GETPC_ZERO_EXTENDS = 1 << 114;
        const WAITS_BEFORE_SYSTEM_SCOPE_STORES = 1 << 115;
        /// A `d16` load owns both halves of its VGPR.
        const D16_WRITES_WHOLE_VGPR = 1 << 116;
        /// `v_cvt_f32_fp8` and its kin need their SDWA form.
        const CVT_FP8_VOP1_BUG = 1 << 117;
        /// Two different VGPRs in one source of a VOPD pair must be one even and one odd.
        const VOPD_INTERLOCK_HAZARD = 1 << 118;
        /// Packed `f32` arithmetic miscomputes some `op_sel` patterns.
        const PACKED_F32_OP_SEL_BUG = 1 << 119;
        /// A GWS operation that is refused is not tried again.
        const GWS_NEEDS_RETRY = 1 << 120;
    }
}

/// Features that follow from the instruction set: each holds from the first set to the last.
const SPANS: &[(Features, InstructionSet, InstructionSet)] = &[
    (Features::INSTS_16_BIT, Gfx8, Gfx12),
    (Features::VOP3P, Gfx9Generic, Gfx12),
    (Features::PACKED_F32, Gfx90a, Gfx950),
    (Features::MAD_MAC_F32, Gfx6, Gfx90a),
    (Features::MAD_MAC_F32, Gfx1010, Gfx1011),
    (Features::FAST_FMA_F32, Gfx9Generic, Gfx12),
    (Features::ADD_NO_CARRY, Gfx9Generic, Gfx12),
    (Features::INT_CLAMP, Gfx8, Gfx12),
    (Features::INLINE_INV_2PI, Gfx8, Gfx12),
    (Features::VOP3_LITERAL, Gfx1010, Gfx12),
    (Features::SALU_FLOAT, Gfx1150, Gfx12),
    (Features::TRUE16, Gfx11, Gfx12),
    (Features::HALF_REGISTER_SYNTAX, Gfx11, Gfx1150),
    (Features::SDWA, Gfx8, Gfx1030),
    (Features::SDWA_SCALAR, Gfx9Generic, Gfx1030),
    (Features::DPP, Gfx8, Gfx12),
    (Features::DPP8, Gfx1010, Gfx12),
    (Features::DPP_64_BIT, Gfx90a, Gfx950),
    (Features::VOPD, Gfx11, Gfx12),
    (Features::WAVE32, Gfx1010, Gfx12),
    (Features::TRIG_REDUCED_RANGE, Gfx6, Gfx810),
    (Features::CMPX_WRITES_ONLY_EXEC, Gfx1010, Gfx12),
    (Features::AGPRS, Gfx908, Gfx950),
    (Features::UNIFIED_VGPRS, Gfx90a, Gfx950),
    (Features::ALIGNED_VGPR_TUPLES, Gfx90a, Gfx950),
    (Features::LARGE_VGPR_FILE, Gfx12, Gfx12),
    (Features::FLAT, Gfx7, Gfx12),
    (Features::GLOBAL_SCRATCH, Gfx9Generic, Gfx12),
    (Features::SCRATCH_OFFSET_ONLY, Gfx94Generic, Gfx950),
    (Features::SCRATCH_OFFSET_ONLY, Gfx1030, Gfx12),
    (Features::SCRATCH_SGPR_AND_VGPR, Gfx94Generic, Gfx950),
    (Features::SCRATCH_SGPR_AND_VGPR, Gfx11, Gfx12),
    (Features::ARCHITECTED_FLAT_SCRATCH, Gfx94Generic, Gfx950),
    (Features::ARCHITECTED_FLAT_SCRATCH, Gfx11, Gfx12),
    (Features::ARCHITECTED_SGPRS, Gfx12, Gfx12),
    (Features::PACKED_WORK_ITEM_IDS, Gfx90a, Gfx950),
    (Features::PACKED_WORK_ITEM_IDS, Gfx11, Gfx12),
    (Features::KERNARG_PRELOAD, Gfx90a, Gfx950),
    (Features::APERTURE_REGISTERS, Gfx9Generic, Gfx12),
    (Features::ADDR64, Gfx6, Gfx7),
    (Features::RESTRICTED_SOFFSET, Gfx12, Gfx12),
    (Features::UNALIGNED_BUFFER_ACCESS, Gfx7, Gfx12),
    (Features::UNALIGNED_DS_ACCESS, Gfx9Generic, Gfx12),
    (Features::UNALIGNED_SCRATCH_ACCESS, Gfx9Generic, Gfx12),
    (Features::DS_NEEDS_M0, Gfx6, Gfx810),
    (Features::GDS, Gfx6, Gfx908),
    (Features::GDS, Gfx1010, Gfx1150),
    (Features::LOAD_TO_LDS, Gfx9Generic, Gfx1030),
    (Features::LDS_16_BANKS, Gfx810, Gfx810),
    (Features::STORE_COUNTER, Gfx1010, Gfx12),
    (Features::BACK_OFF_BARRIER, Gfx90a, Gfx12),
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
    (Features::GFX10_3_INSTS, Gfx1030, Gfx12),
    (Features::ATOMIC_F32_DENORMALS, Gfx94Generic, Gfx950),
    (Features::ATOMIC_F32_DENORMALS, Gfx11, Gfx12),
    (Features::FINE_GRAINED_REMOTE_ATOMICS, Gfx94Generic, Gfx950),
    (Features::FINE_GRAINED_REMOTE_ATOMICS, Gfx12, Gfx12),
    (Features::FLOAT_ATOMICS_NEVER_RETURN, Gfx908, Gfx908),
    (Features::GFX950_MATRIX_LATENCIES, Gfx94Generic, Gfx94Generic),
    (Features::GFX950_MATRIX_LATENCIES, Gfx950, Gfx950),
    (Features::FLAT_SCRATCH_ABI, Gfx94Generic, Gfx950),
    (Features::FLAT_SCRATCH_ABI, Gfx11, Gfx12),
    (Features::DS_128, Gfx7, Gfx12),
    (Features::VCMPX_PERMLANE_HAZARD, Gfx1010, Gfx1011),
    (Features::VCMPX_PERMLANE_HAZARD, Gfx11, Gfx12),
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
    (Features::D16_WRITES_WHOLE_VGPR, Gfx11, Gfx12),
    (Features::CVT_FP8_VOP1_BUG, Gfx942, Gfx942),
    (Features::VOPD_INTERLOCK_HAZARD, Gfx11, Gfx1150),
    (Features::PACKED_F32_OP_SEL_BUG, Gfx94Generic, Gfx94Generic),
    (Features::PACKED_F32_OP_SEL_BUG, Gfx950, Gfx950),
    (Features::GWS_NEEDS_RETRY, Gfx6, Gfx810),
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

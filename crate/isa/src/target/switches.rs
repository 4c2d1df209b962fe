//! What turning each of LLVM's features on or off does to a [`Target`].
//!
//! A feature that no table here names is part of what its processors are: it may be restated, and not changed.

use super::{Features, PROCESSORS, Target};
use crate::Op;

/// What becomes of a feature in `-mattr` or `target-features`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    /// It is obeyed on the processors that have such a mode, and does not apply to the others.
    Mode,
    /// Turned off, its instructions are done without, or refused where nothing else will do.
    InstructionSet,
    /// Its workaround is turned on or off with it.
    Erratum,
    /// It cannot change a result or the ABI, for this reason.
    Inert(&'static str),
    /// Changing it is an error.
    Fixed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FeatureError {
    Unknown,
    /// It was turned on, and the processor does not have it.
    Lacking,
    /// It was turned off, and the processor cannot do without it.
    Essential,
    /// It changes the ABI in a way that gfxc does not follow.
    Unsupported,
}

const NONE: Features = Features::empty();

/// Modes that are fields of the target. Wave sizes are settled by the compiler, which knows who asked for which.
const FIELD_MODES: [&str; 7] =
    ["cumode", "dynamic-vgpr", "dynamic-vgpr-block-size-32", "sramecc", "wavefrontsize32", "wavefrontsize64", "xnack"];

/// Modes that are flags, each with what a processor needs to have it.
const MODES: [(&str, Features, Features); 9] = [
    ("architected-sgprs", Features::ARCHITECTED_SGPRS, Features::GLOBAL_SCRATCH),
    ("back-off-barrier", Features::BACK_OFF_BARRIER, NONE),
    ("enable-ds128", Features::DS_128, Features::FLAT),
    ("enable-flat-scratch", Features::FLAT_SCRATCH_ABI, Features::GLOBAL_SCRATCH),
    ("flat-for-global", Features::FLAT_FOR_GLOBAL, Features::FLAT),
    ("precise-memory", Features::PRECISE_MEMORY, NONE),
    ("tgsplit", Features::TG_SPLIT, Features::GFX90A_INSTS),
    ("trap-handler", Features::TRAP_HANDLER, NONE),
    ("unaligned-access-mode", Features::UNALIGNED_ACCESS_MODE, NONE),
];

/// Modes that no processor has by default, and that gfxc does not follow.
const UNSUPPORTED_MODES: [&str; 3] = ["max-private-element-size-16", "max-private-element-size-8", "wavefrontsize16"];

/// What can be done without: the flags that go with each, and its opcodes, in which `*` is any text.
const INSTRUCTION_SETS: &[(&str, Features, &str)] = &[
    ("a16", Features::A16, ""),
    ("ashr-pk-insts", NONE, "v_ashr_pk_*"),
    ("atomic-buffer-global-pk-add-f16-insts", NONE, "buffer_atomic_pk_add_f16 global_atomic_pk_add_f16"),
    ("atomic-buffer-global-pk-add-f16-no-rtn-insts", NONE, "buffer_atomic_pk_add_f16 global_atomic_pk_add_f16"),
    ("atomic-buffer-pk-add-bf16-inst", NONE, "buffer_atomic_pk_add_bf16"),
    ("atomic-cond-sub-clamp-flat-insts", NONE, "flat_atomic_cond_sub_u32 flat_atomic_*sub_clamp*"),
    ("atomic-ds-cond-sub-clamp-insts", NONE, "ds_cond_sub_* ds_sub_clamp_*"),
    ("atomic-ds-pk-add-16-insts", NONE, "ds_pk_add_*"),
    ("atomic-fadd-no-rtn-insts", NONE, "buffer_atomic_add_f32 global_atomic_add_f32"),
    ("atomic-fadd-rtn-insts", NONE, "buffer_atomic_add_f32 global_atomic_add_f32"),
    ("atomic-flat-pk-add-16-insts", NONE, "flat_atomic_pk_add_*"),
    ("atomic-fmin-fmax-flat-f32", NONE, "flat_atomic_fmin flat_atomic_fmax"),
    ("atomic-fmin-fmax-flat-f64", NONE, "flat_atomic_fm*_x2"),
    (
        "atomic-fmin-fmax-global-f32",
        NONE,
        "global_atomic_fmin global_atomic_fmax buffer_atomic_fmin buffer_atomic_fmax",
    ),
    ("atomic-fmin-fmax-global-f64", NONE, "global_atomic_fm*_x2 buffer_atomic_fm*_x2"),
    ("atomic-global-pk-add-bf16-inst", NONE, "global_atomic_pk_add_bf16"),
    ("bf16-cvt-insts", NONE, "v_cvt_f32_bf16 v_cvt_pk_bf16_f32"),
    ("bf8-cvt-scale-insts", NONE, "v_cvt_scalef32_*bf8*"),
    ("bitop3-insts", NONE, "v_bitop3_*"),
    ("bvh-dual-bvh-8-insts", NONE, "image_bvh8_* image_bvh_dual_* ds_bvh_stack_push8_*"),
    ("bvh-ray-tracing-insts", NONE, "image_bvh*"),
    ("cube-insts", NONE, "v_cube*"),
    ("cvt-norm-insts", NONE, "v_cvt_norm_*"),
    ("cvt-pk-f16-f32-inst", NONE, "v_cvt_pk_f16_f32"),
    ("cvt-pknorm-vop2-insts", NONE, "v_cvt_pknorm_*_f32"),
    ("cvt-pknorm-vop3-insts", NONE, "v_cvt_pknorm_*_f16"),
    ("dl-insts", NONE, "v_fmac_f32 v_xnor_b32"),
    ("dot1-insts", NONE, "v_dot4_i32_i8 v_dot8_i32_i4"),
    ("dot10-insts", NONE, "v_dot2_f32_f16"),
    ("dot11-insts", NONE, "v_dot4_f32_*"),
    ("dot12-insts", NONE, "v_dot2_f32_bf16"),
    ("dot13-insts", NONE, "v_dot2c_f32_bf16"),
    ("dot2-insts", NONE, "v_dot2_i32_i16 v_dot2_u32_u16"),
    ("dot3-insts", NONE, "v_dot8c_i32_i4"),
    ("dot4-insts", NONE, "v_dot2c_i32_i16"),
    ("dot5-insts", NONE, "v_dot2c_f32_f16"),
    ("dot6-insts", NONE, "v_dot4c_i32_i8"),
    ("dot7-insts", NONE, "v_dot4_u32_u8 v_dot8_u32_u4"),
    ("dot8-insts", NONE, "v_dot4_i32_iu8 v_dot8_i32_iu4"),
    ("dot9-insts", NONE, "v_dot2_f16_f16 v_dot2_bf16_bf16"),
    ("dpp", Features::DPP.union(Features::DPP8), ""),
    ("dpp8", Features::DPP8, ""),
    ("extended-image-insts", Features::EXTENDED_IMAGES, "image_gather4* image_get_lod image_sample_*"),
    (
        "f16bf16-to-fp6bf6-cvt-scale-insts",
        NONE,
        "v_cvt_scalef32_*pk32_*6_f16 v_cvt_scalef32_*pk32_*6_bf16 v_cvt_scalef32_sr_pk32_*6_f32",
    ),
    ("f32-to-f16bf16-cvt-sr-insts", NONE, "v_cvt_sr_f16_f32 v_cvt_sr_bf16_f32"),
    ("flat-atomic-fadd-f32-inst", NONE, "flat_atomic_add_f32"),
    ("flat-buffer-global-fadd-f64-inst", NONE, "*_atomic_add_f64"),
    ("fma-legacy32-insts", NONE, "v_fma_legacy_f32 v_fmac_legacy_f32"),
    ("fma-mix-insts", NONE, "v_fma_mix*"),
    ("fmacf64-inst", NONE, "v_fmac_f64"),
    ("fp4-cvt-scale-insts", NONE, "v_cvt_scalef32_*fp4*"),
    ("fp6bf6-cvt-scale-insts", NONE, "v_cvt_scalef32_*fp6* v_cvt_scalef32_*bf6*"),
    ("fp8-conversion-insts", NONE, "v_cvt_f32_*8 v_cvt_pk_f32_*8 v_cvt_pk_*8_f32 v_cvt_sr_*8_f32"),
    ("fp8-cvt-scale-insts", NONE, "v_cvt_scalef32_*fp8*"),
    ("fp8-insts", NONE, "v_*mfma*_fp8* v_*mfma*_bf8*"),
    ("g16", Features::G16, "image_*_g16"),
    ("gds", Features::GDS, "ds_ordered_count"),
    ("get-wave-id-inst", NONE, "s_get_waveid_in_workgroup"),
    ("gws", NONE, "ds_gws_*"),
    ("ieee-minimum-maximum-insts", NONE, "v_m*imum_f* v_pk_m*imum_f16"),
    ("image-insts", NONE, "image_*"),
    ("kernarg-preload", Features::KERNARG_PRELOAD, ""),
    ("lds-atomic-add-f64", NONE, "ds_add_f64 ds_add_rtn_f64"),
    ("lerp-inst", NONE, "v_lerp_u8"),
    ("lshl-add-u64-inst", NONE, "v_lshl_add_u64"),
    ("mad-mac-f32-insts", Features::MAD_MAC_F32, "v_mad_f32 v_mac_f32 v_mad*k_f32 v_ma*_legacy_f32"),
    ("mad-mix-insts", NONE, "v_mad_mix*"),
    ("mai-insts", Features::AGPRS, "v_mfma_* v_smfmac_* v_accvgpr_*"),
    ("minimum3-maximum3-f16", NONE, "v_m*imum3_f16"),
    ("minimum3-maximum3-f32", NONE, "v_m*imum3_f32"),
    ("minimum3-maximum3-pkf16", NONE, "v_pk_m*imum3_f16"),
    ("movrel", NONE, "v_movrel* s_movrel*"),
    ("mqsad-insts", NONE, "v_mqsad_u32_u8"),
    ("mqsad-pk-insts", NONE, "v_mqsad_pk_u16_u8"),
    ("msaa-load-insts", NONE, "image_msaa_load"),
    ("msad-insts", NONE, "v_msad_u8"),
    ("mtbuf-insts", NONE, "tbuffer_*"),
    ("packed-fp32-ops", Features::PACKED_F32, "v_pk_add_f32 v_pk_mul_f32 v_pk_fma_f32"),
    ("permlane16-insts", NONE, "v_permlane16_b32 v_permlanex16_b32"),
    ("permlane16-swap", NONE, "v_permlane16_swap_b32"),
    ("permlane32-swap", NONE, "v_permlane32_swap_b32"),
    ("pk-fmac-f16-inst", NONE, "v_pk_fmac_f16"),
    ("prng-inst", NONE, "v_prng_b32"),
    ("pseudo-scalar-trans", NONE, "v_s_*"),
    ("qsad-insts", NONE, "v_qsad_*"),
    ("s-memrealtime", NONE, "s_memrealtime"),
    ("s-memtime-inst", NONE, "s_memtime"),
    ("sad-insts", NONE, "v_sad_*"),
    ("salu-float", Features::SALU_FLOAT, "s_*_f16* s_*_f32*"),
    ("salu-minimum-maximum-insts", NONE, "s_m*imum_f*"),
    ("scalar-dwordx3-loads", NONE, "s_load_b96 s_buffer_load_b96"),
    ("sdwa", Features::SDWA, ""),
    ("smem-prefetch-insts", NONE, "s_prefetch_* s_buffer_prefetch_*"),
    ("swmmac-gfx1200-insts", NONE, "v_swmmac_*"),
    ("v-mov-b64-inst", NONE, "v_mov_b64"),
    ("vgpr-index-mode", NONE, "s_set_gpr_idx_*"),
    ("vmem-to-lds-load-insts", Features::LOAD_TO_LDS, "global_load_lds_*"),
    ("vopd", Features::VOPD, ""),
    ("wmma-128b-insts", NONE, "v_wmma_*"),
    ("wmma-256b-insts", NONE, "v_wmma_*"),
    ("xf32-insts", NONE, "v_mfma_*_xf32"),
    // Not instructions, but abilities that can be done without in the same way.
    ("agent-scope-fine-grained-remote-memory-atomics", Features::FINE_GRAINED_REMOTE_ATOMICS, ""),
    ("memory-atomic-fadd-f32-denormal-support", Features::ATOMIC_F32_DENORMALS, ""),
    ("unaligned-buffer-access", Features::UNALIGNED_BUFFER_ACCESS, ""),
    ("unaligned-ds-access", Features::UNALIGNED_DS_ACCESS, ""),
    ("unaligned-scratch-access", Features::UNALIGNED_SCRATCH_ACCESS, ""),
];

const _: () = assert!(INSTRUCTION_SETS.len() <= u128::BITS as usize);

const ERRATA: &[(&str, Features)] = &[
    ("flat-segment-offset-bug", Features::FLAT_SEGMENT_OFFSET_BUG),
    ("image-gather4-d16-bug", Features::IMAGE_GATHER4_D16_BUG),
    ("image-store-d16-bug", Features::IMAGE_STORE_D16_BUG),
    ("inst-fwd-prefetch-bug", Features::INST_FWD_PREFETCH_BUG),
    ("lds-branch-vmem-war-hazard", Features::LDS_BRANCH_VMEM_WAR_HAZARD),
    ("lds-misaligned-bug", Features::LDS_MISALIGNED_BUG),
    ("mad-intra-fwd-bug", Features::MAD_INTRA_FWD_BUG),
    ("mfma-inline-literal-bug", Features::MFMA_INLINE_LITERAL_BUG),
    ("nsa-to-vmem-bug", Features::NSA_TO_VMEM_BUG),
    ("offset-3f-bug", Features::OFFSET_3F_BUG),
    ("point-sample-accel", Features::POINT_SAMPLE_ACCELERATION),
    ("priv-enabled-trap2-nop-bug", Features::TRAP2_NOP_BUG),
    ("required-export-priority", Features::REQUIRED_EXPORT_PRIORITY),
    ("sgpr-init-bug", Features::SGPR_INIT_BUG),
    ("smem-to-vector-write-hazard", Features::SMEM_TO_VECTOR_WRITE_HAZARD),
    ("user-sgpr-init16-bug", Features::USER_SGPR_INIT16_BUG),
    ("valu-trans-use-hazard", Features::VALU_TRANS_USE_HAZARD),
    ("vmem-to-scalar-write-hazard", Features::VMEM_TO_SCALAR_WRITE_HAZARD),
    ("vopd-interlock-hazard", Features::VOPD_INTERLOCK_HAZARD),
    ("waits-before-system-scope-stores", Features::WAITS_BEFORE_SYSTEM_SCOPE_STORES),
];

/// A reason, and the features that it holds for.
const INERT: &[(&str, &str)] = &[
    (
        "It tunes or debugs llc's own passes.",
        "DumpCode dumpcode load-store-opt promote-alloca si-scheduler block-vgpr-csr assembler-permissive-wavesize \
         mixed-load-store-clauses",
    ),
    ("It tells how fast the processor is.", "fast-denormal-f32 fast-fmaf fmaf full-rate-64-ops half-rate-64-ops"),
    (
        "It allows a liberty that gfxc does not take.",
        "auto-waitcnt-before-barrier relaxed-buffer-oob-mode unsafe-ds-offset-folding safe-cu-prefetch \
         safe-smem-prefetch atomic-csub-no-rtn-insts emulated-system-scope-atomics",
    ),
    ("gfxc always does what it asks.", "enable-prt-strict-null max-private-element-size-4"),
    (
        "gfxc emits none of these instructions or forms.",
        "dpp-64bit dpp-src1-sgpr ds-src2-insts scalar-atomics scalar-flat-scratch-insts scalar-stores",
    ),
    (
        "gfxc never emits the code that has this fault.",
        "cvt-fp8-vop1-bug d16-write-vgpr32 msaa-load-dst-sel-bug negative-scratch-offset-bug \
         negative-unaligned-scratch-offset-bug no-f16-pseudo-scalar-trans-inline-constants nsa-clause-bug \
         vcmpx-exec-war-hazard vcmpx-permlane-hazard",
    ),
    ("It changes how llc holds 16-bit values, and neither results nor the ABI.", "real-true16"),
];

/// Whether a name fits a pattern in which `*` is any text.
fn fits(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    name.strip_prefix(start).is_some_and(|tail| (0..=tail.len()).any(|skipped| fits(rest, &tail[skipped..])))
}

fn is_mode(feature: &str) -> bool {
    FIELD_MODES.contains(&feature) || MODES.iter().any(|row| row.0 == feature)
}

impl Treatment {
    pub fn of(feature: &str) -> Treatment {
        let inert = INERT.iter().find(|(_, names)| names.split(' ').any(|name| name == feature));
        match inert {
            Some((reason, _)) => Treatment::Inert(reason),
            None if is_mode(feature) => Treatment::Mode,
            None if INSTRUCTION_SETS.iter().any(|row| row.0 == feature) => Treatment::InstructionSet,
            None if ERRATA.iter().any(|row| row.0 == feature) => Treatment::Erratum,
            None => Treatment::Fixed,
        }
    }
}

impl Target {
    /// Obeys `+feature` or `-feature`. It leaves the wave size alone.
    pub fn set_feature(&mut self, feature: &str, is_on: bool) -> Result<(), FeatureError> {
        let is_default = self.processor.implies(feature).ok_or(FeatureError::Unknown)?;
        // Another processor of the generation shows that an erratum and its workaround make sense here.
        let is_in_generation = || {
            let mut relatives = PROCESSORS.iter().filter(|other| other.generation == self.processor.generation);
            relatives.any(|other| other.implies(feature) == Some(true))
        };
        if let Some(index) = INSTRUCTION_SETS.iter().position(|row| row.0 == feature) {
            if is_default {
                self.features.set(INSTRUCTION_SETS[index].1.intersection(self.processor.features), is_on);
                self.withheld_sets = self.withheld_sets & !(1 << index) | u128::from(!is_on) << index;
            }
            return if is_on && !is_default { Err(FeatureError::Lacking) } else { Ok(()) };
        }
        if let Some(&(_, flag)) = ERRATA.iter().find(|row| row.0 == feature) {
            if is_on && !is_default && !is_in_generation() {
                return Err(FeatureError::Lacking);
            }
            // A generic target has the errata of all its members, also where LLVM leaves one out.
            self.features.set(flag, is_on || (!is_default && self.processor.features.contains(flag)));
            return Ok(());
        }
        // Clang restates dozens of the processor's own features, and to look each up again would take long.
        if is_on == is_default && !is_mode(feature) && !UNSUPPORTED_MODES.contains(&feature) {
            return Ok(());
        }
        match Treatment::of(feature) {
            Treatment::Mode => self.set_mode(feature, is_on),
            Treatment::Fixed if is_on && UNSUPPORTED_MODES.contains(&feature) => return Err(FeatureError::Unsupported),
            Treatment::Fixed if is_on && !is_default => return Err(FeatureError::Lacking),
            Treatment::Fixed if !is_on && is_default => return Err(FeatureError::Essential),
            _ => {}
        }
        Ok(())
    }

    fn set_mode(&mut self, feature: &str, is_on: bool) {
        match feature {
            "xnack" => self.xnack.set(is_on),
            "sramecc" => self.sramecc.set(is_on),
            "dynamic-vgpr" => self.dynamic_vgprs = is_on && crate::op::S_ALLOC_VGPR.exists(self),
            "dynamic-vgpr-block-size-32" => self.dynamic_vgpr_block = if is_on { 32 } else { 16 },
            "cumode" if self.has(Features::WGP_MODE) => self.cumode = is_on,
            // Where the hardware sets up flat scratch, there is no other way to the stack.
            "enable-flat-scratch" if self.has(Features::ARCHITECTED_FLAT_SCRATCH) => {}
            // gfx12 supplies the work-group ids in no other place.
            "architected-sgprs" if self.processor.features.contains(Features::ARCHITECTED_SGPRS) => {}
            _ => {
                if let Some(&(_, flag, needed)) = MODES.iter().find(|row| row.0 == feature) {
                    self.features.set(flag, is_on && self.has(needed));
                }
            }
        }
    }

    #[inline]
    pub(crate) fn withholds(&self, op: Op) -> bool {
        self.withheld_sets != 0 && self.feature_withholding(op).is_some()
    }

    /// The feature that an opcode belongs to, if that was turned off.
    pub fn feature_withholding(&self, op: Op) -> Option<&'static str> {
        let withheld = INSTRUCTION_SETS.iter().enumerate().filter(|(index, _)| self.withheld_sets >> index & 1 != 0);
        let holds_op = |patterns: &str| patterns.split(' ').any(|pattern| fits(pattern, op.name()));
        withheld.map(|(_, row)| row).find(|row| holds_op(row.2)).map(|row| row.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_names_a_feature_once() {
        let mut names: Vec<&str> = FIELD_MODES.into_iter().chain(UNSUPPORTED_MODES).collect();
        names.extend(MODES.iter().map(|row| row.0).chain(INSTRUCTION_SETS.iter().map(|row| row.0)));
        names.extend(ERRATA.iter().map(|row| row.0).chain(INERT.iter().flat_map(|row| row.1.split(' '))));
        for name in &names {
            assert!(PROCESSORS[0].implies(name).is_some(), "{name} is unknown");
            assert_eq!(names.iter().filter(|other| *other == name).count(), 1, "{name}");
        }
    }

    #[test]
    fn each_set_has_opcodes_or_flags() {
        for (name, flags, patterns) in INSTRUCTION_SETS {
            let has_opcode = Op::all().any(|op| patterns.split(' ').any(|pattern| fits(pattern, op.name())));
            assert!(has_opcode || !flags.is_empty(), "{name}");
        }
    }

    #[test]
    fn restating_a_processor_changes_nothing() {
        for processor in PROCESSORS {
            let mut target = Target::new(processor);
            for name in crate::llvm_feature_names().filter(|name| Treatment::of(name) != Treatment::Mode) {
                assert_eq!(target.set_feature(name, processor.implies(name) == Some(true)), Ok(()), "{name}");
            }
            assert_eq!(target, Target::new(processor));
        }
    }
}

//! From a function's counts to the blocks and register words that the hardware takes.

use super::{Function, Kind, Os, Stage};
use crate::descriptor::{sgpr_blocks, user_sgpr_bits, vgpr_blocks};
use crate::metadata::registers::{self, COMPUTE_PGM_RSRC1, SPI_SHADER_PGM_RSRC1_PS, STAGE_STRIDE};
use gfxc_isa::{Features, Generation};

impl Stage {
    /// The number of the stage's `PGM_RSRC1`; `PGM_RSRC2` follows it.
    pub(super) fn rsrc1_register(self) -> u32 {
        if self == Stage::Cs { COMPUTE_PGM_RSRC1 } else { SPI_SHADER_PGM_RSRC1_PS + STAGE_STRIDE * self as u32 }
    }
}

impl Function {
    pub fn is_entry(&self) -> bool {
        !matches!(self.kind, Kind::Callable)
    }

    /// Kernels and callable functions count as compute.
    pub fn stage(&self) -> Stage {
        if let Kind::Shader(stage) = self.kind { stage } else { Stage::Cs }
    }

    pub(super) fn extra_sgprs(&self) -> u32 {
        self.target.extra_sgprs(self.uses_vcc, self.uses_flat_scratch)
    }

    /// SGPRs with vcc and the like, as metadata reports them.
    pub fn total_sgprs(&self) -> u32 {
        let is_fixed = self.is_entry() && self.target.has(Features::SGPR_INIT_BUG);
        if is_fixed { self.target.addressable_sgprs() } else { self.sgprs + self.extra_sgprs() }
    }

    /// VGPRs with AGPRs, as metadata reports them.
    pub fn total_vgprs(&self) -> u32 {
        self.target.combined_vgprs(self.vgprs, self.agprs)
    }

    /// The fewest VGPRs that keep the occupancy down to `waves`. Where no count gives just that many, it errs high.
    fn vgprs_to_stay_at(&self, waves: u32) -> u32 {
        let target = &self.target;
        let (own, next) = (target.max_vgprs(waves), target.max_vgprs(waves + 1));
        match () {
            _ if own == target.max_vgprs(target.max_waves()) => 1,
            _ if own == next && (own < target.addressable_vgprs() || target.dynamic_vgprs) => {
                own - target.vgpr_granule() + 1
            }
            _ => next + 1,
        }
    }

    /// With those that are asked for only to keep the occupancy down.
    pub fn allocated_vgprs(&self) -> u32 {
        let padded = self.max_waves.map_or(1, |waves| self.vgprs_to_stay_at(waves));
        self.total_vgprs().max(padded.min(self.target.addressable_vgprs()))
    }

    pub(super) fn allocated_sgprs(&self) -> u32 {
        self.total_sgprs().max(1)
    }

    /// Waves per SIMD, as registers, LDS and the group size allow.
    pub fn occupancy(&self) -> u32 {
        let target = &self.target;
        let by_registers =
            target.waves_for_vgprs(self.allocated_vgprs()).min(target.waves_for_sgprs(self.allocated_sgprs()));
        by_registers.min(target.waves_for_lds(self.lds_bytes, self.group_size[0]..=self.group_size[1]))
    }

    pub(super) fn vgpr_blocks(&self) -> u32 {
        vgpr_blocks(self.allocated_vgprs(), &self.target)
    }

    pub(super) fn sgpr_blocks(&self) -> u32 {
        sgpr_blocks(self.allocated_sgprs(), &self.target)
    }

    pub(super) fn lds_blocks(&self) -> u32 {
        self.lds_bytes.div_ceil(self.target.lds_granule())
    }

    /// A pixel shader's LDS, whose blocks are twice as large from gfx11 on.
    pub(super) fn extra_lds_blocks(&self) -> u32 {
        self.lds_blocks().div_ceil(if self.target.generation() >= Generation::Gfx11 { 2 } else { 1 })
    }

    pub(super) fn scratch_blocks(&self) -> u32 {
        self.scratch_bytes.saturating_mul(self.target.wave_size.into()).div_ceil(self.target.scratch_granule())
    }

    pub(super) fn named_barrier_blocks(&self) -> u32 {
        self.named_barriers.div_ceil(4)
    }

    pub(super) fn enables_scratch(&self) -> bool {
        self.scratch_bytes > 0 || self.stack_is_dynamic || self.inputs.scratch_wave_offset
    }

    /// The first VGPR of a unified file that is an AGPR.
    pub(super) fn accum_offset(&self) -> u32 {
        self.vgprs.max(1).next_multiple_of(4)
    }

    pub(super) fn float_mode(&self) -> u32 {
        u32::from(self.modes.denorm_32) << 4 | u32::from(self.modes.denorm_16_64) << 6
    }

    pub(super) fn rsrc1(&self) -> u32 {
        let generation = self.target.generation();
        let mut bits = self.vgpr_blocks() | self.sgpr_blocks() << 6 | self.float_mode() << 12;
        if generation < Generation::Gfx12 {
            bits |= u32::from(self.modes.dx10_clamp) << 21 | u32::from(self.modes.ieee) << 23;
        }
        if generation >= Generation::Gfx10 {
            let [memory_ordered, wgp_mode] = registers::mode_bits(self.stage().rsrc1_register());
            bits |= memory_ordered.map_or(0, |bit| 1 << bit);
            bits |= wgp_mode.map_or(0, |bit| u32::from(self.target.is_wgp_mode()) << bit);
            bits |= u32::from(self.stage() == Stage::Cs) << 31;
        }
        bits
    }

    pub(super) fn rsrc2(&self, os: Os) -> u32 {
        let inputs = &self.inputs;
        let scratch = u32::from(self.enables_scratch());
        match self.stage() {
            Stage::Cs => {
                let [x, y, z] = inputs.workgroup_id.map(u32::from);
                let system =
                    x | y << 1 | z << 2 | u32::from(inputs.workgroup_info) << 3 | inputs.last_work_item_id << 4;
                // On HSA the command processor fills in the LDS size and the trap handler.
                let lds = if os == Os::Hsa { 0 } else { self.lds_blocks() };
                let count_bits = user_sgpr_bits(&self.target);
                let trap = u32::from(os != Os::Hsa && self.target.has(Features::TRAP_HANDLER) && count_bits < 6);
                scratch | (inputs.user_sgpr_count % (1 << count_bits)) << 1 | trap << 6 | system << 7 | lds << 15
            }
            Stage::Ps => scratch | self.extra_lds_blocks() << 8,
            _ => scratch,
        }
    }

    pub(super) fn rsrc3(&self) -> u32 {
        let prefetched_lines = self.code_bytes.div_ceil(128);
        match self.target.generation() {
            _ if self.target.has(Features::GFX90A_INSTS) => {
                (self.accum_offset() / 4 - 1) | u32::from(self.modes.tg_split) << 16
            }
            Generation::Gfx11 => prefetched_lines.min(63) << 4,
            Generation::Gfx12 => prefetched_lines.min(255) << 4 | self.named_barrier_blocks() << 14,
            _ => 0,
        }
    }
}

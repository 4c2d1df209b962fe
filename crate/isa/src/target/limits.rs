//! Sizes of register files, LDS and scratch, and the occupancy that follows from them.
//!
//! Occupancy is counted in waves per SIMD.

use super::{Features, Generation, Target};
use std::ops::RangeInclusive;

impl Target {
    pub fn max_waves(&self) -> u32 {
        match self.generation() {
            _ if self.has(Features::GFX90A_INSTS) => 8,
            _ if self.has(Features::GFX10_3_INSTS) => 16,
            Generation::Gfx10 => 20,
            _ => 10,
        }
    }

    /// VGPRs of one SIMD, which its waves share.
    pub fn total_vgprs(&self) -> u32 {
        let in_wave64 = match self.generation() {
            _ if self.has(Features::LARGE_VGPR_FILE) => 768,
            _ if self.has(Features::UNIFIED_VGPRS) => 512,
            generation if generation >= Generation::Gfx10 => 512,
            _ => 256,
        };
        in_wave64 * 64 / u32::from(self.wave_size)
    }

    /// The most VGPRs that one wave can have; in a unified file this includes its AGPRs.
    pub fn addressable_vgprs(&self) -> u32 {
        const MOST_DYNAMIC_BLOCKS: u32 = 8;
        if self.dynamic_vgprs {
            return MOST_DYNAMIC_BLOCKS * self.vgpr_granule();
        }
        match () {
            _ if self.has(Features::VGPR_MSB) => 1024,
            _ if self.has(Features::UNIFIED_VGPRS) => 512,
            _ => 256,
        }
    }

    /// One past the highest VGPR or AGPR that an operand can be.
    pub fn nameable_vgprs(&self) -> u16 {
        if self.has(Features::VGPR_MSB) { 1024 } else { 256 }
    }

    /// The hardware hands out VGPRs in blocks of this many.
    pub fn vgpr_granule(&self) -> u32 {
        if self.dynamic_vgprs {
            return self.dynamic_vgpr_block.into();
        }
        let in_wave64 = match () {
            _ if self.has(Features::LARGE_VGPR_FILE) => 12,
            _ if self.has(Features::UNIFIED_VGPRS) || self.has(Features::GFX10_3_INSTS) => 8,
            _ => 4,
        };
        in_wave64 * 64 / u32::from(self.wave_size)
    }

    /// `PGM_RSRC1` counts VGPRs in blocks of this many.
    pub fn vgpr_encoding_granule(&self) -> u32 {
        match () {
            _ if self.has(Features::VGPR_MSB) => 16,
            _ if self.has(Features::UNIFIED_VGPRS) || self.is_wave32() => 8,
            _ => 4,
        }
    }

    /// What a wave with this many VGPRs and AGPRs takes from the file.
    pub fn combined_vgprs(&self, vgprs: u32, agprs: u32) -> u32 {
        if self.has(Features::UNIFIED_VGPRS) && agprs > 0 {
            vgprs.next_multiple_of(4) + agprs
        } else {
            vgprs.max(agprs)
        }
    }

    pub fn waves_for_vgprs(&self, vgprs: u32) -> u32 {
        let allocated = vgprs.max(1).next_multiple_of(self.vgpr_granule());
        (self.total_vgprs() / allocated).clamp(1, self.max_waves())
    }

    pub fn max_vgprs(&self, waves: u32) -> u32 {
        let share = self.total_vgprs() / waves.clamp(1, self.max_waves());
        (share - share % self.vgpr_granule()).min(self.addressable_vgprs())
    }

    /// How many numbered SGPRs an instruction can name.
    pub fn addressable_sgprs(&self) -> u32 {
        match self.generation() {
            _ if self.has(Features::SGPR_INIT_BUG) => 96,
            Generation::Gfx6 | Generation::Gfx7 => 104,
            Generation::Gfx8 | Generation::Gfx9 => 102,
            _ => 106,
        }
    }

    /// SGPRs that a wave needs beyond its numbered ones, for vcc, flat scratch and the xnack mask.
    pub fn extra_sgprs(&self, vcc: bool, flat_scratch: bool) -> u32 {
        match self.generation() {
            Generation::Gfx6 | Generation::Gfx7 if flat_scratch => 4,
            Generation::Gfx8 | Generation::Gfx9 if flat_scratch || self.has(Features::ARCHITECTED_FLAT_SCRATCH) => 6,
            Generation::Gfx8 | Generation::Gfx9 if self.xnack.may_be_on() => 4,
            _ if vcc => 2,
            _ => 0,
        }
    }

    /// `sgprs` includes [`Target::extra_sgprs`].
    pub fn waves_for_sgprs(&self, sgprs: u32) -> u32 {
        let steps: &[u32] = match self.generation() {
            Generation::Gfx6 | Generation::Gfx7 => &[48, 56, 64, 72, 80],
            Generation::Gfx8 | Generation::Gfx9 => &[80, 88, 100],
            _ => return self.max_waves(),
        };
        (10 - steps.iter().filter(|&&step| sgprs > step).count() as u32).min(self.max_waves())
    }

    /// The most SGPRs, [`Target::extra_sgprs`] included, that still allow this many waves.
    pub fn max_sgprs(&self, waves: u32) -> u32 {
        let (total, granule, most) = match self.generation() {
            _ if self.has(Features::SGPR_INIT_BUG) => return 96,
            Generation::Gfx6 | Generation::Gfx7 => (512, 8, 104),
            Generation::Gfx8 | Generation::Gfx9 => (800, 16, 112),
            _ => return 108,
        };
        let share = total / waves.clamp(1, self.max_waves());
        (share - share % granule).min(most)
    }

    /// The most user SGPRs that a kernel can have.
    pub fn max_user_sgprs(&self) -> u32 {
        if self.has(Features::GFX1250_INSTS) { 32 } else { 16 }
    }

    /// The most LDS, in bytes, that one work-group can have.
    pub fn max_lds_bytes(&self) -> u32 {
        match self.generation() {
            Generation::Gfx6 => 32 << 10,
            _ if self.has(Features::GFX950_INSTS) => 160 << 10,
            _ if self.has(Features::GFX1250_INSTS) => 320 << 10,
            _ => 64 << 10,
        }
    }

    /// The hardware hands out LDS in blocks of this many bytes.
    pub fn lds_granule(&self) -> u32 {
        match self.generation() {
            Generation::Gfx6 => 256,
            _ if self.has(Features::GFX950_INSTS) => 1280,
            _ if self.has(Features::GFX1250_INSTS) => 2048,
            _ => 512,
        }
    }

    /// A wave's scratch is sized in blocks of this many bytes.
    pub fn scratch_granule(&self) -> u32 {
        if self.generation() >= Generation::Gfx11 { 256 } else { 1024 }
    }

    /// The most scratch, in bytes, that one lane can have.
    pub fn max_scratch_bytes(&self) -> u32 {
        let size_bits = match self.generation() {
            Generation::Gfx12 => 18,
            Generation::Gfx11 => 15,
            _ => 13,
        };
        self.scratch_granule() * ((1 << size_bits) - 1) / u32::from(self.wave_size)
    }

    /// Whether a work-group may spread over the two compute units of a work-group processor.
    pub fn is_wgp_mode(&self) -> bool {
        self.has(Features::WGP_MODE) && !self.cumode
    }

    /// How many SIMDs a work-group spreads over.
    fn simds_per_group(&self) -> u32 {
        if self.has(Features::WGP_MODE) && self.cumode { 2 } else { 4 }
    }

    /// The fewest waves that each SIMD must hold for one work-group of this size to fit.
    pub fn min_waves_for_group(&self, group_size: u32) -> u32 {
        group_size.div_ceil(self.wave_size.into()).div_ceil(self.simds_per_group()).max(1)
    }

    /// The best occupancy that LDS and barriers allow to work-groups with a size in this range.
    pub fn waves_for_lds(&self, lds_bytes: u32, group_sizes: RangeInclusive<u32>) -> u32 {
        let compute_units = if self.is_wgp_mode() { 2 } else { 1 };
        let groups_by_lds = self.max_lds_bytes() * compute_units / lds_bytes.max(1);
        let slots = self.max_waves() * self.simds_per_group();
        let resident_waves = |group_size: u32| {
            let waves = group_size.div_ceil(self.wave_size.into()).max(1);
            let groups_by_barriers = if waves == 1 { slots } else { 16 * compute_units };
            waves * (slots / waves).min(groups_by_barriers).min(groups_by_lds)
        };
        let best = resident_waves(*group_sizes.start()).max(resident_waves(*group_sizes.end()));
        best.div_ceil(self.simds_per_group()).clamp(1, self.max_waves())
    }
}

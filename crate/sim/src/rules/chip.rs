//! Which rules hold on a processor. It goes by the processor alone, as no feature flag makes an erratum go away.

use gfxc_isa::{Generation, InstructionSet, Target};

/// A generic target has the flags of all its members.
#[derive(Clone, Copy)]
pub(crate) struct Chip {
    pub generation: Generation,
    pub is_wave64: bool,
    pub xnack: bool,
    pub sramecc: bool,
    /// Each of these three holds for the later CDNA processors too.
    pub from_908: bool,
    pub from_90a: bool,
    pub from_942: bool,
    pub is_950: bool,
    /// `gfx9-4-generic`, whose code also runs on gfx950.
    pub may_be_950: bool,
    pub is_10_1: bool,
    pub is_11_0: bool,
    pub is_11_5: bool,
    /// gfx1250 and gfx1251, of which the second has the slower matrix unit.
    pub is_12_5: bool,
    pub is_1251: bool,
    /// Point samples take a short cut past filtered ones.
    pub has_point_sampler: bool,
    /// The code may hold LDS direct loads. Their hazards cost much to follow, so they are left out otherwise.
    pub has_lds_direct: bool,
}

impl Chip {
    pub fn of(target: &Target) -> Self {
        use InstructionSet::*;
        let (name, set) = (target.processor.name, target.processor.instruction_set);
        let is_11_5 = set == Gfx1150 || name == "gfx11-generic";
        Self {
            generation: target.generation(),
            is_wave64: !target.is_wave32(),
            xnack: target.xnack.may_be_on(),
            sramecc: target.sramecc.may_be_on(),
            from_908: (Gfx908..=Gfx950).contains(&set),
            from_90a: (Gfx90a..=Gfx950).contains(&set),
            from_942: (Gfx94Generic..=Gfx950).contains(&set),
            is_950: set == Gfx950,
            may_be_950: set == Gfx94Generic,
            is_10_1: (Gfx1010..=Gfx1011).contains(&set),
            is_11_0: set == Gfx11,
            is_11_5,
            is_12_5: name.starts_with("gfx125"),
            is_1251: name == "gfx1251",
            has_point_sampler: is_11_5 && name != "gfx1153",
            has_lds_direct: false,
        }
    }

    /// The generation as a number, 6 to 12.
    pub fn gfx(&self) -> u32 {
        self.generation as u32
    }
}

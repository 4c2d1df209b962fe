//! The immediate of `s_getreg` and `s_setreg`.

use crate::InstructionSet::{self, *};
use crate::Target;
use crate::target::LATEST;

pub const MODE: u8 = 1;
pub const TRAPSTS: u8 = 3;
pub const FLAT_SCR_LO: u8 = 20;
pub const FLAT_SCR_HI: u8 = 21;
pub const HW_ID2: u8 = 24;
pub const SCHED_MODE: u8 = 26;
pub const IB_STS2: u8 = 28;
pub const SHADER_CYCLES: u8 = 29;
pub const SHADER_CYCLES_HI: u8 = 30;

/// `width` bits of a hardware register, from bit `offset` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hwreg {
    pub id: u8,
    pub offset: u8,
    pub width: u8,
}

impl Hwreg {
    pub const fn pack(self) -> u16 {
        self.id as u16 | (self.offset as u16) << 6 | (self.width as u16 - 1) << 11
    }

    pub const fn unpack(bits: u16) -> Hwreg {
        Hwreg { id: bits as u8 & 63, offset: (bits >> 6) as u8 & 31, width: (bits >> 11) as u8 + 1 }
    }
}

/// What follows `HW_REG_`.
const NAMES: &[(u8, &str, InstructionSet, InstructionSet)] = &[
    (1, "MODE", Gfx6, Gfx1150),
    (1, "WAVE_MODE", Gfx12, LATEST),
    (2, "STATUS", Gfx6, Gfx1150),
    (2, "WAVE_STATUS", Gfx12, LATEST),
    (3, "TRAPSTS", Gfx6, Gfx1150),
    (4, "HW_ID", Gfx6, Gfx950),
    (4, "WAVE_STATE_PRIV", Gfx12, LATEST),
    (5, "GPR_ALLOC", Gfx6, Gfx1150),
    (5, "WAVE_GPR_ALLOC", Gfx12, LATEST),
    (6, "LDS_ALLOC", Gfx6, Gfx1150),
    (6, "WAVE_LDS_ALLOC", Gfx12, LATEST),
    (7, "IB_STS", Gfx6, LATEST),
    (10, "PERF_SNAPSHOT_DATA", Gfx12, LATEST),
    (11, "PERF_SNAPSHOT_PC_LO", Gfx12, LATEST),
    (12, "PERF_SNAPSHOT_PC_HI", Gfx12, LATEST),
    (15, "SH_MEM_BASES", Gfx9Generic, Gfx1150),
    (15, "PERF_SNAPSHOT_DATA1", Gfx12, LATEST),
    (16, "TBA_LO", Gfx9Generic, Gfx1030),
    (16, "PERF_SNAPSHOT_DATA2", Gfx12, LATEST),
    (17, "TBA_HI", Gfx9Generic, Gfx1030),
    (17, "WAVE_EXCP_FLAG_PRIV", Gfx12, LATEST),
    (18, "TMA_LO", Gfx9Generic, Gfx1030),
    (18, "PERF_SNAPSHOT_PC_LO", Gfx11, Gfx1150),
    (18, "WAVE_EXCP_FLAG_USER", Gfx12, LATEST),
    (19, "TMA_HI", Gfx9Generic, Gfx1030),
    (19, "PERF_SNAPSHOT_PC_HI", Gfx11, Gfx1150),
    (19, "WAVE_TRAP_CTRL", Gfx12, LATEST),
    (20, "XCC_ID", Gfx94Generic, Gfx950),
    (20, "FLAT_SCR_LO", Gfx1010, Gfx1150),
    (20, "WAVE_SCRATCH_BASE_LO", Gfx12, LATEST),
    (21, "SQ_PERF_SNAPSHOT_DATA", Gfx94Generic, Gfx950),
    (21, "FLAT_SCR_HI", Gfx1010, Gfx1150),
    (21, "WAVE_SCRATCH_BASE_HI", Gfx12, LATEST),
    (22, "SQ_PERF_SNAPSHOT_DATA1", Gfx94Generic, Gfx950),
    (22, "XNACK_MASK", Gfx1010, Gfx1011),
    (23, "SQ_PERF_SNAPSHOT_PC_LO", Gfx94Generic, Gfx950),
    (23, "HW_ID1", Gfx1010, Gfx1150),
    (23, "WAVE_HW_ID1", Gfx12, LATEST),
    (24, "SQ_PERF_SNAPSHOT_PC_HI", Gfx94Generic, Gfx950),
    (24, "HW_ID2", Gfx1010, Gfx1150),
    (24, "WAVE_HW_ID2", Gfx12, LATEST),
    (25, "POPS_PACKER", Gfx1010, Gfx1030),
    (26, "WAVE_SCHED_MODE", Gfx12, LATEST),
    (27, "PERF_SNAPSHOT_DATA", Gfx11, Gfx1150),
    (28, "IB_STS2", Gfx1250, LATEST),
    (29, "SHADER_CYCLES", Gfx1030, Gfx1150),
    (29, "SHADER_CYCLES_LO", Gfx12, LATEST),
    (30, "SHADER_CYCLES_HI", Gfx12, LATEST),
    (31, "WAVE_DVGPR_ALLOC_LO", Gfx12, LATEST),
    (32, "WAVE_DVGPR_ALLOC_HI", Gfx12, LATEST),
    (33, "XNACK_STATE_PRIV", Gfx1250, LATEST),
    (34, "XNACK_MASK", Gfx1250, LATEST),
];

pub(crate) fn names(target: &Target) -> impl Iterator<Item = (u8, &'static str)> {
    let set = target.processor.instruction_set;
    NAMES.iter().filter(move |row| row.2 <= set && set <= row.3).map(|row| (row.0, row.1))
}

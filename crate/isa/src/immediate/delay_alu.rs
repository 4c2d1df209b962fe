//! The immediate of `s_delay_alu`.

pub(crate) const DEPENDENCIES: [&str; 12] = [
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
const SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];

/// Each part's name, lowest bit, width and values.
pub(crate) const PARTS: [(&str, u16, u16, &[&str]); 3] =
    [("instid0", 0, 4, &DEPENDENCIES), ("instskip", 4, 3, &SKIPS), ("instid1", 7, 4, &DEPENDENCIES)];

/// Waits for the VALU instruction this far back, from 1 to 4.
pub const fn valu(distance: u16) -> u16 {
    distance
}

/// Waits for the transcendental instruction this far back, from 1 to 3.
pub const fn trans(distance: u16) -> u16 {
    4 + distance
}

/// Waits from 1 to 3 cycles for the SALU.
pub const fn salu(cycles: u16) -> u16 {
    8 + cycles
}

/// `first` delays the next instruction, and `second` the one `skip` (0 to 5) after that.
pub const fn pack(first: u16, skip: u16, second: u16) -> u16 {
    first | skip << 4 | second << 7
}

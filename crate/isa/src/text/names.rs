//! Names that the printer and the parser share. Lists are in the hardware's order.

use crate::{Cache, Features, Format, Op, Reg, Target, Traits};

/// The first name of each register is the one printed.
pub(super) const REGISTERS: &[(&str, Reg)] = &[
    ("vcc", Reg::VCC),
    ("vcc_lo", Reg::VCC_LO),
    ("exec", Reg::EXEC),
    ("exec_lo", Reg::EXEC_LO),
    ("m0", Reg::M0),
    ("null", Reg::NULL),
    ("vcc_hi", Reg::VCC_HI),
    ("exec_hi", Reg::EXEC_HI),
    ("flat_scratch", Reg::FLAT_SCRATCH),
    ("flat_scratch_lo", Reg::FLAT_SCRATCH_LO),
    ("flat_scratch_hi", Reg::FLAT_SCRATCH_HI),
    ("xnack_mask", Reg::XNACK_MASK),
    ("xnack_mask_lo", Reg::XNACK_MASK.part(0, 1)),
    ("xnack_mask_hi", Reg::XNACK_MASK.part(1, 1)),
    ("tba", Reg::TBA),
    ("tba_lo", Reg::TBA.part(0, 1)),
    ("tba_hi", Reg::TBA.part(1, 1)),
    ("tma", Reg::TMA),
    ("tma_lo", Reg::TMA.part(0, 1)),
    ("tma_hi", Reg::TMA.part(1, 1)),
    ("src_flat_scratch_base_lo", Reg::FLAT_SCRATCH_BASE_LO),
    ("src_flat_scratch_base_hi", Reg::FLAT_SCRATCH_BASE_HI),
    ("src_shared_base", Reg::SHARED_BASE),
    ("src_shared_limit", Reg::SHARED_LIMIT),
    ("src_private_base", Reg::PRIVATE_BASE),
    ("src_private_limit", Reg::PRIVATE_LIMIT),
    ("src_pops_exiting_wave_id", Reg::POPS_EXITING_WAVE_ID),
    ("src_vccz", Reg::VCCZ),
    ("src_execz", Reg::EXECZ),
    ("src_scc", Reg::SCC),
    ("src_lds_direct", Reg::LDS_DIRECT),
];

pub(super) const SELECTS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
pub(super) const UNUSED: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
/// Each follows `SQ_RSRC_IMG_`.
pub(super) const DIMS: [&str; 8] = ["1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"];
pub(super) const SCOPES: [&str; 4] = ["SCOPE_CU", "SCOPE_SE", "SCOPE_DEV", "SCOPE_SYS"];
pub(super) const INTERP_SLOTS: [&str; 3] = ["p10", "p20", "p0"];
pub(super) const CHANNELS: [&str; 4] = ["x", "y", "z", "w"];
pub(super) const INDEXED_OPERANDS: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];
/// Each follows `MATRIX_FMT_`.
pub(super) const MATRIX_FORMATS: [&str; 5] = ["FP8", "BF8", "FP6", "BF6", "FP4"];
/// Each follows `MATRIX_SCALE_`.
pub(super) const SCALE_ROWS: [&str; 2] = ["ROW0", "ROW1"];
/// Each follows `MATRIX_SCALE_FMT_`.
pub(super) const SCALE_FORMATS: [&str; 3] = ["E8", "E5M3", "E4M3"];

/// The cache bits before gfx12.
pub(super) fn cache_bits(op: Op, target: &Target) -> &'static [(&'static str, Cache)] {
    if target.has(Features::GFX942_INSTS) && op.format() != Format::Smem {
        &[("sc0", Cache::SC0), ("nt", Cache::NT), ("sc1", Cache::SC1)]
    } else {
        &[("glc", Cache::GLC), ("slc", Cache::SLC), ("dlc", Cache::DLC), ("scc", Cache::SCC)]
    }
}

/// The prefix and names of gfx12's temporal hints. At system scope the fourth of a load or store is `BYPASS`.
pub(super) fn temporal_hints(op: Op) -> (&'static str, [&'static str; 8]) {
    if op.is(Traits::ATOMIC) {
        ("TH_ATOMIC_", ["RT", "RETURN", "NT", "NT_RETURN", "CASCADE_RT", "", "CASCADE_NT", ""])
    } else if op.is(Traits::STORE) {
        ("TH_STORE_", ["RT", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"])
    } else {
        ("TH_LOAD_", ["RT", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT", ""])
    }
}

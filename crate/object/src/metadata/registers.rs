//! Names and fields of the hardware registers that metadata sets. Registers are numbered in dwords, as in PAL.

use crate::descriptor::user_sgpr_bits;
use gfxc_isa::{Features, Generation, Target};

pub const SPI_SHADER_PGM_RSRC1_PS: u32 = 0x2c0a;
pub const COMPUTE_DISPATCH_INITIATOR: u32 = 0x2e00;
pub const COMPUTE_PGM_RSRC1: u32 = 0x2e12;
pub const COMPUTE_PGM_RSRC2: u32 = 0x2e13;
pub const COMPUTE_TMPRING_SIZE: u32 = 0x2e18;
pub const COMPUTE_PGM_RSRC3: u32 = 0x2e28;
pub const SPI_PS_INPUT_ENA: u32 = 0xa1b3;
pub const SPI_PS_INPUT_ADDR: u32 = 0xa1b4;
pub const SPI_PS_IN_CONTROL: u32 = 0xa1b6;
pub const SPI_TMPRING_SIZE: u32 = 0xa1ba;
pub const VGT_SHADER_STAGES_EN: u32 = 0xa2d5;
/// Not hardware: `.AMDGPU.config` reports spills under these numbers.
pub const SPILLED_SGPRS: u32 = 1;
pub const SPILLED_VGPRS: u32 = 2;

/// The graphics stages' registers repeat at this distance, in the order of [`STAGES`].
pub(crate) const STAGE_STRIDE: u32 = 0x40;
const STAGES: [&str; 6] = ["PS", "VS", "GS", "ES", "HS", "LS"];

const NAMES: &[(u32, &str)] = &[
    (SPILLED_SGPRS, "SPILLED_SGPRS"),
    (SPILLED_VGPRS, "SPILLED_VGPRS"),
    (COMPUTE_DISPATCH_INITIATOR, "COMPUTE_DISPATCH_INITIATOR"),
    (0x2e07, "COMPUTE_NUM_THREAD_X"),
    (0x2e08, "COMPUTE_NUM_THREAD_Y"),
    (0x2e09, "COMPUTE_NUM_THREAD_Z"),
    (COMPUTE_PGM_RSRC1, "COMPUTE_PGM_RSRC1"),
    (COMPUTE_PGM_RSRC2, "COMPUTE_PGM_RSRC2"),
    (COMPUTE_TMPRING_SIZE, "COMPUTE_TMPRING_SIZE"),
    (COMPUTE_PGM_RSRC3, "COMPUTE_PGM_RSRC3"),
    (0xa08f, "CB_SHADER_MASK"),
    (0xa1b1, "SPI_VS_OUT_CONFIG"),
    (SPI_PS_INPUT_ENA, "SPI_PS_INPUT_ENA"),
    (SPI_PS_INPUT_ADDR, "SPI_PS_INPUT_ADDR"),
    (SPI_PS_IN_CONTROL, "SPI_PS_IN_CONTROL"),
    (0xa1b8, "SPI_BARYC_CNTL"),
    (SPI_TMPRING_SIZE, "SPI_TMPRING_SIZE"),
    (0xa1c3, "SPI_SHADER_POS_FORMAT"),
    (0xa1c4, "SPI_SHADER_Z_FORMAT"),
    (0xa1c5, "SPI_SHADER_COL_FORMAT"),
    (0xa203, "DB_SHADER_CONTROL"),
    (0xa204, "PA_CL_CLIP_CNTL"),
    (0xa206, "PA_CL_VTE_CNTL"),
    (0xa207, "PA_CL_VS_OUT_CNTL"),
    (VGT_SHADER_STAGES_EN, "VGT_SHADER_STAGES_EN"),
];

/// The bits of `SPI_PS_INPUT_ENA` and `SPI_PS_INPUT_ADDR`.
pub const PS_INPUTS: [&str; 16] = [
    "PERSP_SAMPLE_ENA",
    "PERSP_CENTER_ENA",
    "PERSP_CENTROID_ENA",
    "PERSP_PULL_MODEL_ENA",
    "LINEAR_SAMPLE_ENA",
    "LINEAR_CENTER_ENA",
    "LINEAR_CENTROID_ENA",
    "LINE_STIPPLE_TEX_ENA",
    "POS_X_FLOAT_ENA",
    "POS_Y_FLOAT_ENA",
    "POS_Z_FLOAT_ENA",
    "POS_W_FLOAT_ENA",
    "FRONT_FACE_ENA",
    "ANCILLARY_ENA",
    "SAMPLE_COVERAGE_ENA",
    "POS_FIXED_PT_ENA",
];

/// The stage of a graphics register, and its distance from that stage's `RSRC1`.
fn in_stage(number: u32) -> Option<(&'static str, u32)> {
    let distance = number.checked_sub(SPI_SHADER_PGM_RSRC1_PS)?;
    Some((STAGES.get((distance / STAGE_STRIDE) as usize)?, distance % STAGE_STRIDE))
}

pub fn name(number: u32) -> Option<String> {
    match (number, in_stage(number)) {
        (_, Some((stage, index @ 0..2))) => Some(format!("SPI_SHADER_PGM_RSRC{}_{stage}", index + 1)),
        (_, Some((stage, index @ 2..34))) => Some(format!("SPI_SHADER_USER_DATA_{stage}_{}", index - 2)),
        (0x2e40..0x2e50, _) => Some(format!("COMPUTE_USER_DATA_{}", number - 0x2e40)),
        (0xa191..0xa1b1, _) => Some(format!("SPI_PS_INPUT_CNTL_{}", number - 0xa191)),
        _ => NAMES.iter().find(|row| row.0 == number).map(|row| row.1.to_string()),
    }
}

/// Some bits of a register.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: &'static str,
    pub low_bit: u32,
    pub width: u32,
    pub value: u32,
    /// What a count of blocks amounts to, such as `24 VGPRs`.
    pub meaning: Option<String>,
}

/// Where a graphics stage's `RSRC1` keeps `MEM_ORDERED` and `WGP_MODE`, from gfx10 on.
pub(crate) fn mode_bits(rsrc1: u32) -> [Option<u32>; 2] {
    match in_stage(rsrc1) {
        Some(("PS", _)) => [Some(25), None],
        Some(("VS", _)) => [Some(27), None],
        Some(("GS", _)) => [Some(25), Some(27)],
        Some(("HS", _)) => [Some(24), Some(26)],
        Some(_) => [None, None],
        None => [Some(30), Some(29)],
    }
}

/// Each field's name, lowest bit and width.
fn layout(number: u32, target: &Target) -> Vec<(&'static str, u32, u32)> {
    let generation = target.generation();
    let rdna = generation >= Generation::Gfx10;
    let only = |applies: bool, fields: &[(&'static str, u32, u32)]| if applies { fields.to_vec() } else { Vec::new() };
    match (number, in_stage(number)) {
        (COMPUTE_PGM_RSRC1, _) | (_, Some((_, 0))) => {
            let modes = ["MEM_ORDERED", "WGP_MODE"].into_iter().zip(mode_bits(number));
            let modes = modes.take(usize::from(rdna) + usize::from(target.has(Features::WGP_MODE)));
            [
                vec![
                    ("VGPRS", 0, 6),
                    ("PRIORITY", 10, 2),
                    ("FLOAT_ROUND_MODE_32", 12, 2),
                    ("FLOAT_ROUND_MODE_16_64", 14, 2),
                ],
                vec![("FLOAT_DENORM_MODE_32", 16, 2), ("FLOAT_DENORM_MODE_16_64", 18, 2), ("PRIV", 20, 1)],
                only(!rdna, &[("SGPRS", 6, 4)]),
                only(generation < Generation::Gfx12, &[("DX10_CLAMP", 21, 1), ("IEEE_MODE", 23, 1)]),
                only(number == COMPUTE_PGM_RSRC1 && generation >= Generation::Gfx9, &[("FP16_OVFL", 26, 1)]),
                only(number == COMPUTE_PGM_RSRC1 && rdna, &[("FWD_PROGRESS", 31, 1)]),
                modes.filter_map(|(name, bit)| Some((name, bit?, 1))).collect(),
            ]
            .concat()
        }
        (COMPUTE_PGM_RSRC2, _) | (_, Some((_, 1))) => [
            vec![("SCRATCH_EN", 0, 1), ("USER_SGPR", 1, user_sgpr_bits(target))],
            only(user_sgpr_bits(target) < 6, &[("TRAP_PRESENT", 6, 1)]),
            only(number == SPI_SHADER_PGM_RSRC1_PS + 1, &[("EXTRA_LDS_SIZE", 8, 8)]),
            only(number == COMPUTE_PGM_RSRC2, &[("TGID_X_EN", 7, 1), ("TGID_Y_EN", 8, 1), ("TGID_Z_EN", 9, 1)]),
            only(number == COMPUTE_PGM_RSRC2, &[("TG_SIZE_EN", 10, 1), ("TIDIG_COMP_CNT", 11, 2), ("LDS_SIZE", 15, 9)]),
        ]
        .concat(),
        (COMPUTE_PGM_RSRC3, _) => [
            only(target.has(Features::GFX90A_INSTS), &[("ACCUM_OFFSET", 0, 6), ("TG_SPLIT", 16, 1)]),
            only(rdna && generation < Generation::Gfx12, &[("SHARED_VGPR_CNT", 0, 4)]),
            only(generation == Generation::Gfx11, &[("INST_PREF_SIZE", 4, 6)]),
            only(generation == Generation::Gfx12, &[("INST_PREF_SIZE", 4, 8)]),
            only(target.has(Features::NAMED_BARRIERS), &[("NAMED_BAR_CNT", 14, 3)]),
        ]
        .concat(),
        (COMPUTE_TMPRING_SIZE | SPI_TMPRING_SIZE, _) => vec![("WAVES", 0, 12), ("WAVESIZE", 12, 18)],
        (SPI_PS_INPUT_ENA | SPI_PS_INPUT_ADDR, _) => {
            PS_INPUTS.into_iter().zip(0..).map(|(name, bit)| (name, bit, 1)).collect()
        }
        (COMPUTE_DISPATCH_INITIATOR, _) => only(rdna, &[("CS_W32_EN", 15, 1)]),
        (SPI_PS_IN_CONTROL, _) => [vec![("NUM_INTERP", 0, 6)], only(rdna, &[("PS_W32_EN", 15, 1)])].concat(),
        (VGT_SHADER_STAGES_EN, _) => only(rdna, &[("HS_W32_EN", 21, 1), ("GS_W32_EN", 22, 1), ("VS_W32_EN", 23, 1)]),
        _ => Vec::new(),
    }
}

/// The fields of a register's value, lowest first. A register that we do not know has none.
pub fn fields(number: u32, bits: u32, target: &Target) -> Vec<Field> {
    let mut layout = layout(number, target);
    layout.sort_unstable_by_key(|field| field.1);
    let describe = |(name, low_bit, width): (&'static str, u32, u32)| {
        let value = bits >> low_bit & ((1 << width) - 1);
        let meaning = match name {
            "VGPRS" => Some(format!("{} VGPRs", (value + 1) * target.vgpr_encoding_granule())),
            "SGPRS" => Some(format!("{} SGPRs", (value + 1) * 8)),
            "ACCUM_OFFSET" => Some(format!("AGPRs start at register {}", (value + 1) * 4)),
            "NAMED_BAR_CNT" => Some(format!("{} named barriers", 4 * value)),
            "LDS_SIZE" => Some(format!("{} bytes", value * target.lds_granule())),
            "WAVESIZE" => Some(format!("{} bytes per wave", value * target.scratch_granule())),
            _ => None,
        };
        Field { name, low_bit, width, value, meaning }
    };
    layout.into_iter().map(describe).collect()
}

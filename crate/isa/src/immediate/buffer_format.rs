//! Values of `Modifiers::format`.

use crate::{Generation, Target};

/// What assembly text means when it gives no format.
pub const DEFAULT: u8 = 1;

pub(crate) const DATA_FORMATS: [&str; 16] = [
    "INVALID",
    "8",
    "16",
    "8_8",
    "32",
    "16_16",
    "10_11_11",
    "11_11_10",
    "10_10_10_2",
    "2_10_10_10",
    "8_8_8_8",
    "32_32",
    "16_16_16_16",
    "32_32_32",
    "32_32_32_32",
    "RESERVED_15",
];
const NUMBER_FORMATS: [&str; 8] = ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "RESERVED_6", "FLOAT"];

/// For each data format, a mask of the number formats that it is paired with. Unified numbers count these pairs.
const PAIRS_GFX10: [u8; 15] =
    [0x01, 0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0xbf, 0xbf, 0x3f, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0];
const PAIRS_GFX11: [u8; 15] =
    [0x01, 0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0x80, 0x80, 0x33, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0];

pub(crate) fn number_format_name(number: u8, target: &Target) -> &'static str {
    if number == 6 && target.generation() <= Generation::Gfx7 {
        "SNORM_OGL"
    } else {
        NUMBER_FORMATS[usize::from(number & 7)]
    }
}

fn unified(target: &Target) -> impl Iterator<Item = (u8, u8)> {
    let pairs = if target.generation() == Generation::Gfx10 { PAIRS_GFX10 } else { PAIRS_GFX11 };
    (0..)
        .zip(pairs)
        .flat_map(|(data, mask)| (0..8).filter(move |number| mask >> number & 1 != 0).map(move |number| (data, number)))
}

/// The format with this data format (`dfmt`) and number format (`nfmt`), if the processor has it.
pub fn pack(data: u8, number: u8, target: &Target) -> Option<u8> {
    if target.generation() < Generation::Gfx10 {
        return (data < 16 && number < 8).then_some(data | number << 4);
    }
    unified(target).position(|pair| pair == (data, number)).map(|format| format as u8)
}

/// The data format and number format.
pub fn unpack(format: u8, target: &Target) -> Option<(u8, u8)> {
    if target.generation() < Generation::Gfx10 {
        Some((format & 15, format >> 4 & 7))
    } else {
        unified(target).nth(format.into())
    }
}

//! Values of `Modifiers::dpp_ctrl`. Below 0x100 it is `quad_perm`: four lane numbers of two bits.
//!
//! Add the amount or lane to the constants that take one, as in `ROW_SHR + 1`.

use crate::InstructionSet::{self, *};
use crate::Target;
use crate::target::LATEST;
use std::ops::RangeInclusive;

pub const ROW_SHL: u32 = 0x100;
pub const ROW_SHR: u32 = 0x110;
pub const ROW_ROR: u32 = 0x120;
pub const WAVE_SHL_1: u32 = 0x130;
pub const WAVE_ROL_1: u32 = 0x134;
pub const WAVE_SHR_1: u32 = 0x138;
pub const WAVE_ROR_1: u32 = 0x13c;
pub const ROW_MIRROR: u32 = 0x140;
pub const ROW_HALF_MIRROR: u32 = 0x141;
pub const ROW_BCAST_15: u32 = 0x142;
pub const ROW_BCAST_31: u32 = 0x143;
/// `row_newbcast` on gfx90a and its successors.
pub const ROW_SHARE: u32 = 0x150;
pub const ROW_XMASK: u32 = 0x160;

/// A name, with the numbers that may follow it. The first of them gives `first_value`.
pub(crate) struct Control {
    pub name: &'static str,
    pub first_value: u32,
    pub arguments: Option<RangeInclusive<u32>>,
    sets: RangeInclusive<InstructionSet>,
}

const fn control(
    name: &'static str,
    first_value: u32,
    arguments: Option<RangeInclusive<u32>>,
    sets: RangeInclusive<InstructionSet>,
) -> Control {
    Control { name, first_value, arguments, sets }
}

static CONTROLS: [Control; 14] = [
    control("row_shl", ROW_SHL + 1, Some(1..=15), Gfx8..=LATEST),
    control("row_shr", ROW_SHR + 1, Some(1..=15), Gfx8..=LATEST),
    control("row_ror", ROW_ROR + 1, Some(1..=15), Gfx8..=LATEST),
    control("wave_shl", WAVE_SHL_1, Some(1..=1), Gfx8..=Gfx950),
    control("wave_rol", WAVE_ROL_1, Some(1..=1), Gfx8..=Gfx950),
    control("wave_shr", WAVE_SHR_1, Some(1..=1), Gfx8..=Gfx950),
    control("wave_ror", WAVE_ROR_1, Some(1..=1), Gfx8..=Gfx950),
    control("row_mirror", ROW_MIRROR, None, Gfx8..=LATEST),
    control("row_half_mirror", ROW_HALF_MIRROR, None, Gfx8..=LATEST),
    control("row_bcast", ROW_BCAST_15, Some(15..=15), Gfx8..=Gfx950),
    control("row_bcast", ROW_BCAST_31, Some(31..=31), Gfx8..=Gfx950),
    control("row_newbcast", ROW_SHARE, Some(0..=15), Gfx90a..=Gfx950),
    control("row_share", ROW_SHARE, Some(0..=15), Gfx1010..=LATEST),
    control("row_xmask", ROW_XMASK, Some(0..=15), Gfx1010..=LATEST),
];

pub(crate) fn controls(target: &Target) -> impl Iterator<Item = &'static Control> {
    let set = target.processor.instruction_set;
    CONTROLS.iter().filter(move |control| control.sets.contains(&set))
}

/// The name and argument of a value that is no `quad_perm`.
pub(crate) fn spelling(value: u32, target: &Target) -> Option<(&'static str, Option<u32>)> {
    controls(target).find_map(|control| {
        let step = value.checked_sub(control.first_value)?;
        match &control.arguments {
            Some(range) => Some(range.start() + step)
                .filter(|argument| range.contains(argument))
                .map(|argument| (control.name, Some(argument))),
            None => (step == 0).then_some((control.name, None)),
        }
    })
}

pub fn is_valid(value: u32, target: &Target) -> bool {
    value < ROW_SHL || spelling(value, target).is_some()
}

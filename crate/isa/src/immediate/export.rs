//! Values of `Modifiers::export_target`.

use crate::Generation::{self, *};
use crate::Target;

pub const MRT0: u8 = 0;
pub const MRTZ: u8 = 8;
pub const NULL: u8 = 9;
pub const POS0: u8 = 12;
pub const PRIM: u8 = 20;
pub const DUAL_SRC_BLEND0: u8 = 21;
pub const PARAM0: u8 = 32;

/// A name, its first value, how many are numbered (0: the name has no number), and the generations that have them.
const TARGETS: &[(&str, u8, u8, Generation, Generation)] = &[
    ("mrt", MRT0, 8, Gfx6, Gfx12),
    ("mrtz", MRTZ, 0, Gfx6, Gfx12),
    ("null", NULL, 0, Gfx6, Gfx10),
    ("pos", POS0, 4, Gfx6, Gfx9),
    ("pos", POS0, 5, Gfx10, Gfx12),
    ("prim", PRIM, 0, Gfx10, Gfx12),
    ("dual_src_blend", DUAL_SRC_BLEND0, 2, Gfx11, Gfx12),
    ("param", PARAM0, 32, Gfx6, Gfx10),
];

/// The name, and its number if it has one.
pub(crate) fn spelling(value: u8, target: &Target) -> Option<(&'static str, Option<u8>)> {
    let present = TARGETS.iter().filter(|row| (row.3..=row.4).contains(&target.generation()));
    let &(name, first, count, ..) = present.into_iter().find(|row| (row.1..row.1 + row.2.max(1)).contains(&value))?;
    Some((name, (count > 0).then_some(value - first)))
}

pub fn is_valid(value: u8, target: &Target) -> bool {
    spelling(value, target).is_some()
}

//! `f32` interpolation of a pixel shader's attributes.
//!
//! There is no rasteriser here. Each attribute's three parameters are a fixed function of its number, its channel and
//! the primitive mask in m0, so that mistaking any of those changes the result.

use super::bits::Bits;
use crate::float::F32;
use crate::rng::Rng;

/// The parameters, numbered as in `v_interp_mov_f32`.
pub(crate) const P10: u64 = 0;
pub(crate) const P20: u64 = 1;
pub(crate) const P0: u64 = 2;

#[derive(Clone, Copy)]
pub(crate) enum Interpolation {
    /// `P10 * i + P0`
    First,
    /// `P20 * j` plus the first step's result.
    Second,
    Move,
    /// Gives the first three lanes of each quad P0, P10 and P20.
    Load,
    /// The two steps, on parameters that `Load` has fetched.
    FirstInQuad,
    SecondInQuad,
}

pub(crate) fn parameter(primitives: Bits, attribute: u64, channel: u64, which: u64) -> Bits {
    let mut rng = Rng::new(primitives.value << 16 | attribute << 4 | channel << 2 | which);
    Bits::wholly(rng.ordinary_float(F32), primitives.undefined).low(32)
}

pub(crate) fn loaded_parameter(primitives: Bits, attribute: u64, channel: u64, lane: usize) -> Bits {
    [P0, P10, P20]
        .get(lane % 4)
        .map_or(Bits::UNDEFINED.low(32), |&which| parameter(primitives, attribute, channel, which))
}

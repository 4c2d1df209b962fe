//! What the hardware computes, apart from any register file or memory.
//!
//! The simulator executes these. The interpreter uses them only for the intrinsics that are defined as "that
//! instruction"; it has its own arithmetic for plain IR.

pub(crate) mod alu;
pub(crate) mod atomic;
pub(crate) mod barrier;
pub(crate) mod bits;
pub(crate) mod buffer;
pub(crate) mod buffer_format;
pub(crate) mod cluster;
mod integer;
pub(crate) mod interpolation;
pub(crate) mod lanes;
pub(crate) mod lookup;
pub(crate) mod matrix;
pub(crate) mod narrow;
pub(crate) mod number;
pub(crate) mod real;
pub(crate) mod tensor;
pub(crate) mod texture;

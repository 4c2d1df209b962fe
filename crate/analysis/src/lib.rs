//! Internal to gfxc: what can be learnt from machine code alone, whoever made it. Frames, the worst-case stack,
//! occupancy, live registers, what a wait waits for, loops and their cycles.
//!
//! This crate knows no IR and does no I/O. It takes any bytes for instructions, and follows no path more than a fixed
//! number of times.

mod counts;
pub mod cycles;
mod flow;
pub mod frame;
pub mod graph;
mod instruction;
mod listing;
pub mod liveness;
pub mod loops;
mod mix;
pub mod occupancy;
pub mod stack;
mod values;
pub mod waits;

pub use counts::{Declarations, Declared};
pub use flow::{Block, Exit, Flow};
pub use instruction::Instruction;
pub use listing::{Function, Listing, SourcePlace};
pub use mix::Mix;
pub use values::Calls;

/// What only the driver knows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Assumptions<'a> {
    /// The most frames of one cycle of calls that are live at once; 0 if that is unknown.
    pub recursion_depth: u32,
    pub indirect_callees: Option<&'a [String]>,
    pub dynamic_lds_bytes: u32,
    /// With 0, any size that the function allows.
    pub group_size: u32,
}

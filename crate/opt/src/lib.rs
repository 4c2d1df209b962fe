//! Internal to gfxc: IR clean-up, expansion and analyses.
//!
//! [`prepare`] works on the whole module; [`transform`] then works on one body at a time, on any thread. This crate
//! knows AMDGPU's address spaces and ABI, but no processor: what differs between them comes in through [`Options`].
//!
//! Instruction selection deals with vectors, aggregates, wide integers, division up to 64 bits, switches and
//! irreducible flow, so they are left as they are.

mod analysis;
mod expand;
mod module;
mod passes;
mod pieces;
mod rewrite;
mod simplify;

use gfxc_ir::{Access, Align, Body, Function, Module, Op, RmwOp, Type, Value};
pub use module::{Prepared, add_constructor_kernels, prepare};
pub use passes::transform;

/// What one function's processor can do.
pub struct Options<'a> {
    /// False at `-O0`, where only what selection cannot do without is done.
    pub optimize: bool,
    pub wave_size: u32,
    /// How many registers, in all, may hold private arrays that are indexed at run time.
    pub array_registers: u32,
    /// Whether there is an instruction for an `atomicrmw` of this type in this address space. It is asked only
    /// about 32 bits or more, and never about private memory.
    pub is_native_atomic: &'a dyn Fn(RmwOp, Type, u32, Access) -> bool,
    /// The most bytes, up to 16, that it pays to access at once in an address space, given the alignment.
    pub widest_access: &'a dyn Fn(u32, Align) -> u32,
    /// Whether a lane can reach another's private memory through a flat pointer.
    pub shares_private_memory: bool,
    /// The formats that `cvt.f32.fp8` and `cvt.f32.bf8` read, if the processor has them.
    pub native_float8: &'a [&'a str],
}

/// An alloca that stays in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeptAlloca {
    pub alloca: Value,
    /// The instruction that is to blame. It may since have left its block, but its span is good.
    pub cause: Value,
    pub reason: KeptReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeptReason {
    /// Its size is not constant, or it is outside the entry block.
    Dynamic,
    /// An access is volatile, or an atomic update.
    Volatile,
    /// Its address is stored, passed, compared or chosen at run time.
    Escapes,
    /// It is indexed at run time, and too large for registers.
    Indexed,
    /// An access is out of bounds, or cuts across elements.
    Irregular,
}

/// What every pass may look at.
#[derive(Clone, Copy)]
struct Context<'a> {
    module: &'a Module,
    function: &'a Function,
    options: &'a Options<'a>,
}

/// Whether any live instruction has an operation that passes the test. It lets a pass skip most functions.
fn has_op(body: &Body, test: impl Fn(Op) -> bool) -> bool {
    body.insts().any(|inst| test(body[inst].op))
}

//! What compiling a module gives: its text, and what each line and each stack slot is for.

use gfxc_ir::Span;
use gfxc_object::abi;

use crate::explain::Explanation;
use crate::explain::dump::Dump;
use crate::mir::Reason;

pub struct Output {
    pub assembly: String,
    /// What the driver is told. Its functions are in the same order as `functions`.
    pub abi: abi::Module,
    pub functions: Vec<CompiledFunction>,
}

#[derive(Clone, Debug, Default)]
pub struct CompiledFunction {
    pub span: Span,
    /// The lines of the assembly from its label up to its `.size`, counting from 0.
    pub lines: std::ops::Range<u32>,
    pub instructions: Vec<LineInfo>,
    /// In order of offset. They do not overlap; what lies between them is padding.
    pub slots: Vec<Slot>,
    /// The functions of this module that it calls, as indices into `Output::functions`.
    pub callees: Vec<usize>,
    /// The names of the functions outside this module that it calls.
    pub external_callees: Vec<String>,
    pub calls_indirectly: bool,
    /// Its address is taken, or other modules can see it.
    pub may_be_called_indirectly: bool,
    /// The function after each pass, if `Options::dump` asked for it.
    pub dumps: Vec<Dump>,
    /// If `Options::explain` asked for it.
    pub explanation: Option<Box<Explanation>>,
}

#[derive(Clone, Copy, Debug)]
pub struct LineInfo {
    /// The line of the assembly, counting from 0.
    pub line: u32,
    /// The IR that it comes from.
    pub span: Span,
    /// The same for the second half of a dual-issue pair.
    pub second_span: Span,
    pub reason: Reason,
    /// The slot that it reads or writes, as an index into `CompiledFunction::slots`.
    pub slot: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    Variable,
    /// An alloca that takes new space each time it runs; its size is that of one run, or 0 if that varies.
    DynamicVariable,
    /// Where a callee stores a result that is too large for registers.
    Result,
    Spill,
    SavedRegister,
    IncomingArgument,
    /// These lie past the frame's end, and count in the frame of the callee.
    OutgoingArguments,
    Emergency,
}

#[derive(Clone, Debug)]
pub struct Slot {
    pub kind: SlotKind,
    /// The variable, parameter or spilled value, with its `%`, or the saved register. It may be empty.
    pub name: String,
    pub span: Span,
    pub offset: u32,
    pub size: u32,
    pub align: u32,
    /// The SGPR that it is addressed from. An entry point's own slots have absolute addresses.
    pub base: Option<u16>,
    /// Why a variable is in memory and not in registers, and the instruction to blame.
    pub cause: Option<(gfxc_opt::KeptReason, Span)>,
    /// The name, place and size of each other variable that uses it at other times.
    pub sharers: Vec<(String, Span, u32)>,
}

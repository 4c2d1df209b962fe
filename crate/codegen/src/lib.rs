//! Internal to gfxc: IR to AMDGPU assembly, with each function's frame and resource counts.
//!
//! [`compile`] plans the module, then takes each function through `pipeline`, callees first. This crate does no I/O,
//! knows nothing of ELF, and shares no logic with the simulator that judges it.

mod abi;
mod activity;
mod build;
mod emit;
mod explain;
mod finish;
mod flow;
mod frame;
mod graph;
mod improve;
mod mir;
mod module;
mod output;
mod pipeline;
mod pressure;
mod regalloc;
mod schedule;
mod select;

use gfxc_ir::{Diagnostic, FuncId, Module};
use gfxc_object::abi::Os;

pub use activity::current_function;
pub use explain::dump::{Dump, Edges};
pub use explain::{Explanation, Home, Live, Named, Note, RegisterFile, Resident, Spill, Stay, Uniformity};
pub use graph::strongly_connected;
pub use mir::Reason;
pub use module::{Recall, Source, TargetChoice, Triple, choose_target, find_processor};
pub use output::{CompiledFunction, LineInfo, Output, Slot, SlotKind};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub optimize: bool,
    /// Run the machine-IR verifier after each pass, the allocation checker, and the encoder on each instruction.
    pub verify: bool,
    /// Keep each function's text after each pass.
    pub dump: bool,
    /// The function to explain. If there is one, it alone is dumped.
    pub explain: Option<FuncId>,
    /// How many threads may compile functions, or `None` for one on each core. The result does not depend on it.
    pub threads: Option<usize>,
    pub progress: Progress,
}

/// Is told a function's name as work on it starts, and how many functions there are in all.
pub type Progress = fn(&str, usize);

/// Gives nothing if it adds an error to `diagnostics`.
pub fn compile(
    mut module: Module,
    target: &TargetChoice,
    options: Options,
    recall: Option<&mut Recall>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Output> {
    let functions = module::compile_functions(&mut module, target, options, recall, diagnostics)?;
    emit::write_module(&module, target, functions, diagnostics).map_err(|error| diagnostics.push(error)).ok()
}

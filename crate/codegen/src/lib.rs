//! Internal to gfxc: IR to AMDGPU assembly, with each function's frame and resource counts.
//!
//! [`compile`] plans the module, then takes each function through `pipeline`, callees first. This crate does no I/O,
//! knows nothing of ELF, and shares no logic with the simulator that judges it.

mod analysis;
mod emit;
mod explain;
mod isel;
mod lower;
mod mir;
mod module;
mod opt;
mod pipeline;
mod post;
mod regalloc;
mod sched;
mod single_pass;
mod target;

use gfxc_ir::{Diagnostic, Module};

pub use emit::{CompiledFunction, LineInfo, Output, Slot, SlotKind};
pub use explain::dump::{Dump, Edges};
pub use explain::{Explanation, Home, Live, Named, Note, RegisterFile, Resident, Spill, Stay, Uniformity};
pub use mir::Reason;
pub use module::{Recall, current_function};
pub use post::HAZARD_NAMES;
pub use single_pass::run_pass;
pub use target::{Options, Progress, Source, TargetChoice, Triple, choose_target, find_processor};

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

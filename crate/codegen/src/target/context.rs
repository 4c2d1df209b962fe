//! What the passes may know besides the function that they work on.

use gfxc_ir::{Body, CallConv, FuncId, Function, Module, Span, Value};

use super::register::RegisterSet;
use super::{Clobbers, Os, Plan, Settings, abi};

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

pub struct Context<'a> {
    pub module: &'a Module,
    pub id: FuncId,
    pub function: &'a Function,
    pub settings: &'a Settings,
    pub os: Os,
    pub code_object_version: u32,
    pub options: Options,
    pub plan: &'a Plan,
    pub clobbers: &'a Clobbers,
}

impl Context<'_> {
    /// The registers that a call destroys: what the convention allows, or less if we compile the callee first. It may
    /// wait for the thread that does.
    pub fn clobbers_of(&self, callee: Option<FuncId>, conv: CallConv) -> RegisterSet {
        let is_known = |&callee: &FuncId| {
            !self.module.functions[callee].global.linkage.is_interposable() && self.plan.comes_before(callee, self.id)
        };
        if let Some(known) = callee.filter(is_known).and_then(|callee| self.clobbers.wait_for(callee)) {
            return known;
        }
        RegisterSet::all(&self.settings.target).without(abi::preserved(conv, &self.settings.target))
    }

    /// Where to report a fault of what was made for `origin`.
    pub fn span_of(&self, body: &Body, origin: Option<Value>) -> Span {
        origin.map(|value| body[value].span).filter(|span| !span.is_none()).unwrap_or(self.function.global.span)
    }
}

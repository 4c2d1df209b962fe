//! The module as a whole: its target, what each function needs, LDS, and the order in which functions are compiled.

mod attributes;
mod calls;
mod features;
mod lds;
mod plan;
mod recall;
mod settings;
mod symbols;
mod target;
mod threads;
mod triple;

use cranelift_entity::SecondaryMap;
use gfxc_ir::{Body, CallConv, Diagnostic, FuncId, Function, Module};
use gfxc_object::abi;

pub use lds::{is_placed_by_loader, lds_kernel_id};
pub use plan::Plan;
pub use recall::Recall;
pub use settings::{Settings, sizes_in};
pub use target::{Source, TargetChoice, choose_target};
pub use triple::{Triple, find_processor};

use crate::activity::Compiling;
use crate::mir::{Bank, Place, RegisterSet};
use crate::output::CompiledFunction;
use crate::{Options, Os, pipeline};

/// All that compiling one function may look at.
pub struct Context<'a> {
    pub module: &'a Module,
    pub id: FuncId,
    pub function: &'a Function,
    pub settings: &'a Settings,
    pub os: Os,
    pub code_object_version: u32,
    pub options: Options,
    pub plan: &'a Plan,
    /// The functions that are done, which include all callees outside this function's own cycle.
    done: &'a SecondaryMap<FuncId, Option<Compiled>>,
}

#[derive(Clone)]
pub struct Compiled {
    /// From after the function's label to its last instruction.
    pub text: String,
    pub report: CompiledFunction,
    pub abi: abi::Function,
    /// The registers that a call of it destroys.
    pub clobbers: RegisterSet,
    pub callees: Vec<Option<FuncId>>,
    pub outgoing_bytes: u32,
    pub warnings: Vec<Diagnostic>,
}

impl Context<'_> {
    /// The registers that a call destroys: what the convention allows, or less if we have compiled the callee.
    pub fn clobbers_of(&self, callee: Option<FuncId>, conv: CallConv) -> RegisterSet {
        let is_final = |callee: &FuncId| !self.module.functions[*callee].global.linkage.is_interposable();
        if let Some(compiled) = callee.filter(is_final).and_then(|callee| self.done[callee].as_ref()) {
            return compiled.clobbers;
        }
        let scalars = Place::scalar(0).run(usize::from(Place::VCC.index) + 2);
        let all: RegisterSet = scalars
            .chain([Bank::Vector, Bank::Accum].into_iter().flat_map(|bank| Place { bank, index: 0 }.run(256)))
            .collect();
        all.without(crate::abi::preserved(conv, &self.settings.target))
    }
}

/// A decimal or hexadecimal number in an attribute.
pub fn parse_number(text: &str) -> Option<u32> {
    let text = text.trim();
    text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |digits| u32::from_str_radix(digits, 16).ok())
}

/// The defined functions, compiled, in the order of the text.
pub fn compile_functions(
    module: &mut Module,
    choice: &TargetChoice,
    options: Options,
    mut recall: Option<&mut Recall>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Vec<(FuncId, Compiled)>> {
    let wave_size_of = |function: &Function| choice.wave_size_of(function).into();
    let mut work = gfxc_opt::prepare(module, &wave_size_of).map_err(|error| diagnostics.push(error)).ok()?;
    if choice.os == Os::Hsa && gfxc_opt::add_constructor_kernels(module) {
        work = gfxc_opt::Prepared::Rewritten;
    }
    symbols::prepare(module).map_err(|error| diagnostics.push(error)).ok()?;
    let plan = Plan::new(module, choice, diagnostics)?;
    let mut bodies: SecondaryMap<FuncId, Option<Body>> = SecondaryMap::new();
    recall.iter_mut().for_each(|recall| recall.keep_unchanged(module, &plan, work));
    module.take_bodies().into_iter().for_each(|(id, body)| bodies[id] = Some(body));

    let (mut done, count) = (SecondaryMap::new(), bodies.values().flatten().count());
    for level in &plan.levels {
        let (mut jobs, mut outcomes) = (Vec::new(), Vec::new());
        for &id in level {
            match recall.as_mut().filter(|_| options.explain != Some(id)).and_then(|recall| recall.get(id)) {
                Some(compiled) => outcomes.push((id, Ok(compiled))),
                None if recall.is_some() => jobs.extend(bodies[id].clone().map(|body| (id, body))),
                None => jobs.extend(bodies[id].take().map(|body| (id, body))),
            }
        }
        let compile = |id: FuncId, body: Body| {
            let (function, settings) = (&module.functions[id], plan.settings(id));
            let _compiling = Compiling::function(&function.global.name);
            (options.progress)(&function.global.name, count);
            let (os, code_object_version) = (choice.os, choice.code_object_version);
            pipeline::compile_function(
                &Context { module, id, function, settings, os, code_object_version, options, plan: &plan, done: &done },
                body,
            )
        };
        for (id, result) in threads::run_all(jobs, options.threads, &compile) {
            recall.iter_mut().for_each(|recall| recall.insert(id, result.as_ref().ok()));
            outcomes.push((id, result));
        }
        outcomes.sort_by_key(|outcome| outcome.0);
        for (id, result) in outcomes {
            match result {
                Ok(mut compiled) => {
                    diagnostics.append(&mut compiled.warnings);
                    done[id] = Some(compiled);
                }
                Err(error) => diagnostics.push(error),
            }
        }
    }
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    let mut functions: Vec<_> = module.functions.keys().filter_map(|id| Some((id, done[id].take()?))).collect();
    if !diagnostics.iter().any(Diagnostic::is_error) {
        diagnostics.extend(calls::carry_resources_up(module, &plan, choice, &mut functions).err());
        diagnostics.extend(calls::note_guesses(module, &functions));
    }
    if let Some(recall) = recall {
        let mut prepared = module.clone();
        prepared.functions.iter_mut().for_each(|(id, function)| function.body = bodies[id].take());
        recall.remember(prepared, plan, work);
    }
    (!diagnostics.iter().any(Diagnostic::is_error)).then_some(functions)
}

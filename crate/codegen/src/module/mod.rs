//! Compiles a module's functions, callees first, and carries their resources up the call graph.

mod activity;
mod calls;
#[cfg(not(target_arch = "wasm32"))]
mod heap;
mod recall;
mod threads;

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;
use gfxc_ir::{Body, Diagnostic, FuncId, Function, Module, SharedSort};

use activity::Compiling;
pub use activity::current_function;
pub use recall::Recall;

use crate::emit::Compiled;
use crate::pipeline;
use crate::target::{Clobbers, Context, Options, Os, Plan, TargetChoice, settle_symbols};

/// The defined functions, compiled, in the order of the text.
pub fn compile_functions(
    module: &mut Module,
    choice: &TargetChoice,
    options: Options,
    mut recall: Option<&mut Recall>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Vec<(FuncId, Compiled)>> {
    let wave_size_of = |function: &Function| choice.wave_size_of(function).into();
    let is_lent = |id: FuncId| recall.as_ref().is_some_and(|recall| recall.has_lent(id));
    let mut work = gfxc_opt::prepare(module, &wave_size_of, &is_lent).map_err(|error| diagnostics.push(error)).ok()?;
    if choice.os == Os::Hsa && gfxc_opt::add_constructor_kernels(module) {
        work = gfxc_opt::Prepared::Rewritten;
    }
    settle_symbols(module).map_err(|error| diagnostics.push(error)).ok()?;
    let plan = Plan::new(module, choice, diagnostics)?;
    let mut bodies: SecondaryMap<FuncId, Option<Body>> = SecondaryMap::new();
    recall.iter_mut().for_each(|recall| recall.keep_unchanged(module, &plan, work));
    module.take_bodies().into_iter().for_each(|(id, body)| bodies[id] = Some(body));

    let (count, clobbers) = (bodies.values().flatten().count(), Clobbers::new(module.functions.len()));
    let compile = |id: FuncId, body: Body| {
        let (function, settings, promise) = (&module.functions[id], plan.settings(id), clobbers.promise(id));
        let _compiling = Compiling::function(&function.global.name);
        (options.progress)(&function.global.name, count);
        let (os, code_object_version) = (choice.os, choice.code_object_version);
        let cx = Context {
            module,
            id,
            function,
            settings,
            os,
            code_object_version,
            options,
            plan: &plan,
            clobbers: &clobbers,
        };
        pipeline::compile_function(&cx, body).inspect(|compiled| promise.keep(compiled.clobbers))
    };
    let mut outcomes = Vec::with_capacity(count);
    if let Some(recall) = &mut recall {
        for (id, body) in plan.levels.iter().flatten().filter_map(|&id| Some((id, bodies[id].as_ref()?))) {
            let outcome = match (options.explain != Some(id)).then(|| recall.get(id)).flatten() {
                Some(compiled) => {
                    clobbers.promise(id).keep(compiled.clobbers);
                    Ok(compiled)
                }
                None => {
                    let outcome = compile(id, body.clone());
                    recall.insert(id, outcome.as_ref().ok());
                    outcome
                }
            };
            outcomes.push((id, outcome));
        }
    } else {
        let mut jobs = Vec::with_capacity(count);
        for level in &plan.levels {
            let first = jobs.len();
            jobs.extend(level.iter().filter_map(|&id| Some((id, bodies[id].take()?))));
            jobs[first..].sort_shared_by_key(|(_, body)| Reverse(body.values.len()));
        }
        outcomes = threads::run_all(jobs, options.threads, &compile);
    }

    outcomes.sort_shared_by_key(|outcome| outcome.0);
    let mut functions = Vec::with_capacity(count);
    for (id, outcome) in outcomes {
        match outcome {
            Ok(mut compiled) => {
                diagnostics.append(&mut compiled.warnings);
                functions.push((id, compiled));
            }
            Err(error) => diagnostics.push(error),
        }
    }
    diagnostics.sort_shared_by_key(|diagnostic| diagnostic.span);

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

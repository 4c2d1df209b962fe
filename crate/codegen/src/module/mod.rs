//! Compiles a module's functions, callees first, and carries their resources up the call graph.

mod activity;
mod calls;
#[cfg(not(target_arch = "wasm32"))]
mod heap;
mod recall;
mod threads;

use cranelift_entity::SecondaryMap;
use gfxc_ir::{Body, Diagnostic, FuncId, Function, Module, SharedSort};

use activity::Compiling;
pub use activity::current_function;
pub use recall::Recall;

use crate::emit::Compiled;
use crate::pipeline;
use crate::target::{Context, Options, Os, Plan, TargetChoice, settle_symbols};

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

    let (mut done, count) = (SecondaryMap::new(), bodies.values().flatten().count());
    let (mut clobbers, workers) = (SecondaryMap::new(), threads::Workers::new(options.threads));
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
                &Context {
                    module,
                    id,
                    function,
                    settings,
                    os,
                    code_object_version,
                    options,
                    plan: &plan,
                    clobbers: &clobbers,
                },
                body,
            )
        };
        for (id, result) in workers.run_all(jobs, &compile) {
            recall.iter_mut().for_each(|recall| recall.insert(id, result.as_ref().ok()));
            outcomes.push((id, result));
        }
        outcomes.sort_shared_by_key(|outcome| outcome.0);
        for (id, result) in outcomes {
            match result {
                Ok(mut compiled) => {
                    diagnostics.append(&mut compiled.warnings);
                    clobbers[id] = Some(compiled.clobbers);
                    done[id] = Some(compiled);
                }
                Err(error) => diagnostics.push(error),
            }
        }
    }
    diagnostics.sort_shared_by_key(|diagnostic| diagnostic.span);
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

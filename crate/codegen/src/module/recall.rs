//! What one compilation leaves for the next, so that an edit to one function body compiles little else.

use cranelift_entity::SecondaryMap;
use gfxc_ir::{FuncId, Module, Shift};

use super::{Compiled, Plan};
use crate::mir::RegisterSet;

/// It holds only while the target, the options and all text outside function bodies stay the same.
#[derive(Default)]
pub struct Recall {
    /// The module as `gfxc_opt::prepare` left it.
    last: Option<(Module, Plan)>,
    compiled: SecondaryMap<FuncId, Option<Compiled>>,
    clobbers: SecondaryMap<FuncId, Option<RegisterSet>>,
    /// The functions whose clobbers this compilation has changed.
    destroys_others: SecondaryMap<FuncId, bool>,
    /// How many functions the last compilation took from the one before.
    pub reused: usize,
}

impl Recall {
    /// Follows an edit to the text.
    pub fn shift(&mut self, shift: Shift) {
        self.last.iter_mut().for_each(|(module, _)| shift.module(module));
        for Compiled { report, warnings, .. } in self.compiled.values_mut().flatten() {
            shift.span(&mut report.span);
            for info in &mut report.instructions {
                shift.span(&mut info.span);
                shift.span(&mut info.second_span);
            }
            for slot in &mut report.slots {
                shift.span(&mut slot.span);
                slot.cause.iter_mut().for_each(|(_, span)| shift.span(span));
            }
            warnings.iter_mut().for_each(|warning| shift.span(&mut warning.span));
        }
    }

    /// Forgets each function whose body or plan differs from the last time's.
    pub(super) fn keep_unchanged(&mut self, module: &Module, plan: &Plan) {
        self.reused = 0;
        self.destroys_others.clear();
        let is_alike = |(old, old_plan): &(Module, Plan)| {
            let has_body = |module: &Module, id: FuncId| module.functions[id].body.is_some();
            (old.functions.len(), old.variables.len()) == (module.functions.len(), module.variables.len())
                && old.types.is_same_as(&module.types)
                && module.functions.keys().all(|id| has_body(old, id) == has_body(module, id))
                && plan.is_same_for_all(old_plan, module)
        };
        let Some((old, old_plan)) = self.last.take().filter(is_alike) else { return self.compiled.clear() };
        for (id, function) in module.functions.iter() {
            let bodies = old.functions[id].body.as_ref().zip(function.body.as_ref());
            if !bodies.is_some_and(|(old, new)| old.is_same_as(new)) || !plan.is_same_for(&old_plan, id) {
                self.compiled[id] = None;
            }
        }
    }

    /// A function's code, if it is still good. Its callees must have had their turn.
    pub(super) fn get(&mut self, id: FuncId) -> Option<Compiled> {
        let is_good =
            |compiled: &&Compiled| !compiled.callees.iter().flatten().any(|&callee| self.destroys_others[callee]);
        let compiled = self.compiled[id].as_ref().filter(is_good)?.clone();
        self.reused += 1;
        Some(compiled)
    }

    /// Takes note of a function that was compiled anew, or failed to be.
    pub(super) fn insert(&mut self, id: FuncId, compiled: Option<&Compiled>) {
        let clobbers = compiled.map(|compiled| compiled.clobbers);
        self.destroys_others[id] = std::mem::replace(&mut self.clobbers[id], clobbers) != clobbers;
        self.compiled[id] = compiled.filter(|compiled| compiled.report.explanation.is_none()).cloned();
    }

    pub(super) fn remember(&mut self, module: Module, plan: Plan) {
        self.last = Some((module, plan));
    }
}

//! What one compilation leaves for the next, so that an edit to one function body compiles little else.

use cranelift_entity::SecondaryMap;
use gfxc_ir::{FuncId, Module, Shift};
use gfxc_opt::Prepared;

use crate::emit::Compiled;
use crate::mir::RegisterSet;
use crate::target::Plan;

/// It holds only while the target, the options and all text outside function bodies stay the same.
#[derive(Default)]
pub struct Recall {
    /// The module as `gfxc_opt::prepare` left it.
    last: Option<(Module, Plan)>,
    /// The bodies in `last` can stand for those that were read.
    can_lend: bool,
    /// The bodies that are missing from `last` are in the module being compiled.
    has_lent: bool,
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

    /// A copy of `read` to compile, given that only the body of `edited` has changed. Where it can, it moves the last
    /// compilation's bodies there: to copy, compare and free them all takes several times as long as to compile one.
    pub fn copy_to_compile(&mut self, read: &mut Module, edited: Option<FuncId>) -> Module {
        self.has_lent = std::mem::take(&mut self.can_lend);
        let Some((last, _)) = self.last.as_mut().filter(|_| self.has_lent) else { return read.clone() };
        let bodies = read.take_bodies();
        let mut copy = read.clone();
        for (id, body) in bodies {
            copy.functions[id].body =
                if edited == Some(id) { Some(body.clone()) } else { last.functions[id].body.take() };
            read.functions[id].body = Some(body);
        }
        copy
    }

    pub(super) fn has_lent(&self, id: FuncId) -> bool {
        let lacks_body =
            |(last, _): &(Module, Plan)| last.functions.get(id).is_some_and(|function| function.body.is_none());
        self.has_lent && self.last.as_ref().is_some_and(lacks_body)
    }

    /// Forgets each function whose body or plan differs from the last time's.
    pub(super) fn keep_unchanged(&mut self, module: &Module, plan: &Plan, work: Prepared) {
        self.reused = 0;
        self.destroys_others.clear();
        let is_alike = |(old, old_plan): &(Module, Plan)| {
            let is_defined = |module: &Module, id: FuncId| module.functions[id].is_definition;
            (old.functions.len(), old.variables.len()) == (module.functions.len(), module.variables.len())
                && old.types.is_same_as(&module.types)
                && module.functions.keys().all(|id| is_defined(old, id) == is_defined(module, id))
                && plan.is_same_for_all(old_plan, module)
        };
        let Some((old, old_plan)) = self.last.take().filter(is_alike) else { return self.compiled.clear() };
        for (id, function) in module.functions.iter() {
            let is_same = match (&old.functions[id].body, &function.body) {
                (Some(old), Some(new)) => old.is_same_as(new),
                (None, Some(_)) => self.has_lent && work == Prepared::Tidied,
                (_, None) => false,
            };
            if !is_same || !plan.is_same_for(&old_plan, id) {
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

    pub(super) fn remember(&mut self, module: Module, plan: Plan, work: Prepared) {
        (self.last, self.can_lend) = (Some((module, plan)), work == Prepared::Tidied);
    }
}

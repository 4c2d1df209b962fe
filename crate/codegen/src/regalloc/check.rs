//! Proves an allocation right, apart from how it was found.
//!
//! For each register and slot we track the variables whose current value it holds, to a fixed point, and demand
//! that every source finds its variable there. The method is that of regalloc2's checker; here it runs once for each
//! of the two graphs.

use std::collections::BTreeMap;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::mir::{Bank, Block, Function, Inst, PhysReg, Var, Word};
use crate::target::tuple_alignment;

type Contents = BTreeMap<PhysReg, SmallVec<[Var; 4]>>;

pub fn check(func: &Function, places: &[Option<PhysReg>]) -> Result<(), String> {
    let checker = Checker { func, places };
    for inst in func.all_insts() {
        checker.constraints(inst).map_err(|fault| format!("{fault} in `{}`", func.display(inst)))?;
    }
    checker.values(true)?;
    checker.values(false)
}

struct Checker<'a> {
    func: &'a Function,
    places: &'a [Option<PhysReg>],
}

impl Checker<'_> {
    fn place(&self, var: Var) -> Option<PhysReg> {
        self.places[var.index()]
    }

    fn constraints(&self, inst: &Inst) -> Result<(), &'static str> {
        let mut starts = Vec::new();
        for operand in inst.operands.iter() {
            let mut start = None;
            for (offset, var) in operand.words.iter().enumerate().filter_map(|(at, word)| Some((at, word.var()?))) {
                let data = self.func.vars[var];
                if data.bank == Bank::Condition {
                    continue;
                }
                let Some(place) = self.place(var).filter(|place| place.bank == data.bank) else {
                    return Err("a variable outside its bank");
                };
                if data.pinned.is_some_and(|pinned| pinned != place) {
                    return Err("a pinned variable elsewhere");
                }
                if operand.hidden && data.pinned.is_some() {
                    continue;
                }
                let first = place.index.checked_sub(offset as u16).ok_or("a tuple that starts below register 0")?;
                if *start.get_or_insert(first) != first {
                    return Err("a tuple in scattered registers");
                }
                if first % u16::from(tuple_alignment(&self.func.target, data.bank, operand.words.len())) != 0 {
                    return Err("a misaligned tuple");
                }
            }
            if operand.tie.is_some_and(|def| start.is_some() && start != starts[usize::from(def)]) {
                return Err("a tied source apart from its destination");
            }
            starts.push(start);
        }
        let mut early = inst.defs().filter(|def| def.early).flat_map(|def| def.vars());
        if early.any(|def| inst.use_vars().any(|source| self.place(source) == self.place(def))) {
            return Err("an early destination over a source");
        }
        Ok(())
    }

    fn values(&self, per_lane: bool) -> Result<(), String> {
        let func = self.func;
        let mut entries: SecondaryMap<Block, Option<Contents>> = SecondaryMap::new();
        entries[func.order[0]] = Some(Contents::new());
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &func.order {
                let Some(mut contents) = entries[block].clone() else { continue };
                let mut seen = contents.values().flatten().copied().collect();
                for inst in func.insts_of(block) {
                    self.step(inst, &mut contents, &mut seen, per_lane)?;
                }
                let successors: SmallVec<[Block; 2]> = match per_lane {
                    true => func.blocks[block].logical_successors.clone(),
                    false => func.linear_successors(block).collect(),
                };
                for successor in successors {
                    changed |= meet(&mut entries[successor], &contents);
                }
            }
        }
        Ok(())
    }

    /// `seen` has every variable that `contents` may hold, so that a first definition need not search it.
    fn step(
        &self,
        inst: &Inst,
        contents: &mut Contents,
        seen: &mut FxHashSet<Var>,
        per_lane: bool,
    ) -> Result<(), String> {
        let func = self.func;
        let tracked = |var: &Var| func.follows_lanes(*var) == per_lane && func.vars[*var].bank != Bank::Condition;
        for (var, place) in inst.use_vars().filter(tracked).filter_map(|var| Some((var, self.place(var)?))) {
            if !contents.get(&place).is_some_and(|held| held.contains(&var)) {
                return Err(format!("{place:?} does not hold {var} at `{}`", func.display(inst)));
            }
        }
        if let Some(clobbers) = func.clobbers(inst) {
            contents.retain(|&place, _| !clobbers.contains(place));
        }
        let source = inst.as_copy().and_then(|(_, from): (Word, Word)| from.var()).filter(tracked);
        let copied = source.and_then(|from| contents.get(&self.place(from)?)).cloned();
        for (var, place) in inst.def_vars().filter_map(|var| Some((var, self.place(var)?))) {
            if !seen.insert(var) {
                contents.values_mut().for_each(|held| held.retain(|other| *other != var));
            }
            if tracked(&var) {
                // Older copies of the same value, wherever they were made, are as good as this one.
                let mut held = copied.clone().unwrap_or(smallvec![]);
                held.retain(|other| *other != var);
                held.push(var);
                if let Some(from) = source.and_then(|from| contents.get_mut(&self.place(from)?)) {
                    from.push(var);
                }
                contents.insert(place, held);
            } else {
                contents.remove(&place);
            }
        }
        Ok(())
    }
}

/// Keeps what holds on both paths, and says whether that is news.
fn meet(entry: &mut Option<Contents>, incoming: &Contents) -> bool {
    let Some(known) = entry else {
        *entry = Some(incoming.clone());
        return true;
    };
    let mut changed = false;
    for (place, held) in known {
        let count = held.len();
        held.retain(|var| incoming.get(place).is_some_and(|other| other.contains(var)));
        changed |= held.len() != count;
    }
    changed
}

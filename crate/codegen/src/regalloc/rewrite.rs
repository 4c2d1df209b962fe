//! Writes the copies that the coalescer and the assigner decided on into the function.

use cranelift_entity::EntityRef;
use gfxc_ir::SharedSort;
use rustc_hash::FxHashMap;

use super::coalesce::{Fixup, Groups};
use super::split::Cut;
use crate::analysis::liveness::{Liveness, POINTS};
use crate::mir::{Flags, Function, Inst, InstId, PhysReg, Var, Word};

struct Rewriter<'a> {
    func: &'a mut Function,
    groups: &'a Groups,
    places: &'a mut Vec<Option<PhysReg>>,
    /// What stands for each variable of a group that has been split, in the piece at hand.
    names: FxHashMap<Var, Var>,
    /// The base of that piece, by group.
    bases: FxHashMap<u32, u16>,
}

/// `places` has the first piece of each variable and stand-in, and gets the later ones.
pub fn insert_copies(
    func: &mut Function,
    live: &Liveness,
    groups: &Groups,
    mut cuts: Vec<Cut>,
    places: &mut Vec<Option<PhysReg>>,
) {
    if groups.fixups.is_empty() && cuts.is_empty() {
        return;
    }
    add_stand_ins(func, live, groups);
    cuts.sort_shared_by_key(|cut| cut.number);
    func.order.iter().for_each(|&block| func.blocks[block].insts.clear());
    let mut rewriter = Rewriter { func, groups, places, names: FxHashMap::default(), bases: FxHashMap::default() };
    let (mut fixups, mut cuts) = (groups.fixups.iter().peekable(), cuts.into_iter().peekable());
    for (&(id, block), number) in live.numbered.iter().zip(0..) {
        let is_touched = cuts.peek().is_some_and(|cut| cut.number == number)
            || fixups.peek().is_some_and(|fixup| fixup.number == number);
        if !is_touched && rewriter.bases.is_empty() {
            rewriter.func.blocks[block].insts.push(id);
            continue;
        }
        let (mut before, mut after) = (Vec::new(), Vec::new());
        while let Some(cut) = cuts.next_if(|cut| cut.number == number) {
            rewriter.move_group(cut, live, id, &mut before);
        }
        let first_fixup = before.len();
        while let Some(fixup) = fixups.next_if(|fixup| fixup.number == number) {
            let is_def = usize::from(fixup.operand) < rewriter.func.insts[id].def_count();
            if is_def { &mut after } else { &mut before }.push(rewriter.fix_up(fixup, id));
        }
        if !rewriter.bases.is_empty() {
            before[first_fixup..].iter().chain([&id]).chain(&after).for_each(|&id| rewriter.rename(id));
        }
        rewriter.func.blocks[block].insts.extend(before.into_iter().chain([id]).chain(after));
    }
}

/// Stand-ins were numbered in the order in which they were made, after the function's own variables.
fn add_stand_ins(func: &mut Function, live: &Liveness, groups: &Groups) {
    let mut in_order: Vec<_> = groups.fixups.iter().collect();
    in_order.sort_shared_by_key(|fixup| fixup.stand_in);
    for fixup in in_order {
        let group = &groups.groups[groups.membership[fixup.stand_in.index()].group as usize];
        let word = func.insts[live.numbered[fixup.number as usize].0].operands.at(usize::from(fixup.operand)).words
            [usize::from(fixup.word)];
        let var = func.new_var(group.bank, word.var().and_then(|var| func.vars[var].origin));
        func.vars[var].whole_wave = group.whole_wave;
    }
}

impl Rewriter<'_> {
    fn fix_up(&mut self, fixup: &Fixup, id: InstId) -> InstId {
        let (inst, stand_in) = (&mut self.func.insts[id], Word::Var(fixup.stand_in));
        let original =
            std::mem::replace(&mut inst.operands.words_at_mut(fixup.operand.into())[usize::from(fixup.word)], stand_in);
        let copy = if usize::from(fixup.operand) < inst.def_count() {
            Inst::copy(original, stand_in)
        } else {
            Inst::copy(stand_in, original)
        };
        let copy = copy.serving(inst);
        self.func.insts.push(copy)
    }

    /// The variable that stands for `var` now, which is made when it is first asked for.
    fn name(&mut self, var: Var) -> Var {
        let at = self.groups.membership[var.index()];
        let Some(&base) = self.bases.get(&at.group) else { return var };
        *self.names.entry(var).or_insert_with(|| {
            self.places.push(Some(PhysReg { bank: self.func.vars[var].bank, index: base + at.slot as u16 }));
            self.func.new_var_like(var)
        })
    }

    fn rename(&mut self, id: InstId) {
        let mut operands = std::mem::take(&mut self.func.insts[id].operands);
        for word in operands.words_mut() {
            *word = word.var().map_or(*word, |var| Word::Var(self.name(var)));
        }
        self.func.insts[id].operands = operands;
    }

    fn move_group(&mut self, cut: Cut, live: &Liveness, served: InstId, copies: &mut Vec<InstId>) {
        let members = &self.groups.groups[cut.group as usize].members;
        let is_live = |var: &&Var| var.index() < live.ranges.len() && live.is_live_at(**var, cut.number * POINTS);
        let old: Vec<(Var, Var)> = members.iter().filter(is_live).map(|&var| (var, self.name(var))).collect();
        members.iter().for_each(|var| _ = self.names.remove(var));
        self.bases.insert(cut.group, cut.base);
        // Variables that share a register hold the same bits, so one move serves them all.
        let mut moved: FxHashMap<i32, Var> = FxHashMap::default();
        for (var, old) in old {
            let new = self.name(var);
            let source = moved.insert(self.groups.membership[var.index()].slot, new).unwrap_or(old);
            let copy = Inst::copy(Word::Var(new), Word::Var(source)).serving(&self.func.insts[served]);
            copies.push(self.func.insts.push(copy.flagged(Flags::MAKES_ROOM)));
        }
    }
}

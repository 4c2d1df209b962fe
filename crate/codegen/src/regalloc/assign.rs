//! Gives each group the lowest registers that are free throughout its live ranges.

use cranelift_entity::EntityRef;
use gfxc_isa::op;

use super::coalesce::{Group, Groups};
use super::slots::Slots;
use super::timetable::Timetable;
use crate::analysis::liveness::{Liveness, MIDDLE, POINTS};
use crate::mir::{Bank, Function, Inst, PhysReg, RegisterSet, Var, Word};
use crate::target::Budget;

/// A lane mask that lives no longer than this takes vcc, which allows the short encodings.
const SHORT_LIFE: u32 = 24 * POINTS;

pub struct Assigner<'a> {
    func: &'a Function,
    live: &'a Liveness,
    groups: &'a Groups,
    /// The first register of each group.
    bases: Vec<Option<u16>>,
    /// Pairs of a variable and another whose register it would like, sorted by the first's group.
    hints: Vec<(Var, Var)>,
    hint_starts: Vec<u32>,
    is_mask: Vec<bool>,
    /// For each bank, its groups: a priority above a number.
    queues: [Vec<u128>; Bank::COUNT],
    pub used: RegisterSet,
    /// How many lanes hold spilled scalars.
    pub lanes: usize,
}

impl<'a> Assigner<'a> {
    pub fn new(func: &'a Function, live: &'a Liveness, groups: &'a Groups) -> Self {
        let mut hints = Vec::new();
        let mut is_mask = vec![false; groups.groups.len()];
        for inst in func.all_insts() {
            if let Some((a, b)) = preferred_pair(inst) {
                hints.extend([(a, b), (b, a)]);
            }
            if let Some(var) = lane_mask_result(func, inst) {
                is_mask[groups.membership[var.index()].group as usize] = true;
            }
        }
        let group_of = |(var, _): (Var, Var)| groups.membership[var.index()].group as usize;
        let mut hint_starts = vec![0u32; groups.groups.len() + 1];
        hints.iter().for_each(|&hint| hint_starts[group_of(hint)] += 1);
        (1..hint_starts.len()).for_each(|group| hint_starts[group] += hint_starts[group - 1]);
        for hint in hints.clone().into_iter().rev() {
            hint_starts[group_of(hint)] -= 1;
            hints[hint_starts[group_of(hint)] as usize] = hint;
        }
        let bases = vec![None; groups.groups.len()];
        let (queues, used) = Default::default();
        let mut assigner = Assigner { func, live, groups, bases, hints, hint_starts, is_mask, queues, used, lanes: 0 };
        for (index, group) in groups.groups.iter().enumerate() {
            if let Some(priority) = assigner.priority(index, group) {
                assigner.queues[group.bank as usize].push(u128::from(priority) << 32 | index as u128);
            }
        }
        assigner
    }

    pub fn place(&self, var: Var) -> Option<PhysReg> {
        let at = self.groups.membership[var.index()];
        let bank = self.groups.groups[at.group as usize].bank;
        self.bases[at.group as usize].map(|base| PhysReg { bank, index: base + at.slot as u16 })
    }

    /// Assigns one bank, and returns the groups that found no room.
    pub fn assign(&mut self, bank: Bank, budget: &Budget) -> Vec<usize> {
        let mut queue = std::mem::take(&mut self.queues[bank as usize]);
        if queue.is_empty() {
            return Vec::new();
        }
        // They are nearly in order, which the stable sort makes use of.
        queue.sort();
        let queue = queue.into_iter().map(|entry| entry as u32 as usize);
        if !Bank::REGISTERS.contains(&bank) {
            return self.assign_slots(bank, queue);
        }

        let mut table = self.clobbered(bank);
        let (mut failed, mut whole_wave) = (Vec::new(), Vec::<u16>::new());
        for index in queue {
            let group = &self.groups.groups[index];
            if !group.whole_wave && !whole_wave.is_empty() {
                // Inactive lanes keep ordinary values that the lanes' graph does not show as live.
                whole_wave.drain(..).for_each(|register| table.take(register.into(), 0, self.live.points()));
            }
            let Some(base) = self.choose(index, group, &mut table, budget) else {
                failed.push(index);
                continue;
            };
            self.bases[index] = Some(base);
            for (slot, range) in group.slots.iter().enumerate() {
                let place = PhysReg { bank, index: base }.plus(slot);
                self.used.insert(place);
                whole_wave.extend(group.whole_wave.then_some(place.index));
                range.iter().for_each(|segment| table.take(place.index.into(), segment.start, segment.end));
            }
        }
        failed
    }

    fn assign_slots(&mut self, bank: Bank, queue: impl Iterator<Item = usize>) -> Vec<usize> {
        let (mut slots, mut failed) = (Slots::default(), Vec::new());
        for index in queue {
            self.bases[index] = slots.take(&self.groups.groups[index].slots[0]);
            match self.bases[index] {
                Some(lane) if bank == Bank::Lane => self.lanes = self.lanes.max(usize::from(lane) + 1),
                Some(_) => {}
                None => failed.push(index),
            }
        }
        failed
    }

    /// The most constrained go first. Single registers go in program order, which is optimal on an interval graph.
    /// A group that is never live has no turn.
    fn priority(&self, index: usize, group: &Group) -> Option<u64> {
        let start = group.slots.iter().filter_map(|range| range.first()).map(|segment| segment.start).min()?;
        let class = match self.pinned(group) {
            Some(_) => 0,
            None if group.whole_wave => 1,
            None if self.hints_of(index).iter().any(|&(_, other)| self.func.vars[other].pinned.is_some()) => 2,
            None => 3,
        };
        Some(class << 40 | u64::from(u8::MAX - group.slots.len() as u8) << 32 | u64::from(start))
    }

    fn pinned(&self, group: &Group) -> Option<PhysReg> {
        self.func.vars.get(*group.members.first()?)?.pinned
    }

    fn hints_of(&self, group: usize) -> &[(Var, Var)] {
        &self.hints[self.hint_starts[group] as usize..self.hint_starts[group + 1] as usize]
    }

    fn clobbered(&self, bank: Bank) -> Timetable {
        let mut table = Timetable::new(self.live.points());
        if !self.func.may_clobber() {
            return table;
        }
        for (number, &(id, _)) in self.live.numbered.iter().enumerate() {
            let inst = &self.func.insts[id];
            let Some(clobbers) = self.func.clobbers(inst) else { continue };
            // A call has read its arguments by the time it destroys them; inline assembly may not have.
            let middle = number as u32 * POINTS + MIDDLE;
            let start = if matches!(inst.opcode, crate::mir::Opcode::Call(_)) { middle } else { middle - 1 };
            clobbers.of_bank(bank).for_each(|place| table.take(place.index.into(), start, middle + 1));
        }
        table
    }

    fn choose(&self, index: usize, group: &Group, table: &mut Timetable, budget: &Budget) -> Option<u16> {
        if let Some(place) = self.pinned(group) {
            return Some(place.index);
        }
        let (bank, width, limit) = (group.bank, group.slots.len(), budget.limit(group.bank));
        let is_free = |table: &Timetable, base: u16| {
            let mut slots = group.slots.iter().zip(PhysReg { bank, index: base }.run(width));
            slots.all(|(range, place)| !budget.reserved.contains(place) && table.is_free(place.index.into(), range))
        };
        let is_aligned = |base: u16| base & u16::from(group.alignment - 1) == u16::from(group.phase);
        let fits = |table: &Timetable, base: u16| {
            is_aligned(base) && usize::from(base) + width <= usize::from(limit) && is_free(table, base)
        };
        let touches =
            |set: &RegisterSet, base: u16| PhysReg { bank, index: base }.run(width).any(|at| set.contains(at));

        let mut hinted = self.hints_of(index).iter().take(8).filter_map(|&(var, other)| {
            let wanted = self.place(other).filter(|place| place.bank == bank)?;
            wanted.index.checked_sub(self.groups.membership[var.index()].slot as u16)
        });
        let vcc = PhysReg::VCC.index;
        let fits_vcc = || self.is_mask[index] && width == self.func.mask_words() && is_free(table, vcc);
        if let Some(base) = hinted.find(|&base| fits(table, base) || (base == vcc && fits_vcc())) {
            return Some(base);
        }
        let life = || group.slots[0].iter().map(|segment| segment.end - segment.start).sum::<u32>();
        if self.is_mask[index] && life() <= SHORT_LIFE && fits_vcc() {
            return Some(vcc);
        }
        // Most registers are ruled out by the group's first point alone.
        let birth = group.slots[0].first().map(|segment| segment.start);
        let mut first_fit = |mut base: u16, avoided: &RegisterSet| loop {
            base = avoided.first_absent(PhysReg { bank, index: base })?;
            base = birth.map_or(Some(base), |point| table.first_free_at(point, base))?;
            if usize::from(base) + width > usize::from(limit) {
                return None;
            }
            if fits(table, base) && !touches(avoided, base) {
                return Some(base);
            }
            // On to the next aligned register.
            base += 1 + (u16::from(group.phase).wrapping_sub(base + 1) & u16::from(group.alignment - 1));
        };
        let first = first_fit(0, &budget.reserved)?;
        if !touches(&budget.preserved, first) {
            return Some(first);
        }
        let costing_a_save = budget.preserved.without(self.used);
        first_fit(first, &costing_a_save).or(Some(first))
    }
}

/// A copy vanishes, and a multiply-add has a shorter form, when two of its registers are the same.
fn preferred_pair(inst: &Inst) -> Option<(Var, Var)> {
    let (a, b): (Word, Word) = match inst.op() {
        Some(op::V_FMA_F32 | op::V_MAD_F32 | op::V_FMA_F64) => (inst.operands[0].words[0], inst.source(2)),
        _ => inst.as_copy()?,
    };
    Some((a.var()?, b.var()?))
}

/// The lane mask that a vector instruction yields.
fn lane_mask_result(func: &Function, inst: &Inst) -> Option<Var> {
    inst.op().filter(|&op| op.format().is_valu() && op != op::V_READFIRSTLANE_B32 && op != op::V_READLANE_B32)?;
    inst.defs().iter().filter_map(|def| def.words.first()?.var()).find(|&var| func.vars[var].bank == Bank::Scalar)
}

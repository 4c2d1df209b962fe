//! Gives each group the lowest registers that are free throughout its live ranges.

use cranelift_entity::EntityRef;
use gfxc_isa::op;

use super::Budget;
use super::coalesce::{Group, Groups};
use super::liveness::{Liveness, MIDDLE, POINTS, Segment};
use crate::mir::{Bank, Function, Inst, Place, RegisterSet, Var, Word};

/// A lane mask that lives no longer than this takes vcc, which allows the short encodings.
const SHORT_LIFE: u32 = 24 * POINTS;

/// For each register of a bank, a bit for each point at which it is taken.
struct Timetable {
    rows: Vec<Vec<u64>>,
    row_length: usize,
}

impl Timetable {
    fn is_free(&self, register: usize, range: &[Segment]) -> bool {
        let Some(row) = self.rows.get(register).filter(|row| !row.is_empty()) else { return true };
        range.iter().all(|segment| masks(segment.start, segment.end).all(|(at, mask)| row[at] & mask == 0))
    }

    fn is_taken_at(&self, register: usize, point: u32) -> bool {
        let word = self.rows.get(register).and_then(|row| row.get(point as usize / 64));
        word.is_some_and(|word| word >> (point % 64) & 1 != 0)
    }

    fn take(&mut self, register: usize, start: u32, end: u32) {
        if self.rows.len() <= register {
            self.rows.resize(register + 1, Vec::new());
        }
        let row = &mut self.rows[register];
        row.resize(self.row_length, 0);
        masks(start, end).for_each(|(at, mask)| row[at] |= mask);
    }
}

/// The words and bits of a row that stand for `start..end`.
fn masks(start: u32, end: u32) -> impl Iterator<Item = (usize, u64)> {
    let (first, last) = (start / 64, (end - 1) / 64);
    (first..=last).map(move |at| {
        let low = if at == first { u64::MAX << (start % 64) } else { u64::MAX };
        let high = if at == last { u64::MAX >> (63 - (end - 1) % 64) } else { u64::MAX };
        (at as usize, low & high)
    })
}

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
    pub used: RegisterSet,
}

impl<'a> Assigner<'a> {
    pub fn new(func: &'a Function, live: &'a Liveness, groups: &'a Groups) -> Self {
        let mut hints = Vec::new();
        let mut is_mask = vec![false; groups.groups.len()];
        for inst in func.all_insts() {
            if let Some((a, b)) = same_register_wish(inst) {
                hints.extend([(a, b), (b, a)]);
            }
            if let Some(var) = lane_mask_result(func, inst) {
                is_mask[groups.seats[var.index()].group as usize] = true;
            }
        }
        hints.sort_by_key(|(var, _)| groups.seats[var.index()].group);
        let mut hint_starts = vec![0; groups.groups.len() + 1];
        hints.iter().for_each(|(var, _)| hint_starts[groups.seats[var.index()].group as usize + 1] += 1);
        (1..hint_starts.len()).for_each(|group| hint_starts[group] += hint_starts[group - 1]);
        let bases = vec![None; groups.groups.len()];
        Assigner { func, live, groups, bases, hints, hint_starts, is_mask, used: RegisterSet::default() }
    }

    pub fn place(&self, var: Var) -> Option<Place> {
        let seat = self.groups.seats[var.index()];
        let bank = self.groups.groups[seat.group as usize].bank;
        self.bases[seat.group as usize].map(|base| Place { bank, index: base + seat.slot as u16 })
    }

    /// Assigns one bank, and returns the groups that found no room.
    pub fn assign(&mut self, bank: Bank, budget: &Budget) -> Vec<usize> {
        let is_live = |group: &Group| group.bank == bank && group.slots.iter().any(|range| !range.is_empty());
        let groups = self.groups.groups.iter().enumerate().filter(|(_, group)| is_live(group));
        let mut queue: Vec<_> = groups.map(|(index, group)| (self.priority(index, group), index)).collect();
        if queue.is_empty() {
            return Vec::new();
        }
        queue.sort_unstable();

        let mut table = self.clobbered(bank);
        let (mut failed, mut whole_wave) = (Vec::new(), Vec::<u16>::new());
        for (_, index) in queue {
            let group = &self.groups.groups[index];
            if !group.whole_wave {
                // Inactive lanes keep ordinary values that the lanes' graph does not show as live.
                whole_wave.drain(..).for_each(|register| table.take(register.into(), 0, self.live.points()));
            }
            let Some(base) = self.choose(index, group, &table, budget) else {
                failed.push(index);
                continue;
            };
            self.bases[index] = Some(base);
            for (slot, range) in group.slots.iter().enumerate() {
                let place = Place { bank, index: base }.plus(slot);
                self.used.insert(place);
                whole_wave.extend(group.whole_wave.then_some(place.index));
                range.iter().for_each(|segment| table.take(place.index.into(), segment.start, segment.end));
            }
        }
        failed
    }

    /// The most constrained go first. Single registers go in program order, which is optimal on an interval graph.
    fn priority(&self, index: usize, group: &Group) -> (u8, u8, u32) {
        let class = match self.pinned(group) {
            Some(_) => 0,
            None if group.whole_wave => 1,
            None if self.hints_of(index).iter().any(|&(_, other)| self.func.vars[other].pinned.is_some()) => 2,
            None => 3,
        };
        let start = group.slots.iter().filter_map(|range| range.first()).map(|segment| segment.start).min();
        (class, u8::MAX - group.slots.len() as u8, start.unwrap_or(0))
    }

    fn pinned(&self, group: &Group) -> Option<Place> {
        self.func.vars.get(*group.members.first()?)?.pinned
    }

    fn hints_of(&self, group: usize) -> &[(Var, Var)] {
        &self.hints[self.hint_starts[group] as usize..self.hint_starts[group + 1] as usize]
    }

    fn clobbered(&self, bank: Bank) -> Timetable {
        let mut table = Timetable { rows: Vec::new(), row_length: self.live.points() as usize / 64 + 1 };
        if !Bank::REGISTERS.contains(&bank) || (self.func.calls.is_empty() && self.func.inline_asm.is_empty()) {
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

    fn choose(&self, index: usize, group: &Group, table: &Timetable, budget: &Budget) -> Option<u16> {
        if let Some(place) = self.pinned(group) {
            return Some(place.index);
        }
        let (bank, width, limit) = (group.bank, group.slots.len(), budget.limit(group.bank));
        let is_aligned = |base: u16| base % u16::from(group.alignment) == u16::from(group.phase);
        let is_free = |base: u16| {
            let mut slots = group.slots.iter().zip(Place { bank, index: base }.run(width));
            slots.all(|(range, place)| table.is_free(place.index.into(), range) && !budget.reserved.contains(place))
        };
        let fits = |base: u16| is_aligned(base) && usize::from(base) + width <= usize::from(limit) && is_free(base);
        let costs_a_save = |base: u16| {
            let mut places = Place { bank, index: base }.run(width);
            places.any(|place| budget.preserved.contains(place) && !self.used.contains(place))
        };

        let mut hinted = self.hints_of(index).iter().take(8).filter_map(|&(var, other)| {
            let wanted = self.place(other).filter(|place| place.bank == bank)?;
            wanted.index.checked_sub(self.groups.seats[var.index()].slot as u16)
        });
        let vcc = Place::VCC.index;
        let fits_vcc = || self.is_mask[index] && width == self.func.mask_words() && is_free(vcc);
        if let Some(base) = hinted.find(|&base| fits(base) || (base == vcc && fits_vcc())) {
            return Some(base);
        }
        let life: u32 = group.slots[0].iter().map(|segment| segment.end - segment.start).sum();
        if life <= SHORT_LIFE && fits_vcc() {
            return Some(vcc);
        }
        // Most registers are ruled out by the group's first point alone.
        let birth = group.slots[0].first().map(|segment| segment.start);
        let may_fit = |&base: &u16| birth.is_none_or(|point| !table.is_taken_at(base.into(), point));
        let bases = (u16::from(group.phase)..limit).step_by(group.alignment.into());
        let mut candidates = bases.filter(may_fit).filter(|&base| fits(base));
        let first = candidates.next()?;
        Some(if costs_a_save(first) { candidates.find(|&base| !costs_a_save(base)).unwrap_or(first) } else { first })
    }
}

/// A copy vanishes, and a multiply-add has a shorter form, when two of its registers are the same.
fn same_register_wish(inst: &Inst) -> Option<(Var, Var)> {
    let (a, b): (Word, Word) = match inst.op() {
        Some(op::V_FMA_F32 | op::V_MAD_F32 | op::V_FMA_F64) => (inst.operands[0].words[0], inst.source(2)),
        _ => inst.as_copy()?,
    };
    Some((a.var()?, b.var()?))
}

/// The lane mask that a vector instruction yields.
fn lane_mask_result(func: &Function, inst: &Inst) -> Option<Var> {
    let op = inst.op().filter(|&op| op != op::V_READFIRSTLANE_B32 && op != op::V_READLANE_B32)?;
    let mask = inst.def_vars().find(|&var| func.vars[var].bank == Bank::Scalar)?;
    op.format().is_valu().then_some(mask)
}

//! Gives each group the lowest registers that are free throughout its live ranges, and splits one that finds none.

use std::cell::OnceCell;

use cranelift_entity::EntityRef;
use gfxc_ir::SharedSort;
use gfxc_isa::{Features, Traits, op};

use super::coalesce::{Group, Groups};
use super::matrix::RegisterMatrix;
use super::slots::Slots;
use super::split::{Boundaries, Cut, take_in_pieces};
use crate::analysis::liveness::{Liveness, MIDDLE, POINTS};
use crate::mir::{Bank, Buckets, Function, Inst, Opcode, OperandRef, PhysReg, RegisterSet, Var, Word};
use crate::target::Budget;
use crate::target::register::{NAMEABLE, file_size};

/// A lane mask that lives no longer than this takes vcc, which allows the short encodings.
const SHORT_LIFE: u32 = 24 * POINTS;

/// To keep an occupancy is worth a copy for every so many instructions.
const INSTRUCTIONS_PER_COPY: usize = 12;

/// The most constrained go first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Constraint {
    Pinned,
    WholeWave,
    /// Some instruction names it without `s_set_vgpr_msb`.
    Low,
    CopiedToOrFromPinned,
    None,
}

#[derive(Clone, Copy)]
struct Turn {
    constraint: Constraint,
    width: u8,
    start: u32,
    group: u32,
}

impl Turn {
    /// Within a constraint the widest go first, and then program order, which is optimal on an interval graph.
    fn rank(&self) -> u64 {
        (self.constraint as u64) << 40 | u64::from(u8::MAX - self.width) << 32 | u64::from(self.start)
    }
}

pub struct Assigner<'a> {
    func: &'a Function,
    live: &'a Liveness,
    groups: &'a Groups,
    /// The first register of each group, or of its first piece.
    bases: Vec<Option<u16>>,
    /// For each group, its variables that would like another's register, each with that other.
    hints: Buckets<(Var, Var)>,
    is_mask: Vec<bool>,
    is_low: Vec<bool>,
    queues: [Vec<Turn>; Bank::COUNT],
    boundaries: OnceCell<Boundaries>,
    pub cuts: Vec<Cut>,
    pub used: RegisterSet,
    /// How many lanes hold spilled scalars.
    pub lanes: usize,
}

impl<'a> Assigner<'a> {
    pub fn new(func: &'a Function, live: &'a Liveness, groups: &'a Groups) -> Self {
        let (count, group_of) = (groups.groups.len(), |var: Var| groups.membership[var.index()].group as usize);
        let (mut hints, mut is_mask) = (Vec::new(), vec![false; count]);
        let (mut is_low, has_high_vgprs) = (vec![false; count], func.target.has(Features::VGPR_MSB));
        for inst in live.numbered.iter().map(|&(id, _)| &func.insts[id]) {
            if has_high_vgprs {
                low_operands(inst).flat_map(OperandRef::vars).for_each(|var| is_low[group_of(var)] = true);
            }
            if let Some((a, b)) = preferred_pair(inst) {
                hints.extend([(group_of(a) as u32, (a, b)), (group_of(b) as u32, (b, a))]);
            }
            if let Some(var) = lane_mask_result(func, inst) {
                is_mask[group_of(var)] = true;
            }
        }
        let (queues, boundaries, cuts, used) = Default::default();
        let mut assigner = Assigner {
            func,
            live,
            groups,
            bases: vec![None; count],
            hints: Buckets::new(count, &hints),
            is_mask,
            is_low,
            queues,
            boundaries,
            cuts,
            used,
            lanes: 0,
        };
        let mut sizes = [0; Bank::COUNT];
        groups.groups.iter().for_each(|group| sizes[group.bank as usize] += usize::from(!group.slots.is_empty()));
        assigner.queues = sizes.map(Vec::with_capacity);
        for (index, group) in groups.groups.iter().enumerate() {
            if let Some(turn) = assigner.turn(index, group) {
                assigner.queues[group.bank as usize].push(turn);
            }
        }
        assigner
    }

    pub fn place(&self, var: Var) -> Option<PhysReg> {
        let at = self.groups.membership[var.index()];
        let bank = self.groups.groups[at.group as usize].bank;
        self.bases[at.group as usize].map(|base| PhysReg { bank, index: base + at.slot as u16 })
    }

    /// Assigns one bank, or gives the width of a group that found no room.
    pub fn assign(&mut self, bank: Bank, budget: &Budget) -> Result<(), usize> {
        let mut queue = std::mem::take(&mut self.queues[bank as usize]);
        if queue.is_empty() {
            return Ok(());
        }
        // They are nearly in order, which the stable sort makes use of.
        queue.sort_by_key(Turn::rank);
        if !Bank::REGISTERS.contains(&bank) {
            return self.assign_slots(bank, &queue);
        }
        let goal = Some(budget.vgpr_goal).filter(|&goal| bank == Bank::Vector && goal < budget.limit(bank));
        let few_copies = self.live.numbered.len() / INSTRUCTIONS_PER_COPY;
        if let Some(goal) = goal
            && self.assign_within(goal, few_copies, &queue, budget).is_ok()
        {
            return Ok(());
        }
        self.assign_within(budget.limit(bank), usize::MAX, &queue, budget)
    }

    fn assign_within(&mut self, limit: u16, most_copies: usize, queue: &[Turn], budget: &Budget) -> Result<(), usize> {
        self.assign_in_order(limit, most_copies, queue, budget).or_else(|width| {
            // No order can help then. Lane masks also have vcc.
            if self.peak(queue) > i32::from(limit) + 2 {
                return Err(width);
            }
            let mut unsplittable_first = queue.to_vec();
            unsplittable_first.sort_shared_by_key(|turn| (turn.constraint, self.may_split(turn)));
            self.assign_in_order(limit, most_copies, &unsplittable_first, budget)
        })
    }

    /// The most registers that the groups which can go anywhere need at once.
    fn peak(&self, queue: &[Turn]) -> i32 {
        let mut steps = vec![0; self.live.points() as usize + 1];
        let free = queue.iter().filter(|turn| turn.constraint > Constraint::Pinned);
        for segment in free.flat_map(|turn| &self.groups.groups[turn.group as usize].slots).flatten() {
            steps[segment.start as usize] += 1;
            steps[segment.end as usize] -= 1;
        }
        steps.into_iter().fold((0, 0), |(level, peak), step| (level + step, peak.max(level + step))).1
    }

    fn may_split(&self, turn: &Turn) -> bool {
        let boundaries = self.boundaries.get_or_init(|| Boundaries::of(self.func, self.live));
        turn.constraint > Constraint::WholeWave && boundaries.enclose(&self.groups.groups[turn.group as usize])
    }

    /// A failure leaves nothing behind that another attempt would see.
    fn assign_in_order(
        &mut self,
        limit: u16,
        most_copies: usize,
        queue: &[Turn],
        budget: &Budget,
    ) -> Result<(), usize> {
        let Some(bank) = queue.first().map(|turn| self.groups.groups[turn.group as usize].bank) else { return Ok(()) };
        queue.iter().for_each(|turn| self.bases[turn.group as usize] = None);
        let (mut matrix, mut used, mut cuts) = (self.clobbered(bank), self.used, Vec::new());
        let (mut whole_wave, mut copies) = (Vec::<u16>::new(), 0);
        for turn in queue {
            let group = &self.groups.groups[turn.group as usize];
            let (width, registers) = (group.slots.len(), |base| PhysReg { bank, index: base }.run(group.slots.len()));
            let limit = if self.is_low[turn.group as usize] { limit.min(NAMEABLE) } else { limit };
            if !group.whole_wave && !whole_wave.is_empty() {
                // Inactive lanes keep ordinary values that the lanes' graph does not show as live.
                whole_wave.drain(..).for_each(|register| matrix.take(register.into(), 0, self.live.points()));
            }
            if let Some(base) = self.choose(turn.group as usize, limit, &mut matrix, budget, &used) {
                self.bases[turn.group as usize] = Some(base);
                for (place, range) in registers(base).zip(&group.slots) {
                    used.insert(place);
                    if group.whole_wave {
                        whole_wave.push(place.index);
                    }
                    range.iter().for_each(|segment| matrix.take(place.index.into(), segment.start, segment.end));
                }
                continue;
            }
            let is_usable =
                |&base: &u16| group.may_start_at(base) && registers(base).all(|at| !budget.reserved.contains(at));
            let bases: Vec<u16> = (0..(limit + 1).saturating_sub(width as u16)).filter(is_usable).collect();
            let pieces =
                self.may_split(turn).then(|| take_in_pieces(group, &bases, &mut matrix)).flatten().ok_or(width)?;
            copies += width * (pieces.len() - 1);
            if copies > most_copies {
                return Err(width);
            }
            self.bases[turn.group as usize] = Some(pieces[0].1);
            used.extend(pieces.iter().flat_map(|&(_, base)| registers(base)));
            cuts.extend(pieces[1..].iter().map(|&(number, base)| Cut { number, group: turn.group, base }));
        }
        self.used = used;
        self.cuts.append(&mut cuts);
        Ok(())
    }

    fn assign_slots(&mut self, bank: Bank, queue: &[Turn]) -> Result<(), usize> {
        let mut slots = Slots::default();
        for group in queue.iter().map(|turn| turn.group as usize) {
            let slot = slots.take(&self.groups.groups[group].slots[0]).ok_or(1usize)?;
            self.bases[group] = Some(slot);
            if bank == Bank::Lane {
                self.lanes = self.lanes.max(usize::from(slot) + 1);
            }
        }
        Ok(())
    }

    /// A group that is never live has none.
    fn turn(&self, index: usize, group: &Group) -> Option<Turn> {
        let start = group.birth()?;
        let constraint = match self.pinned(group) {
            Some(_) => Constraint::Pinned,
            None if group.whole_wave => Constraint::WholeWave,
            None if self.is_low[index] => Constraint::Low,
            None if self.hints.of(index).iter().any(|&(_, other)| self.func.vars[other].pinned.is_some()) => {
                Constraint::CopiedToOrFromPinned
            }
            None => Constraint::None,
        };
        Some(Turn { constraint, width: group.slots.len() as u8, start, group: index as u32 })
    }

    fn pinned(&self, group: &Group) -> Option<PhysReg> {
        self.func.vars.get(*group.members.first()?)?.pinned
    }

    fn clobbered(&self, bank: Bank) -> RegisterMatrix {
        let mut matrix = RegisterMatrix::new(file_size(&self.func.target, bank), self.live.points());
        if !self.func.may_clobber() {
            return matrix;
        }
        for (number, &(id, _)) in self.live.numbered.iter().enumerate() {
            let inst = &self.func.insts[id];
            let Some(clobbers) = self.func.clobbers(inst) else { continue };
            // A call has read its arguments by the time it destroys them; inline assembly may not have.
            let middle = number as u32 * POINTS + MIDDLE;
            let start = if matches!(inst.opcode, Opcode::Call(_)) { middle } else { middle - 1 };
            clobbers.of_bank(bank).for_each(|place| matrix.take(place.index.into(), start, middle + 1));
        }
        matrix
    }

    fn choose(
        &self,
        index: usize,
        limit: u16,
        matrix: &mut RegisterMatrix,
        budget: &Budget,
        used: &RegisterSet,
    ) -> Option<u16> {
        let group = &self.groups.groups[index];
        if let Some(place) = self.pinned(group) {
            return Some(place.index);
        }
        let (bank, width) = (group.bank, group.slots.len());
        let is_free = |matrix: &RegisterMatrix, base: u16| {
            let mut slots = group.slots.iter().zip(PhysReg { bank, index: base }.run(width));
            slots.all(|(range, place)| !budget.reserved.contains(place) && matrix.is_free(place.index.into(), range))
        };

        let fits = |matrix: &RegisterMatrix, base: u16| {
            group.may_start_at(base) && usize::from(base) + width <= usize::from(limit) && is_free(matrix, base)
        };
        let touches =
            |set: &RegisterSet, base: u16| PhysReg { bank, index: base }.run(width).any(|at| set.contains(at));

        let mut hinted = self.hints.of(index).iter().take(8).filter_map(|&(var, other)| {
            let wanted = self.place(other).filter(|place| place.bank == bank)?;
            wanted.index.checked_sub(self.groups.membership[var.index()].slot as u16)
        });
        let vcc = PhysReg::VCC.index;
        let fits_vcc = || self.is_mask[index] && width == self.func.mask_words() && is_free(matrix, vcc);
        if let Some(base) = hinted.find(|&base| fits(matrix, base) || (base == vcc && fits_vcc())) {
            return Some(base);
        }
        let life = || group.slots[0].iter().map(|segment| segment.end - segment.start).sum::<u32>();
        if self.is_mask[index] && life() <= SHORT_LIFE && fits_vcc() {
            return Some(vcc);
        }
        // Most registers are ruled out by the group's first segment alone.
        let opening = group.slots[0].first();
        let mut first_fit = |mut base: u16, avoided: &RegisterSet| loop {
            base = avoided.first_absent(PhysReg { bank, index: base })?;
            base = opening.map_or(Some(base), |segment| matrix.first_free(segment.start, segment.end, base))?;
            if usize::from(base) + width > usize::from(limit) {
                return None;
            }
            if fits(matrix, base) && !touches(avoided, base) {
                return Some(base);
            }
            // On to the next aligned register.
            base += 1 + (u16::from(group.phase).wrapping_sub(base + 1) & u16::from(group.alignment - 1));
        };
        let first = first_fit(0, &budget.reserved)?;
        if !touches(&budget.preserved, first) {
            return Some(first);
        }
        let costing_a_save = budget.preserved.without(*used);
        first_fit(first, &costing_a_save).or(Some(first))
    }
}

/// A copy vanishes, and a multiply-add has a shorter form, when two of its registers are the same.
fn preferred_pair(inst: &Inst) -> Option<(Var, Var)> {
    let (a, b): (Word, Word) = match inst.op() {
        Some(op::V_FMA_F32 | op::V_MAD_F32 | op::V_FMA_F64) => (inst.result(), inst.source(2)),
        _ => inst.as_copy()?,
    };
    Some((a.var()?, b.var()?))
}

/// The operands that only the first 256 VGPRs can be: those of inline assembly, and a matrix instruction's scales.
fn low_operands(inst: &Inst) -> impl Iterator<Item = OperandRef<'_>> {
    let (first, count) = match inst.opcode {
        Opcode::InlineAsm(_) => (0, inst.operands.len()),
        Opcode::Real(op) if op.is(Traits::WMMA) && op.sources().len() == 5 => (inst.def_count() + 3, 2),
        _ => (0, 0),
    };
    inst.operands.iter().skip(first).take(count)
}

/// The lane mask that a vector instruction yields.
fn lane_mask_result(func: &Function, inst: &Inst) -> Option<Var> {
    inst.op().filter(|&op| op.format().is_valu() && op != op::V_READFIRSTLANE_B32 && op != op::V_READLANE_B32)?;
    inst.def_vars().find(|&var| func.vars[var].bank == Bank::Scalar)
}

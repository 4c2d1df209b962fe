//! Gathers variables into groups that get consecutive registers.
//!
//! A tuple wants its dwords side by side; a copy or a tied operand wants two variables in one register. Such affinities
//! are met innermost loop first, while the live ranges in each register stay apart. An operand whose affinity fails
//! gets a copy. The function is left as it is until the groups are known to fit.

use cranelift_entity::EntityRef;
use gfxc_ir::SharedSort;
use gfxc_isa::{Op, Traits};
use smallvec::SmallVec;

use crate::analysis::liveness::{
    BEFORE, EARLY, Liveness, MIDDLE, POINTS, Range, Segment, copy_range, interfere, unite,
};
use crate::mir::{Bank, Flags, Function, Inst, Opcode, OperandRef, Var, Word};
use crate::target::tuple_alignment;

/// Overlapping tuples may chain into a group this wide. Wider ones fragment the file for little gain.
const CHAIN_LIMIT: usize = 16;
/// A result of so many SGPRs is wide, and its dwords live long if they last for so many instructions.
pub const WIDE_LOAD: usize = 8;
const LONG_LIFE: u32 = 64;

pub struct Group {
    /// What lives in each register. A group that was merged into another has none.
    pub slots: SmallVec<[Range; 1]>,
    pub members: SmallVec<[Var; 4]>,
    pub bank: Bank,
    pub whole_wave: bool,
    /// The first register's number is `phase` modulo `alignment`, a power of two.
    pub alignment: u8,
    pub phase: u8,
}

impl Group {
    /// From its first point to its last, unless it is never live.
    pub fn hull(&self) -> Option<(u32, u32)> {
        Some((self.birth()?, self.slots.iter().filter_map(|range| range.last()).map(|segment| segment.end).max()?))
    }

    pub fn birth(&self) -> Option<u32> {
        self.slots.iter().filter_map(|range| range.first()).map(|segment| segment.start).min()
    }

    pub fn may_start_at(&self, base: u16) -> bool {
        base & u16::from(self.alignment - 1) == u16::from(self.phase)
    }
}

/// A register of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GroupSlot {
    pub group: u32,
    pub slot: i32,
}

/// A dword of an operand that has to be copied to or from `stand_in`.
pub struct Fixup {
    pub number: u32,
    pub operand: u8,
    pub word: u8,
    pub stand_in: Var,
}

pub struct Groups {
    pub groups: Vec<Group>,
    /// By variable, stand-ins included.
    pub membership: Vec<GroupSlot>,
    pub fixups: Vec<Fixup>,
    empties_wide_loads: bool,
}

#[derive(Clone, Copy)]
enum Affinity {
    Destination(u8),
    Copy,
    Source(u8),
    /// Two SGPRs that one move could copy to or from a pinned pair.
    Pair(Var, Var),
}

/// With `empties_wide_loads`, a dword that lives long is copied out of a wide scalar result. Otherwise a few of them
/// can hold on to all the places where another such result would fit.
pub fn coalesce(func: &Function, live: &Liveness, empties_wide_loads: bool) -> Groups {
    let mut groups = Groups { empties_wide_loads, ..Groups::singles(func, live) };
    for (affinity, number) in affinities(func, live) {
        let inst = &func.insts[live.numbered[number as usize].0];
        match affinity {
            Affinity::Copy => {
                if let Some((Word::Var(to), Word::Var(from))) = inst.as_copy() {
                    groups.join(groups.membership[to.index()], groups.membership[from.index()], CHAIN_LIMIT);
                }
            }
            Affinity::Pair(low, high) => groups.pair_up(low, high),
            Affinity::Destination(index) | Affinity::Source(index) => {
                groups.gather_operand(func, live, inst, number, index)
            }
        }
    }
    groups.fixups.sort_shared_by_key(|fixup| fixup.number);
    groups
}

/// Innermost loops first, and at each depth destinations, then copies, then sources. The copies made for
/// tuples come last of all.
fn affinities(func: &Function, live: &Liveness) -> impl Iterator<Item = (Affinity, u32)> + use<> {
    let is_free = |var: Var| func.vars[var].pinned.is_none();
    let (mut affinities, mut last) = (Vec::<[Vec<(Affinity, u32)>; 3]>::new(), Vec::new());
    for (number, &(id, block)) in live.numbered.iter().enumerate() {
        let inst = &func.insts[id];
        let mut affinity = |affinity| {
            let depth = usize::from(func.blocks[block].loop_depth);
            affinities.resize_with(affinities.len().max(depth + 1), Default::default);
            let turn = match affinity {
                Affinity::Destination(_) => 0,
                Affinity::Copy => 1,
                Affinity::Source(_) | Affinity::Pair(..) => 2,
            };
            affinities[depth][turn].push((affinity, number as u32));
        };
        if let Some((Word::Var(to), Word::Var(from))) = inst.as_copy() {
            if inst.flags.contains(Flags::FOR_TUPLE) {
                last.push((Affinity::Copy, number as u32));
            } else if is_free(to) && is_free(from) {
                affinity(Affinity::Copy);
            } else if let Some((low, high)) =
                live.numbered.get(number + 1).and_then(|next| moved_as_pair(func, inst, &func.insts[next.0]))
            {
                last.push((Affinity::Pair(low, high), number as u32));
            }
            continue;
        }
        let has_ties = inst.uses().any(|source| source.tie.is_some());
        for (index, operand) in inst.operands.iter().enumerate() {
            let is_def = index < inst.def_count();
            let constrained = operand.words.len() > 1 || (is_def && has_ties && tied_source(inst, index).is_some());
            if constrained && operand.tie.is_none() && operand.vars().next().is_some_and(is_free) {
                affinity(if is_def { Affinity::Destination(index as u8) } else { Affinity::Source(index as u8) });
            }
        }
    }
    affinities.into_iter().rev().flatten().flatten().chain(last)
}

/// The sources of two copies to the halves of a pinned pair of SGPRs.
fn moved_as_pair(func: &Function, first: &Inst, second: &Inst) -> Option<(Var, Var)> {
    let ends = |inst: &Inst| {
        let (to, from) = inst.as_copy()?;
        let from = from.var().filter(|&var| func.vars[var].bank == Bank::Scalar && func.vars[var].pinned.is_none())?;
        Some((func.vars[to.var()?].pinned?, from))
    };
    let ((place, low), (next, high)) = ends(first).zip(ends(second))?;
    (place.bank == Bank::Scalar && place.index % 2 == 0 && next == place.plus(1)).then_some((low, high))
}

fn tied_source(inst: &Inst, destination: usize) -> Option<usize> {
    inst.operands.iter().position(|operand| operand.tie == Some(destination as u8))
}

/// The points at which an operand holds its registers, with room for a copy to or from them.
fn reserved_points(inst: &Inst, number: u32, index: usize) -> (u32, u32) {
    let (start, end) = match inst.operands.at(index) {
        _ if index >= inst.def_count() => (BEFORE, MIDDLE),
        def if def.early => (EARLY, POINTS),
        _ => (MIDDLE, POINTS),
    };
    (number * POINTS + start, number * POINTS + end)
}

impl Groups {
    /// Each variable alone. Those that nothing mentions any more, often the most, share a first group that is empty.
    fn singles(func: &Function, live: &Liveness) -> Groups {
        let group =
            |bank, whole_wave, slots, members| Group { slots, members, bank, whole_wave, alignment: 1, phase: 0 };
        // Each tuple adds a group.
        let mut groups = Vec::with_capacity(func.vars.len() * 3 / 2);
        groups.push(group(Bank::Scalar, false, SmallVec::new(), SmallVec::new()));
        let mut membership = vec![GroupSlot { group: 0, slot: 0 }; func.vars.len()];
        for ((var, data), range) in func.vars.iter().zip(&live.ranges).filter(|(_, range)| !range.is_empty()) {
            membership[var.index()].group = groups.len() as u32;
            let (slots, members) = (SmallVec::from_buf([copy_range(range)]), SmallVec::from_buf_and_len([var; 4], 1));
            groups.push(group(data.bank, data.whole_wave, slots, members));
        }
        Groups { groups, membership, fixups: Vec::new(), empties_wide_loads: false }
    }

    /// Puts an operand, and the source tied to it, in consecutive registers.
    fn gather_operand(&mut self, func: &Function, live: &Liveness, inst: &Inst, number: u32, index: u8) {
        let operand = inst.operands.at(usize::from(index));
        let Some(first) = operand.vars().next() else { return };
        let (bank, width) = (func.vars[first].bank, operand.words.len());
        let alignment = tuple_alignment(&func.target, bank, width);
        let tied = tied_source(inst, index.into());
        if tied.is_none() && self.is_in_order(operand, alignment) {
            return;
        }
        let (_, end) = reserved_points(inst, number, index.into());
        let is_emptied = self.empties_wide_loads
            && bank == Bank::Scalar
            && width >= WIDE_LOAD
            && usize::from(index) < inst.def_count();
        let moves_out = |var: Var| {
            is_emptied && live.ranges[var.index()].last().is_some_and(|last| last.end > end + LONG_LIFE * POINTS)
        };
        if tied.is_none() && !is_emptied && self.gather_singles(func, operand, end, alignment) {
            return;
        }

        // Reserving every dword first means that a copy can always be made for one that does not fit.
        let mut dwords: SmallVec<[(u8, u8, Var); 8]> = SmallVec::new();
        let mut slots: SmallVec<[Range; 1]> = (0..width).map(|_| Range::new()).collect();
        for index in tied.into_iter().chain([usize::from(index)]) {
            let (start, end) = reserved_points(inst, number, index);
            for (word, var) in inst.operands.at(index).words.iter().enumerate() {
                let (is_early, apart) =
                    (Some(index) == tied && writes_early(inst, index), Var::new(self.membership.len() + word));
                let Some(var) = var.var() else {
                    slots[word].extend(is_early.then_some(Segment { start, end, value: apart }));
                    continue;
                };
                // A source that another operand also reads must not be mistaken for its stand-in.
                let value = live.value_at(var, start);
                let others = inst.operands.iter().enumerate().skip(inst.def_count()).filter(|other| other.0 != index);
                let is_shared =
                    is_early && others.flat_map(|other| other.1.vars()).any(|var| live.value_at(var, start) == value);
                let value = if is_shared { apart } else { value };
                slots[word].push(Segment { start, end, value });
                dwords.push((index as u8, word as u8, var));
            }
        }
        let mut origin = GroupSlot { group: self.groups.len() as u32, slot: 0 };
        let whole_wave = func.vars[first].whole_wave;
        self.groups.push(Group { slots, members: SmallVec::new(), bank, whole_wave, alignment, phase: 0 });

        for (operand, word, var) in dwords {
            let wanted = GroupSlot { slot: origin.slot + i32::from(word), ..origin };
            let joined = func.vars[var].pinned.is_none()
                && !moves_out(var)
                && self.join(wanted, self.membership[var.index()], CHAIN_LIMIT);
            if joined {
                let at = self.membership[var.index()];
                origin = GroupSlot { slot: at.slot - i32::from(word), ..at };
            } else {
                let stand_in = Var::new(self.membership.len());
                self.membership.push(wanted);
                self.groups[wanted.group as usize].members.push(stand_in);
                self.fixups.push(Fixup { number, operand, word, stand_in });
            }
        }
    }

    /// The short way for most tuples, whose dwords are each alone in a group and alive in one stretch. No copy can be
    /// needed then, so the first one's group takes in the others. Tells whether that was the case.
    fn gather_singles(&mut self, func: &Function, operand: OperandRef, end: u32, alignment: u8) -> bool {
        let Some(first) = operand.words[0].var() else { return false };
        let kind = |var: Var| (func.vars[var].bank, func.vars[var].whole_wave, func.vars[var].pinned);
        let wanted = (func.vars[first].bank, func.vars[first].whole_wave, None);
        let is_single = |(at, word): (usize, &Word)| {
            word.var().is_some_and(|var| {
                let group = &self.groups[self.membership[var.index()].group as usize];
                let is_alone = matches!((&group.members[..], &group.slots[..]), ([_], [range]) if range.len() == 1);
                is_alone && kind(var) == wanted && !operand.words[..at].contains(word)
            })
        };
        if !operand.words.iter().enumerate().all(is_single) {
            return false;
        }
        let (mut slots, kept) = (SmallVec::with_capacity(operand.words.len()), self.membership[first.index()].group);
        for (var, slot) in operand.vars().zip(0..) {
            let single = &mut self.groups[self.membership[var.index()].group as usize];
            let segment = single.slots[0][0];
            single.slots.clear();
            single.members.clear();
            slots.push(copy_range(&[Segment { end: segment.end.max(end), ..segment }]));
            self.membership[var.index()] = GroupSlot { group: kept, slot };
        }
        let group = &mut self.groups[kept as usize];
        (group.slots, group.alignment) = (slots, alignment);
        operand.vars().for_each(|var| group.members.push(var));
        true
    }

    fn pair_up(&mut self, low: Var, high: Var) {
        let [low, high] = [low, high].map(|var| self.membership[var.index()]);
        let is_single = |at: GroupSlot| self.groups[at.group as usize].slots.len() == 1;
        if is_single(low) && is_single(high) && self.join(GroupSlot { slot: 1, ..low }, high, 2) {
            self.groups[low.group as usize].alignment = 2;
        }
    }

    fn is_in_order(&self, operand: OperandRef, alignment: u8) -> bool {
        let Some(first) = operand.words[0].var().map(|var| self.membership[var.index()]) else { return false };
        let group = &self.groups[first.group as usize];
        let in_place = |(offset, word): (usize, &Word)| {
            word.var().is_some_and(|var| {
                self.membership[var.index()] == GroupSlot { slot: first.slot + offset as i32, ..first }
            })
        };
        group.alignment >= alignment
            && (i32::from(group.phase) + first.slot) & i32::from(alignment - 1) == 0
            && operand.words.iter().enumerate().all(in_place)
    }

    /// Makes two slots one register, if their groups allow it.
    fn join(&mut self, a: GroupSlot, b: GroupSlot, limit: usize) -> bool {
        if a.group == b.group {
            return a == b;
        }
        // The group that starts lower absorbs the other; failing that the larger, which has more to renumber.
        let size = |at: GroupSlot| (at.slot, self.groups[at.group as usize].members.len());
        let (keep, drop) = if size(a) >= size(b) { (a, b) } else { (b, a) };
        let shift = (keep.slot - drop.slot) as usize;
        let (kept, dropped) = (&self.groups[keep.group as usize], &self.groups[drop.group as usize]);
        let width = kept.slots.len().max(shift + dropped.slots.len());
        let dropped_phase = dropped.phase.wrapping_sub(shift as u8) & (dropped.alignment - 1);
        let common = kept.alignment.min(dropped.alignment);
        if (kept.bank, kept.whole_wave) != (dropped.bank, dropped.whole_wave)
            || width > limit.max(kept.slots.len()).max(dropped.slots.len())
            || (kept.phase ^ dropped_phase) & (common - 1) != 0
            || kept.slots[shift..].iter().zip(&dropped.slots).any(|(a, b)| interfere(a, b))
        {
            return false;
        }

        let dropped = &mut self.groups[drop.group as usize];
        let (slots, members) = (std::mem::take(&mut dropped.slots), std::mem::take(&mut dropped.members));
        let dropped_alignment = dropped.alignment;
        let kept = &mut self.groups[keep.group as usize];
        if dropped_alignment > kept.alignment {
            (kept.alignment, kept.phase) = (dropped_alignment, dropped_phase);
        }
        kept.slots.resize_with(width, Range::new);
        for (slot, range) in kept.slots[shift..].iter_mut().zip(slots) {
            unite(slot, range);
        }
        for &member in &members {
            let at = &mut self.membership[member.index()];
            *at = GroupSlot { group: keep.group, slot: at.slot + shift as i32 };
            kept.members.push(member);
        }
        true
    }
}

/// Whether an instruction may write a tied register while it still reads the other sources.
fn writes_early(inst: &Inst, tied: usize) -> bool {
    let is_slow = |op: Op| op.is(Traits::WMMA) || op.name().contains("_sr_pk_fp4_");
    matches!(inst.opcode, Opcode::InlineAsm(_))
        || inst.operands.at(tied).words.len() > 2
        || inst.op().is_some_and(is_slow)
}

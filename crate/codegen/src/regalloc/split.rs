//! Splits the live range of a group that no registers can hold for all of its life.
//!
//! Tuples leave gaps that are too short for anything. Such a group takes the registers that stay free the longest, and
//! is copied to others just before they are needed. Only a group that lives within one block, under one exec mask, is
//! split, so no edge needs a copy and no lane is left behind.

use super::coalesce::Group;
use super::matrix::RegisterMatrix;
use crate::analysis::liveness::{Liveness, POINTS};
use crate::mir::Function;

/// From an instruction on, a group lies at another base.
#[derive(Clone, Copy)]
pub struct Cut {
    pub number: u32,
    pub group: u32,
    pub base: u16,
}

/// The points at which a block starts or exec changes.
pub struct Boundaries(Vec<u32>);

impl Boundaries {
    pub fn of(func: &Function, live: &Liveness) -> Boundaries {
        let is_boundary = |&number: &usize| {
            let (id, block) = live.numbered[number - 1];
            live.numbered.get(number).is_none_or(|next| next.1 != block) || func.insts[id].writes_exec()
        };
        let later = (1..=live.numbered.len()).filter(is_boundary).map(|number| number as u32 * POINTS);
        Boundaries([0].into_iter().chain(later).collect())
    }

    pub fn enclose(&self, group: &Group) -> bool {
        let Some((start, end)) = group.hull() else { return false };
        self.0.get(self.0.partition_point(|&point| point < start)).is_some_and(|&next| next > end)
    }
}

/// Takes registers for one piece after another, and returns each one's first instruction and base.
pub fn take_in_pieces(group: &Group, bases: &[u16], matrix: &mut RegisterMatrix) -> Option<Vec<(u32, u16)>> {
    let (mut from, mut pieces) = (group.hull()?.0, Vec::new());
    loop {
        let segments = || {
            let slots = group.slots.iter().enumerate();
            slots.flat_map(|(slot, range)| {
                range.iter().filter(|it| it.end > from).map(move |it| (slot, it.start.max(from), it.end))
            })
        };
        let reach = |base: u16| {
            let conflicts =
                segments().filter_map(|(slot, start, end)| matrix.first_taken(usize::from(base) + slot, start, end));
            conflicts.min().unwrap_or(u32::MAX)
        };
        let (reach, base) = bases.iter().rev().map(|&base| (reach(base), base)).max_by_key(|choice| choice.0)?;
        // The copies come at the first point of an instruction, where both pieces hold their registers.
        let cut = reach.saturating_sub(1) / POINTS * POINTS;
        if cut <= from {
            return None;
        }
        for (slot, start, end) in segments().filter(|&(_, start, _)| start < cut) {
            matrix.take(usize::from(base) + slot, start, end.min(cut + 1));
        }
        pieces.push((from / POINTS, base));
        if reach == u32::MAX {
            return Some(pieces);
        }
        from = cut;
    }
}

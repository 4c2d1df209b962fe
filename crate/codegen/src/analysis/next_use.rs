//! How soon a variable is read again, for a spiller that evicts the one that can wait longest.
//!
//! Braun and Hack (CC 2009) find these distances by a data-flow analysis in which a loop's exits are long. We read them
//! off the layout, where a loop's blocks lie together, and take no account of which side of a branch is taken.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::liveness::{Liveness, POINTS};
use crate::mir::{Bank, Buckets, Cfg, Function, Var};

/// A use that is this many loops out is as far as any.
const MOST_EXITS: u32 = 8;

/// Comparable among the variables that are live at one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Distance {
    /// How many loops are left on the way.
    pub exits: u32,
    /// The instruction's number, as if the loop's next turn followed this one.
    pub number: usize,
}

struct Loop {
    numbers: Range<usize>,
    outer: Option<usize>,
}

pub struct NextUses<'a> {
    live: &'a Liveness,
    /// For each position in the layout, and for the end, the number of its first instruction.
    pub starts: Vec<usize>,
    uses: Buckets<u32>,
    loops: Vec<Loop>,
    innermost: Vec<Option<usize>>,
}

impl<'a> NextUses<'a> {
    /// Knows only the variables of one bank.
    pub fn new(func: &Function, live: &'a Liveness, cfg: &Cfg, bank: Bank) -> Self {
        let mut starts = vec![0];
        func.order.iter().for_each(|&block| starts.push(starts[starts.len() - 1] + func.blocks[block].insts.len()));
        let mut uses = Vec::with_capacity(2 * live.numbered.len());
        for (&(id, _), number) in live.numbered.iter().zip(0..) {
            let own = func.insts[id].use_vars().filter(|&var| func.vars[var].bank == bank);
            own.for_each(|var| uses.push((var.as_u32(), number)));
        }
        let uses = Buckets::new(func.vars.len(), &uses);
        let (mut loops, mut innermost, mut open) = (Vec::<Loop>::new(), Vec::new(), None);
        for position in 0..func.order.len() {
            while let Some(ended) = open.filter(|&index: &usize| loops[index].numbers.end <= starts[position]) {
                open = loops[ended].outer;
            }
            if let Some(end) = cfg.loop_end(position) {
                loops.push(Loop { numbers: starts[position]..starts[end], outer: open });
                open = Some(loops.len() - 1);
            }
            innermost.push(open);
        }
        NextUses { live, starts, uses, loops, innermost }
    }

    /// From the instruction `number` on, which is in the block at `position`.
    pub fn distance(&self, var: Var, position: usize, number: usize) -> Distance {
        let uses = self.uses.of(var.index());
        let first_from = |number: usize| {
            uses.get(uses.partition_point(|&at| (at as usize) < number)).map_or(usize::MAX, |&at| at as usize)
        };
        let (next, mut around, mut exits) = (first_from(number), self.innermost[position], 0);
        while let Some(Loop { numbers, outer }) =
            around.map(|index| &self.loops[index]).filter(|it| next >= it.numbers.end && exits < MOST_EXITS)
        {
            let first = first_from(numbers.start);
            if first < number && self.live.is_live_at(var, numbers.start as u32 * POINTS) {
                return Distance { exits, number: numbers.end + first - numbers.start };
            }
            (around, exits) = (*outer, exits + 1);
        }
        Distance { exits, number: next }
    }
}

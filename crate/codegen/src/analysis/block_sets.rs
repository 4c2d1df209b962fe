//! Which variables are live into and out of each block.
//!
//! Variables go 64 at a time, a bit each, backwards along the graph that their bank follows. Neighbours in number
//! mostly live in the same few blocks, and only the blocks between those are looked at.

use std::ops::Range;

use crate::mir::Buckets;

/// A bit for each variable of a batch.
pub type Set = u64;

#[derive(Clone, Copy, Default)]
pub struct Sets {
    /// Those that the block reads or writes.
    pub mentioned: Set,
    pub live_in: Set,
    pub live_out: Set,
    /// Its predecessors have yet to hear of `live_in`.
    is_stale: bool,
}

/// Blocks are named by their positions in the layout.
pub struct BlockSets {
    sets: Vec<Sets>,
    /// The first and the last block that have any.
    first: usize,
    last: usize,
}

impl BlockSets {
    pub fn new(blocks: usize) -> BlockSets {
        BlockSets { sets: vec![Sets::default(); blocks], first: usize::MAX, last: 0 }
    }

    /// A variable is exposed in a block that reads it before writing it.
    pub fn mention(&mut self, position: usize, bit: usize, is_exposed: bool) {
        let sets = &mut self.sets[position];
        sets.mentioned |= 1 << bit;
        sets.live_in |= Set::from(is_exposed) << bit;
        sets.is_stale |= is_exposed;
        (self.first, self.last) = (self.first.min(position), self.last.max(position));
    }

    /// Sweeps backwards until no loop has anything new.
    pub fn propagate(&mut self, predecessors: &Buckets<u32>) {
        let mut next_sweep = Some(self.last);
        while let Some(top) = next_sweep.take() {
            let mut position = top + 1;
            while position > self.first {
                position -= 1;
                if !std::mem::take(&mut self.sets[position].is_stale) {
                    continue;
                }
                let live_in = self.sets[position].live_in;
                for predecessor in predecessors.of(position).iter().map(|&predecessor| predecessor as usize) {
                    let sets = &mut self.sets[predecessor];
                    sets.live_out |= live_in;
                    (self.first, self.last) = (self.first.min(predecessor), self.last.max(predecessor));
                    let news = live_in & !sets.mentioned & !sets.live_in;
                    if news != 0 {
                        (sets.live_in, sets.is_stale) = (sets.live_in | news, true);
                        next_sweep = next_sweep.max((predecessor >= position).then_some(predecessor));
                    }
                }
            }
        }
    }

    /// All others have empty sets.
    pub fn reached(&self) -> Range<usize> {
        self.first.min(self.last + 1)..self.last + 1
    }

    pub fn at(&self, position: usize) -> Sets {
        self.sets.get(position).copied().unwrap_or_default()
    }

    /// Makes room for the next batch.
    pub fn clear(&mut self) {
        let reached = self.reached();
        self.sets[reached].fill(Sets::default());
        (self.first, self.last) = (usize::MAX, 0);
    }
}

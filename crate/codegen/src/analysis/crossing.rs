//! Extends live ranges from block to block.
//!
//! Variables go 64 at a time, a bit each, backwards along the graph that their bank follows. Neighbours in number
//! mostly live in the same few blocks, and only the blocks between those are looked at.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::liveness::{Liveness, POINTS, Range, Segment};
use crate::mir::{Block, Buckets, Function, Var};

/// A bit for each variable of a batch.
type Set = u64;

#[derive(Clone, Copy, Default)]
struct Sets {
    /// Those that the block reads or writes.
    mentioned: Set,
    live_in: Set,
    live_out: Set,
    /// Its predecessors have yet to hear of `live_in`.
    is_stale: bool,
}

/// Blocks are named by their positions in the layout.
struct Crossing<'a> {
    /// Each block's first point, and then the end of the last.
    starts: &'a [u32],
    values: &'a [Var],
    positions: SecondaryMap<Block, u32>,
    sets: Vec<Sets>,
}

type Predecessors = Buckets<u32>;

/// `exposed` are the variables that some block reads before it writes them, in order, and `values` is what each one holds.
pub fn extend(
    live: &mut Liveness,
    func: &Function,
    starts: &[u32],
    branches: &[(Block, Block)],
    values: &[Var],
    exposed: &[Var],
) {
    let mut positions = SecondaryMap::with_default(u32::MAX);
    positions.resize(func.blocks.len());
    func.order.iter().zip(0..).for_each(|(&block, position)| positions[block] = position);
    let mut crossing = Crossing { starts, values, positions, sets: vec![Sets::default(); func.order.len()] };
    let mut vars = Vec::with_capacity(exposed.len());
    for follows_lanes in [true, false] {
        vars.clear();
        vars.extend(exposed.iter().filter(|&&var| func.follows_lanes(var) == follows_lanes));
        if vars.is_empty() {
            continue;
        }
        let lane_edges = |&from: &Block| func.blocks[from].logical_successors.iter().map(move |&to| (from, to));
        let predecessors = match follows_lanes {
            true => crossing.predecessors(func.order.iter().flat_map(lane_edges)),
            false => crossing.predecessors(branches.iter().copied()),
        };
        for batch in vars.chunks(Set::BITS as usize) {
            let mentions = crossing.note_mentions(live, batch);
            let blocks = crossing.propagate(&predecessors, mentions);
            crossing.rebuild_ranges(live, batch, blocks);
        }
    }
}

fn members(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}

impl Crossing<'_> {
    fn predecessors(&self, edges: impl Iterator<Item = (Block, Block)>) -> Predecessors {
        let mut pairs = Vec::with_capacity(2 * self.sets.len());
        edges
            .filter(|&(_, to)| self.positions[to] != u32::MAX)
            .for_each(|(from, to)| pairs.push((self.positions[to], self.positions[from])));
        Buckets::new(self.sets.len(), &pairs)
    }

    /// Returns the first and the last block that mention any.
    fn note_mentions(&mut self, live: &Liveness, batch: &[Var]) -> (usize, usize) {
        let (mut first, mut last) = (usize::MAX, 0);
        for (bit, var) in batch.iter().enumerate() {
            for segment in &live.ranges[var.index()] {
                let position = self.positions[live.numbered[(segment.start / POINTS) as usize].1] as usize;
                let sets = &mut self.sets[position];
                sets.mentioned |= 1 << bit;
                if segment.start == self.starts[position] {
                    (sets.live_in, sets.is_stale) = (sets.live_in | 1 << bit, true);
                }
                (first, last) = (first.min(position), last.max(position));
            }
        }
        (first, last)
    }

    /// Sweeps backwards until no loop has anything new, and returns the blocks that it reached.
    fn propagate(
        &mut self,
        predecessors: &Predecessors,
        (mut first, mut last): (usize, usize),
    ) -> std::ops::Range<usize> {
        let mut next_sweep = Some(last);
        while let Some(top) = next_sweep.take() {
            let mut position = top + 1;
            while position > first {
                position -= 1;
                if !std::mem::take(&mut self.sets[position].is_stale) {
                    continue;
                }
                let live_in = self.sets[position].live_in;
                for predecessor in predecessors.of(position).iter().map(|&predecessor| predecessor as usize) {
                    let sets = &mut self.sets[predecessor];
                    sets.live_out |= live_in;
                    (first, last) = (first.min(predecessor), last.max(predecessor));
                    let news = live_in & !sets.mentioned & !sets.live_in;
                    if news != 0 {
                        (sets.live_in, sets.is_stale) = (sets.live_in | news, true);
                        next_sweep = next_sweep.max((predecessor >= position).then_some(predecessor));
                    }
                }
            }
        }
        first..last + 1
    }

    /// Weaves the blocks that each variable passes through into the segments that it has, and clears the sets.
    fn rebuild_ranges(&mut self, live: &mut Liveness, batch: &[Var], blocks: std::ops::Range<usize>) {
        let own: Vec<Range> = batch.iter().map(|var| std::mem::take(&mut live.ranges[var.index()])).collect();
        let mut own: Vec<&[Segment]> = own.iter().map(Range::as_slice).collect();
        let (mut passing, mut passing_since): (Set, _) = (0, [0; Set::BITS as usize]);
        for position in blocks.start..=blocks.end {
            let sets = if position < blocks.end { std::mem::take(&mut self.sets[position]) } else { Sets::default() };
            let (start, passes) = (self.starts[position], sets.live_out & !sets.mentioned);
            for bit in members(passing & !passes) {
                let segment = Segment { start: passing_since[bit], end: start, value: self.values[batch[bit].index()] };
                append(&mut live.ranges[batch[bit].index()], segment);
            }
            members(passes & !passing).for_each(|bit| passing_since[bit] = start);
            passing = passes;
            for bit in members(sets.mentioned) {
                let (range, end) = (&mut live.ranges[batch[bit].index()], self.starts[position + 1]);
                while let Some((&segment, rest)) = own[bit].split_first().filter(|(segment, _)| segment.start < end) {
                    append(range, segment);
                    own[bit] = rest;
                }
                if let Some(last) = range.last_mut().filter(|_| sets.live_out >> bit & 1 != 0) {
                    last.end = end;
                }
            }
        }
    }
}

fn append(range: &mut Range, segment: Segment) {
    match range.last_mut() {
        _ if segment.start == segment.end => {}
        Some(last) if last.end == segment.start && last.value == segment.value => last.end = segment.end,
        _ => range.push(segment),
    }
}

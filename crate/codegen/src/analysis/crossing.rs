//! Extends live ranges from block to block.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::block_sets::{BlockSets, Set};
use super::liveness::{Liveness, POINTS, Range, Segment};
use crate::mir::{Block, Buckets, Function, Var};

/// Blocks are named by their positions in the layout.
struct Crossing<'a> {
    /// Each block's first point, and then the end of the last.
    starts: &'a [u32],
    values: &'a [Var],
    positions: SecondaryMap<Block, u32>,
    sets: BlockSets,
}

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
    let mut crossing = Crossing { starts, values, positions, sets: BlockSets::new(func.order.len()) };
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
            crossing.note_mentions(live, batch);
            crossing.sets.propagate(&predecessors);
            crossing.rebuild_ranges(live, batch);
            crossing.sets.clear();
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
    fn predecessors(&self, edges: impl Iterator<Item = (Block, Block)>) -> Buckets<u32> {
        let mut pairs = Vec::with_capacity(2 * self.starts.len());
        edges
            .filter(|&(_, to)| self.positions[to] != u32::MAX)
            .for_each(|(from, to)| pairs.push((self.positions[to], self.positions[from])));
        Buckets::new(self.starts.len(), &pairs)
    }

    fn note_mentions(&mut self, live: &Liveness, batch: &[Var]) {
        for (bit, var) in batch.iter().enumerate() {
            for segment in &live.ranges[var.index()] {
                let position = self.positions[live.numbered[(segment.start / POINTS) as usize].1] as usize;
                self.sets.mention(position, bit, segment.start == self.starts[position]);
            }
        }
    }

    /// Weaves the blocks that each variable passes through into the segments that it has.
    fn rebuild_ranges(&self, live: &mut Liveness, batch: &[Var]) {
        // A range keeps its memory, and its old segments wait here, end to end.
        let (mut old, mut next) = (Vec::with_capacity(3 * batch.len()), [const { 0..0 }; Set::BITS as usize]);
        for (var, next) in batch.iter().zip(&mut next) {
            let range = &mut live.ranges[var.index()];
            *next = old.len()..old.len() + range.len();
            old.extend_from_slice(range);
            range.clear();
        }
        let (mut passing, mut passing_since): (Set, _) = (0, [0; Set::BITS as usize]);
        let blocks = self.sets.reached();
        for position in blocks.start..=blocks.end {
            let sets = self.sets.at(position);
            let (start, passes) = (self.starts[position], sets.live_out & !sets.mentioned);
            for bit in members(passing & !passes) {
                let segment = Segment { start: passing_since[bit], end: start, value: self.values[batch[bit].index()] };
                append(&mut live.ranges[batch[bit].index()], segment);
            }
            members(passes & !passing).for_each(|bit| passing_since[bit] = start);
            passing = passes;
            for bit in members(sets.mentioned) {
                let (range, end) = (&mut live.ranges[batch[bit].index()], self.starts[position + 1]);
                while let Some(&segment) = old[next[bit].clone()].first().filter(|segment| segment.start < end) {
                    append(range, segment);
                    next[bit].start += 1;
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

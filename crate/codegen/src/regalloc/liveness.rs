//! Live ranges over the numbered instructions of the layout.
//!
//! Each variable is traced backwards from its uses, along the graph that its bank follows.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use crate::mir::{Block, Function, InstId, Var, Word};

/// Each instruction has four points, so that copies around it and early destinations have a place.
pub const POINTS: u32 = 4;
/// Where a copy made for a source starts.
pub const BEFORE: u32 = 0;
pub const EARLY: u32 = 1;
/// Where sources end and destinations start.
pub const MIDDLE: u32 = 2;

/// Points `start..end`, during which a register holds what `value` was given.
///
/// Copies keep `value`, so a variable does not interfere with its own copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    pub start: u32,
    pub end: u32,
    pub value: Var,
}

/// Disjoint segments in order.
pub type Range = SmallVec<[Segment; 2]>;

pub struct Liveness {
    pub ranges: Vec<Range>,
    /// The instructions by number, each with its block.
    pub numbered: Vec<(InstId, Block)>,
    /// Variables that some path reads before anything wrote them.
    pub unset: Vec<Var>,
}

impl Liveness {
    pub fn compute(func: &Function) -> Liveness {
        let mut live =
            Liveness { ranges: vec![Range::new(); func.vars.len()], numbered: Vec::new(), unset: Vec::new() };
        let mut spans: SecondaryMap<Block, (u32, u32)> = SecondaryMap::new();
        let mut values: Vec<Var> = func.vars.keys().collect();
        let mut exposed = Vec::new();
        for &block in &func.order {
            let start = live.points();
            live.scan_block(func, block, &mut values, &mut exposed);
            spans[block] = (start, live.points());
        }
        exposed.sort_unstable();
        live.extend_across_blocks(func, &spans, &values, &exposed);
        live
    }

    pub fn points(&self) -> u32 {
        self.numbered.len() as u32 * POINTS
    }

    pub fn is_live_at(&self, var: Var, point: u32) -> bool {
        let range = &self.ranges[var.index()];
        range.get(range.partition_point(|segment| segment.end <= point)).is_some_and(|segment| segment.start <= point)
    }

    /// What `var` holds at a point where it is live.
    pub fn value_at(&self, var: Var, point: u32) -> Var {
        let range = &self.ranges[var.index()];
        range.get(range.partition_point(|segment| segment.end <= point)).map_or(var, |segment| segment.value)
    }

    fn scan_block(&mut self, func: &Function, block: Block, values: &mut [Var], exposed: &mut Vec<(Var, Block)>) {
        let block_start = self.points();
        for &id in &func.blocks[block].insts {
            let (inst, at) = (&func.insts[id], self.points());
            self.numbered.push((id, block));
            for var in inst.use_vars() {
                let range = &mut self.ranges[var.index()];
                match range.last_mut() {
                    Some(last) if last.start >= block_start => last.end = at + MIDDLE,
                    _ => {
                        range.push(Segment { start: block_start, end: at + MIDDLE, value: values[var.index()] });
                        exposed.push((var, block));
                    }
                }
            }
            let copied = match inst.as_copy() {
                Some((Word::Var(to), Word::Var(from))) if is_plain_copy(func, to, from) => Some(values[from.index()]),
                _ => None,
            };
            for def in inst.defs() {
                for var in def.vars() {
                    let value = copied.unwrap_or(var);
                    if !func.vars[var].merged {
                        values[var.index()] = value;
                    }
                    let start = at + if def.early { EARLY } else { MIDDLE };
                    self.ranges[var.index()].push(Segment { start, end: at + MIDDLE + 1, value });
                }
            }
        }
    }

    fn extend_across_blocks(
        &mut self,
        func: &Function,
        spans: &SecondaryMap<Block, (u32, u32)>,
        values: &[Var],
        exposed: &[(Var, Block)],
    ) {
        let graphs = Predecessors::of(func);
        let mut live_out: SecondaryMap<Block, Option<Var>> = SecondaryMap::new();
        let (mut work, mut through) = (Vec::new(), Vec::new());
        for uses in exposed.chunk_by(|a, b| a.0 == b.0) {
            let var = uses[0].0;
            let predecessors = if func.follows_lanes(var) { &graphs.logical } else { &graphs.linear };
            let range = &mut self.ranges[var.index()];
            work.extend(uses.iter().map(|&(_, block)| block));
            while let Some(block) = work.pop() {
                if block == func.order[0] {
                    self.unset.push(var);
                }
                for &predecessor in &predecessors[block] {
                    if live_out[predecessor].replace(var) == Some(var) {
                        continue;
                    }
                    let (start, end) = spans[predecessor];
                    let before = range.partition_point(|segment| segment.start < end);
                    match range[..before].last_mut() {
                        Some(last) if last.start >= start => last.end = end,
                        _ => {
                            through.push(Segment { start, end, value: values[var.index()] });
                            work.push(predecessor);
                        }
                    }
                }
            }
            range.extend(through.drain(..).filter(|segment| segment.start < segment.end));
            range.sort_unstable_by_key(|segment| segment.start);
            range.dedup_by(|next, last| {
                let joins = last.end == next.start && last.value == next.value;
                if joins {
                    last.end = next.end;
                }
                joins
            });
        }
    }
}

/// Whether the two hold the same bits for as long as both are live.
fn is_plain_copy(func: &Function, to: Var, from: Var) -> bool {
    let (to, from) = (&func.vars[to], &func.vars[from]);
    to.bank == from.bank && !from.merged && !to.whole_wave && !from.whole_wave
}

/// Both graphs, reversed.
pub struct Predecessors {
    pub linear: SecondaryMap<Block, SmallVec<[Block; 4]>>,
    pub logical: SecondaryMap<Block, SmallVec<[Block; 4]>>,
}

impl Predecessors {
    pub fn of(func: &Function) -> Predecessors {
        let mut graphs = Predecessors { linear: SecondaryMap::new(), logical: SecondaryMap::new() };
        for &block in &func.order {
            for successor in func.linear_successors(block) {
                graphs.linear[successor].push(block);
            }
            for &successor in &func.blocks[block].logical_successors {
                graphs.logical[successor].push(block);
            }
        }
        graphs
    }
}

/// Whether two ranges need different registers.
pub fn interfere(a: &[Segment], b: &[Segment]) -> bool {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    short.iter().any(|segment| {
        let first = long.partition_point(|other| other.end <= segment.start);
        long[first..].iter().take_while(|other| other.start < segment.end).any(|other| other.value != segment.value)
    })
}

/// Adds a range that does not interfere with `range`.
pub fn unite(range: &mut Range, mut other: Range) {
    if other.len() > range.len() {
        std::mem::swap(range, &mut other);
    }
    for mut segment in other {
        let first = range.partition_point(|other| other.end <= segment.start);
        let count = range[first..].iter().take_while(|other| other.start < segment.end).count();
        if count > 0 {
            segment.start = segment.start.min(range[first].start);
            segment.end = segment.end.max(range[first + count - 1].end);
            range.drain(first..first + count);
        }
        range.insert(first, segment);
    }
}

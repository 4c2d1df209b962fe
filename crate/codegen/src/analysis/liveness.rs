//! Live ranges over the numbered instructions of the layout.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use super::crossing;
use crate::mir::{Block, Function, Inst, InstId, Opcode, Var, Word};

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

/// Most ranges are one segment, for which `from_slice` would call `memcpy`.
#[inline]
pub fn copy_range(segments: &[Segment]) -> Range {
    match *segments {
        [only] => Range::from_buf_and_len([only; 2], 1),
        _ => Range::from_slice(segments),
    }
}

pub struct Liveness {
    pub ranges: Vec<Range>,
    /// The instructions by number, each with its block.
    pub numbered: Vec<(InstId, Block)>,
}

/// By variable.
struct Scan {
    values: Vec<Var>,
    /// Some block reads it before writing it.
    is_exposed: Vec<bool>,
    is_redefined: Vec<bool>,
}

impl Scan {
    /// Keeps a variable alive up to `end`, in the block that starts at `block_start`.
    #[inline]
    fn read(&mut self, ranges: &mut [Range], var: Var, block_start: u32, end: u32) {
        let range = &mut ranges[var.index()];
        match range.last_mut() {
            Some(last) if last.start >= block_start => last.end = end,
            _ => {
                range.push(Segment { start: block_start, end, value: self.values[var.index()] });
                self.is_exposed[var.index()] = true;
            }
        }
    }
}

impl Liveness {
    pub fn compute(func: &Function) -> Liveness {
        let count = func.order.iter().map(|&block| func.blocks[block].insts.len()).sum();
        let mut live =
            Liveness { ranges: func.vars.keys().map(|_| Range::new()).collect(), numbered: Vec::with_capacity(count) };
        let mut scan = Scan {
            values: func.vars.keys().collect(),
            is_exposed: vec![false; func.vars.len()],
            is_redefined: func.redefined_vars(),
        };
        // A phi reads each source at the end of its predecessor.
        let mut phi_sources: SecondaryMap<Block, Vec<Var>> = SecondaryMap::new();
        for (value, from) in func.order.iter().flat_map(|&block| func.phis_of(block)).flat_map(Inst::incoming) {
            phi_sources[from].extend(value.var());
        }
        // The branches are read while their block is still in the cache.
        let (mut starts, mut branches) = (vec![0], Vec::new());
        for &block in &func.order {
            let start = live.points();
            live.scan_block(func, block, &mut scan);
            let end = live.points();
            phi_sources[block].iter().for_each(|&var| scan.read(&mut live.ranges, var, start, end));
            starts.push(live.points());
            branches.extend(func.linear_successors(block).map(|successor| (block, successor)));
        }
        let exposed = func.vars.keys().filter(|var| scan.is_exposed[var.index()]).collect();
        crossing::extend(&mut live, func, &starts, &branches, &scan.values, exposed);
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

    fn scan_block(&mut self, func: &Function, block: Block, scan: &mut Scan) {
        let block_start = self.points();
        let (ids, ranges) = (&func.blocks[block].insts, self.ranges.as_mut_slice());
        self.numbered.extend(ids.iter().map(|&id| (id, block)));
        for (&id, number) in ids.iter().zip(0..) {
            let (inst, at) = (&func.insts[id], block_start + number * POINTS);
            if inst.opcode != Opcode::Phi {
                inst.use_vars().for_each(|var| scan.read(ranges, var, block_start, at + MIDDLE));
            }
            let copied = match inst.as_copy() {
                Some((Word::Var(to), Word::Var(from)))
                    if is_plain_copy(func, to, from) && !scan.is_redefined[from.index()] =>
                {
                    Some(scan.values[from.index()])
                }
                _ => None,
            };
            for def in inst.defs() {
                for var in def.vars() {
                    let value = copied.unwrap_or(var);
                    if !scan.is_redefined[var.index()] {
                        scan.values[var.index()] = value;
                    }
                    let start = at + if def.early { EARLY } else { MIDDLE };
                    ranges[var.index()].push(Segment { start, end: at + MIDDLE + 1, value });
                }
            }
        }
    }
}

/// Whether the two hold the same bits for as long as both are live.
fn is_plain_copy(func: &Function, to: Var, from: Var) -> bool {
    let (to, from) = (&func.vars[to], &func.vars[from]);
    to.bank == from.bank && !to.whole_wave && !from.whole_wave
}

/// Whether two ranges need different registers.
pub fn interfere(a: &[Segment], b: &[Segment]) -> bool {
    let ends_before = |a: &[Segment], b: &[Segment]| a.last().zip(b.first()).is_none_or(|(a, b)| a.end <= b.start);
    if ends_before(a, b) || ends_before(b, a) {
        return false;
    }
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
    for mut segment in other.iter().copied() {
        if range.last().is_none_or(|last| last.end <= segment.start) {
            range.push(segment);
            continue;
        }
        let first = range.partition_point(|other| other.end <= segment.start);
        let count = range[first..].iter().take_while(|other| other.start < segment.end).count();
        if count > 0 {
            segment.start = segment.start.min(range[first].start);
            segment.end = segment.end.max(range[first + count - 1].end);
            range[first] = segment;
            if count > 1 {
                range.drain(first + 1..first + count);
            }
        } else {
            range.insert(first, segment);
        }
    }
}

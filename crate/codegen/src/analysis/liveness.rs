//! Live ranges over the numbered instructions of the layout.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::crossing;
use crate::mir::{Block, Buckets, Function, Inst, InstId, Opcode, Var, Word};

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

#[derive(Clone, Copy)]
struct VarScan {
    is_redefined: bool,
    /// Some block reads it before writing it.
    is_exposed: bool,
}

/// By variable.
struct Scan {
    vars: Vec<VarScan>,
    values: Vec<Var>,
    ranges: Vec<Range>,
}

impl Scan {
    /// Keeps a variable alive up to `end`, in the block that starts at `block_start`.
    #[inline]
    fn read(&mut self, var: Var, block_start: u32, end: u32) {
        let range = &mut self.ranges[var.index()];
        match range.last_mut() {
            Some(last) if last.start >= block_start => last.end = end,
            _ => {
                range.push(Segment { start: block_start, end, value: self.values[var.index()] });
                self.vars[var.index()].is_exposed = true;
            }
        }
    }

    #[inline]
    fn write(&mut self, var: Var, segment: Segment) {
        if !self.vars[var.index()].is_redefined {
            self.values[var.index()] = segment.value;
        }
        self.ranges[var.index()].push(segment);
    }

    fn block(&mut self, func: &Function, block: Block, block_start: u32) {
        for (number, inst) in func.insts_of(block).enumerate() {
            let at = block_start + number as u32 * POINTS;
            if !matches!(inst.opcode, Opcode::Phi) {
                inst.use_vars().for_each(|var| self.read(var, block_start, at + MIDDLE));
            }
            let copied = match inst.as_copy() {
                Some((Word::Var(to), Word::Var(from)))
                    if is_plain_copy(func, to, from) && !self.vars[from.index()].is_redefined =>
                {
                    Some(self.values[from.index()])
                }
                _ => None,
            };
            for def in inst.defs() {
                let (start, end) = (at + if def.early { EARLY } else { MIDDLE }, at + MIDDLE + 1);
                def.vars().for_each(|var| self.write(var, Segment { start, end, value: copied.unwrap_or(var) }));
            }
        }
    }
}

impl Liveness {
    pub fn compute(func: &Function) -> Liveness {
        let var_scan = |is_redefined| VarScan { is_redefined, is_exposed: false };
        let mut scan = Scan {
            vars: func.redefined_vars().into_iter().map(var_scan).collect(),
            values: (0..func.vars.len() as u32).map(Var::from_u32).collect(),
            ranges: (0..func.vars.len()).map(|_| Range::new()).collect(),
        };
        // A phi reads each source at the end of its predecessor.
        let mut phi_sources = Vec::new();
        func.order.iter().flat_map(|&block| func.phis_of(block)).flat_map(Inst::incoming).for_each(|(value, from)| {
            value.var().inspect(|&var| phi_sources.push((from.as_u32(), var)));
        });
        let phi_sources = Buckets::new(func.blocks.len(), &phi_sources);

        let mut numbered = Vec::with_capacity(func.order.iter().map(|&block| func.blocks[block].insts.len()).sum());
        let (mut starts, mut branches) =
            (Vec::with_capacity(func.order.len() + 1), Vec::with_capacity(2 * func.order.len()));
        for &block in &func.order {
            let start = numbered.len() as u32 * POINTS;
            numbered.extend(func.blocks[block].insts.iter().map(|&id| (id, block)));
            scan.block(func, block, start);
            phi_sources.of(block.index()).iter().for_each(|&var| scan.read(var, start, numbered.len() as u32 * POINTS));
            starts.push(start);
            // The branches are read while their block is still in the cache.
            func.linear_successors(block).for_each(|successor| branches.push((block, successor)));
        }
        let mut live = Liveness { ranges: scan.ranges, numbered };
        starts.push(live.points());
        let exposed = scan.vars.iter().zip(0..).filter(|(data, _)| data.is_exposed).map(|(_, var)| Var::from_u32(var));
        let exposed: Vec<Var> = exposed.collect();
        if !exposed.is_empty() {
            crossing::extend(&mut live, func, &starts, &branches, &scan.values, &exposed);
        }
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

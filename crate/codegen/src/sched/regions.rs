//! Cuts blocks into the stretches within which instructions may move.

use std::ops::Range;

use gfxc_isa::{Traits, op};

use super::cost::Places;
use super::directives;
use crate::mir::{Block, Flags, Function, Inst, InstId, Opcode};

/// Fewer instructions are not worth ordering.
const SHORTEST: usize = 3;

pub struct Region {
    pub block: Block,
    pub range: Range<usize>,
    /// The number of its first instruction in the whole layout.
    pub first: usize,
}

impl Region {
    pub fn ids<'a>(&self, func: &'a Function) -> &'a [InstId] {
        &func.blocks[self.block].insts[self.range.clone()]
    }

    pub fn numbers(&self) -> Range<usize> {
        self.first..self.first + self.range.len()
    }
}

/// Those of the wanted blocks, in the order of the layout.
pub fn find_regions(func: &Function, places: Places, is_wanted: &dyn Fn(Block) -> bool) -> Vec<Region> {
    let (mut regions, mut first) = (Vec::new(), 0);
    for &block in &func.order {
        let length = func.blocks[block].insts.len();
        if length >= SHORTEST && is_wanted(block) {
            for_each_movable_range(func, block, places, |range| {
                regions.extend((range.len() >= SHORTEST).then(|| Region { block, first: first + range.start, range }));
            });
        }
        first += length;
    }
    regions
}

fn is_immovable(func: &Function, inst: &Inst, places: Places) -> bool {
    let is_pinned = |var| func.vars[var].pinned.is_some();
    match inst.opcode {
        Opcode::Copy => places.is_none() && inst.use_vars().any(is_pinned),
        Opcode::Real(
            op::S_SETPRIO | op::S_ENDPGM | op::S_TRAP | op::S_MEMTIME | op::S_MEMREALTIME | op::S_GETREG_B32,
        ) => true,
        Opcode::Real(_) => inst.writes_exec() || inst.branch_target().is_some(),
        // What it destroys is known to the allocator, but not to the graph.
        Opcode::InlineAsm(_) => inst.flags.contains(Flags::EFFECT) || places.is_some(),
        Opcode::Phi | Opcode::Inputs | Opcode::Call(_) | Opcode::Leave | Opcode::ReturnToEpilog => true,
        _ => directives::stops_all(inst),
    }
}

fn for_each_movable_range(func: &Function, block: Block, places: Places, mut visit: impl FnMut(Range<usize>)) {
    let (mut start, mut condition_set, mut follows_gws) = (0, 0, false);
    for (at, inst) in func.insts_of(block).enumerate() {
        // A GWS instruction and its wait must stay together.
        let is_gws = inst.op().is_some_and(|op| op.is(Traits::GDS_ONLY));
        let reads_condition = func.reads_condition(inst);
        if std::mem::replace(&mut follows_gws, is_gws) || is_gws || is_immovable(func, inst, places) {
            visit(start..if reads_condition { condition_set } else { at });
            start = at + 1;
        } else if reads_condition && condition_set < start {
            start = at + 1;
        }
        if !reads_condition && func.sets_condition(inst) {
            condition_set = at;
        }
    }
    visit(start..func.blocks[block].insts.len());
}

//! Orders instructions for few registers, and then spends the registers that occupancy leaves on latency.
//!
//! A block is cut into regions at whatever changes exec or is otherwise immovable. Each region first gets the order
//! with the lowest pressure among a few cheap ones. The function's peak then fixes an occupancy, and within that,
//! loads move up so that one wait serves many.

mod graph;
mod hoist;
mod order;

use std::ops::Range;

use crate::analysis::pressure;
use cranelift_entity::EntityRef;
use gfxc_isa::{Features, Target, op};

use crate::analysis::liveness::{Liveness, POINTS};
use crate::mir::{Bank, Block, Flags, Function, Inst, Opcode};
use graph::Graph;

/// Left free for the holes that tuples leave.
const MARGIN: i32 = 2;

pub struct Limits {
    /// SGPRs and VGPRs.
    pub registers: [u16; 2],
    /// The VGPRs that cost no save.
    pub free_vgprs: u16,
    /// The occupancy that LDS and the attributes allow.
    pub waves: u32,
}

struct Region {
    block: Block,
    range: Range<usize>,
    graph: Graph,
    order: Vec<u32>,
    /// Scalar and vector pressure after each node of `order`.
    levels: Vec<[i32; 2]>,
}

pub fn schedule(func: &mut Function, limits: &Limits) {
    let live = Liveness::compute(func);
    let pressures = pressure_before_each(func, &live);
    let target = func.target;
    let carefree = vgprs_for(&target, limits.waves).min(24);
    let mut builder = graph::Builder::new(func);
    let (mut regions, mut first, mut peak) = (Vec::new(), 0, 0);
    for &block in &func.order {
        let insts = &func.blocks[block].insts;
        for range in movable_ranges(func, block) {
            let graph = builder.build(func, &insts[range.clone()], &|var| {
                live.is_live_at(var, (first + range.end) as u32 * POINTS - 1)
            });
            let (order, levels) = order::for_low_pressure(&graph, pressures[first + range.start], carefree);
            peak = levels.iter().map(|level| level[1]).fold(peak, i32::max);
            regions.push(Region { block, range, graph, order, levels });
        }
        first += insts.len();
    }

    let has_agprs = func.vars.values().any(|data| data.bank == Bank::Accum);
    let agprs = if has_agprs { pressure::peak(func, &live, Bank::Accum) as u32 } else { 0 };
    let waves = target.waves_for_vgprs(target.combined_vgprs((peak + MARGIN) as u32, agprs)).min(limits.waves);
    let shared_with_agprs = if target.has(Features::UNIFIED_VGPRS) { agprs as i32 } else { 0 };
    let [sgprs, vgprs] = limits.registers.map(i32::from);
    // A function that needs more than the free VGPRs anyway may take a few more.
    let free = i32::from(limits.free_vgprs);
    let vgprs = vgprs.min(if peak <= free { free } else { peak + peak / 8 + MARGIN });
    let room = [(sgprs - 16).min(72), (vgprs_for(&target, waves) - shared_with_agprs).min(vgprs) - MARGIN];
    for Region { block, range, graph, order, levels } in regions {
        let old = func.blocks[block].insts[range.clone()].to_vec();
        let order = hoist::batch_loads(&graph, order, &levels, room);
        let mut slots = func.blocks[block].insts[range].iter_mut();
        for node in order {
            old[graph.nodes[node as usize].insts.clone()].iter().zip(&mut slots).for_each(|(&id, slot)| *slot = id);
        }
    }
}

fn vgprs_for(target: &Target, waves: u32) -> i32 {
    target.max_vgprs(waves) as i32
}

/// Which of the two pressures a bank counts for.
fn pressure_class(bank: Bank) -> Option<usize> {
    [Bank::Scalar, Bank::Vector].iter().position(|&counted| counted == bank)
}

fn pressure_before_each(func: &Function, live: &Liveness) -> Vec<[i32; 2]> {
    let mut levels = vec![[0; 2]; live.numbered.len() + 1];
    for (var, data) in func.vars.iter() {
        let Some(class) = pressure_class(data.bank) else { continue };
        for segment in &live.ranges[var.index()] {
            levels[segment.start.div_ceil(POINTS) as usize][class] += 1;
            levels[segment.end.div_ceil(POINTS) as usize][class] -= 1;
        }
    }
    let mut sum = [0; 2];
    for level in &mut levels {
        sum = [sum[0] + level[0], sum[1] + level[1]];
        *level = sum;
    }
    levels
}

fn is_immovable(func: &Function, inst: &Inst) -> bool {
    let is_pinned = |var| func.vars[var].pinned.is_some();
    match inst.opcode {
        Opcode::Copy => inst.use_vars().any(is_pinned),
        Opcode::Real(
            op::S_SETPRIO | op::S_ENDPGM | op::S_TRAP | op::S_MEMTIME | op::S_MEMREALTIME | op::S_GETREG_B32,
        ) => true,
        Opcode::Real(_) => inst.writes_exec() || inst.branch_target().is_some(),
        Opcode::InlineAsm(_) => inst.flags.contains(Flags::EFFECT),
        Opcode::Phi | Opcode::Inputs | Opcode::Call(_) | Opcode::Leave | Opcode::ReturnToEpilog | Opcode::Fence => true,
        _ => false,
    }
}

/// The stretches of a block that are worth ordering.
fn movable_ranges(func: &Function, block: Block) -> Vec<Range<usize>> {
    let insts = &func.blocks[block].insts;
    let (mut ranges, mut start, mut condition_set) = (Vec::new(), 0, 0);
    for (at, inst) in func.insts_of(block).enumerate() {
        if is_immovable(func, inst) {
            ranges.push(start..if func.reads_condition(inst) { condition_set } else { at });
            start = at + 1;
        }
        if func.sets_condition(inst) && !func.reads_condition(inst) {
            condition_set = at;
        }
    }
    ranges.push(start..insts.len());
    ranges.retain(|range| range.len() > 2);
    ranges
}

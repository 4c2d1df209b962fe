//! Orders instructions for few registers, and then spends the registers that occupancy leaves on latency.
//!
//! A block is cut into regions at whatever changes exec or is otherwise immovable. Each region first gets the order
//! with the lowest pressure among a few cheap ones. The function's peak then fixes an occupancy. Within that, loads
//! move up in batches, and a list scheduler fills the cycles in which the wave would stall. It runs once more after
//! allocation, for the copies and reloads that have come in.
//!
//! Needs: legal operands.
//! Leaves: the same instructions in each region.

mod batches;
mod cost;
mod directives;
mod graph;
mod list;
mod order;

use std::ops::Range;

use cranelift_entity::EntityRef;
use gfxc_isa::{Features, op};

use crate::analysis::liveness::{Liveness, POINTS};
use crate::mir::{Block, Flags, Function, Inst, InstId, Opcode, PhysReg};
use cost::{Clock, Cost, Places, Results};
use graph::{Builder, CLASSES, Graph, Level, pressure_class};
use list::{Registers, Scheduler};

/// Left free for the holes that tuples leave.
const MARGIN: i32 = 2;
/// A function with no more VGPRs than this has the highest occupancy on every processor.
const CAREFREE_VGPRS: u32 = 24;

pub fn knob(name: &str, default: i32) -> i32 {
    static KNOBS: std::sync::LazyLock<Vec<(String, i32)>> = std::sync::LazyLock::new(|| {
        std::env::vars()
            .filter_map(|(name, value)| Some((name.strip_prefix("K_")?.into(), value.parse().ok()?)))
            .collect()
    });
    KNOBS.iter().find(|knob| knob.0 == name).map_or(default, |knob| knob.1)
}

pub struct Limits {
    /// SGPRs, VGPRs and AGPRs.
    pub registers: [u16; 3],
    /// The VGPRs that cost no save.
    pub free_vgprs: u16,
    /// The occupancy that LDS and the attributes allow.
    pub waves: u32,
}

struct Region {
    range: Range<usize>,
    graph: Graph,
    order: Vec<u32>,
    /// The pressure before its first node, and at each node of `order`. There is none after allocation.
    start: Level,
    levels: Vec<Level>,
}

pub fn schedule(func: &mut Function, limits: &Limits) {
    obey_directives(func);
    let live = Liveness::compute(func);
    let pressures = pressure_before_each(func, &live);
    let carefree = func.target.max_vgprs(limits.waves).min(CAREFREE_VGPRS) as i32;
    let mut builder = Builder::new(func, None);
    let (mut regions, mut first, mut peak) = (Vec::new(), 0, [0; CLASSES]);
    let mut note = |levels: &[Level]| {
        levels.iter().for_each(|level| peak = std::array::from_fn(|class| peak[class].max(level[class])));
    };
    for &block in &func.order {
        let (insts, mut of_block, mut done) = (&func.blocks[block].insts, Vec::new(), first);
        for range in movable_ranges(func, block, None) {
            let outlives = |var| live.is_live_at(var, (first + range.end) as u32 * POINTS - 1);
            let (graph, start) =
                (builder.build(func, &insts[range.clone()], &outlives), pressures[first + range.start]);
            let (order, levels) = order::for_low_pressure(&graph, start, carefree);
            note(&levels);
            note(&pressures[std::mem::replace(&mut done, first + range.end)..first + range.start]);
            of_block.push(Region { range, graph, order, start, levels });
        }
        first += insts.len();
        note(&pressures[done..first]);
        regions.push(of_block);
    }

    let room = room_for(func, limits, peak);
    for region in regions.iter_mut().flatten().filter(|_| knob("BATCH", 1) == 1) {
        if let Some(order) = batches::batch_loads(&region.graph, &region.order, &region.levels, room) {
            (region.order, region.levels) = order::measure(&region.graph, &order, region.start);
        }
    }
    hide_latencies(func, regions, None, Some(room));
}

/// Schedules on the allocated registers, which then also order their readers and writers.
pub fn schedule_again(func: &mut Function, places: &[Option<PhysReg>]) {
    if knob("AGAIN", 1) == 0 {
        return;
    }
    let mut builder = Builder::new(func, Some(places));
    let mut region = |block: Block, range: Range<usize>| {
        let graph = builder.build(func, &func.blocks[block].insts[range.clone()], &|_| false);
        Region { range, order: (0..graph.nodes.len() as u32).collect(), graph, start: [0; CLASSES], levels: Vec::new() }
    };
    let of_block = |&block: &Block| {
        movable_ranges(func, block, Some(places)).into_iter().map(|range| region(block, range)).collect()
    };
    let regions = func.order.iter().map(of_block).collect();
    hide_latencies(func, regions, Some(places), None);
}

/// The registers that can be used at the occupancy that the lowest pressure gives.
fn room_for(func: &Function, limits: &Limits, [_, vgprs, agprs]: Level) -> Level {
    let (target, [most_sgprs, most_vgprs, most_agprs]) = (&func.target, limits.registers.map(i32::from));
    let waves = target.waves_for_vgprs(target.combined_vgprs(vgprs as u32, agprs as u32)).min(limits.waves);
    let file = target.max_vgprs(waves) as i32;
    let (vector_file, accumulator_file) =
        if target.has(Features::UNIFIED_VGPRS) { ((file - agprs) / 4 * 4, agprs) } else { (file, file) };
    // A function that needs more than the free VGPRs anyway may take a few more.
    let free = i32::from(limits.free_vgprs);
    let worth_saving = if vgprs <= free { free } else { vgprs + vgprs / 8 + MARGIN };
    let vector_room = vector_file.min(most_vgprs).min(worth_saving);
    [
        (most_sgprs - 16).min(72),
        vector_room - knob("MARGIN", MARGIN) - vector_room / knob("SHARE", 1000),
        accumulator_file.min(most_agprs),
    ]
}

/// `regions` has a list for each block of the layout.
fn hide_latencies(func: &mut Function, regions: Vec<Vec<Region>>, places: Places, room: Option<Level>) {
    let (mut clock, mut results, mut depth) = (Clock::default(), Results::default(), 0);
    for (block, regions) in func.order.clone().into_iter().zip(regions) {
        // In all turns of a loop but the first, what came before it has long arrived.
        if func.blocks[block].loop_depth > std::mem::replace(&mut depth, func.blocks[block].loop_depth) {
            clock.settle();
        }
        let mut ids = std::mem::take(&mut func.blocks[block].insts);
        let pass = |ids: &[InstId], clock: &mut Clock, results: &mut Results| {
            for inst in ids.iter().map(|&id| &func.insts[id]) {
                clock.issue(func, inst, &Cost::of(func, inst, places), results);
            }
        };
        let mut done = 0;
        for Region { range, graph, order, levels, .. } in regions {
            pass(&ids[std::mem::replace(&mut done, range.end)..range.start], &mut clock, &mut results);
            let registers = room.map(|room| Registers { levels: &levels, room });
            let order =
                Scheduler::new(func, &ids[range.clone()], &graph, &order, registers).run(&mut clock, &mut results);
            reorder(&mut ids[range], &graph, &order);
        }
        pass(&ids[done..], &mut clock, &mut results);
        func.blocks[block].insts = ids;
    }
}

fn reorder(ids: &mut [InstId], graph: &Graph, order: &[u32]) {
    let ordered: Vec<InstId> =
        order.iter().flat_map(|&node| &ids[graph.nodes[node as usize].insts.clone()]).copied().collect();
    ids.copy_from_slice(&ordered);
}

fn obey_directives(func: &mut Function) {
    let asks_for_order = |inst: &Inst| matches!(inst.opcode, Opcode::ScheduleGroup | Opcode::Interleave);
    for block in func.order.clone() {
        if !func.insts_of(block).any(asks_for_order) {
            continue;
        }
        for range in movable_ranges(func, block, None).into_iter().rev() {
            let mut ids = func.blocks[block].insts[range.clone()].to_vec();
            let kinds: Vec<_> = ids.iter().map(|&id| Cost::of(func, &func.insts[id], None).kinds).collect();
            directives::expand_interleaving(func, &mut ids, &kinds);
            let graph = Builder::new(func, None).without_groups().build(func, &ids, &|_| false);
            let order = directives::arrange(func, &ids, &graph);
            reorder(&mut ids, &graph, &order);
            func.blocks[block].insts.splice(range, ids);
        }
    }
}

fn pressure_before_each(func: &Function, live: &Liveness) -> Vec<Level> {
    let mut levels = vec![[0; CLASSES]; live.numbered.len() + 1];
    for (var, data) in func.vars.iter() {
        let Some(class) = pressure_class(data.bank) else { continue };
        for segment in &live.ranges[var.index()] {
            levels[segment.start.div_ceil(POINTS) as usize][class] += 1;
            levels[segment.end.div_ceil(POINTS) as usize][class] -= 1;
        }
    }
    let mut sum = [0; CLASSES];
    for level in &mut levels {
        sum = std::array::from_fn(|class| sum[class] + level[class]);
        *level = sum;
    }
    levels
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

/// The stretches of a block that are worth ordering.
fn movable_ranges(func: &Function, block: Block, places: Places) -> Vec<Range<usize>> {
    let insts = &func.blocks[block].insts;
    let (mut ranges, mut start, mut condition_set) = (Vec::new(), 0, 0);
    for (at, inst) in func.insts_of(block).enumerate() {
        if is_immovable(func, inst, places) {
            ranges.push(start..if func.reads_condition(inst) { condition_set } else { at });
            start = at + 1;
        } else if func.reads_condition(inst) && condition_set < start {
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

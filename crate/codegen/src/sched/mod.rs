//! Orders instructions for few registers, and then spends the registers that occupancy leaves on latency.
//!
//! A block is cut into regions at whatever changes exec or is otherwise immovable. Each region first gets the order
//! with the lowest pressure among a few cheap ones. The function's peak then fixes an occupancy. Within that, loads
//! move up in batches, and a list scheduler fills the cycles in which the wave would stall. It runs once more after
//! allocation, for the reloads that have come in, and for the copies in loops.
//!
//! Needs: legal operands.
//! Leaves: the same instructions in each region.

mod batches;
mod clusters;
mod cost;
mod directives;
mod graph;
mod list;
mod memory;
mod order;
mod regions;
mod resources;

use cranelift_entity::EntityRef;
use gfxc_isa::{Features, Target};

use crate::analysis::liveness::{Liveness, POINTS};
use crate::mir::{Block, Flags, Function, Inst, InstId, Opcode, PhysReg, Reason};
use cost::{Clock, Cost, Places, Results, is_idle_copy};
use graph::{Builder, CLASSES, Graph, Level, pressure_class};
use list::{Registers, Scheduler};
use regions::{Region, find_regions};

/// Left free for the holes that tuples leave.
const MARGIN: i32 = 2;
/// A function with no more VGPRs than this has the highest occupancy on every processor.
const CAREFREE_VGPRS: u32 = 24;

pub struct Limits {
    /// SGPRs, VGPRs and AGPRs.
    pub registers: [u16; 3],
    /// The VGPRs that cost no save.
    pub free_vgprs: u16,
    /// The occupancy that LDS and the attributes allow.
    pub waves: u32,
}

/// Returns how many VGPRs the occupancy that it aims at allows.
pub fn schedule(func: &mut Function, limits: &Limits) -> u16 {
    obey_directives(func);
    let live = Liveness::compute(func);
    let pressures = pressure_before_each(func, &live);
    let carefree = func.target.max_vgprs(limits.waves).min(CAREFREE_VGPRS) as i32;
    let regions = find_regions(func, None, &|_| true);
    let outlives = |region: &Region, var| live.is_live_at(var, region.numbers().end as u32 * POINTS - 1);

    let (mut builder, mut plans, mut levels) =
        (Builder::new(func, None), Vec::with_capacity(regions.len()), pressures.clone());
    for region in &regions {
        let graph = builder.build(func, region.ids(func), &|var| outlives(region, var));
        let plan = order::for_low_pressure(&graph, pressures[region.first], carefree);
        levels[region.numbers()].fill(highest(&plan.levels));
        plans.push((graph, plan));
    }

    let peaks = highest(&levels);
    let (room, [goal, _]) = (limits.room(&func.target, peaks), limits.files(&func.target, peaks));
    let mut still_valid = Vec::with_capacity(regions.len());
    for (region, (graph, mut plan)) in regions.iter().zip(plans) {
        let start = pressures[region.first];
        if let Some(order) = batches::batch_loads(&graph, &plan.order, &plan.levels, room) {
            plan = order::measure(&graph, order, start);
        }
        let clustered = clusters::form_clusters(&graph, &plan.order, &plan.levels, room, &func.target);
        let order = clustered.as_ref().unwrap_or(&plan.order);
        reorder(&mut func.blocks[region.block].insts[region.range.clone()], &graph, order);
        let is_unchanged = order.is_sorted() && !clusters::has_any(&graph.costs, &func.target);
        still_valid.push(is_unchanged.then_some((graph, plan.levels)));
    }

    let (mut builder, mut still_valid) = (builder.with_clusters(), still_valid.into_iter());
    hide_latencies(func, &regions, None, |func, region| {
        let (graph, levels) = still_valid.next().flatten().unwrap_or_else(|| {
            let graph = builder.build(func, region.ids(func), &|var| outlives(region, var));
            let levels = order::measure(&graph, 0..graph.nodes.len() as u32, pressures[region.first]).levels;
            (graph, levels)
        });
        (graph, Some(Registers { levels, room }))
    });
    goal as u16
}

/// Schedules the regions to which allocation has added work. The registers then also order their readers and writers.
pub fn schedule_again(func: &mut Function, places: &[Option<PhysReg>]) {
    let is_new = |inst: &Inst, block: Block| match inst.reason {
        Reason::Spill | Reason::Reload => true,
        // Outside loops, to hide a copy saves too few cycles for the time that it takes.
        _ if func.blocks[block].loop_depth == 0 => false,
        _ if inst.opcode != Opcode::Copy || is_idle_copy(func, inst, Some(places)) => false,
        _ => is_idle_copy(func, inst, None) || inst.flags.contains(Flags::PHI_SOURCE),
    };
    let has_news = |ids: &[InstId], block: Block| ids.iter().any(|&id| is_new(&func.insts[id], block));
    let mut regions = find_regions(func, Some(places), &|block| has_news(&func.blocks[block].insts, block));
    regions.retain(|region| has_news(region.ids(func), region.block));
    if regions.is_empty() {
        return;
    }
    let mut builder = Builder::new(func, Some(places)).with_clusters();
    hide_latencies(func, &regions, Some(places), |func, region| {
        (builder.build(func, region.ids(func), &|_| false), None)
    });
}

fn highest(levels: &[Level]) -> Level {
    levels.iter().fold([0; CLASSES], |peaks, level| std::array::from_fn(|class| peaks[class].max(level[class])))
}

impl Limits {
    /// Invariants take no more than half of what is spare, as latency has a use for it too.
    pub fn room_for_invariants(&self, target: &Target, [sgprs, vgprs]: [i32; 2]) -> [i32; 2] {
        let room = self.room(target, [sgprs, vgprs, 0]);
        [room[0] - 8, (vgprs + room[1]) / 2]
    }

    /// The VGPRs and AGPRs that a wave can have at the occupancy that these peaks give.
    fn files(&self, target: &Target, [_, vgprs, agprs]: Level) -> [i32; 2] {
        let waves = target.waves_for_vgprs(target.combined_vgprs(vgprs as u32, agprs as u32)).min(self.waves);
        let file = target.max_vgprs(waves) as i32;
        if target.has(Features::UNIFIED_VGPRS) { [(file - agprs).max(0) / 4 * 4, agprs] } else { [file, file] }
    }

    /// The registers that the schedule may fill.
    fn room(&self, target: &Target, peaks: Level) -> Level {
        let [most_sgprs, most_vgprs, most_agprs] = self.registers.map(i32::from);
        let ([vector_file, accumulator_file], vgprs) = (self.files(target, peaks), peaks[1]);
        // A function that needs more than the free VGPRs anyway may take a few more.
        let free = i32::from(self.free_vgprs);
        let worth_saving = if vgprs <= free { free } else { vgprs + vgprs / 8 + MARGIN };
        let vector_room = vector_file.min(most_vgprs).min(worth_saving);
        // At the limit itself, a miss would mean a spill.
        let margin = MARGIN + if vector_room == most_vgprs { vector_room / 32 } else { 0 };
        [(most_sgprs - 16).min(72), vector_room - margin, accumulator_file.min(most_agprs)]
    }
}

/// Runs one clock down the layout, and has the list scheduler order each region when the clock comes to it.
fn hide_latencies(
    func: &mut Function,
    regions: &[Region],
    places: Places,
    mut prepare: impl FnMut(&Function, &Region) -> (Graph, Option<Registers>),
) {
    let (mut clock, mut results, mut depth) = (Clock::default(), Results::new(func), 0);
    let mut regions = regions.iter().peekable();
    for block in func.order.clone() {
        if regions.peek().is_none() {
            break;
        }
        // In all turns of a loop but the first, what came before it has long arrived.
        if func.blocks[block].loop_depth > std::mem::replace(&mut depth, func.blocks[block].loop_depth) {
            clock.settle();
        }
        let mut at = 0;
        while let Some(&id) = func.blocks[block].insts.get(at) {
            if let Some(region) = regions.next_if(|region| (region.block, region.range.start) == (block, at)) {
                let (graph, registers) = prepare(func, region);
                let order = Scheduler::new(func, region.ids(func), &graph, registers).run(&mut clock, &mut results);
                reorder(&mut func.blocks[block].insts[region.range.clone()], &graph, &order);
                at = region.range.end;
            } else {
                clock.run(func, &func.insts[id], &Cost::of(func, &func.insts[id], places), &mut results);
                at += 1;
            }
        }
    }
}

fn reorder(ids: &mut [InstId], graph: &Graph, order: &[u32]) {
    if order.is_sorted() {
        return;
    }
    let mut ordered = Vec::with_capacity(ids.len());
    for &node in order {
        ids[graph.nodes[node as usize].insts()].iter().for_each(|&id| ordered.push(id));
    }
    ids.copy_from_slice(&ordered);
}

fn obey_directives(func: &mut Function) {
    let asks_for_order = |inst: &Inst| matches!(inst.opcode, Opcode::ScheduleGroup | Opcode::Interleave);
    if !func.all_insts().any(asks_for_order) {
        return;
    }
    let mut builder = Builder::new(func, None).without_groups();
    for region in find_regions(func, None, &|_| true).into_iter().rev() {
        let mut ids = region.ids(func).to_vec();
        let kinds: Vec<_> = ids.iter().map(|&id| Cost::of(func, &func.insts[id], None).kinds).collect();
        directives::expand_interleaving(func, &mut ids, &kinds);
        let graph = builder.build(func, &ids, &|_| false);
        let order = directives::arrange(func, &ids, &graph);
        reorder(&mut ids, &graph, &order);
        func.blocks[region.block].insts.splice(region.range, ids);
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

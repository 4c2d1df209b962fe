//! The schedule that the author asked for, with `sched.barrier`, `sched.group.barrier` and `iglp.opt`.
//!
//! A barrier lets only some kinds of instruction cross it. A group claims so many instructions of its kinds, which then
//! come after those of the group before it. [`arrange`] puts each group's members just before it. From then on, a group
//! claims the nearest that are above it, and the dependence graph keeps them in order.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::cost::Kinds;
use super::graph::Graph;
use crate::mir::{Flags, Function, Inst, InstId, Opcode, operands};

/// How many candidates for a group are looked at, to find one that needs no member of a later group, and a bound on
/// the work of that.
const SEARCH: usize = 32;
const VISITS_PER_NODE: usize = 512;

#[derive(Clone, Copy)]
struct Group {
    kinds: Kinds,
    size: usize,
    pipeline: u32,
}

fn argument(inst: &Inst, index: usize) -> u32 {
    inst.source(index).constant().unwrap_or(0)
}

fn kinds_in(inst: &Inst) -> Kinds {
    Kinds::from_bits_truncate(argument(inst, 0) as u16)
}

impl Group {
    fn of(inst: &Inst) -> Option<Group> {
        let group = || Group { kinds: kinds_in(inst), size: argument(inst, 1) as usize, pipeline: argument(inst, 2) };
        (inst.opcode == Opcode::ScheduleGroup).then(group)
    }
}

pub fn is_directive(inst: &Inst) -> bool {
    matches!(inst.opcode, Opcode::ScheduleBarrier | Opcode::ScheduleGroup | Opcode::Interleave)
}

/// Whether it is a barrier that nothing may cross.
pub fn stops_all(inst: &Inst) -> bool {
    inst.opcode == Opcode::ScheduleBarrier && kinds_in(inst).is_empty()
}

/// Turns the directives of a region into edges, as its nodes go by.
#[derive(Default)]
pub struct Edges {
    /// The nodes of each combination of kinds since the last barrier that stops them, and that barrier.
    stretches: Vec<(Kinds, Vec<u32>)>,
    barriers: Vec<(u32, Kinds)>,
    unclaimed: Vec<(u32, Kinds)>,
    /// The last group of each pipeline.
    pipelines: Vec<(u32, u32)>,
    /// Edges to nodes that were already made.
    pub late: Vec<(u32, u32)>,
}

impl Edges {
    pub fn add(&mut self, node: u32, inst: &Inst, kinds: Kinds, predecessors: &mut Vec<u32>) {
        if let Some(group) = Group::of(inst) {
            return self.add_group(node, group, predecessors);
        }
        if inst.opcode == Opcode::ScheduleBarrier {
            let crossing = kinds_in(inst);
            for (_, nodes) in self.stretches.iter_mut().filter(|stretch| !stretch.0.intersects(crossing)) {
                predecessors.append(nodes);
            }
            predecessors.extend(self.barriers.last().map(|barrier| barrier.0));
            self.barriers.retain(|barrier| barrier.1 != crossing);
            return self.barriers.push((node, crossing));
        }
        predecessors.extend(self.barriers.iter().rev().find(|barrier| !barrier.1.intersects(kinds)).map(|it| it.0));
        match self.stretches.iter_mut().find(|stretch| stretch.0 == kinds) {
            Some(stretch) => stretch.1.push(node),
            None => self.stretches.push((kinds, vec![node])),
        }
        self.unclaimed.push((node, kinds));
    }

    fn add_group(&mut self, node: u32, group: Group, predecessors: &mut Vec<u32>) {
        let known = self.pipelines.iter().position(|pipeline| pipeline.0 == group.pipeline);
        let previous = known.map(|at| self.pipelines.swap_remove(at).1);
        self.pipelines.push((group.pipeline, node));
        predecessors.extend(previous);
        let candidates = self.unclaimed.iter().rev().take_while(|candidate| Some(candidate.0) > previous);
        for &(member, _) in candidates.filter(|candidate| candidate.1.intersects(group.kinds)).take(group.size) {
            predecessors.push(member);
            self.late.extend(previous.map(|previous| (previous, member)));
        }
    }
}

/// Replaces `iglp.opt` by groups: strategies 0 and 1 put LDS accesses between the matrix instructions, and the others
/// transcendentals. `kinds` are those of the region's instructions.
pub fn expand_interleaving(func: &mut Function, ids: &mut Vec<InstId>, kinds: &[Kinds]) {
    let Some(&asked) = ids.iter().find(|&&id| func.insts[id].opcode == Opcode::Interleave) else { return };
    ids.retain(|&id| func.insts[id].opcode != Opcode::Interleave);
    let filler = if argument(&func.insts[asked], 0) < 2 { Kinds::LDS } else { Kinds::TRANSCENDENTAL };
    let count = |wanted: Kinds| kinds.iter().filter(|kinds| kinds.intersects(wanted)).count();
    let (matrices, fillers) = (count(Kinds::MATRIX), count(filler));
    let each = fillers.div_ceil(matrices.max(1)).max(2);
    for _ in 0..matrices.min(fillers.div_ceil(each)) {
        for (kinds, size) in [(filler, each as u32), (Kinds::MATRIX, 1)] {
            let group = Inst::new(Opcode::ScheduleGroup, &[], &operands![u32::from(kinds.bits()), size, u32::MAX]);
            ids.push(func.insts.push(group.serving(&func.insts[asked]).flagged(Flags::EFFECT)));
        }
    }
}

/// An order with each group after its members. `graph` must have been built without the edges of groups.
pub fn arrange(func: &Function, ids: &[InstId], graph: &Graph) -> Vec<u32> {
    let group_of = |node: u32| Group::of(&func.insts[ids[graph.nodes[node as usize].insts().start]]);
    let nodes = 0..graph.nodes.len() as u32;
    let groups: Vec<(u32, Group)> = nodes.clone().filter_map(|node| Some((node, group_of(node)?))).collect();
    let wanted = groups.iter().fold(Kinds::empty(), |all, group| all | group.1.kinds);
    let (mut order, mut is_placed) = (Vec::new(), vec![false; graph.nodes.len()]);
    let (mut open, mut visits_left) = (FxHashMap::<u16, VecDeque<u32>>::default(), VISITS_PER_NODE * graph.nodes.len());
    for (marker, group) in groups {
        let fitting = || nodes.clone().filter(|&node| graph.cost(node).kinds.intersects(group.kinds)).collect();
        let open = open.entry(group.kinds.bits()).or_insert_with(fitting);
        for _ in 0..group.size {
            while open.front().is_some_and(|&node| is_placed[node as usize]) {
                open.pop_front();
            }
            let candidates =
                open.iter().take(if visits_left > 0 { SEARCH } else { 1 }).filter(|&&node| !is_placed[node as usize]);
            let slices = candidates.map(|&node| graph.unplaced_slice(node, &is_placed));
            let slices = slices.inspect(|slice| visits_left = visits_left.saturating_sub(slice.len()));
            let out_of_turn =
                |slice: &Vec<u32>| slice.iter().filter(|&&it| graph.cost(it).kinds.intersects(wanted)).count();
            let Some(slice) = slices.min_by_key(out_of_turn) else { break };
            slice.iter().for_each(|&node| is_placed[node as usize] = true);
            order.extend(slice);
        }
        is_placed[marker as usize] = true;
        order.push(marker);
    }
    order.extend(nodes.filter(|&node| !is_placed[node as usize]));
    order
}

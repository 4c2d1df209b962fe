//! Decides which values and branches are uniform, and how the wave gets through the divergent ones.
//!
//! The two depend on each other, so they are found together, to a fixed point. Walking the blocks in order we carry
//! the set of *deferred* blocks: those at which some lanes may be waiting. The wave always goes on to the earliest
//! block that has lanes for it. A block that can be deferred is *masked*: it starts by setting exec, and its phis are
//! divergent. Uniform branches stay branches, even inside divergent ones.

mod deferred;
mod lanes;
mod order;

mod uniformity;

use cranelift_entity::SecondaryMap;
use gfxc_ir::{Block, Body, Op, Value};
use smallvec::SmallVec;

use deferred::{List, Lists};
pub use lanes::{Helpers, Lanes};

pub use uniformity::{Class, Rules, is_scalar_load};

/// A block at its position in the wave's order. Other blocks are named by their positions.
pub struct Node {
    pub block: Block,
    pub successors: SmallVec<[usize; 2]>,
    /// The last block that runs once before any of this one's predecessors does.
    pub anchor: usize,
    /// Every lane that leaves the anchor arrives here.
    pub rejoins: bool,
    pub masked: bool,
    /// The earliest block at which lanes may be waiting while this one runs.
    pub first_deferred: Option<usize>,
    pub divergent_branch: bool,
    /// What is defined here can be used, just as it is, in the blocks before this position.
    pub scope_end: usize,
    /// The header of the innermost loop.
    pub header: Option<usize>,
    pub depth: u8,
    /// The rest describes the loop that this block heads.
    pub outer_header: Option<usize>,
    pub loop_end: usize,
    /// Lanes leave it at different times.
    divergent_loop: bool,
    /// Its exits are reached through masks, so that scalars do not survive the way out.
    scattered: bool,
}

impl Node {
    fn new(block: Block) -> Node {
        Node {
            block,
            successors: SmallVec::new(),
            anchor: 0,
            rejoins: false,
            masked: false,
            first_deferred: None,
            divergent_branch: false,
            scope_end: 0,
            header: None,
            depth: 0,
            outer_header: None,
            loop_end: 0,
            divergent_loop: false,
            scattered: false,
        }
    }
}

pub struct Flow {
    pub nodes: Vec<Node>,
    pub positions: SecondaryMap<Block, usize>,
    /// The position of each instruction; 0 for parameters and constants.
    pub homes: SecondaryMap<Value, u32>,
    pub classes: SecondaryMap<Value, Class>,
}

/// Where a loop can be left to.
type Exits = SmallVec<[usize; 4]>;

impl Flow {
    /// Needs a body that has been through `isel::shape`.
    pub fn new(body: &Body, rules: &Rules) -> Flow {
        let (nodes, positions) = order::order(body);
        let mut flow = Flow { nodes, positions, homes: SecondaryMap::new(), classes: SecondaryMap::new() };
        flow.homes.resize(body.values.len());
        flow.classes.resize(body.values.len());
        let mut exits: Vec<Exits> = flow.nodes.iter().map(|_| Exits::new()).collect();
        for (position, node) in flow.nodes.iter().enumerate() {
            body[node.block].insts.iter().for_each(|&value| flow.homes[value] = position as u32);
            for &successor in &node.successors {
                flow.loops_left(position, successor).for_each(|header| insert(&mut exits[header], successor));
            }
        }
        for (index, &param) in body.params.iter().enumerate() {
            flow.classes[param] = rules.param_class(index);
        }
        let has_loops = flow.nodes.iter().any(|node| node.depth > 0);
        while flow.sweep(body, rules, &exits) && has_loops {}
        flow
    }

    /// The headers of the loops that are left between two positions, innermost first.
    fn loops_left(&self, from: usize, to: usize) -> impl Iterator<Item = usize> + '_ {
        let around = std::iter::successors(self.nodes[from].header, |&header| self.nodes[header].outer_header);
        around.take_while(move |&header| to >= self.nodes[header].loop_end)
    }

    /// The outermost loop that lanes leave separately between a value's definition and a use at `position`.
    pub fn escaped_loop(&self, value: Value, position: usize) -> Option<usize> {
        let left = self.loops_left(self.homes[value] as usize, position);
        left.filter(|&header| self.nodes[header].scattered).last()
    }

    /// How a value looks from a block, which is divergent if each lane has it from a different iteration.
    pub fn class_at(&self, value: Value, position: usize) -> Class {
        match self.classes[value] {
            Class::Divergent => Class::Divergent,
            _ if self.escaped_loop(value, position).is_some() => Class::Divergent,
            class => class,
        }
    }

    /// Whether what was computed at one position holds, for all active lanes, at another.
    pub fn reaches(&self, from: usize, to: usize) -> bool {
        (from..self.nodes[from].scope_end).contains(&to)
    }

    /// Returns whether it learnt anything.
    fn sweep(&mut self, body: &Body, rules: &Rules, exits: &[Exits]) -> bool {
        let mut changed = false;
        let (mut lists, mut arriving) = (Lists::default(), vec![List::default(); self.nodes.len()]);
        for position in 0..self.nodes.len() {
            let mut deferred = arriving[position];
            if self.nodes[position].divergent_loop {
                let own = exits[position].iter().rev().fold(List::default(), |list, &exit| lists.with(list, exit));
                deferred = lists.union(deferred, own);
            }
            lists.visit_new(deferred, |waiting| changed |= !std::mem::replace(&mut self.nodes[waiting].masked, true));
            self.nodes[position].first_deferred = lists.split_first(deferred).map(|(first, _)| first);
            if exits[position].iter().any(|&exit| self.nodes[exit].masked) {
                changed |= !std::mem::replace(&mut self.nodes[position].scattered, true);
            }
            changed |= self.classify(body, rules, position);
            changed |= self.pass_on(position, deferred, &mut lists, &mut arriving);
        }
        changed
    }

    fn classify(&mut self, body: &Body, rules: &Rules, position: usize) -> bool {
        let mut changed = false;
        for &value in &body[self.nodes[position].block].insts {
            let inst = &body[value];
            let class = match inst.op {
                _ if self.classes[value] == Class::Divergent => continue,
                Op::Phi if self.nodes[position].masked => Class::Divergent,
                _ => {
                    // What a phi takes along a back edge has come out of the loops before that edge.
                    let used_at = |index: usize| match inst.op {
                        Op::Phi => position.max(self.positions[inst.blocks[index]]),
                        _ => position,
                    };
                    let inputs =
                        inst.args.iter().enumerate().map(|(index, &arg)| self.class_at(arg, used_at(index))).max();
                    rules.class(body, value, inputs.unwrap_or_default())
                }
            };
            if class > self.classes[value] {
                self.classes[value] = class;
                changed = true;
            }
            if inst.op == Op::CondBr {
                self.nodes[position].divergent_branch = class == Class::Divergent;
            }
        }
        changed
    }

    /// Hands the deferred set on to wherever the wave goes next.
    fn pass_on(&mut self, position: usize, deferred: List, lists: &mut Lists, arriving: &mut [List]) -> bool {
        let node = &self.nodes[position];
        let forward: SmallVec<[usize; 2]> = node.successors.iter().copied().filter(|&to| to > position).collect();
        let together = if node.divergent_branch { 2 } else { 1 };
        let mut go_to_first = |lists: &mut Lists, blocks: List| {
            if let Some((first, later)) = lists.split_first(blocks) {
                arriving[first] = lists.union(arriving[first], later);
            }
        };
        for taken in forward.chunks(together) {
            let all = taken.iter().fold(deferred, |list, &to| lists.with(list, to));
            go_to_first(lists, all);
        }
        // A block that is left with no lanes skips ahead, which may be the only way out of a loop.
        go_to_first(lists, deferred);
        let leaves_others = |&header: &usize| {
            node.divergent_branch || node.first_deferred.is_some_and(|first| first < self.nodes[header].loop_end)
        };
        let divergent: SmallVec<[usize; 4]> =
            forward.iter().flat_map(|&to| self.loops_left(position, to)).filter(leaves_others).collect();
        let mut changed = false;
        for header in divergent {
            changed |= !std::mem::replace(&mut self.nodes[header].divergent_loop, true);
        }
        changed
    }
}

fn insert(set: &mut Exits, position: usize) {
    if let Err(at) = set.binary_search(&position) {
        set.insert(at, position);
    }
}

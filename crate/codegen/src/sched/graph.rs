//! The dependences within a region.

use std::ops::Range;

use cranelift_entity::EntityRef;
use gfxc_isa::Unit;
use rustc_hash::FxHashSet;

use super::clusters;
use super::cost::{Cost, Places};
use super::directives::{Edges, is_directive};
use super::memory::Memory;
use super::resources::Resources;
use crate::mir::{Bank, Flags, Function, Inst, InstId, Opcode, Var, Word};

/// Pressure is counted for each bank of registers. Whatever else holds a value is of the class after those.
pub const CLASSES: usize = Bank::REGISTERS.len();
pub type Level = [i32; CLASSES];

pub fn pressure_class(bank: Bank) -> Option<usize> {
    Some(bank as usize).filter(|&class| class < CLASSES)
}

/// Loads, by the counter that they complete on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    Memory,
    Lds,
    Scalar,
}

/// One instruction, a run that passes SCC along, or a cluster of accesses.
pub struct Node {
    insts: Range<u32>,
    /// Its parts of `Graph::links`.
    uses: Range<u32>,
    defs: Range<u32>,
    predecessors: Range<u32>,
    successors: Range<u32>,
    /// That of its last instruction.
    cost: Cost,
    pub load: Option<Counter>,
    pub has_effect: bool,
}

impl Node {
    /// Places in the region.
    pub fn insts(&self) -> Range<usize> {
        self.insts.start as usize..self.insts.end as usize
    }
}

/// A variable that the region mentions.
pub struct RegionValue {
    class: u8,
    pub definition: Option<u32>,
    /// How many nodes read it, and one more if it outlives the region.
    pub readers: u32,
    /// The last of those nodes, or `u32::MAX`.
    pub last_reader: u32,
}

impl RegionValue {
    pub fn class(&self) -> usize {
        // The mask spares each user a check of bounds.
        usize::from(self.class) % (CLASSES + 1)
    }
}

pub struct Graph {
    pub nodes: Vec<Node>,
    pub values: Vec<RegionValue>,
    /// By instruction.
    pub costs: Vec<Cost>,
    /// The lists of all nodes, end to end.
    links: Vec<u32>,
}

impl Graph {
    pub fn predecessors(&self, node: u32) -> &[u32] {
        self.part(&self.nodes[node as usize].predecessors)
    }

    pub fn successors(&self, node: u32) -> &[u32] {
        self.part(&self.nodes[node as usize].successors)
    }

    pub fn cost(&self, node: u32) -> &Cost {
        &self.nodes[node as usize].cost
    }

    /// Indices into `values`, like the next.
    pub fn uses(&self, node: u32) -> &[u32] {
        self.part(&self.nodes[node as usize].uses)
    }

    pub fn defs(&self, node: u32) -> &[u32] {
        self.part(&self.nodes[node as usize].defs)
    }

    /// A node and all that must still come before it, in order.
    pub fn unplaced_slice(&self, last: u32, is_placed: &[bool]) -> Vec<u32> {
        let (mut slice, mut seen, mut next) = (vec![last], FxHashSet::default(), 0);
        while let Some(&node) = slice.get(next) {
            slice.extend(self.predecessors(node).iter().filter(|&&it| !is_placed[it as usize] && seen.insert(it)));
            next += 1;
        }
        slice.sort_unstable();
        slice
    }

    fn part(&self, range: &Range<u32>) -> &[u32] {
        &self.links[range.start as usize..range.end as usize]
    }

    /// Empties a list into `links`, and tells where it went.
    fn link(&mut self, list: &mut Vec<u32>) -> Range<u32> {
        let start = self.links.len() as u32;
        list.iter().for_each(|&item| self.links.push(item));
        list.clear();
        start..self.links.len() as u32
    }

    fn add_predecessor(&mut self, node: u32, earlier: u32) {
        let mut all = [self.predecessors(node), &[earlier]].concat();
        self.nodes[node as usize].predecessors = self.link(&mut all);
        self.nodes[earlier as usize].successors.end += 1;
    }

    /// Until now each node's range of successors has only counted them.
    fn fill_in_successors(&mut self) {
        let mut end = self.links.len() as u32;
        for node in &mut self.nodes {
            let count = std::mem::replace(&mut node.successors, end..end).end;
            end += count;
        }
        self.links.resize(end as usize, 0);
        for node in 0..self.nodes.len() {
            for at in self.nodes[node].predecessors.clone() {
                let successors = &mut self.nodes[self.links[at as usize] as usize].successors;
                self.links[successors.end as usize] = node as u32;
                successors.end += 1;
            }
        }
    }
}

pub struct Builder<'a> {
    places: Places<'a>,
    obeys_groups: bool,
    keeps_clusters: bool,
    /// Each variable's current value, valid if it is at least `first_value`.
    current: Vec<u32>,
    first_value: u32,
    resources: Resources<'a>,
    /// Those of the node being built.
    predecessors: Vec<u32>,
    defs: Vec<u32>,
    /// The variables that the region mentions.
    vars: Vec<Var>,
}

impl<'a> Builder<'a> {
    pub fn new(func: &Function, places: Places<'a>) -> Self {
        Builder {
            places,
            obeys_groups: true,
            keeps_clusters: false,
            current: vec![0; func.vars.len()],
            first_value: 1,
            resources: Resources::new(func, places),
            predecessors: Vec::with_capacity(32),
            defs: Vec::with_capacity(32),
            vars: Vec::with_capacity(func.vars.len()),
        }
    }

    pub fn without_groups(self) -> Self {
        Builder { obeys_groups: false, ..self }
    }

    /// Accesses that stand back to back then make one node.
    pub fn with_clusters(self) -> Self {
        Builder { keeps_clusters: true, ..self }
    }

    pub fn build(&mut self, func: &Function, ids: &[InstId], outlives: &dyn Fn(Var) -> bool) -> Graph {
        let (count, mut has_directives) = (ids.len(), false);
        let cost_of = |&id: &InstId| {
            has_directives |= is_directive(&func.insts[id]);
            Cost::of(func, &func.insts[id], self.places)
        };
        let mut graph = Graph {
            nodes: Vec::with_capacity(count),
            values: Vec::with_capacity(2 * count),
            costs: ids.iter().map(cost_of).collect(),
            links: Vec::with_capacity(10 * count),
        };
        let (mut memory, mut directives) = (Memory::default(), has_directives.then(Edges::default));
        self.resources.start_region();
        let mut start = 0;
        while start < count {
            let cluster =
                if self.keeps_clusters { cluster_length(func, &ids[start..], &graph.costs[start..]) } else { 1 };
            let (index, end) = (graph.nodes.len() as u32, start + run_length(func, &ids[start..]).max(cluster));
            let (first_use, mut has_effect, mut load) = (graph.links.len() as u32, false, None);
            for (at, inst) in (start..end).map(|at| (at, &func.insts[ids[at]])) {
                if self.add_values(func, inst, &mut graph) || self.resources.concern(inst) {
                    self.resources.add(func, inst, index, &mut self.predecessors);
                    has_effect |= inst.def_vars().any(|var| func.vars[var].pinned.is_some());
                }
                if inst.access.is_some() || inst.flags.contains(Flags::EFFECT) {
                    memory.add(index, inst, &mut self.predecessors);
                }
                has_effect |= inst.flags.contains(Flags::EFFECT);
                load = load.or(counter_of(inst, &graph.costs[at]));
            }
            if let Some(directives) = &mut directives {
                let (last, cost) = (&func.insts[ids[end - 1]], &graph.costs[end - 1]);
                let is_bound = cost.unit.is_some() || is_directive(last);
                if is_bound && (self.obeys_groups || last.opcode != Opcode::ScheduleGroup) {
                    directives.add(index, last, cost.kinds, &mut self.predecessors);
                }
            }
            let (uses, defs) = (first_use..graph.links.len() as u32, graph.link(&mut self.defs));
            let (insts, predecessors) = (start as u32..end as u32, self.link_predecessors(&mut graph));
            graph.nodes.push(Node {
                insts,
                uses,
                defs,
                predecessors,
                successors: 0..0,
                cost: graph.costs[end - 1],
                load,
                has_effect,
            });
            start = end;
        }
        for (earlier, later) in directives.into_iter().flat_map(|directives| directives.late) {
            graph.add_predecessor(later, earlier);
        }
        graph.fill_in_successors();
        for var in self.vars.drain(..).filter(|&var| outlives(var)) {
            graph.values[(self.current[var.index()] - self.first_value) as usize].readers += 1;
        }
        self.first_value += graph.values.len() as u32;
        graph
    }

    /// In order, each once, and without the node itself.
    fn link_predecessors(&mut self, graph: &mut Graph) -> Range<u32> {
        self.predecessors.sort_unstable();
        let (start, mut last) = (graph.links.len() as u32, u32::MAX);
        for &earlier in &self.predecessors {
            if let Some(node) = graph.nodes.get_mut(earlier as usize).filter(|_| earlier != last) {
                node.successors.end += 1;
                graph.links.push(earlier);
            }
            last = earlier;
        }
        self.predecessors.clear();
        start..graph.links.len() as u32
    }

    /// Tells whether the instruction mentions a pinned variable or a named register.
    fn add_values(&mut self, func: &Function, inst: &Inst, graph: &mut Graph) -> bool {
        let (node, mut has_resources) = (graph.nodes.len() as u32, false);
        let mut var_of = |word: &Word| {
            has_resources |= word.var().map_or(matches!(word, Word::Fixed(_)), |var| func.vars[var].pinned.is_some());
            word.var()
        };
        for var in inst.operands.use_words().iter().filter_map(&mut var_of) {
            let known = self.current[var.index()].checked_sub(self.first_value);
            let id = known.unwrap_or_else(|| self.new_value(func, var, None, graph));
            let value = &mut graph.values[id as usize];
            if value.definition != Some(node) && std::mem::replace(&mut value.last_reader, node) != node {
                value.readers += 1;
                graph.links.push(id);
                // The words of a tuple mostly come from one node.
                if let Some(definition) = value.definition.filter(|it| self.predecessors.last() != Some(it)) {
                    self.predecessors.push(definition);
                }
            }
        }
        for var in inst.operands.def_words().iter().filter_map(&mut var_of) {
            let id = self.new_value(func, var, Some(node), graph);
            self.defs.push(id);
        }
        has_resources
    }

    #[inline]
    fn new_value(&mut self, func: &Function, var: Var, definition: Option<u32>, graph: &mut Graph) -> u32 {
        let id = graph.values.len() as u32;
        if std::mem::replace(&mut self.current[var.index()], self.first_value + id) < self.first_value {
            self.vars.push(var);
        }
        let class = pressure_class(func.vars[var].bank).unwrap_or(CLASSES) as u8;
        graph.values.push(RegionValue { class, definition, readers: 0, last_reader: u32::MAX });
        id
    }
}

/// From an instruction that sets SCC to the last that depends on it.
fn run_length(func: &Function, ids: &[InstId]) -> usize {
    if !func.sets_condition(&func.insts[ids[0]]) {
        return 1;
    }
    let continues = |inst: &&Inst| func.reads_condition(inst) || !func.sets_condition(inst);
    let following = ids[1..].iter().map(|&id| &func.insts[id]).take_while(continues);
    following.enumerate().filter(|(_, inst)| func.reads_condition(inst)).last().map_or(1, |(at, _)| at + 2)
}

/// The accesses of one kind that come first, as far as none needs the result of another.
fn cluster_length(func: &Function, ids: &[InstId], costs: &[Cost]) -> usize {
    let is_independent = |at: usize| {
        let sources = func.insts[ids[at]].operands.use_words();
        ids[..at].iter().all(|&id| func.insts[id].def_vars().all(|result| !sources.contains(&Word::Var(result))))
    };
    let limit = clusters::size_limit(&costs[0], &func.target).min(ids.len());
    (1..limit).find(|&at| !clusters::are_alike(&costs[0], &costs[at]) || !is_independent(at)).unwrap_or(limit)
}

fn counter_of(inst: &Inst, cost: &Cost) -> Option<Counter> {
    let counter = match cost.unit? {
        Unit::ScalarMemory => Counter::Scalar,
        Unit::Lds => Counter::Lds,
        Unit::VectorMemory => Counter::Memory,
        _ => return None,
    };
    (!inst.flags.contains(Flags::EFFECT) && inst.def_vars().next().is_some()).then_some(counter)
}

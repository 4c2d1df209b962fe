//! The dependences within a region.

use std::ops::Range;

use cranelift_entity::EntityRef;
use gfxc_isa::hwreg::{self, Hwreg};
use gfxc_isa::{Unit, op};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::clusters;
use super::cost::{Cost, Places, is_idle_copy};
use super::directives::{Edges, is_directive};
use crate::mir::{Access, Bank, Flags, Function, Inst, InstId, Opcode, PhysReg, Var, Word};

/// An access is compared with this many earlier ones; past that it is ordered after all of them.
const ALIAS_WINDOW: usize = 192;
/// Stands for the mode register, which floating-point instructions read.
const MODE: Word = Word::Fixed(PhysReg::scalar(255));

/// Pressure is counted for each bank of registers. Whatever else holds a value is of the class after those.
pub const CLASSES: usize = Bank::REGISTERS.len();
pub type Level = [i32; CLASSES];

pub fn pressure_class(bank: Bank) -> Option<usize> {
    Bank::REGISTERS.iter().position(|&counted| counted == bank)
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
    pub insts: Range<usize>,
    /// Its parts of the graph's lists.
    uses: Range<u32>,
    defs: Range<u32>,
    pub load: Option<Counter>,
    pub has_effect: bool,
}

/// A variable that the region mentions.
pub struct RegionValue {
    pub class: usize,
    pub definition: Option<u32>,
    /// How many nodes read it, and one more if it outlives the region.
    pub readers: u32,
    last_reader: u32,
}

pub struct Graph {
    pub nodes: Vec<Node>,
    pub values: Vec<RegionValue>,
    /// By instruction.
    pub costs: Vec<Cost>,
    /// The lists of all nodes, end to end.
    uses: Vec<u32>,
    defs: Vec<u32>,
    predecessors: Neighbours,
    successors: Neighbours,
}

/// For each node, the other ends of its edges in one direction, in order.
#[derive(Default)]
struct Neighbours {
    starts: Vec<u32>,
    nodes: Vec<u32>,
}

impl Neighbours {
    fn new(count: usize, edges: impl DoubleEndedIterator<Item = (u32, u32)> + Clone) -> Neighbours {
        let mut starts = vec![0; count + 1];
        edges.clone().for_each(|(node, _)| starts[node as usize] += 1);
        (1..=count).for_each(|node| starts[node] += starts[node - 1]);
        let mut nodes = vec![0; starts[count] as usize];
        for (node, other) in edges.rev() {
            starts[node as usize] -= 1;
            nodes[starts[node as usize] as usize] = other;
        }
        Neighbours { starts, nodes }
    }

    fn of(&self, node: u32) -> &[u32] {
        &self.nodes[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }
}

impl Graph {
    pub fn predecessors(&self, node: u32) -> &[u32] {
        self.predecessors.of(node)
    }

    pub fn successors(&self, node: u32) -> &[u32] {
        self.successors.of(node)
    }

    /// That of its last instruction.
    pub fn cost(&self, node: u32) -> &Cost {
        &self.costs[self.nodes[node as usize].insts.end - 1]
    }

    /// Indices into `values`, like the next.
    pub fn uses(&self, node: u32) -> &[u32] {
        part(&self.uses, &self.nodes[node as usize].uses)
    }

    pub fn defs(&self, node: u32) -> &[u32] {
        part(&self.defs, &self.nodes[node as usize].defs)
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

    /// Adds a node that has the uses and definitions noted since the last one.
    fn add_node(&mut self, insts: Range<usize>, load: Option<Counter>, has_effect: bool) {
        let (first_use, first_def) = self.nodes.last().map_or((0, 0), |node| (node.uses.end, node.defs.end));
        let (uses, defs) = (first_use..self.uses.len() as u32, first_def..self.defs.len() as u32);
        self.nodes.push(Node { insts, uses, defs, load, has_effect });
    }
}

fn part<'a>(list: &'a [u32], range: &Range<u32>) -> &'a [u32] {
    &list[range.start as usize..range.end as usize]
}

#[derive(Default)]
struct Resource {
    writer: Option<u32>,
    readers: SmallVec<[u32; 4]>,
}

#[derive(Default)]
struct Memory<'a> {
    fence: Option<u32>,
    last_ordered: Option<u32>,
    loads: Vec<(u32, &'a Access)>,
    stores: Vec<(u32, &'a Access)>,
}

pub struct Builder<'a> {
    places: Places<'a>,
    obeys_groups: bool,
    keeps_clusters: bool,
    /// Each variable's current value, valid if it is at least `first_value`.
    current: Vec<u32>,
    first_value: u32,
    changes_mode: bool,
    resources: FxHashMap<Word, Resource>,
    /// Those of the node being built.
    predecessors: Vec<u32>,
    /// The variables that the region mentions.
    vars: Vec<Var>,
    /// The instruction just seen mentions one that is pinned, or a named register.
    has_resources: bool,
}

/// Any other hardware register may bear on memory.
fn only_sets_mode(inst: &Inst) -> bool {
    let is_mode = |field: u32| Hwreg::unpack(field as u16).id == hwreg::MODE;
    let names_register = matches!(inst.op(), Some(op::S_SETREG_B32 | op::S_SETREG_IMM32_B32));
    inst.changes_float_mode() && (!names_register || inst.source(0).constant().is_some_and(is_mode))
}

fn may_overlap(a: &Access, b: &Access) -> bool {
    match (a.allocation.zip(b.allocation), a.extent.zip(b.extent)) {
        _ if !a.memories.intersects(b.memories) => false,
        _ if (a.fill.is_some() && b.avoids_fills) || (b.fill.is_some() && a.avoids_fills) => false,
        (Some((a, b)), _) if a != b => false,
        (_, Some(((a, a_start, a_size), (b, b_start, b_size)))) if a == b => {
            let (a_start, b_start) = (i64::from(a_start), i64::from(b_start));
            a_start < b_start + i64::from(b_size) && b_start < a_start + i64::from(a_size)
        }
        _ => true,
    }
}

impl<'a> Memory<'a> {
    fn add(&mut self, node: u32, inst: &'a Inst, predecessors: &mut Vec<u32>) {
        let is_crowded = self.stores.len() > ALIAS_WINDOW
            || (self.loads.len() > 4 * ALIAS_WINDOW && inst.flags.contains(Flags::EFFECT));
        match inst.access.as_deref() {
            Some(access) if access.memories.is_empty() && !access.ordered => {}
            Some(access) if !is_crowded => {
                let conflicts = |&&(_, other): &&(u32, &Access)| may_overlap(access, other);
                predecessors.extend(self.fence);
                if !access.unclobbered {
                    predecessors.extend(self.stores.iter().filter(conflicts).map(|store| store.0));
                }
                if access.ordered {
                    predecessors.extend(self.last_ordered.replace(node));
                }
                if access.writes {
                    predecessors.extend(self.loads.iter().filter(conflicts).map(|load| load.0));
                }
                if access.writes { &mut self.stores } else { &mut self.loads }.push((node, access));
            }
            None if !inst.flags.contains(Flags::EFFECT) || only_sets_mode(inst) || is_directive(inst) => {}
            _ => {
                predecessors.extend(self.fence.replace(node));
                predecessors.extend(self.loads.drain(..).chain(self.stores.drain(..)).map(|access| access.0));
            }
        }
    }
}

impl<'a> Builder<'a> {
    pub fn new(func: &Function, places: Places<'a>) -> Self {
        let (changes_mode, (resources, predecessors, vars)) =
            (func.all_insts().any(Inst::changes_float_mode), Default::default());
        Builder {
            places,
            obeys_groups: true,
            keeps_clusters: false,
            current: vec![0; func.vars.len()],
            first_value: 1,
            changes_mode,
            resources,
            predecessors,
            vars,
            has_resources: false,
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
        let count = ids.len();
        let (nodes, values) = (Vec::with_capacity(count), Vec::with_capacity(2 * count));
        let [uses, defs] = [3, 2].map(|each| Vec::with_capacity(each * count));
        let costs = ids.iter().map(|&id| Cost::of(func, &func.insts[id], self.places)).collect();
        let (predecessors, successors) = Default::default();
        let mut graph = Graph { nodes, values, costs, uses, defs, predecessors, successors };
        let (mut memory, mut edges) = (Memory::default(), Vec::with_capacity(2 * count));
        let mut directives = ids.iter().any(|&id| is_directive(&func.insts[id])).then(Edges::default);
        let mut start = 0;
        while start < count {
            let cluster =
                if self.keeps_clusters { cluster_length(func, &ids[start..], &graph.costs[start..]) } else { 1 };
            let (index, end) = (graph.nodes.len() as u32, start + run_length(func, &ids[start..]).max(cluster));
            let (mut has_effect, mut load) = (false, None);
            for (at, inst) in (start..end).map(|at| (at, &func.insts[ids[at]])) {
                self.add_values(func, inst, &mut graph);
                if self.has_resources || self.changes_mode || matches!(inst.opcode, Opcode::InlineAsm(_)) {
                    self.add_resources(func, inst, index);
                    has_effect |= inst.def_vars().any(|var| func.vars[var].pinned.is_some());
                }
                if inst.access.is_some() || inst.flags.contains(Flags::EFFECT) {
                    memory.add(index, inst, &mut self.predecessors);
                }
                has_effect |= inst.flags.contains(Flags::EFFECT);
                load = load.or(counter_of(inst, &graph.costs[at]));
            }
            let (last, cost) = (&func.insts[ids[end - 1]], &graph.costs[end - 1]);
            let is_bound = cost.unit.is_some() || is_directive(last);
            if let Some(directives) = &mut directives
                && is_bound
                && (self.obeys_groups || last.opcode != Opcode::ScheduleGroup)
            {
                directives.add(index, last, cost.kinds, &mut self.predecessors);
            }
            self.predecessors.sort_unstable();
            self.predecessors.dedup();
            edges.extend(
                self.predecessors.drain(..).filter(|&earlier| earlier != index).map(|earlier| (earlier, index)),
            );
            graph.add_node(start..end, load, has_effect);
            start = end;
        }
        edges.extend(directives.into_iter().flat_map(|directives| directives.late));
        graph.predecessors = Neighbours::new(graph.nodes.len(), edges.iter().map(|&(earlier, later)| (later, earlier)));
        graph.successors = Neighbours::new(graph.nodes.len(), edges.iter().copied());
        for var in self.vars.drain(..).filter(|&var| outlives(var)) {
            graph.values[(self.current[var.index()] - self.first_value) as usize].readers += 1;
        }
        self.first_value += graph.values.len() as u32;
        self.resources.clear();
        graph
    }

    fn add_values(&mut self, func: &Function, inst: &Inst, graph: &mut Graph) {
        let node = graph.nodes.len() as u32;
        self.has_resources = false;
        for source in inst.uses() {
            for &word in &source.words {
                let Some(id) = self.value_of(func, word, None, graph) else { continue };
                let value = &mut graph.values[id as usize];
                if value.definition != Some(node) && std::mem::replace(&mut value.last_reader, node) != node {
                    value.readers += 1;
                    graph.uses.push(id);
                    value.definition.inspect(|&definition| self.predecessors.push(definition));
                }
            }
        }
        for def in inst.defs() {
            for &word in &def.words {
                self.value_of(func, word, Some(node), graph).inspect(|&id| graph.defs.push(id));
            }
        }
    }

    /// What a variable holds now, which is a new value if `definition` is given.
    #[inline]
    fn value_of(&mut self, func: &Function, word: Word, definition: Option<u32>, graph: &mut Graph) -> Option<u32> {
        self.has_resources |= matches!(word, Word::Fixed(_));
        let var = word.var()?;
        let (data, current) = (&func.vars[var], &mut self.current[var.index()]);
        self.has_resources |= data.pinned.is_some() || self.places.is_some();
        let is_new = *current < self.first_value;
        if is_new {
            self.vars.push(var);
        }
        if is_new || definition.is_some() {
            *current = self.first_value + graph.values.len() as u32;
            let class = pressure_class(data.bank).unwrap_or(CLASSES);
            graph.values.push(RegionValue { class, definition, readers: 0, last_reader: u32::MAX });
        }
        Some(*current - self.first_value)
    }

    /// Orders the readers and writers of what is written more than once: the registers that are known.
    fn add_resources(&mut self, func: &Function, inst: &Inst, node: u32) {
        let (places, resources, predecessors) = (self.places, &mut self.resources, &mut self.predecessors);
        let resource_of = |&word: &Word| match word {
            Word::Var(var) => places.map_or(func.vars[var].pinned, |places| places[var.index()]).map(Word::Fixed),
            Word::Fixed(place) => (place != PhysReg::NULL).then_some(word),
            _ => None,
        };
        let is_float = || {
            inst.op().is_none_or(|op| op.operands().iter().any(|info| info.ty.is_float()))
                && inst.opcode != Opcode::Copy
        };
        let reads = inst.uses().iter().flat_map(|source| &source.words).filter_map(resource_of);
        for read in reads.chain((self.changes_mode && is_float()).then_some(MODE)) {
            let resource = resources.entry(read).or_default();
            predecessors.extend(resource.writer);
            resource.readers.push(node);
        }
        // The two copies of a phi keep their order even so, or the variables would tell another story.
        if places.is_some()
            && is_idle_copy(func, inst, places)
            && !inst.flags.intersects(Flags::PHI_SOURCE | Flags::PHI_RESULT)
        {
            return;
        }
        let writes = inst.defs().iter().flat_map(|def| &def.words).filter_map(resource_of);
        let clobbers_m0 = matches!(inst.opcode, Opcode::InlineAsm(_)).then_some(Word::Fixed(PhysReg::M0));
        for written in writes.chain(inst.changes_float_mode().then_some(MODE)).chain(clobbers_m0) {
            let resource = resources.entry(written).or_default();
            predecessors.extend(resource.writer.replace(node).into_iter().chain(resource.readers.drain(..)));
        }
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
        let results = || ids[..at].iter().flat_map(|&id| func.insts[id].def_vars());
        func.insts[ids[at]].use_vars().all(|source| results().all(|result| result != source))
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

//! The dependences within a region.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use gfxc_isa::{Format, op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::pressure_class;
use crate::mir::{Access, Bank, Flags, Function, Inst, InstId, Opcode, Place, Var, Word};

/// An access is compared with this many earlier ones; past that it is ordered after all of them.
const ALIAS_WINDOW: usize = 192;
/// Stands for the mode register, which floating-point instructions read.
const MODE: Word = Word::Fixed(Place::scalar(255));

/// The pressure class of what takes neither an SGPR nor a VGPR.
const UNCOUNTED: usize = 2;

/// Loads, by the counter that they complete on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Memory,
    Lds,
    Scalar,
}

/// One instruction, or a run that passes SCC along.
#[derive(Default)]
pub struct Node {
    pub insts: Range<usize>,
    pub predecessors: SmallVec<[u32; 4]>,
    /// Indices into `Graph::values`.
    pub defs: SmallVec<[u32; 4]>,
    pub uses: SmallVec<[u32; 4]>,
    pub load: Option<Unit>,
    pub has_effect: bool,
}

/// What a variable holds between two of its definitions.
pub struct RegionValue {
    pub class: usize,
    pub definition: Option<u32>,
    /// How many nodes read it, and one more if it outlives the region.
    pub readers: u32,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub values: Vec<RegionValue>,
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

pub struct Builder {
    /// Each variable's current value, valid if it is at least `first_value`.
    current: SecondaryMap<Var, u32>,
    first_value: u32,
    changes_mode: bool,
}

fn changes_mode(inst: &Inst) -> bool {
    matches!(inst.op(), Some(op::S_DENORM_MODE | op::S_ROUND_MODE | op::S_SETREG_B32 | op::S_SETREG_IMM32_B32))
}

fn may_overlap(a: &Access, b: &Access) -> bool {
    match (a.allocation.zip(b.allocation), a.extent.zip(b.extent)) {
        _ if !a.memories.intersects(b.memories) => false,
        (Some((a, b)), _) if a != b => false,
        (_, Some(((a, a_start, a_size), (b, b_start, b_size)))) if a == b => {
            let (a_start, b_start) = (i64::from(a_start), i64::from(b_start));
            a_start < b_start + i64::from(b_size) && b_start < a_start + i64::from(a_size)
        }
        _ => true,
    }
}

impl<'a> Memory<'a> {
    fn add(&mut self, node: u32, inst: &'a Inst, predecessors: &mut SmallVec<[u32; 4]>) {
        let is_crowded = self.stores.len() > ALIAS_WINDOW
            || (self.loads.len() > 4 * ALIAS_WINDOW && inst.flags.contains(Flags::EFFECT));
        match inst.access.as_deref() {
            Some(access) if access.memories.is_empty() && !access.ordered => {}
            Some(access) if !is_crowded => {
                let conflicts = |&&(_, other): &&(u32, &Access)| may_overlap(access, other);
                predecessors.extend(self.fence);
                predecessors
                    .extend(self.stores.iter().filter(|_| !access.unclobbered).filter(conflicts).map(|store| store.0));
                if access.ordered {
                    predecessors.extend(self.last_ordered.replace(node));
                }
                if access.writes {
                    predecessors.extend(self.loads.iter().filter(conflicts).map(|load| load.0));
                }
                if access.writes { &mut self.stores } else { &mut self.loads }.push((node, access));
            }
            None if !inst.flags.contains(Flags::EFFECT) || changes_mode(inst) => {}
            _ => {
                predecessors.extend(self.fence.replace(node));
                predecessors.extend(self.loads.drain(..).chain(self.stores.drain(..)).map(|access| access.0));
            }
        }
    }
}

impl Builder {
    pub fn new(func: &Function) -> Builder {
        let mut current = SecondaryMap::new();
        current.resize(func.vars.len());
        Builder { current, first_value: 1, changes_mode: func.all_insts().any(changes_mode) }
    }

    pub fn build(&mut self, func: &Function, ids: &[InstId], outlives: &dyn Fn(Var) -> bool) -> Graph {
        let mut graph = Graph { nodes: Vec::with_capacity(ids.len()), values: Vec::with_capacity(2 * ids.len()) };
        let (mut resources, mut memory, mut vars) = (FxHashMap::default(), Memory::default(), Vec::new());
        let mut start = 0;
        while start < ids.len() {
            let (index, end) = (graph.nodes.len() as u32, start + run_length(func, &ids[start..]));
            let mut node = Node { insts: start..end, ..Node::default() };
            for inst in ids[start..end].iter().map(|&id| &func.insts[id]) {
                self.add_values(func, inst, &mut node, &mut graph, &mut vars);
                if is_coalesced_copy(func, inst, outlives) {
                    node.defs.iter().last().inspect(|&&value| graph.values[value as usize].class = UNCOUNTED);
                }
                self.add_resources(func, inst, index, &mut resources, &mut node.predecessors);
                memory.add(index, inst, &mut node.predecessors);
                node.has_effect |=
                    inst.flags.contains(Flags::EFFECT) || inst.def_vars().any(|var| func.vars[var].pinned.is_some());
                node.load = node.load.or(unit_of(inst));
            }
            node.predecessors.retain(|other| *other != index);
            node.predecessors.sort_unstable();
            node.predecessors.dedup();
            graph.nodes.push(node);
            start = end;
        }
        for var in vars.into_iter().filter(|&var| outlives(var)) {
            graph.values[(self.current[var] - self.first_value) as usize].readers += 1;
        }
        self.first_value += graph.values.len() as u32;
        graph
    }

    fn add_values(&mut self, func: &Function, inst: &Inst, node: &mut Node, graph: &mut Graph, vars: &mut Vec<Var>) {
        let index = graph.nodes.len() as u32;
        for (var, is_def) in inst.use_vars().map(|var| (var, false)).chain(inst.def_vars().map(|var| (var, true))) {
            let is_new = self.current[var] < self.first_value;
            vars.extend(is_new.then_some(var));
            if is_new || is_def {
                self.current[var] = self.first_value + graph.values.len() as u32;
                let class = pressure_class(func.vars[var].bank).unwrap_or(UNCOUNTED);
                graph.values.push(RegionValue { class, definition: is_def.then_some(index), readers: 0 });
            }
            let id = self.current[var] - self.first_value;
            let value = &mut graph.values[id as usize];
            if is_def {
                node.defs.push(id);
            } else if value.definition != Some(index) && !node.uses.contains(&id) {
                value.readers += 1;
                node.uses.push(id);
                node.predecessors.extend(value.definition);
            }
        }
    }

    /// Orders the readers and writers of what is written more than once: named registers and merged variables.
    fn add_resources(
        &self,
        func: &Function,
        inst: &Inst,
        node: u32,
        resources: &mut FxHashMap<Word, Resource>,
        predecessors: &mut SmallVec<[u32; 4]>,
    ) {
        let resource_of = |&word: &Word| match word {
            Word::Var(var) => func.vars[var].pinned.map(Word::Fixed).or(func.vars[var].merged.then_some(word)),
            Word::Fixed(place) => (place != Place::NULL).then_some(word),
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
        let writes = inst.defs().iter().flat_map(|def| &def.words).filter_map(resource_of);
        let clobbers_m0 = matches!(inst.opcode, Opcode::InlineAsm(_)).then_some(Word::Fixed(Place::M0));
        for written in writes.chain(changes_mode(inst).then_some(MODE)).chain(clobbers_m0) {
            let resource = resources.entry(written).or_default();
            predecessors.extend(resource.writer.replace(node).into_iter().chain(resource.readers.drain(..)));
        }
    }
}

/// A value that goes round a loop and is also read after it needs one register for both.
fn is_coalesced_copy(func: &Function, inst: &Inst, outlives: &dyn Fn(Var) -> bool) -> bool {
    let Some((Word::Var(to), Word::Var(from))) = inst.as_copy() else { return false };
    func.vars[to].merged && func.vars[to].bank == func.vars[from].bank && outlives(from)
}

/// From an instruction that sets SCC to the last that depends on it. Only moves lie between them.
fn run_length(func: &Function, ids: &[InstId]) -> usize {
    if !func.insts[ids[0]].def_vars().any(|var| func.vars[var].bank == Bank::Condition) {
        return 1;
    }
    let continues = |inst: &&Inst| {
        func.reads_condition(inst)
            || matches!(inst.opcode, Opcode::Copy | Opcode::Undefined | Opcode::Real(op::V_READFIRSTLANE_B32))
    };
    let following = ids[1..].iter().map(|&id| &func.insts[id]).take_while(continues);
    following.enumerate().filter(|(_, inst)| func.reads_condition(inst)).last().map_or(1, |(at, _)| at + 2)
}

fn unit_of(inst: &Inst) -> Option<Unit> {
    let format = inst.op()?.format();
    let unit = match format {
        Format::Smem => Unit::Scalar,
        Format::Ds | Format::Ldsdir => Unit::Lds,
        _ => format.is_vmem().then_some(Unit::Memory)?,
    };
    (!inst.flags.contains(Flags::EFFECT) && inst.def_vars().next().is_some()).then_some(unit)
}

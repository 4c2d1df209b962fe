//! Puts a function in SSA form, so that later passes can move and fold a value without asking what else writes it.
//!
//! Selection assigns to variables: one for each of the IR's phis, and one for each mask that gathers lanes. A variable
//! gets its phis in the graph that it follows, at the iterated dominance frontier of its definitions and only where it
//! is live (Cytron and others, TOPLAS 1991; pruned as by Choi, Cytron and Ferrante). Plain copies to and from these
//! variables vanish while they are renamed.
//!
//! Needs: no dead code, and no block that the wave cannot reach.
//! Leaves: SSA. The copies of whole-wave values stay, as they must run with all lanes on, so such a phi's sources
//! and result never interfere.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::analysis::block_sets::{BlockSets, Set};
use crate::mir::{Buckets, Cfg, Dominators, ExecMode, Function, Graph, Inst, InstId, Opcode, Var, Word};

pub fn construct_ssa(func: &mut Function) {
    let is_variable = func.redefined_vars();
    let variables: Vec<Var> = func.vars.keys().filter(|var| is_variable[var.index()]).collect();
    if !variables.is_empty() {
        let mentions = find_mentions(func, &is_variable);
        let mut all_phis = Vec::new();
        for graph in [Graph::Logical, Graph::Linear] {
            let own: Vec<Var> = variables.iter().copied().filter(|&var| func.graph_of(var) == graph).collect();
            if own.is_empty() {
                continue;
            }
            let cfg = Cfg::new(func, graph);
            let tree = Dominators::new(&cfg);
            let phis = place_phis(func, &own, &cfg, &tree.frontiers(&cfg), &mentions);
            Renamer::new(func, graph, &is_variable, &own).run(&cfg, &tree, &Buckets::new(cfg.successors.len(), &phis));
            all_phis.extend(phis);
        }
        let phis = Buckets::new(func.order.len(), &all_phis);
        for (position, &block) in func.order.iter().enumerate().filter(|&(position, _)| !phis.of(position).is_empty()) {
            func.blocks[block].insts.splice(..0, phis.of(position).iter().map(|phi| phi.id));
        }
    }
    func.is_ssa = true;
}

/// A read or a write of a variable, in the block at a position of the layout.
#[derive(Clone, Copy)]
struct Mention {
    position: u32,
    is_write: bool,
}

/// Each variable's, in the order in which they happen.
fn find_mentions(func: &Function, is_variable: &[bool]) -> Buckets<Mention> {
    let mut mentions = Vec::new();
    for (&block, position) in func.order.iter().zip(0..) {
        let mut note = |var: Var, is_write: bool| {
            if is_variable[var.index()] {
                mentions.push((var.as_u32(), Mention { position, is_write }));
            }
        };
        for inst in func.insts_of(block) {
            inst.use_vars().for_each(|var| note(var, false));
            inst.def_vars().for_each(|var| note(var, true));
        }
    }
    Buckets::new(is_variable.len(), &mentions)
}

#[derive(Clone, Copy)]
struct Phi {
    id: InstId,
    variable: Var,
}

/// Each with the position of its block, and as yet without sources.
fn place_phis(
    func: &mut Function,
    variables: &[Var],
    cfg: &Cfg,
    frontiers: &[Vec<usize>],
    mentions: &Buckets<Mention>,
) -> Vec<(u32, Phi)> {
    let (mut live, predecessors) = (BlockSets::new(func.order.len()), cfg.predecessor_lists());
    let (mut phis, mut last_phi, mut work) = (Vec::new(), vec![None; func.order.len()], Vec::new());
    for batch in variables.chunks(Set::BITS as usize) {
        for (bit, variable) in batch.iter().enumerate() {
            for in_block in mentions.of(variable.index()).chunk_by(|a, b| a.position == b.position) {
                live.mention(in_block[0].position as usize, bit, !in_block[0].is_write);
            }
        }
        live.propagate(&predecessors);
        for (bit, &variable) in batch.iter().enumerate() {
            let writes = mentions.of(variable.index()).iter().filter(|mention| mention.is_write);
            work.extend(writes.map(|write| write.position as usize));
            while let Some(position) = work.pop() {
                for &join in &frontiers[position] {
                    if live.at(join).live_in >> bit & 1 != 0 && last_phi[join].replace(variable) != Some(variable) {
                        let phi = Inst::new(Opcode::Phi, &[Word::Var(variable).into()], &[]);
                        let id = func.insts.push(Inst { origin: func.vars[variable].origin, ..phi });
                        phis.push((join as u32, Phi { id, variable }));
                        work.push(join);
                    }
                }
            }
        }
        live.clear();
    }
    phis
}

struct Renamer<'a> {
    func: &'a mut Function,
    graph: Graph,
    is_variable: &'a [bool],
    /// What each variable holds now, and what each copy of one that has vanished stands for.
    current: SecondaryMap<Var, Option<Word>>,
    /// What variables held before the definitions in the blocks that dominate this one.
    undo: Vec<(Var, Option<Word>)>,
}

impl<'a> Renamer<'a> {
    fn new(func: &'a mut Function, graph: Graph, is_variable: &'a [bool], own: &[Var]) -> Self {
        let mut current = SecondaryMap::new();
        current.resize(func.vars.len());
        own.iter().for_each(|&variable| current[variable] = Some(Word::Undef));
        Renamer { func, graph, is_variable, current, undo: Vec::new() }
    }

    fn run(&mut self, cfg: &Cfg, tree: &Dominators, phis: &Buckets<Phi>) {
        for position in 0..cfg.predecessors.len() {
            let sources =
                cfg.predecessors[position].iter().map(|&from| [Word::Undef, Word::Label(self.func.order[from])].into());
            phis.of(position).iter().for_each(|phi| self.func.insts[phi.id].operands.extend(sources.clone()));
        }
        // The path from the entry: each block, and how long `undo` was before it.
        let mut path: Vec<(usize, usize)> = Vec::new();
        for position in tree.preorder() {
            while let Some((_, length)) = path.pop_if(|(above, _)| !tree.dominates(*above, position)) {
                self.undo.drain(length..).rev().for_each(|(variable, old)| self.current[variable] = old);
            }
            path.push((position, self.undo.len()));

            phis.of(position).iter().for_each(|phi| self.rename_definitions(phi.id));
            let block = self.func.order[position];
            let mut insts = std::mem::take(&mut self.func.blocks[block].insts);
            insts.retain(|&id| self.rename(id));
            self.func.blocks[block].insts = insts;

            for &successor in &cfg.successors[position] {
                let edge = cfg.predecessors[successor].partition_point(|&from| from < position);
                for phi in phis.of(successor) {
                    // Each source is a value and a label.
                    self.func.insts[phi.id].operands.use_words_mut()[2 * edge] =
                        self.current[phi.variable].unwrap_or(Word::Undef);
                }
            }
        }
    }

    fn is_own_variable(&self, var: Var) -> bool {
        self.is_variable.get(var.index()) == Some(&true) && self.func.graph_of(var) == self.graph
    }

    fn define(&mut self, var: Var, value: Word) {
        self.undo.push((var, self.current[var].replace(value)));
    }

    /// Tells whether the instruction stays.
    fn rename(&mut self, id: InstId) -> bool {
        let vanishing = self.vanishing_copy(&self.func.insts[id]);
        for word in self.func.insts[id].operands.use_words_mut() {
            if let Some(current) = word.var().and_then(|var| self.current[var]) {
                *word = current;
            }
        }
        match vanishing {
            Some(to) => self.define(to, self.func.insts[id].source(0)),
            None if self.func.insts[id].def_vars().any(|var| self.is_own_variable(var)) => self.rename_definitions(id),
            None => {}
        }
        vanishing.is_none()
    }

    /// The destination of a plain copy to or from a variable.
    fn vanishing_copy(&self, inst: &Inst) -> Option<Var> {
        let (Word::Var(to), Word::Var(from)) = inst.as_copy()? else { return None };
        let is_plain = |var: Var| self.func.vars[var].pinned.is_none() && !self.func.vars[var].whole_wave;
        let is_alike = self.func.vars[to].bank == self.func.vars[from].bank && is_plain(to) && is_plain(from);
        let has_value = self.current[from] != Some(Word::Undef);
        (is_alike
            && has_value
            && inst.mode == ExecMode::Current
            && (self.is_own_variable(to) || self.is_own_variable(from)))
        .then_some(to)
    }

    fn rename_definitions(&mut self, id: InstId) {
        for at in 0..self.func.insts[id].operands.def_words().len() {
            if let Some(variable) =
                self.func.insts[id].operands.words()[at].var().filter(|&var| self.is_own_variable(var))
            {
                let name = Word::Var(self.func.vars.push(self.func.vars[variable]));
                self.func.insts[id].operands.words_mut()[at] = name;
                self.define(variable, name);
            }
        }
    }
}

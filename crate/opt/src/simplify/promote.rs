//! SSA construction, after Cytron et al., with phis only for variables that are read before being written in some
//! block (Briggs et al.).

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use gfxc_ir::analysis::{Cfg, DomTree};
use gfxc_ir::{Access, Align, Block, Body, Builder, Inst, Op, Replacements, Type, Value};

/// Mutable variables. Until [`Variables::promote`], each is a value in no block, which has the type of its contents
/// and stands as the address in loads and stores.
#[derive(Default)]
pub(super) struct Variables {
    list: Vec<Value>,
    indices: SecondaryMap<Value, Option<u32>>,
}

/// The new phis of each block, with the index of their variables.
type Phis = SecondaryMap<Block, Vec<(usize, Value)>>;

impl Variables {
    /// Its phis take their name and place from `origin`.
    pub fn add(&mut self, body: &mut Body, ty: Type, origin: Value) -> Value {
        let variable =
            body.values.push(Inst { name: body[origin].name, span: body[origin].span, ..Inst::new(Op::Phi, ty, &[]) });
        self.indices[variable] = Some(self.list.len() as u32);
        self.list.push(variable);
        variable
    }

    pub fn read(&self, b: &mut Builder, variable: Value) -> Value {
        b.load(b.ty(variable), variable, Access::plain(Align::BYTE))
    }

    pub fn write(&self, b: &mut Builder, variable: Value, value: Value) {
        b.store(variable, value, Access::plain(Align::BYTE));
    }

    fn accessed_by(&self, inst: &Inst) -> Option<usize> {
        Some(self.indices[inst.pointer()?]? as usize)
    }

    pub fn promote(&self, body: &mut Body) {
        let cfg = Cfg::new(body);
        let dom = DomTree::new(&cfg);
        let phis = self.place_phis(body, &cfg, &dom);
        self.rename(body, &dom, &phis);
    }

    fn place_phis(&self, body: &mut Body, cfg: &Cfg, dom: &DomTree) -> Phis {
        let mut writers: Vec<Vec<Block>> = vec![Vec::new(); self.list.len()];
        let mut crosses_blocks = vec![false; self.list.len()];
        for &block in &body.layout {
            for inst in body[block].insts.iter().map(|&inst| &body[inst]) {
                match self.accessed_by(inst).filter(|&index| writers[index].last() != Some(&block)) {
                    Some(index) if matches!(inst.op, Op::Store(_)) => writers[index].push(block),
                    Some(index) => crosses_blocks[index] = true,
                    None => {}
                }
            }
        }
        let frontiers = dominance_frontiers(cfg, dom);
        let mut phis = Phis::new();
        for (index, mut pending) in writers.into_iter().enumerate().filter(|&(index, _)| crosses_blocks[index]) {
            while let Some(block) = pending.pop() {
                for &join in &frontiers[block] {
                    if phis[join].last().is_none_or(|&(last, _)| last != index) {
                        phis[join].push((index, body.values.push(body[self.list[index]].clone())));
                        pending.push(join);
                    }
                }
            }
        }
        phis
    }

    fn rename(&self, body: &mut Body, dom: &DomTree, phis: &Phis) {
        let mut current: Vec<Value> = self.list.iter().map(|&variable| body.undef(body.ty(variable))).collect();
        // The values that were overwritten, and how long that list was on entering each open block.
        let (mut undo, mut marks) = (Vec::new(), Vec::new());
        let mut replacements = Replacements::default();
        let mut last_pred: SecondaryMap<Block, PackedOption<Block>> = SecondaryMap::new();
        for &block in dom.preorder() {
            if let Some(mark) = marks.drain(dom.depth(block) as usize..).next() {
                undo.drain(mark..).rev().for_each(|(index, old)| current[index] = old);
            }
            marks.push(undo.len());
            let mut insts = Vec::with_capacity(body[block].insts.len());
            for &(index, phi) in &phis[block] {
                undo.push((index, std::mem::replace(&mut current[index], phi)));
                insts.push(phi);
            }
            for &inst in &body[block].insts {
                match (self.accessed_by(&body[inst]), body[inst].args.get(1)) {
                    (Some(index), Some(&stored)) => undo.push((index, std::mem::replace(&mut current[index], stored))),
                    (Some(index), None) => replacements.insert(inst, current[index]),
                    (None, _) => insts.push(inst),
                }
            }
            body[block].insts = insts;
            for successor in body.successors(block).to_vec() {
                if std::mem::replace(&mut last_pred[successor], block.into()) != block.into() {
                    phis[successor].iter().for_each(|&(index, phi)| body[phi].add_incoming(block, current[index]));
                }
            }
        }
        body.apply(&mut replacements);
    }
}

fn dominance_frontiers(cfg: &Cfg, dom: &DomTree) -> SecondaryMap<Block, Vec<Block>> {
    let mut frontiers: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
    for &join in cfg.rpo() {
        for &pred in cfg.preds(join) {
            let mut runner = Some(pred);
            while let Some(block) =
                runner.filter(|&block| runner != dom.idom(join) && frontiers[block].last() != Some(&join))
            {
                frontiers[block].push(join);
                runner = dom.idom(block);
            }
        }
    }
    frontiers
}

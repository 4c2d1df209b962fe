//! Moves computations out of loops, and down into the only branch that uses them.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use gfxc_ir::analysis::{Cfg, DomTree, Loop, LoopForest};
use gfxc_ir::{Block, Body, Effects, Intrinsic, Op, Value};

use crate::Context;
use crate::analysis::{Alias, is_pure, is_speculatable};

/// How many loops an instruction can leave.
const MOST_LEVELS: usize = 8;

pub(crate) fn move_code(cx: Context, body: &mut Body) -> bool {
    if body.layout.len() == 1 {
        return false;
    }
    let cfg = Cfg::new(body);
    let dom = DomTree::new(&cfg);
    let loops = LoopForest::new(&cfg, &dom);
    let mut motion = Motion { cx, cfg: &cfg, dom: &dom, loops: &loops, homes: body.value_blocks() };
    let hoisted = !loops.loops.is_empty() && motion.hoist(body);
    // A cycle that is no loop here could be sunk into.
    let sunk = !loops.is_irreducible() && motion.sink(body);
    hoisted || sunk
}

/// Whether the function has code that runs in lanes which its control flow has switched off. Which lanes compute a
/// value then depends on where it stands.
pub(crate) fn uses_inactive_lanes(body: &Body) -> bool {
    crate::has_op(
        body,
        |op| matches!(op, Op::Target(intrinsic) if intrinsic.name().ends_with("wwm") || intrinsic.name().ends_with("wqm")),
    )
}

struct Motion<'a> {
    cx: Context<'a>,
    cfg: &'a Cfg,
    dom: &'a DomTree,
    loops: &'a LoopForest,
    homes: SecondaryMap<Value, PackedOption<Block>>,
}

/// Whether its users can take it in for nothing, so that it is better beside them than in a register.
fn is_free(body: &Body, value: Value) -> bool {
    let inst = &body[value];
    match inst.op {
        Op::PtrAdd => body.is_const(inst.args[1]),
        Op::FNeg | Op::Intrinsic(Intrinsic::FAbs) => true,
        _ => false,
    }
}

impl Motion<'_> {
    /// The block just before a loop, unless that is in some loop that this one is not in.
    fn block_before(&self, id: Loop) -> Option<Block> {
        let data = &self.loops.loops[id];
        self.dom.idom(data.header).filter(|&before| self.loops.innermost(before) == data.parent)
    }

    fn hoist(&mut self, body: &mut Body) -> bool {
        let mut changed = false;
        for &block in self.cfg.rpo() {
            let Some(innermost) = self.loops.innermost(block) else { continue };
            // A load may only move if it runs whenever the block before the loop does.
            let before = self.block_before(innermost);
            let mut is_sure = self.loops.headed_by(block).is_some()
                && before.is_some_and(|before| body.successors(before) == [block]);
            for inst in body[block].insts.clone() {
                is_sure &= !body.effects(self.cx.module, inst).contains(Effects::SIDE_EFFECTS);
                let levels = match body[inst].op {
                    Op::Load(_) if is_sure && self.is_steady_load(body, inst) => 1,
                    _ if is_speculatable(self.cx.module, body, inst) && !is_free(body, inst) => MOST_LEVELS,
                    _ => continue,
                };
                let is_invariant = |id: &Loop| body[inst].args.iter().all(|&arg| self.is_outside(body, arg, *id));
                let left = std::iter::successors(Some(innermost), |&id| self.loops.loops[id].parent)
                    .take(levels)
                    .take_while(is_invariant);
                if let Some(target) = left.filter_map(|id| self.block_before(id)).last() {
                    self.lift(body, inst, target);
                    changed = true;
                }
            }
        }
        for &block in self.cfg.rpo().iter().filter(|_| changed) {
            body[block].insts.retain(|&inst| self.homes[inst] == block.into());
        }
        changed
    }

    /// `!amdgpu.noclobber` is not enough: clang also sets it on loads of what another lane stores.
    fn is_steady_load(&self, body: &Body, load: Value) -> bool {
        Alias::new(self.cx.module, self.cx.function).location(body, load).is_some_and(|location| location.is_read_only)
    }

    /// Whether a value is made outside the loop, or is a free one that can follow its user out.
    fn is_outside(&self, body: &Body, value: Value, id: Loop) -> bool {
        let is_made_outside =
            |value: Value| self.homes[value].expand().is_none_or(|home| !self.loops.contains(id, home));
        is_made_outside(value) || (is_free(body, value) && is_made_outside(body[value].args[0]))
    }

    /// Puts `inst` at the end of `target`, after any free operand that is not there yet.
    fn lift(&mut self, body: &mut Body, inst: Value, target: Block) {
        let is_missing = |&arg: &Value| self.homes[arg].expand().is_some_and(|home| !self.dom.dominates(home, target));
        let missing: Vec<Value> = body[inst].args.iter().copied().filter(is_missing).collect();
        for value in missing.into_iter().chain([inst]) {
            if std::mem::replace(&mut self.homes[value], target.into()) != target.into() {
                let end = body[target].insts.len() - 1;
                body[target].insts.insert(end, value);
            }
        }
    }

    /// Goes backwards, so that an instruction's operands can follow it.
    fn sink(&mut self, body: &mut Body) -> bool {
        let mut needed_in: SecondaryMap<Value, PackedOption<Block>> = SecondaryMap::with_capacity(body.values.len());
        let note_use = |needed_in: &mut SecondaryMap<Value, PackedOption<Block>>, value: Value, block: Block| {
            needed_in[value] =
                needed_in[value].map(|other| self.dom.common_dominator(block, other)).unwrap_or(block).into();
        };
        for &phi in self.cfg.rpo().iter().flat_map(|&block| body.phis(block)) {
            // The end of a predecessor is on the way to the phi in any case, so there is nothing to gain.
            for (_, value) in body[phi].incoming() {
                needed_in[value] = self.homes[value];
            }
        }
        let mut arrivals: SecondaryMap<Block, Vec<Value>> = SecondaryMap::new();
        for &block in self.cfg.rpo().iter().rev() {
            for &inst in body[block].insts.iter().rev().filter(|&&inst| !body[inst].op.is_phi()) {
                let wanted =
                    needed_in[inst].expand().filter(|&wanted| wanted != block && self.is_worth_sinking(body, inst));
                let target = wanted.and_then(|wanted| self.branch_towards(block, wanted)).unwrap_or(block);
                if target != block {
                    self.homes[inst] = target.into();
                    arrivals[target].push(inst);
                }
                for &arg in body[inst].args.iter().filter(|&&arg| self.homes[arg].is_some()) {
                    note_use(&mut needed_in, arg, target);
                }
            }
        }
        for &block in self.cfg.rpo().iter().filter(|_| !arrivals.is_empty()) {
            let phis = body.phis(block).len();
            let insts = &mut body[block].insts;
            insts.retain(|&inst| self.homes[inst] == block.into());
            insts.splice(phis..phis, arrivals[block].iter().rev().copied());
        }
        !arrivals.is_empty()
    }

    /// Its operands stay live on the way in place of its result, so it may not have many.
    fn is_worth_sinking(&self, body: &Body, inst: Value) -> bool {
        let operands = body[inst].args.iter().filter(|&&arg| !body.is_const(arg)).count();
        is_pure(self.cx.module, body, inst) && operands <= 2 && !matches!(body[inst].op, Op::Target(_))
    }

    /// The last block on the way down from `home` to `wanted` that is in the same loop.
    fn branch_towards(&self, home: Block, wanted: Block) -> Option<Block> {
        const STEPS: usize = 16;
        let mut path = std::iter::successors(Some(wanted), |&block| self.dom.idom(block)).take(STEPS);
        path.find(|&block| self.loops.innermost(block) == self.loops.innermost(home))
    }
}

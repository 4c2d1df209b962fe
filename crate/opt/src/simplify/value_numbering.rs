//! One walk down the dominator tree that folds instructions, reuses equal ones, and forwards stores and loads to
//! later loads along paths with no join.
//!
//! Needs and leaves: no unreachable block.

use std::hash::BuildHasher;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use gfxc_ir::analysis::{Cfg, DomTree};
use gfxc_ir::{Align, Block, Body, Builder, Effects, Op, Replacements, Type, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::cfg::{clean_cfg, fold_branch};
use super::fold::fold;
use crate::Context;
use crate::analysis::{Alias, Location, is_pure};
use crate::pieces::is_whole_bytes;

/// How many memory contents are remembered at once.
const MEMORY_SIZE: usize = 32;
/// A folded branch or loop phi can uncover more; this bounds the walks.
const ROUNDS: usize = 3;

pub(crate) fn number_values(cx: Context, body: &mut Body) -> bool {
    for _ in 0..ROUNDS {
        let cfg = Cfg::new(body);
        let dom = DomTree::new(&cfg);
        let known = FxHashMap::with_capacity_and_hasher(body.values.len() / 2, Default::default());
        let alias = Alias::new(cx.module, cx.function);
        let mut seen = SecondaryMap::new();
        seen.resize(body.values.len());
        let mut walk =
            Walk { cx, alias, dom: &dom, known, replacements: Replacements::default(), seen, memory: Vec::new() };
        let mut memory_out: SecondaryMap<Block, Vec<(Location, Value)>> = SecondaryMap::new();
        let mut again = false;
        for &block in dom.preorder() {
            walk.memory = if let [pred] = *cfg.preds(block) { memory_out[pred].clone() } else { Vec::new() };
            walk.block(body, block);
            memory_out[block] = std::mem::take(&mut walk.memory);
            again |= fold_branch(body, block);
        }
        if !again {
            again = walk.fold_loop_phis(body);
        }
        body.apply(&mut walk.replacements);
        if !again {
            break;
        }
        clean_cfg(body);
    }
    true
}

struct Walk<'a> {
    cx: Context<'a>,
    alias: Alias<'a>,
    dom: &'a DomTree,
    /// Instructions by the hash of their [`Key`]. In this order of blocks, an entry that does not dominate will never be needed again.
    known: FxHashMap<u64, (Value, Block)>,
    replacements: Replacements,
    seen: SecondaryMap<Value, bool>,
    memory: Vec<(Location, Value)>,
}

impl Walk<'_> {
    fn block(&mut self, body: &mut Body, block: Block) {
        let mut pending = std::mem::take(&mut body[block].insts);
        body[block].insts.reserve(pending.len());
        pending.reverse();
        let mut b = Builder::at_end(body, block);
        while let Some(inst) = pending.pop() {
            self.replacements.rewrite(&mut b.body[inst]);
            self.seen[inst] = true;
            let done = b.body[block].insts.len();
            b.like(inst);
            let same = match b.body[inst].op {
                // In a loop that a folded branch has just cut off, the input that is left depends on the phi itself.
                Op::Phi => self
                    .only_input(b.body, inst)
                    .filter(|&input| self.seen[input] || !b.body[input].op.is_instruction()),
                _ => fold(self.cx, &mut b, inst).or_else(|| self.reuse(&mut b, inst)),
            };
            match same {
                Some(same) => self.replacements.insert(inst, same),
                None => b.keep(inst),
            }
            // What folding emitted gets its own turn.
            if same.is_some() {
                pending.extend(b.body[block].insts.drain(done..).rev());
            }
        }
    }

    /// The one value that a phi can have, if that is sure to dominate it.
    fn only_input(&mut self, body: &Body, phi: Value) -> Option<Value> {
        let mut inputs = body[phi].args.iter().map(|&arg| self.replacements.resolve(arg)).filter(|&arg| arg != phi);
        let first = inputs.next()?;
        inputs.all(|input| input == first).then_some(first)
    }

    /// Phis whose inputs along back edges were only simplified after them.
    fn fold_loop_phis(&mut self, body: &Body) -> bool {
        let mut changed = false;
        for &phi in self.dom.preorder().iter().flat_map(|&block| body.phis(block)) {
            if let Some(input) = self.only_input(body, phi) {
                self.replacements.insert(phi, input);
                changed = true;
            }
        }
        changed
    }

    fn reuse(&mut self, b: &mut Builder, value: Value) -> Option<Value> {
        let body = &mut *b.body;
        match body[value].op {
            Op::Load(access) if access.is_simple() => return self.load(b, value),
            Op::Store(access) if access.is_simple() => self.store(body, value),
            op if op.is_terminator() => {}
            _ if is_pure(self.cx.module, body, value) => return self.look_up(body, b.block, value),
            _ if body.effects(self.cx.module, value).intersects(Effects::WRITES | Effects::SIDE_EFFECTS) => {
                self.memory.clear()
            }
            _ => {}
        }
        None
    }

    fn look_up(&mut self, body: &mut Body, block: Block, value: Value) -> Option<Value> {
        let key = key_of(body, value)?;
        let entry = self.known.entry(FxBuildHasher.hash_one(key)).or_insert((value, block));
        if entry.0 == value || !self.dom.dominates(entry.1, block) || key_of(body, entry.0) != Some(key) {
            *entry = (value, block);
            return None;
        }
        Some(merge_into(body, entry.0, value))
    }

    fn load(&mut self, b: &mut Builder, load: Value) -> Option<Value> {
        let (location, ty) = (self.alias.location(b.body, load)?, b.ty(load));
        if location.is_read_only {
            return self.look_up(b.body, b.block, load);
        }
        let is_same_place = |known: &Location| {
            (known.base, known.offset, known.size) == (location.base, location.offset, location.size)
        };
        match self.memory.iter().rev().find(|(known, _)| is_same_place(known)) {
            Some(&(_, held)) if b.ty(held) == ty => {
                return Some(if matches!(b.body[held].op, Op::Load(_)) {
                    merge_into(b.body, held, load)
                } else {
                    held
                });
            }
            Some(&(_, held)) if is_whole_bytes(ty) && is_whole_bytes(b.ty(held)) => {
                return Some(b.reinterpret(held, ty));
            }
            _ => self.remember(location, load),
        }
        None
    }

    fn store(&mut self, body: &Body, store: Value) {
        let Some(location) = self.alias.location(body, store) else { return };
        let location = Location { is_read_only: false, ..location };
        self.memory.retain(|(known, _)| !self.alias.may_conflict(body, known, &location));
        self.remember(location, body[store].args[1]);
    }

    fn remember(&mut self, location: Location, value: Value) {
        if self.memory.len() == MEMORY_SIZE {
            self.memory.remove(0);
        }
        self.memory.push((location, value));
    }
}

/// What equal instructions have in common.
type Key = (Op, Type, [PackedOption<Value>; 3]);

fn key_of(body: &Body, value: Value) -> Option<Key> {
    let inst = &body[value];
    let (none, given) = (PackedOption::default(), PackedOption::from);
    let args = match (inst.op, inst.args.as_slice()) {
        (_, []) => [none; 3],
        (_, &[a]) => [given(a), none, none],
        (Op::Binary(op), &[a, b]) if op.commutes() => [given(a.min(b)), given(a.max(b)), none],
        (_, &[a, b]) => [given(a), given(b), none],
        (_, &[a, b, c]) => [a, b, c].map(given),
        _ => return None,
    };
    let op = match inst.op {
        Op::Load(access) => Op::Load(gfxc_ir::Access { align: Align::BYTE, ..access }),
        op => op,
    };
    Some((op, inst.ty, args))
}

/// `kept` now stands for `other` too, so it may promise only what both did.
fn merge_into(body: &mut Body, kept: Value, other: Value) -> Value {
    let flags = body[other].flags;
    body[kept].flags &= flags;
    if body[kept].hints != body[other].hints {
        body[kept].hints = None;
    }
    kept
}

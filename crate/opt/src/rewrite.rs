//! Replaces instructions one by one with new code, which may have blocks of its own.

use cranelift_entity::SecondaryMap;
use gfxc_ir::analysis::Cfg;
use gfxc_ir::{Block, Body, Builder, Replacements, Value};

pub(crate) enum Action {
    Keep,
    Remove,
    Replace(Value),
}

/// Visits each instruction after those that dominate it. The builder is at its place, and its operands are up to
/// date, unless it is a phi. Tells whether anything was removed or replaced.
///
/// Needs: no unreachable block.
pub(crate) fn rewrite(body: &mut Body, visit: &mut dyn FnMut(&mut Builder, Value) -> Action) -> bool {
    let cfg = Cfg::new(body);
    let old_count = body.layout.len();
    let mut added: SecondaryMap<Block, (usize, usize)> = SecondaryMap::new();
    let mut replacements = Replacements::default();
    let mut changed = false;
    for &block in cfg.rpo() {
        let first_added = body.layout.len();
        let insts = std::mem::take(&mut body[block].insts);
        body[block].insts.reserve(insts.len());
        let mut b = Builder::at_end(body, block);
        for inst in insts {
            replacements.rewrite(&mut b.body[inst]);
            match visit(b.like(inst), inst) {
                Action::Keep => {
                    b.keep(inst);
                    continue;
                }
                Action::Remove => {}
                Action::Replace(new) => replacements.insert(inst, new),
            }
            changed = true;
        }
        let last = b.block;
        if last != block {
            for successor in body.successors(last).to_vec() {
                body.rename_predecessor(successor, block, last);
            }
        }
        added[block] = (first_added, body.layout.len());
    }
    if body.layout.len() > old_count {
        let layout = std::mem::take(&mut body.layout);
        for &block in &layout[..old_count] {
            body.layout.push(block);
            body.layout.extend(&layout[added[block].0..added[block].1]);
        }
    }
    body.apply(&mut replacements);
    changed
}

/// Takes a loop's current values, and gives the next ones and whether to go on.
type LoopStep<'a> = dyn FnMut(&mut Builder, &[Value]) -> (Vec<Value>, Value) + 'a;

/// Emits a loop that runs at least once, and gives the values after its last step.
pub(crate) fn do_while(b: &mut Builder, start: &[Value], step: &mut LoopStep) -> Vec<Value> {
    let (before, header) = (b.block, b.body.add_block());
    b.br(header);
    b.block = header;
    let phis: Vec<Value> = start.iter().map(|&value| b.phi(b.ty(value), &[(before, value)])).collect();
    let (next, again) = step(b, &phis);
    for (&phi, &value) in phis.iter().zip(&next) {
        b.body[phi].add_incoming(b.block, value);
    }
    let after = b.body.add_block();
    b.cond_br(again, header, after);
    b.block = after;
    next
}

/// Emits code that runs only if `condition` holds. Gives the block that skips it and the last one that runs it,
/// for phis.
pub(crate) fn if_then(b: &mut Builder, condition: Value, then: &mut dyn FnMut(&mut Builder)) -> (Block, Block) {
    let (before, first) = (b.block, b.body.add_block());
    b.block = first;
    then(b);
    let (last, after) = (b.block, b.body.add_block());
    b.br(after);
    b.block = before;
    b.cond_br(condition, first, after);
    b.block = after;
    (before, last)
}

/// Applies a scalar expansion to each lane of `inst`, or to `inst` itself if it is no vector. An argument that is no
/// vector goes to every lane.
pub(crate) fn per_lane(b: &mut Builder, inst: Value, scalar: &mut dyn FnMut(&mut Builder, &[Value]) -> Value) -> Value {
    let (ty, args) = (b.ty(inst), b.body[inst].args.clone());
    if !ty.is_vector() {
        return scalar(b, &args);
    }
    let lanes: Vec<Value> = (0..ty.lanes())
        .map(|lane| {
            let args: Vec<Value> = args
                .iter()
                .map(|&arg| if b.ty(arg).is_vector() { b.extract_element(arg, lane) } else { arg })
                .collect();
            scalar(b, &args)
        })
        .collect();
    b.vector(&lanes)
}

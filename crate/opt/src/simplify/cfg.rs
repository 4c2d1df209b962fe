//! Folds branches whose way is known, and removes and merges blocks.

use cranelift_entity::SecondaryMap;
use gfxc_ir::analysis::Cfg;
use gfxc_ir::{Block, Body, Op, Replacements};

/// Removes the blocks that the entry does not reach.
pub(crate) fn prune_cfg(body: &mut Body) -> bool {
    if body.layout.len() == 1 {
        return false;
    }
    let cfg = Cfg::new(body);
    if cfg.rpo().len() == body.layout.len() {
        return false;
    }
    body.layout.retain(|&block| cfg.is_reachable(block));
    for &block in cfg.rpo() {
        for phi in body.phis(block).to_vec() {
            let incoming: Vec<_> = body[phi].incoming().filter(|&(from, _)| cfg.is_reachable(from)).collect();
            (body[phi].blocks, body[phi].args) = incoming.into_iter().unzip();
        }
    }
    true
}

/// Leaves: no unreachable block, and no block that is the only successor of its only predecessor.
pub(crate) fn clean_cfg(body: &mut Body) -> bool {
    if body.layout.len() == 1 {
        return false;
    }
    let mut changed = false;
    for index in 0..body.layout.len() {
        changed |= drop_unreachable_default(body, body.layout[index]);
        changed |= fold_branch(body, body.layout[index]);
    }
    changed |= prune_cfg(body);
    merge_blocks(body) || changed
}

/// A switch that covers all its values need not test for the last.
fn drop_unreachable_default(body: &mut Body, block: Block) -> bool {
    let terminator = body.terminator(block);
    let (Op::Switch, &[default, .., last]) = (body[terminator].op, &body[terminator].blocks[..]) else { return false };
    if body[body[default].insts[0]].op != Op::Unreachable {
        return false;
    }
    let switch = &mut body[terminator];
    switch.blocks[0] = last;
    switch.blocks.pop();
    switch.args.pop();
    true
}

/// Makes the terminator a plain branch if it can only go one way.
pub(super) fn fold_branch(body: &mut Body, block: Block) -> bool {
    let terminator = body.terminator(block);
    let inst = &body[terminator];
    let taken = match inst.op {
        Op::CondBr | Op::Switch if inst.blocks.iter().all(|&to| to == inst.blocks[0]) => 0,
        Op::CondBr => match body.as_uint(inst.args[0]) {
            Some(condition) => usize::from(condition == 0),
            None => return false,
        },
        Op::Switch if body.const_words(inst.args[0]).is_some() => {
            inst.args.iter().rposition(|&case| case == inst.args[0]).unwrap_or(0)
        }
        _ => return false,
    };
    let target = inst.blocks[taken];
    let old_targets = std::mem::replace(&mut body[terminator].blocks, [target][..].into());
    body[terminator].op = Op::Br;
    body[terminator].args.clear();
    old_targets.into_iter().filter(|&old| old != target).for_each(|old| body.remove_predecessor(old, block));
    true
}

fn merge_blocks(body: &mut Body) -> bool {
    let mut edges_in: SecondaryMap<Block, u32> = SecondaryMap::new();
    body.layout.iter().flat_map(|&block| body.successors(block)).for_each(|&to| edges_in[to] += 1);
    let next_of = |body: &Body, block: Block| match *body.successors(block) {
        [next] if edges_in[next] == 1 && body[body.terminator(block)].op == Op::Br => Some(next),
        _ => None,
    };
    let mut is_absorbed: SecondaryMap<Block, bool> = SecondaryMap::new();
    body.layout.iter().filter_map(|&block| next_of(body, block)).for_each(|next| is_absorbed[next] = true);
    if is_absorbed.is_empty() {
        return false;
    }
    body.layout.retain(|&block| !is_absorbed[block]);
    let mut replacements = Replacements::default();
    for block in body.layout.clone() {
        let mut last = block;
        while let Some(next) = next_of(body, block) {
            body.phis(next).iter().for_each(|&phi| replacements.insert(phi, body[phi].args[0]));
            let moved = std::mem::take(&mut body[next].insts);
            body[block].insts.pop();
            body[block].insts.extend(moved.into_iter().filter(|&inst| !replacements.contains(inst)));
            last = next;
        }
        for successor in if last == block { Vec::new() } else { body.successors(block).to_vec() } {
            body.rename_predecessor(successor, last, block);
        }
    }
    body.apply(&mut replacements);
    true
}

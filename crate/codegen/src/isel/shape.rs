//! Brings a function's control flow into the shape that linearisation needs.
//!
//! Leaves: only two-way branches; one return, which every block can reach; no irreducible loop; and for each loop
//! one latch and one predecessor that goes nowhere else.

use cranelift_entity::{EntityRef, SecondaryMap};
use gfxc_analysis::graph::strongly_connected;
use gfxc_ir::analysis::{Cfg, DomTree, LoopForest};
use gfxc_ir::{BinaryOp, Block, Body, Builder, Inst, IntPred, Op, SharedSort, Type, Value};

/// Up to this many cases are tested one after another; more are halved first.
const CHAIN_LIMIT: usize = 8;

pub fn shape(body: &mut Body, result: Type) {
    if body.layout.len() == 1 && body[body.terminator(body.entry())].op == Op::Ret {
        return;
    }
    for block in body.layout.clone() {
        simplify_terminator(body, block);
    }
    remove_unreachable(body);
    let exit = unify_returns(body, result);
    let (mut cfg, mut loops) = analyse(body);
    if loops.is_irreducible() {
        make_reducible(body);
        (cfg, loops) = analyse(body);
    }
    let mut has_exit = vec![false; loops.loops.len()];
    for &block in cfg.rpo() {
        for &successor in body.successors(block) {
            let around = std::iter::successors(loops.innermost(block), |&inner| loops.loops[inner].parent);
            around.take_while(|&left| !loops.contains(left, successor)).for_each(|left| has_exit[left.index()] = true);
        }
    }
    for (id, data) in loops.loops.iter() {
        let header = data.header;
        let entries: Vec<Block> = cfg.preds(header).iter().copied().filter(|&from| !loops.contains(id, from)).collect();
        if entries.len() > 1 || body.successors(entries[0]).len() > 1 {
            funnel(body, &entries, header);
        }
        let is_own = |latch: Block| loops.innermost(latch) == Some(id);
        if data.latches.len() > 1 || !is_own(data.latches[0]) || !has_exit[id.index()] {
            let latch = funnel(body, &data.latches, header);
            if !has_exit[id.index()] {
                add_unused_exit(body, latch, header, exit);
            }
        }
    }
    remove_unreachable(body);
}

fn analyse(body: &Body) -> (Cfg, LoopForest) {
    let cfg = Cfg::new(body);
    let loops = LoopForest::new(&cfg, &DomTree::new(&cfg));
    (cfg, loops)
}

fn remove_unreachable(body: &mut Body) {
    let cfg = Cfg::new(body);
    for block in body.layout.clone().into_iter().filter(|&block| !cfg.is_reachable(block)) {
        for successor in body.successors(block).to_vec() {
            body.remove_predecessor(successor, block);
        }
    }
    body.layout.retain(|&block| cfg.is_reachable(block));
}

/// Takes a block's terminator out and gives a builder that appends in its place.
fn reopen(body: &mut Body, block: Block) -> Builder<'_> {
    let old = body.terminator(block);
    body[block].insts.pop();
    let mut builder = Builder::at_end(body, block);
    builder.like(old);
    builder
}

fn simplify_terminator(body: &mut Body, block: Block) {
    let terminator = &body[body.terminator(block)];
    match (terminator.op, terminator.blocks.as_slice()) {
        (Op::CondBr, &[first, second]) if first == second => drop(reopen(body, block).br(first)),
        (Op::Switch, _) => lower_switch(body, block),
        _ => {}
    }
}

/// Consecutive values of a switch that share a destination.
#[derive(Clone, Copy)]
struct Cases {
    first: Value,
    more: u64,
    target: Block,
}

fn lower_switch(body: &mut Body, block: Block) {
    let switch = body[body.terminator(block)].clone();
    let (subject, default) = (switch.args[0], switch.blocks[0]);
    let mut singles: Vec<_> = switch.incoming().skip(1).filter(|&(target, _)| target != default).collect();
    singles.sort_by_cached_key(|&(_, value)| {
        body.const_words(value).map(|words| words.into_iter().rev().collect::<Vec<_>>())
    });
    let mut runs: Vec<Cases> = Vec::new();
    for (target, first) in singles {
        let follows = |run: &Cases| body.as_uint(run.first).and_then(|low| low.checked_add(run.more + 1));
        match runs.last_mut() {
            Some(run) if run.target == target && follows(run).is_some() && follows(run) == body.as_uint(first) => {
                run.more += 1;
            }
            _ => runs.push(Cases { first, more: 0, target }),
        }
    }

    let mut edges = Vec::new();
    let mut builder = reopen(body, block);
    let mut work = vec![(block, runs.as_slice())];
    while let Some((at, runs)) = work.pop() {
        builder.block = at;
        if runs.len() > CHAIN_LIMIT {
            let (low, high) = runs.split_at(runs.len() / 2);
            let (left, right) = (builder.body.add_block(), builder.body.add_block());
            let is_low = builder.icmp(IntPred::Ult, subject, high[0].first);
            builder.cond_br(is_low, left, right);
            work.extend([(left, low), (right, high)]);
        } else if let Some((run, rest)) = runs.split_first() {
            let matches = if run.more == 0 {
                builder.icmp(IntPred::Eq, subject, run.first)
            } else {
                let distance = builder.binary(BinaryOp::Sub, subject, run.first);
                builder.icmp_imm(IntPred::Ule, distance, run.more as i64)
            };
            let otherwise = if rest.is_empty() { default } else { builder.body.add_block() };
            builder.cond_br(matches, run.target, otherwise);
            edges.push((run.target, at));
            if rest.is_empty() { edges.push((default, at)) } else { work.push((otherwise, rest)) }
        } else {
            builder.br(default);
            edges.push((default, at));
        }
    }
    edges.sort_shared();
    for into in edges.chunk_by(|a, b| a.0 == b.0) {
        for phi in body.phis(into[0].0).to_vec() {
            let Some(value) = body[phi].remove_incoming(block) else { continue };
            into.iter().for_each(|&(_, from)| body[phi].add_incoming(from, value));
        }
    }
}

/// Returns the block that returns. Lanes that reach `unreachable` go there too, so that the others can carry on.
fn unify_returns(body: &mut Body, result: Type) -> Block {
    let ends: Vec<Block> = body.layout.iter().copied().filter(|&block| body.successors(block).is_empty()).collect();
    if let [only] = ends[..] {
        return only;
    }
    let exit = body.add_block();
    let mut incoming = Vec::new();
    let mut origin = body.terminator(body.entry());
    for block in ends {
        origin = body.terminator(block);
        if result != Type::Void {
            incoming.push((block, body[origin].args.first().copied().unwrap_or_else(|| body.poison(result))));
        }
        reopen(body, block).br(exit);
    }
    let mut builder = Builder::at_end(body, exit);
    builder.like(origin);
    let value = (result != Type::Void).then(|| builder.phi(result, &incoming));
    builder.emit(Op::Ret, Type::Void, value.as_slice());
    exit
}

/// Gives an endless loop a way out that is never taken, so that the return stays last in the layout.
fn add_unused_exit(body: &mut Body, latch: Block, header: Block, exit: Block) {
    // The values that the returning block uses need not dominate the loop, so only its terminator is shared.
    let old = body.terminator(exit);
    if body[exit].insts.len() > body.phis(exit).len() + 1
        || body[old].args.iter().any(|arg| !body.phis(exit).contains(arg))
    {
        let (last, returned) = (body.add_block(), body[old].args.first().copied());
        reopen(body, exit).br(last);
        let mut builder = Builder::at_end(body, last);
        let value = returned.map(|value| (builder.ty(value), value));
        let value = value.map(|(ty, value)| builder.like(old).phi(ty, &[(exit, value)]));
        builder.emit(Op::Ret, Type::Void, value.as_slice());
    }
    let last = body.successors(exit).first().copied().unwrap_or(exit);
    for phi in body.phis(last).to_vec() {
        let nothing = body.poison(body.ty(phi));
        body[phi].add_incoming(latch, nothing);
    }
    let always = body.const_bool(true);
    reopen(body, latch).cond_br(always, header, last);
}

/// Sends the edges from `sources` to `target` through one new block.
fn funnel(body: &mut Body, sources: &[Block], target: Block) -> Block {
    let middle = body.add_block();
    for phi in body.phis(target).to_vec() {
        let incoming: Vec<_> =
            sources.iter().filter_map(|&from| Some((from, body[phi].remove_incoming(from)?))).collect();
        let merged = match incoming[..] {
            [(_, first), ..] if incoming.iter().all(|&(_, value)| value == first) => first,
            _ => {
                let ty = body.ty(phi);
                Builder::at_end(body, middle).like(phi).phi(ty, &incoming)
            }
        };
        body[phi].add_incoming(middle, merged);
    }
    sources.iter().for_each(|&from| body.redirect(from, target, middle));
    let origin = body.terminator(sources[0]);
    Builder::at_end(body, middle).like(origin).br(target);
    middle
}

/// Gives each cycle with several entries a header that dispatches to them, outermost first.
fn make_reducible(body: &mut Body) {
    let mut regions = vec![body.layout.clone()];
    while let Some(region) = regions.pop() {
        let mut position: SecondaryMap<Block, Option<usize>> = SecondaryMap::new();
        region.iter().enumerate().for_each(|(index, &block)| position[block] = Some(index));
        let inner_edges = |&block: &Block| body.successors(block).iter().filter_map(|&to| position[to]).collect();
        let edges: Vec<Vec<usize>> = region.iter().map(inner_edges).collect();
        for cycle in strongly_connected(&edges).into_iter().filter(|cycle| cycle.len() > 1) {
            let mut blocks: Vec<Block> = cycle.into_iter().map(|index| region[index]).collect();
            blocks.sort_shared();
            let cfg = Cfg::new(body);
            let is_entry = |&block: &Block| cfg.preds(block).iter().any(|from| blocks.binary_search(from).is_err());
            let entries: Vec<Block> = blocks.iter().copied().filter(is_entry).collect();
            if entries.len() > 1 {
                add_dispatch(body, &cfg, &entries);
            }
            blocks.retain(|block| !entries.contains(block));
            regions.push(blocks);
        }
    }
}

fn add_dispatch(body: &mut Body, cfg: &Cfg, entries: &[Block]) {
    let dispatch = body.add_block();
    let origin = body.terminator(entries[0]);
    let mut choices = Vec::new();
    for (index, &entry) in entries.iter().enumerate() {
        for &from in cfg.preds(entry) {
            let edge = body.split_edge(from, entry);
            body.redirect(edge, entry, dispatch);
            choices.push((edge, body.const_i32(index as u32)));
        }
    }
    for &entry in entries {
        let count = body.phis(entry).len();
        let phis: Vec<Value> = body[entry].insts.drain(..count).collect();
        for phi in phis {
            let nothing = body.poison(body.ty(phi));
            for &(edge, _) in &choices {
                if body[phi].incoming_from(edge).is_none() {
                    body[phi].add_incoming(edge, nothing);
                }
            }
            // The phi moves to the dispatch, and its uses read it through a freeze that stays behind.
            let moved = body.values.push(body[phi].clone());
            body[dispatch].insts.push(moved);
            body[phi] = Inst { span: body[phi].span, ..Inst::new(Op::Freeze, body.ty(phi), &[moved]) };
            body[entry].insts.insert(0, phi);
        }
    }
    let mut builder = Builder::at_end(body, dispatch);
    let choice = builder.like(origin).phi(Type::I32, &choices);
    for (index, pair) in entries.windows(2).enumerate() {
        let otherwise = if index + 2 == entries.len() { pair[1] } else { builder.body.add_block() };
        let chosen = builder.icmp_imm(IntPred::Eq, choice, index as i64);
        builder.cond_br(chosen, pair[0], otherwise);
        builder.block = otherwise;
    }
}

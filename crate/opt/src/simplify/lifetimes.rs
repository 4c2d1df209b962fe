//! Turns the markers `llvm.lifetime.start` and `end` into an interval for each alloca, so that allocas can share stack.
//!
//! No later pass has to keep markers in place. It is enough that alias analysis takes two allocas whose intervals are
//! apart to overlap, which keeps their accesses in order.
//!
//! Leaves: no marker.

use std::collections::BTreeMap;

use gfxc_ir::analysis::Cfg;
use gfxc_ir::{Block, Body, CastOp, Intrinsic, Op, Value};
use rustc_hash::FxHashSet;

use crate::Context;
use crate::analysis::constant_offset;

/// The search for all intervals may visit each block this many times.
const VISITS_PER_BLOCK: usize = 64;

struct Marker {
    block: Block,
    /// Its place among all instructions, in reverse post-order.
    place: u32,
    is_start: bool,
}

fn is_marker(op: Op) -> bool {
    matches!(op, Op::Intrinsic(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd))
}

/// The alloca that a marker is about.
pub(crate) fn marked_alloca(body: &Body, marker: Value) -> Option<Value> {
    let inst = Some(&body[marker]).filter(|inst| is_marker(inst.op))?;
    let (pointer, offset) = constant_offset(body, inst.args[0]);
    let pointer = if body[pointer].op == Op::Cast(CastOp::AddrSpaceCast) { body[pointer].args[0] } else { pointer };
    (offset == 0 && matches!(body[pointer].op, Op::Alloca { .. })).then_some(pointer)
}

pub(crate) fn bound_lifetimes(cx: Context, body: &mut Body) -> bool {
    if !crate::has_op(body, is_marker) {
        return false;
    }
    // A marker on any other pointer might start the life of any alloca.
    let is_clear = |inst: Value| marked_alloca(body, inst).is_some() || body.is_const(body[inst].args[0]);
    if cx.options.optimize && body.insts().filter(|&inst| is_marker(body[inst].op)).all(is_clear) {
        for (alloca, interval) in intervals(body) {
            body[alloca].hints_mut().lifetime = Some(interval);
        }
    }
    for block in body.layout.clone() {
        let mut insts = std::mem::take(&mut body[block].insts);
        insts.retain(|&inst| !is_marker(body[inst].op));
        body[block].insts = insts;
    }
    true
}

fn intervals(body: &Body) -> Vec<(Value, (u32, u32))> {
    let cfg = Cfg::new(body);
    let (mut markers, mut starts) = (BTreeMap::<Value, Vec<Marker>>::new(), vec![0]);
    for &block in cfg.rpo() {
        let first = starts[starts.len() - 1];
        for (&inst, place) in body[block].insts.iter().zip(first..) {
            if let Some(alloca) = marked_alloca(body, inst) {
                let is_start = body[inst].op == Op::Intrinsic(Intrinsic::LifetimeStart);
                markers.entry(alloca).or_default().push(Marker { block, place, is_start });
            }
        }
        starts.push(first + body[block].insts.len() as u32);
    }
    let mut visits_left = VISITS_PER_BLOCK * cfg.rpo().len() + markers.values().map(Vec::len).sum::<usize>();
    let mut interval = |markers: &[Marker]| {
        let mut work: Vec<(Block, u32)> =
            markers.iter().filter(|it| it.is_start).map(|it| (it.block, it.place)).collect();
        let (mut hull, mut entered) = ((work.first()?.1, 0), FxHashSet::default());
        while let Some((block, from)) = work.pop() {
            visits_left = visits_left.checked_sub(1)?;
            let block_end = starts[cfg.rpo_index(block) as usize + 1];
            let later = markers[markers.partition_point(|marker| marker.place < from)..].iter();
            let end = later.take_while(|marker| marker.place < block_end).find(|marker| !marker.is_start);
            hull = (hull.0.min(from), hull.1.max(end.map_or(block_end - 1, |marker| marker.place)));
            let successors = body.successors(block).iter().filter(|&&next| end.is_none() && entered.insert(next));
            work.extend(successors.map(|&next| (next, starts[cfg.rpo_index(next) as usize])));
        }
        Some(hull)
    };
    markers.iter().filter_map(|(&alloca, markers)| Some((alloca, interval(markers)?))).collect()
}

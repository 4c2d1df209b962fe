//! Merges a block's `s.buffer.load`s of neighbouring constants, which shader compilers emit one member at a time.
//!
//! The buffer never changes, so a merged load can stand where the first of its parts did.

use gfxc_ir::{Body, Builder, Op, Replacements, SharedSort, Type, Value};
use rustc_hash::FxHashMap;

use crate::Context;
use crate::pieces::{joined_type, split};

const WIDEST: u64 = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Load {
    /// The resource and the cache policy.
    source: [Value; 2],
    offset: u64,
    size: u64,
    position: usize,
    inst: Value,
}

pub(crate) fn merge_constant_loads(_: Context, body: &mut Body) -> bool {
    let mut replacements = Replacements::default();
    for index in 0..body.layout.len() {
        let block = body.layout[index];
        let insts = body[block].insts.iter().enumerate();
        let mut loads: Vec<Load> = insts.filter_map(|(position, &inst)| as_load(body, position, inst)).collect();
        loads.sort_shared();
        let runs = runs(&loads);
        if runs.is_empty() {
            continue;
        }
        let insts = std::mem::take(&mut body[block].insts);
        let mut b = Builder::at_end(body, block);
        for (position, inst) in insts.into_iter().enumerate() {
            if let Some(run) = runs.get(&position) {
                let types: Vec<Type> = run.iter().map(|load| b.ty(load.inst)).collect();
                let lowest = b.body[run[0].inst].clone();
                let whole = b.like(inst).emit(lowest.op, joined_type(&types), &lowest.args);
                run.iter()
                    .zip(split(&mut b, whole, &types))
                    .for_each(|(load, part)| replacements.insert(load.inst, part));
            }
            b.keep(inst);
        }
    }
    body.apply(&mut replacements);
    !replacements.is_empty()
}

fn as_load(body: &Body, position: usize, value: Value) -> Option<Load> {
    let inst = &body[value];
    if !matches!(inst.op, Op::Target(intrinsic) if intrinsic.name() == "s.buffer.load") || inst.ty.element_bits() != 32
    {
        return None;
    }
    let offset = body.as_uint(inst.args[1]).filter(|offset| offset.is_multiple_of(4))?;
    let size = u64::from(inst.ty.bits() / 8);
    Some(Load { source: [inst.args[0], inst.args[2]], offset, size, position, inst: value })
}

/// The longest runs whose size is a power of two, each under the position of its first instruction.
fn runs(mut loads: &[Load]) -> FxHashMap<usize, &[Load]> {
    let mut runs = FxHashMap::default();
    while let Some(lowest) = loads.first() {
        let (mut count, mut size) = (1, 0);
        for (index, load) in loads.iter().enumerate() {
            if load.source != lowest.source || load.offset != lowest.offset + size || size + load.size > WIDEST {
                break;
            }
            size += load.size;
            if size.is_power_of_two() {
                count = index + 1;
            }
        }
        let (run, rest) = loads.split_at(count);
        runs.extend(run.iter().map(|load| load.position).min().filter(|_| count > 1).map(|first| (first, run)));
        loads = rest;
    }
    runs
}

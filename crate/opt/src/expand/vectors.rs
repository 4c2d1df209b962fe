//! Reductions, permutations and masked accesses, lane by lane.

use gfxc_ir::Intrinsic::*;
use gfxc_ir::{Access, BinaryOp, Builder, Flags, Op, Value};

use crate::Context;
use crate::rewrite::{Action, if_then, per_lane};

pub(super) fn reduction(_: Context, b: &mut Builder, value: Value) -> Action {
    let inst = b.body[value].clone();
    let (Op::Intrinsic(intrinsic), Some((&vector, start))) = (inst.op, inst.args.split_last()) else {
        return Action::Keep;
    };
    let op = match intrinsic {
        ReduceAdd => Op::Binary(BinaryOp::Add),
        ReduceMul => Op::Binary(BinaryOp::Mul),
        ReduceAnd => Op::Binary(BinaryOp::And),
        ReduceOr => Op::Binary(BinaryOp::Or),
        ReduceXor => Op::Binary(BinaryOp::Xor),
        ReduceFAdd => Op::Binary(BinaryOp::FAdd),
        ReduceFMul => Op::Binary(BinaryOp::FMul),
        ReduceSMax => Op::Intrinsic(SMax),
        ReduceSMin => Op::Intrinsic(SMin),
        ReduceUMax => Op::Intrinsic(UMax),
        ReduceUMin => Op::Intrinsic(UMin),
        ReduceFMax => Op::Intrinsic(MaxNum),
        ReduceFMin => Op::Intrinsic(MinNum),
        ReduceFMaximum => Op::Intrinsic(Maximum),
        _ => Op::Intrinsic(Minimum),
    };
    // A chain keeps the order that floats need, and pairs of links become three-operand instructions.
    let (mut terms, mut vector) = (start.to_vec(), vector);
    // Halving the vector keeps 16-bit elements in pairs.
    let needs_order = matches!(intrinsic, ReduceFAdd | ReduceFMul) && !inst.flags.contains(Flags::REASSOC);
    while inst.ty.bits() == 16 && !needs_order && b.ty(vector).lanes().is_multiple_of(4) {
        let half = b.ty(vector).lanes() / 2;
        let halves = [0, half].map(|first| {
            let lanes: Vec<Value> = (first..first + half).map(|lane| b.extract_element(vector, lane)).collect();
            b.vector(&lanes)
        });
        vector = b.emit_with(op, b.ty(halves[0]), &halves, inst.flags);
    }
    terms.extend((0..b.ty(vector).lanes()).map(|lane| b.extract_element(vector, lane)));
    Action::Replace(terms[1..].iter().fold(terms[0], |sum, &term| b.emit_with(op, inst.ty, &[sum, term], inst.flags)))
}

pub(super) fn permutation(_: Context, b: &mut Builder, value: Value) -> Action {
    let inst = b.body[value].clone();
    let start = inst.args.last().and_then(|&index| b.body.as_uint(index)).unwrap_or(0) as u32;
    let count = inst.ty.lanes();
    let of_both = |at: u32| (inst.args[(at / count) as usize], at % count);
    let source = |b: &Builder, lane: u32| match inst.op {
        Op::Intrinsic(SpliceLeft) => of_both(lane + start),
        Op::Intrinsic(SpliceRight) => of_both(lane + count - start),
        Op::Intrinsic(intrinsic) if (Interleave2..=Interleave8).contains(&intrinsic) => {
            (inst.args[lane as usize % inst.args.len()], lane / inst.args.len() as u32)
        }
        Op::Intrinsic(VectorReverse) => (inst.args[0], count - 1 - lane),
        Op::Intrinsic(VectorExtract) => (inst.args[0], start + lane),
        _ if lane.wrapping_sub(start) < b.ty(inst.args[1]).lanes() => (inst.args[1], lane - start),
        _ => (inst.args[0], lane),
    };
    let mut lanes = Vec::new();
    for lane in 0..count {
        let (vector, index) = source(b, lane);
        lanes.push(b.extract_element(vector, index));
    }
    Action::Replace(b.vector(&lanes))
}

pub(super) fn deinterleave(cx: Context, b: &mut Builder, value: Value) -> Action {
    let (ty, whole) = (b.ty(value), b.body[value].args[0]);
    let (mut parts, count) = (b.body.poison(ty), cx.module.types.member_count(ty));
    for part in 0..count as u32 {
        let lanes: Vec<Value> =
            (part..b.ty(whole).lanes()).step_by(count as usize).map(|lane| b.extract_element(whole, lane)).collect();
        let vector = b.vector(&lanes);
        parts = b.emit(Op::InsertValue(part), ty, &[parts, vector]);
    }
    Action::Replace(parts)
}

/// Which element goes to which sum is left open. As in llc, the long vector is added piece by piece.
pub(super) fn partial_reduction(_: Context, b: &mut Builder, value: Value) -> Action {
    let inst = b.body[value].clone();
    let op = Op::Binary(if inst.op == Op::Intrinsic(PartialAdd) { BinaryOp::Add } else { BinaryOp::FAdd });
    let lanes: Vec<Value> = (0..b.ty(inst.args[1]).lanes()).map(|lane| b.extract_element(inst.args[1], lane)).collect();
    Action::Replace(lanes.chunks(inst.ty.lanes() as usize).fold(inst.args[0], |sums, piece| {
        let piece = b.vector(piece);
        b.emit_with(op, inst.ty, &[sums, piece], inst.flags)
    }))
}

pub(super) fn steps(_: Context, b: &mut Builder, value: Value) -> Action {
    let ty = b.ty(value);
    let lanes: Vec<Value> = (0..ty.lanes()).map(|lane| b.body.const_int(ty.element(), lane.into())).collect();
    Action::Replace(b.vector(&lanes))
}

/// The same operation on each element.
pub(super) fn lane_by_lane(_: Context, b: &mut Builder, value: Value) -> Action {
    let gfxc_ir::Inst { op, ty, flags, .. } = b.body[value];
    Action::Replace(per_lane(b, value, &mut |b, args| b.emit_with(op, ty.element(), args, flags)))
}

pub(super) fn masked_access(cx: Context, b: &mut Builder, value: Value) -> Action {
    let inst = b.body[value].clone();
    let is_load = matches!(inst.op, Op::Intrinsic(MaskedLoad | MaskedGather | ExpandLoad));
    let is_packed = matches!(inst.op, Op::Intrinsic(ExpandLoad | CompressStore));
    let [mut pointers, mask, data] = if is_load { [0, 1, 2] } else { [1, 2, 0] }.map(|index| inst.args[index]);
    let element = b.ty(data).element();
    let (size, access) = (cx.module.types.store_size(element), Access::plain(inst.arg_align(usize::from(!is_load))));
    let mut lanes = Vec::new();
    for lane in 0..b.ty(data).lanes() {
        let (is_on, given) = (b.extract_element(mask, lane), b.extract_element(data, lane));
        let mut result = given;
        let mut access_lane = |b: &mut Builder| {
            let offset = u64::from(lane) * size;
            let (pointer, access) = match b.ty(pointers).is_vector() {
                true => (b.extract_element(pointers, lane), access),
                false if is_packed => (pointers, access.at_offset(size)),
                false => (b.ptr_add_imm(pointers, offset as i64, Flags::empty()), access.at_offset(offset)),
            };
            result = if is_load { b.load(element, pointer, access) } else { b.store(pointer, given, access) };
        };
        match b.body.as_uint(is_on) {
            Some(0) => {}
            Some(_) => access_lane(b),
            None => {
                let (skipped, done) = if_then(b, is_on, &mut access_lane);
                if is_load {
                    result = b.phi(element, &[(skipped, given), (done, result)]);
                }
            }
        }
        lanes.push(result);
        if is_packed {
            let [step, stay] = [size, 0].map(|bytes| b.body.const_bits(b.index_type(pointers), bytes));
            let step = b.select(is_on, step, stay);
            pointers = b.ptr_add(pointers, step, Flags::empty());
        }
    }
    if is_load { Action::Replace(b.vector(&lanes)) } else { Action::Remove }
}

/// Two elements may point to one bucket, so each is done before the next is read.
pub(super) fn histogram(cx: Context, b: &mut Builder, value: Value) -> Action {
    let inst = b.body[value].clone();
    let op = match inst.op {
        Op::Intrinsic(HistogramAdd) => Op::Binary(BinaryOp::Add),
        Op::Intrinsic(HistogramAddSat) => Op::Intrinsic(UAddSat),
        Op::Intrinsic(HistogramMax) => Op::Intrinsic(UMax),
        _ => Op::Intrinsic(UMin),
    };
    let ty = b.ty(inst.args[1]);
    let access = Access::plain(cx.module.types.abi_align(ty));
    for lane in 0..b.ty(inst.args[0]).lanes() {
        let is_on = b.extract_element(inst.args[2], lane);
        if_then(b, is_on, &mut |b| {
            let bucket = b.extract_element(inst.args[0], lane);
            let old = b.load(ty, bucket, access);
            let new = b.emit(op, ty, &[old, inst.args[1]]);
            b.store(bucket, new, access);
        });
    }
    Action::Remove
}

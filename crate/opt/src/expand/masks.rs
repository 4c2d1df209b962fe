//! Intrinsics that make a mask of elements, or pick elements by one.

use gfxc_ir::Intrinsic::*;
use gfxc_ir::{BinaryOp, Builder, CastOp, IntPred, Op, Type, Value};

use crate::Context;
use crate::rewrite::Action;

fn elements(b: &mut Builder, vector: Value) -> Vec<Value> {
    (0..b.ty(vector).lanes()).map(|lane| b.extract_element(vector, lane)).collect()
}

/// The masks whose first so many elements are set.
pub(super) fn leading(_: Context, b: &mut Builder, value: Value) -> Action {
    let inst = b.body[value].clone();
    let count = if inst.op == Op::Intrinsic(ActiveLaneMask) {
        let left = b.intrinsic(USubSat, b.ty(inst.args[0]), &[inst.args[1], inst.args[0]]);
        // A narrow type may not hold every element's number.
        b.resize(left, Type::Int(b.ty(left).bits().max(32)), false)
    } else {
        let [first, second] = [0, 1].map(|at| b.cast(CastOp::PtrToInt, inst.args[at], Type::I64));
        let mut distance = b.binary(BinaryOp::Sub, second, first);
        if inst.op == Op::Intrinsic(ReadAfterWriteMask) {
            let wraps = b.body.const_bool(false);
            distance = b.intrinsic(Abs, Type::I64, &[distance, wraps]);
        }
        let steps = b.binary(BinaryOp::SDiv, distance, inst.args[2]);
        let (is_safe, all) = (b.icmp_imm(IntPred::Sle, steps, 0), b.body.const_int(Type::I64, -1));
        b.select(is_safe, all, steps)
    };
    let lanes: Vec<Value> = (0..inst.ty.lanes()).map(|lane| b.icmp_imm(IntPred::Ugt, count, lane.into())).collect();
    Action::Replace(b.vector(&lanes))
}

pub(super) fn first_set(_: Context, b: &mut Builder, value: Value) -> Action {
    let (ty, vector) = (b.ty(value), b.body[value].args[0]);
    let mut position = b.body.const_bits(ty, b.ty(vector).lanes().into());
    for (lane, element) in elements(b, vector).into_iter().enumerate().rev() {
        let (is_set, here) = (b.icmp_imm(IntPred::Ne, element, 0), b.body.const_bits(ty, lane as u64));
        position = b.select(is_set, here, position);
    }
    Action::Replace(position)
}

pub(super) fn last_active(_: Context, b: &mut Builder, value: Value) -> Action {
    let args = b.body[value].args.clone();
    let pairs = elements(b, args[1]).into_iter().zip(elements(b, args[0]));
    Action::Replace(pairs.fold(args[2], |earlier, (is_on, element)| b.select(is_on, element, earlier)))
}

/// Each element that is on goes to the place that counts those before it, which is never above its own.
pub(super) fn compress(_: Context, b: &mut Builder, value: Value) -> Action {
    let args = b.body[value].args.clone();
    let [data, mask, mut result] = [0, 1, 2].map(|at| elements(b, args[at]));
    let (mut before, nowhere) = (b.body.const_i32(0), b.body.const_i32(u32::MAX));
    for (lane, (element, is_on)) in data.into_iter().zip(mask).enumerate() {
        let destination = b.select(is_on, before, nowhere);
        for (place, held) in (0..).zip(&mut result[..=lane]) {
            let is_here = b.icmp_imm(IntPred::Eq, destination, place);
            *held = b.select(is_here, element, *held);
        }
        let step = b.resize(is_on, Type::I32, false);
        before = b.binary(BinaryOp::Add, before, step);
    }
    Action::Replace(b.vector(&result))
}

pub(super) fn matches(_: Context, b: &mut Builder, value: Value) -> Action {
    let (args, nothing) = (b.body[value].args.clone(), b.body.const_int(b.ty(value), 0));
    let found = elements(b, args[1]).into_iter().fold(nothing, |found, needle| {
        let needles = b.vector(&vec![needle; b.ty(args[0]).lanes() as usize]);
        let equal = b.icmp(IntPred::Eq, args[0], needles);
        b.binary(BinaryOp::Or, found, equal)
    });
    Action::Replace(b.select(args[2], found, nothing))
}

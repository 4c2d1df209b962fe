//! Constant folding and cheap algebra, one instruction at a time.
//!
//! A rule gives a value that can stand for the instruction, and may emit instructions to make it. It may instead
//! change the instruction in place. Every rule must make progress, as what it emits is folded in turn.

mod casts;
mod float;
mod integer;
mod memory;
mod vectors;

use gfxc_ir::{BinaryOp, Body, Builder, Flags, Intrinsic, Op, Type, Value};

use crate::Context;

pub(super) fn fold(cx: Context, b: &mut Builder, value: Value) -> Option<Value> {
    let inst = &b.body[value];
    if inst.flags.contains(Flags::STRICT) {
        return None;
    }
    match inst.op {
        Op::Binary(op) if op.is_float() => float::binary(b, value, op),
        Op::Binary(op) => integer::binary(b, value, op),
        Op::FNeg => float::negation(b, value),
        Op::ICmp(pred) => integer::comparison(b, value, pred),
        Op::FCmp(pred) => float::comparison(b, value, pred),
        Op::Cast(op) => casts::cast(b, value, op),
        Op::Select => select(b, value),
        Op::Freeze => b.body.const_words(inst.args[0]).map(|_| inst.args[0]),
        Op::PtrAdd => memory::pointer_sum(b, value),
        Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg(..) => memory::access(cx, b, value),
        Op::ExtractElement => vectors::extract_element(b, value),
        Op::InsertElement => vectors::insert_element(b, value),
        Op::Shuffle => vectors::shuffle(b, value),
        Op::ExtractValue(index) => vectors::extract_value(b, value, index),
        Op::Intrinsic(Intrinsic::IsConstant) => b.body.const_words(inst.args[0]).map(|_| b.body.const_bool(true)),
        Op::Intrinsic(intrinsic) => integer::intrinsic(b, value, intrinsic),
        Op::Target(intrinsic) if intrinsic.name() == "wavefrontsize" => Some(b.body.const_i32(cx.options.wave_size)),
        Op::Call(_) => {
            crate::module::resolve_callee(cx.module, b.body, value);
            None
        }
        Op::CondBr => {
            b.body[value].args[0] = negated(b.body, inst.args[0])?;
            b.body[value].blocks.swap(0, 1);
            None
        }
        _ => None,
    }
}

/// The operand of `value`, if that is `op` of it and a constant; and the constant.
fn with_constant(body: &Body, value: Value, op: BinaryOp) -> Option<(Value, i64)> {
    let inst = &body[value];
    if inst.op == Op::Binary(op) { Some((inst.args[0], body.as_splat_int(inst.args[1])?)) } else { None }
}

fn negated(body: &Body, value: Value) -> Option<Value> {
    with_constant(body, value, BinaryOp::Xor).filter(|&(_, mask)| mask == -1).map(|(operand, _)| operand)
}

fn select(b: &mut Builder, value: Value) -> Option<Value> {
    let [condition, if_true, if_false] = b.body[value].args[..] else { return None };
    let body = &*b.body;
    match body.as_splat_int(condition) {
        Some(0) => Some(if_false),
        Some(_) => Some(if_true),
        None if if_true == if_false || body.as_const(if_false) == Some(gfxc_ir::Const::Poison) => Some(if_true),
        None if body.as_const(if_true) == Some(gfxc_ir::Const::Poison) => Some(if_false),
        None if body.ty(value) == Type::I1 && (body.as_uint(if_true), body.as_uint(if_false)) == (Some(1), Some(0)) => {
            Some(condition)
        }
        None => {
            b.body[value].args = [negated(body, condition)?, if_false, if_true][..].into();
            None
        }
    }
}

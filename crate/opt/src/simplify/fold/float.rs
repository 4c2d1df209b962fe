//! Floating-point constants. Denormals and NaNs are left alone, since the mode decides what becomes of them.

use gfxc_ir::{BinaryOp, Body, Builder, Const, FloatPred, Op, Type, Value, float_from_bits, float_to_bits};

/// Neither a NaN nor a denormal of `ty`.
fn is_plain(ty: Type, value: f64) -> bool {
    let smallest_normal = match ty {
        Type::Half => float_from_bits(ty, 0x400),
        Type::Double => f64::MIN_POSITIVE,
        _ => f32::MIN_POSITIVE.into(),
    };
    value == 0.0 || value.abs() >= smallest_normal
}

pub(super) fn plain_constant(body: &Body, value: Value) -> Option<f64> {
    let Const::Float(bits) = body.as_const(value)? else { return None };
    Some(float_from_bits(body.ty(value), bits)).filter(|&number| is_plain(body.ty(value), number))
}

pub(super) fn rounded(body: &mut Body, ty: Type, number: f64) -> Option<Value> {
    (ty.is_float() && ty != Type::Fp128 && is_plain(ty, number)).then(|| body.const_bits(ty, float_to_bits(ty, number)))
}

/// `f64` has over twice the digits of the narrower types, so rounding through it changes nothing.
pub(super) fn binary(b: &mut Builder, value: Value, op: BinaryOp) -> Option<Value> {
    let args = &b.body[value].args;
    let (left, right) = (plain_constant(b.body, args[0])?, plain_constant(b.body, args[1])?);
    let result = match op {
        BinaryOp::FAdd => left + right,
        BinaryOp::FSub => left - right,
        BinaryOp::FMul => left * right,
        BinaryOp::FDiv => left / right,
        _ => return None,
    };
    let ty = b.ty(value);
    rounded(b.body, ty, result)
}

pub(super) fn negation(b: &mut Builder, value: Value) -> Option<Value> {
    let (ty, operand) = (b.ty(value), &b.body[b.body[value].args[0]]);
    match operand.op {
        Op::FNeg => Some(operand.args[0]),
        Op::Const(Const::Float(bits)) => Some(b.body.const_bits(ty, bits ^ 1 << (ty.bits() - 1))),
        _ => None,
    }
}

pub(super) fn comparison(b: &mut Builder, value: Value, pred: FloatPred) -> Option<Value> {
    let args = &b.body[value].args;
    let holds = match pred {
        FloatPred::False | FloatPred::True => pred == FloatPred::True,
        _ => {
            let (left, right) = (plain_constant(b.body, args[0])?, plain_constant(b.body, args[1])?);
            let outcome = u8::from(left == right) | u8::from(left > right) << 1 | u8::from(left < right) << 2;
            pred as u8 & outcome != 0
        }
    };
    Some(b.body.const_bits(b.ty(value), holds.into()))
}

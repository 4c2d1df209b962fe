//! Casts of constants, and casts of casts.

use gfxc_ir::CastOp::{self, *};
use gfxc_ir::{BinaryOp, Body, Builder, Const, Flags, Op, Type, Value, low_bits, space};

use super::float::{plain_constant, rounded};
use crate::simplify::address_spaces::is_within_flat;

pub(super) fn cast(b: &mut Builder, value: Value, op: CastOp) -> Option<Value> {
    let (ty, operand) = (b.ty(value), b.body[value].args[0]);
    let inner = match b.body[operand].op {
        Op::Const(_) => return of_constant(b.body, op, operand, ty),
        Op::Cast(inner) => inner,
        Op::Binary(arithmetic) if op == Trunc => return narrow_scaling(b, value, arithmetic),
        _ => return None,
    };
    let source = b.body[operand].args[0];
    let (from, middle) = (b.ty(source), b.ty(operand));
    match (inner, op) {
        (Bitcast, Bitcast) | (Trunc, Trunc) | (SExt, SExt) => Some(b.cast(op, source, ty)),
        (ZExt, ZExt | SExt) => Some(b.cast(ZExt, source, ty)),
        (ZExt | SExt, Trunc) => Some(b.resize(source, ty, inner == SExt)),
        (PtrToInt, IntToPtr) | (IntToPtr, PtrToInt) => (from == ty && middle.bits() >= ty.bits()).then_some(source),
        (AddrSpaceCast, AddrSpaceCast) => {
            let is_round_trip = from == ty && middle.address_space() == Some(space::FLAT);
            (is_round_trip && is_within_flat(ty.address_space()?)).then_some(source)
        }
        _ => None,
    }
}

/// An index that was extended and scaled, and is now cut back, need never have been wide.
fn narrow_scaling(b: &mut Builder, trunc: Value, op: BinaryOp) -> Option<Value> {
    let (ty, wide) = (b.ty(trunc), &b.body[b.body[trunc].args[0]]);
    let (extended, constant) = (&b.body[wide.args[0]], b.body.as_int(wide.args[1])?);
    let is_scaling = op == BinaryOp::Mul || (op == BinaryOp::Shl && (0..ty.bits().into()).contains(&constant));
    if !is_scaling || !matches!(extended.op, Op::Cast(SExt | ZExt)) || b.ty(extended.args[0]) != ty {
        return None;
    }
    let is_exact = extended.op == Op::Cast(SExt) && constant == gfxc_ir::sign_extend(constant as u64, ty.bits());
    let flags = if is_exact { wide.flags & b.body[trunc].flags & Flags::NSW } else { Flags::empty() };
    let args = [extended.args[0], b.body.const_int(ty, constant)];
    Some(b.emit_with(Op::Binary(op), ty, &args, flags))
}

fn of_constant(body: &mut Body, op: CastOp, operand: Value, ty: Type) -> Option<Value> {
    let constant = body.as_const(operand)?;
    match (op, constant) {
        (_, Const::Poison) | (Bitcast | Trunc | PtrToInt | IntToPtr, Const::Undef) => Some(body.constant(ty, constant)),
        (Bitcast | Trunc | ZExt | SExt | PtrToInt | IntToPtr, _) if body.is_zero(operand) => Some(body.const_zero(ty)),
        (Bitcast, _) => {
            let bytes = constant_bytes(body, operand)?;
            constant_from_bytes(body, ty, &bytes)
        }
        (Trunc | ZExt, Const::Int(bits)) => Some(body.const_bits(ty, bits)),
        (SExt, _) => body.as_int(operand).map(|number| body.const_int(ty, number)),
        (FpExt | FpTrunc, _) => plain_constant(body, operand).and_then(|number| rounded(body, ty, number)),
        (SiToFp | UiToFp, Const::Int(bits)) => {
            let number = if op == SiToFp { body.as_int(operand)? } else { i64::try_from(bits).ok()? };
            // A larger one would be rounded twice.
            (number.unsigned_abs() <= 1 << 53).then(|| rounded(body, ty, number as f64))?
        }
        (FpToSi | FpToUi, _) => {
            let number = plain_constant(body, operand).filter(|number| number.abs() < 9e18)? as i64;
            let fits = match op {
                FpToSi => gfxc_ir::sign_extend(number as u64, ty.bits()) == number,
                _ => number >= 0 && low_bits(number as u64, ty.bits()) == number as u64,
            };
            fits.then(|| body.const_int(ty, number))
        }
        _ => None,
    }
}

fn constant_bytes(body: &Body, value: Value) -> Option<Vec<u8>> {
    let bits = Some(body.ty(value).element_bits()).filter(|bits| bits.is_multiple_of(8))?;
    let lanes = if body.as_const(value)? == Const::Aggregate { &body[value].args[..] } else { &[value] };
    let mut bytes = Vec::new();
    for &lane in lanes {
        bytes.extend(body.const_words(lane)?.iter().flat_map(|word| word.to_le_bytes()).take(bits as usize / 8));
    }
    Some(bytes)
}

/// A number, or a vector of numbers, from its bytes in memory.
pub(super) fn constant_from_bytes(body: &mut Body, ty: Type, bytes: &[u8]) -> Option<Value> {
    if !crate::pieces::is_whole_bytes(ty) || ty.element().is_ptr() {
        return None;
    }
    let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let lane = |bytes: &[u8]| body.const_wide(ty.element(), &bytes.chunks(8).map(word).collect::<Vec<_>>());
    let lanes: Vec<Value> = bytes.chunks(ty.element_bits() as usize / 8).map(lane).collect();
    Some(if ty.is_vector() { body.const_aggregate(ty, &lanes) } else { lanes[0] })
}

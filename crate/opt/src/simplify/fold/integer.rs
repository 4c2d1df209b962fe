//! Integer arithmetic and comparisons. Constants are folded up to 64 bits.

use gfxc_ir::BinaryOp::{self, *};
use gfxc_ir::{Builder, CastOp, Flags, IntPred, Intrinsic, Op, Type, Value, low_bits, sign_extend};

use super::with_constant;
use crate::analysis::{is_non_negative, possible_bits};

/// Both operands and the result are sign-extended. What is undefined is left for run time.
fn evaluate(op: BinaryOp, left: i64, right: i64, bits: u32) -> Option<i64> {
    let [unsigned_left, unsigned_right] = [left, right].map(|value| low_bits(value as u64, bits));
    let shift = Some(unsigned_right).filter(|&amount| amount < bits.into());
    Some(match op {
        Add => left.wrapping_add(right),
        Sub => left.wrapping_sub(right),
        Mul => left.wrapping_mul(right),
        And => left & right,
        Or => left | right,
        Xor => left ^ right,
        Shl => left << shift?,
        LShr => (unsigned_left >> shift?) as i64,
        AShr => left >> shift?,
        UDiv => unsigned_left.checked_div(unsigned_right)? as i64,
        URem => unsigned_left.checked_rem(unsigned_right)? as i64,
        SDiv => left.checked_div(right)?,
        SRem => left.checked_rem(right)?,
        FAdd | FSub | FMul | FDiv | FRem => return None,
    })
}

fn emit(b: &mut Builder, op: BinaryOp, left: Value, right: i64, flags: Flags) -> Option<Value> {
    let right = b.body.const_int(b.ty(left), right);
    Some(b.emit_with(Op::Binary(op), b.ty(left), &[left, right], flags))
}

pub(super) fn binary(b: &mut Builder, value: Value, op: BinaryOp) -> Option<Value> {
    let [mut left, mut right] = b.body[value].args[..] else { return None };
    if op.commutes() && b.body.is_const(left) && !b.body.is_const(right) {
        b.body[value].args.swap(0, 1);
        (left, right) = (right, left);
    }
    let ty = b.ty(value);
    match op {
        And | Or if left == right => return Some(left),
        Sub | Xor if left == right => return Some(b.body.const_zero(ty)),
        Shl | LShr | AShr if b.body.is_zero(left) => return Some(left),
        _ => {}
    }
    let constant = b.body.as_splat_int(right).filter(|_| ty.element_bits() <= 64)?;
    match b.body.as_splat_int(left) {
        Some(left) => evaluate(op, left, constant, ty.element_bits()).map(|result| b.body.const_int(ty, result)),
        None => by_constant(b, value, op, left, constant),
    }
}

fn by_constant(b: &mut Builder, value: Value, op: BinaryOp, left: Value, constant: i64) -> Option<Value> {
    let (ty, flags) = (b.ty(value), b.body[value].flags);
    let bits = ty.element_bits();
    let unsigned = low_bits(constant as u64, bits);
    let log2 = i64::from(unsigned.trailing_zeros());
    match (op, constant) {
        (Add | Sub | Or | Xor | Shl | LShr | AShr, 0) | (Mul | UDiv | SDiv, 1) | (And, -1) => return Some(left),
        (Mul | And, 0) | (Or, -1) => return Some(b.body.const_int(ty, constant)),
        (Sub, _) => {
            let is_lowest = unsigned == 1 << (bits - 1);
            return emit(
                b,
                Add,
                left,
                constant.wrapping_neg(),
                if is_lowest { Flags::empty() } else { flags & Flags::NSW },
            );
        }
        (Mul, 2..) if unsigned.is_power_of_two() => return emit(b, Shl, left, log2, flags),
        (UDiv, _) if unsigned.is_power_of_two() => return emit(b, LShr, left, log2, flags),
        (URem, _) if unsigned.is_power_of_two() => return emit(b, And, left, (unsigned - 1) as i64, Flags::empty()),
        (SDiv, 1..) if is_non_negative(b.body, left) => return emit(b, UDiv, left, constant, flags),
        (SRem, 1..) if is_non_negative(b.body, left) => return emit(b, URem, left, constant, flags),
        (And, _) if ty.is_int() && possible_bits(b.body, left) & !unsigned == 0 => return Some(left),
        _ => {}
    }
    let inner_flags = b.body[left].flags;
    match op {
        Add | And | Or | Xor | Mul => {
            let (operand, first) = with_constant(b.body, left, op)?;
            // Two steps in one direction cannot overflow in between unless they do in the end.
            let fits = first.checked_add(constant).is_some_and(|sum| sum == sign_extend(sum as u64, bits));
            let keeps = if op == Or || (op == Add && first > 0 && constant > 0 && fits) {
                flags & inner_flags
            } else {
                Flags::empty()
            };
            emit(b, op, operand, evaluate(op, first, constant, bits)?, keeps)
        }
        Shl => {
            let (operand, first) = with_constant(b.body, left, Shl)?;
            let total =
                first.checked_add(constant).filter(|&total| first > 0 && constant > 0 && total < bits.into())?;
            emit(b, Shl, operand, total, flags & inner_flags)
        }
        LShr | AShr if inner_flags.contains(if op == LShr { Flags::NUW } else { Flags::NSW }) => {
            let (operand, first) =
                with_constant(b.body, left, Shl).filter(|&(_, first)| (0..=first).contains(&constant))?;
            emit(b, Shl, operand, first - constant, inner_flags)
        }
        _ => None,
    }
}

fn holds(pred: IntPred, left: i64, right: i64) -> bool {
    // Sign extension keeps the unsigned order too.
    let order = if pred.is_signed() { left.cmp(&right) } else { (left as u64).cmp(&(right as u64)) };
    match pred {
        IntPred::Eq => order.is_eq(),
        IntPred::Ne => order.is_ne(),
        IntPred::Ugt | IntPred::Sgt => order.is_gt(),
        IntPred::Uge | IntPred::Sge => order.is_ge(),
        IntPred::Ult | IntPred::Slt => order.is_lt(),
        IntPred::Ule | IntPred::Sle => order.is_le(),
    }
}

pub(super) fn comparison(b: &mut Builder, value: Value, pred: IntPred) -> Option<Value> {
    let [left, right] = b.body[value].args[..] else { return None };
    let ty = b.ty(value);
    let outcome = match (b.body.as_splat_int(left), b.body.as_splat_int(right)) {
        _ if left == right => holds(pred, 0, 0),
        (Some(left), Some(right)) => holds(pred, left, right),
        (Some(_), None) => return Some(b.icmp(pred.swapped(), right, left)),
        (None, Some(constant)) => return widened_flag(b, pred, left, constant),
        (None, None) => return None,
    };
    Some(b.body.const_bits(ty, outcome.into()))
}

/// A test of an extended `i1`, as C's conditions are.
fn widened_flag(b: &mut Builder, pred: IntPred, left: Value, constant: i64) -> Option<Value> {
    let set = match b.body[left].op {
        Op::Cast(CastOp::ZExt) => 1,
        Op::Cast(CastOp::SExt) => -1,
        _ => return None,
    };
    let flag = Some(b.body[left].args[0]).filter(|&flag| b.ty(flag) == Type::I1)?;
    Some(match (holds(pred, 0, constant), holds(pred, set, constant)) {
        (false, true) => flag,
        (true, false) => b.binary_imm(Xor, flag, 1),
        (always, _) => b.body.const_bool(always),
    })
}

pub(super) fn intrinsic(b: &mut Builder, value: Value, intrinsic: Intrinsic) -> Option<Value> {
    let pred = match intrinsic {
        Intrinsic::SMax => IntPred::Sgt,
        Intrinsic::SMin => IntPred::Slt,
        Intrinsic::UMax => IntPred::Ugt,
        Intrinsic::UMin => IntPred::Ult,
        _ => return None,
    };
    let [left, right] = b.body[value].args[..] else { return None };
    Some(if holds(pred, b.body.as_splat_int(left)?, b.body.as_splat_int(right)?) { left } else { right })
}

//! Division and conversions beyond 64 bits, and the exact floating-point remainder.

use gfxc_ir::BinaryOp::{self, Add, And, LShr, Or, SDiv, SRem, Shl, Sub, UDiv, URem, Xor};
use gfxc_ir::{Builder, CastOp, IntPred, Intrinsic, Op, Type, Value, float_to_bits};

use crate::Context;
use crate::rewrite::{Action, do_while, per_lane};

/// All ones if `value` is negative, else zero.
fn sign_mask(b: &mut Builder, value: Value) -> Value {
    b.binary_imm(BinaryOp::AShr, value, i64::from(b.ty(value).bits()) - 1)
}

fn negate_where(b: &mut Builder, value: Value, mask: Value) -> Value {
    let flipped = b.binary(Xor, value, mask);
    b.binary(Sub, flipped, mask)
}

fn with_constant(b: &mut Builder, intrinsic: Intrinsic, value: Value, constant: i64) -> Value {
    let constant = b.body.const_int(b.ty(value), constant);
    b.intrinsic(intrinsic, b.ty(value), &[value, constant])
}

fn leading_zeros(b: &mut Builder, value: Value) -> Value {
    let defined_at_zero = b.body.const_bool(false);
    b.intrinsic(Intrinsic::Ctlz, b.ty(value), &[value, defined_at_zero])
}

pub(super) fn wide_division(_: Context, b: &mut Builder, inst: Value) -> Action {
    let Op::Binary(op) = b.body[inst].op else { return Action::Keep };
    Action::Replace(per_lane(b, inst, &mut |b, args| {
        if matches!(op, UDiv | URem) {
            return long_division(b, args[0], args[1])[usize::from(op == URem)];
        }
        let signs = [sign_mask(b, args[0]), sign_mask(b, args[1])];
        let [dividend, divisor] = [0, 1].map(|index| negate_where(b, args[index], signs[index]));
        let magnitude = long_division(b, dividend, divisor)[usize::from(op == SRem)];
        let sign = if op == SDiv { b.binary(Xor, signs[0], signs[1]) } else { signs[0] };
        negate_where(b, magnitude, sign)
    }))
}

/// The quotient and the remainder. Each round moves one bit from the dividend to the remainder, and puts a bit of
/// the quotient in its place.
fn long_division(b: &mut Builder, dividend: Value, divisor: Value) -> [Value; 2] {
    let ty = b.ty(dividend);
    let start = [dividend, b.body.const_zero(ty), b.body.const_i32(ty.bits())];
    let end = do_while(b, &start, &mut |b, state| {
        let overflows = b.icmp_imm(IntPred::Slt, state[1], 0);
        let top_bit = b.binary_imm(LShr, state[0], i64::from(ty.bits()) - 1);
        let doubled = b.binary_imm(Shl, state[1], 1);
        let partial = b.binary(Or, doubled, top_bit);
        let reaches = b.icmp(IntPred::Uge, partial, divisor);
        let fits = b.binary(Or, reaches, overflows);
        let reduced = b.binary(Sub, partial, divisor);
        let remainder = b.select(fits, reduced, partial);
        let (shifted, bit) = (b.binary_imm(Shl, state[0], 1), b.cast(CastOp::ZExt, fits, ty));
        let left = b.binary_imm(Add, state[2], -1);
        (vec![b.binary(Or, shifted, bit), remainder, left], b.icmp_imm(IntPred::Ne, left, 0))
    });
    [end[0], end[1]]
}

/// Converts the top 64 significant bits, with the rest folded into the lowest so that it rounds the same.
pub(super) fn wide_to_float(_: Context, b: &mut Builder, inst: Value) -> Action {
    let (is_signed, ty) = (b.body[inst].op == Op::Cast(CastOp::SiToFp), b.ty(inst).element());
    Action::Replace(per_lane(b, inst, &mut |b, args| {
        let wide = b.ty(args[0]);
        let sign = is_signed.then(|| sign_mask(b, args[0]));
        let magnitude = sign.map_or(args[0], |sign| negate_where(b, args[0], sign));
        let zeros = leading_zeros(b, magnitude);
        let (zeros, spare) = (b.resize(zeros, Type::I32, false), b.body.const_i32(wide.bits() - 64));
        let exponent = b.intrinsic(Intrinsic::USubSat, Type::I32, &[spare, zeros]);
        let shift = b.resize(exponent, wide, false);
        let top = b.binary(LShr, magnitude, shift);
        let restored = b.binary(Shl, top, shift);
        let is_inexact = b.icmp(IntPred::Ne, restored, magnitude);
        let (top, sticky) = (b.resize(top, Type::I64, false), b.resize(is_inexact, Type::I64, false));
        let top = b.binary(Or, top, sticky);
        let rounded = b.cast(CastOp::UiToFp, top, ty);
        let result = b.intrinsic(Intrinsic::Ldexp, ty, &[rounded, exponent]);
        if !is_signed {
            return result;
        }
        let (is_negative, negated) = (b.icmp_imm(IntPred::Slt, args[0], 0), b.emit(Op::FNeg, ty, &[result]));
        b.select(is_negative, negated, result)
    }))
}

/// A `float` or `double` as `significand * 2^exponent`, without its sign.
struct Decoded {
    magnitude: Value,
    significand: Value,
    /// An `i32`.
    exponent: Value,
}

fn decode(b: &mut Builder, value: Value) -> Decoded {
    let (int, fraction_bits, bias) =
        if b.ty(value) == Type::Double { (Type::I64, 52, 1023) } else { (Type::I32, 23, 127) };
    let bits = b.reinterpret(value, int);
    let magnitude = b.binary_imm(And, bits, i64::MAX >> (64 - int.bits()));
    let field = b.binary_imm(LShr, magnitude, fraction_bits);
    // Taking all but one off the exponent field leaves the hidden bit, which denormals lack.
    let excess = with_constant(b, Intrinsic::USubSat, field, 1);
    let excess_in_place = b.binary_imm(Shl, excess, fraction_bits);
    let excess = b.resize(excess, Type::I32, false);
    let exponent = b.binary_imm(Add, excess, 1 - bias - fraction_bits);
    Decoded { magnitude, significand: b.binary(Sub, magnitude, excess_in_place), exponent }
}

fn widen_to_float(b: &mut Builder, value: Value) -> Value {
    if b.ty(value).bits() < 32 { b.cast(CastOp::FpExt, value, Type::Float) } else { value }
}

pub(super) fn float_to_wide(_: Context, b: &mut Builder, inst: Value) -> Action {
    let ty = b.ty(inst).element();
    Action::Replace(per_lane(b, inst, &mut |b, args| {
        let value = widen_to_float(b, args[0]);
        let Decoded { significand, exponent, .. } = decode(b, value);
        let (narrow, zero) = (b.ty(significand), b.body.const_i32(0));
        let up = with_constant(b, Intrinsic::SMax, exponent, 0);
        let negated = b.binary(Sub, zero, exponent);
        let down = with_constant(b, Intrinsic::SMax, negated, 0);
        let down = with_constant(b, Intrinsic::SMin, down, i64::from(narrow.bits()) - 1);
        let (down, up) = (b.resize(down, narrow, false), b.resize(up, ty, false));
        let whole = b.binary(LShr, significand, down);
        let whole = b.resize(whole, ty, false);
        let magnitude = b.binary(Shl, whole, up);
        let bits = b.reinterpret(value, narrow);
        let sign = sign_mask(b, bits);
        let sign = b.resize(sign, ty, true);
        negate_where(b, magnitude, sign)
    }))
}

/// Reduces one significand by the other, shifting in as many zeros in each round as the integer has room for.
pub(super) fn float_remainder(_: Context, b: &mut Builder, inst: Value) -> Action {
    let result_ty = b.ty(inst).element();
    Action::Replace(per_lane(b, inst, &mut |b, args| {
        let [left, right] = [args[0], args[1]].map(|arg| widen_to_float(b, arg));
        let (ty, x, y) = (b.ty(left), decode(b, left), decode(b, right));
        let (int, room) = (b.ty(x.significand), if ty == Type::Double { 11 } else { 8 });
        let divisor = with_constant(b, Intrinsic::UMax, y.significand, 1);
        let distance = b.binary(Sub, x.exponent, y.exponent);
        let distance = with_constant(b, Intrinsic::SMax, distance, 0);
        let end = do_while(b, &[x.significand, distance], &mut |b, state| {
            let step = with_constant(b, Intrinsic::UMin, state[1], room);
            let shift = b.resize(step, int, false);
            let shifted = b.binary(Shl, state[0], shift);
            let left = b.binary(Sub, state[1], step);
            (vec![b.binary(URem, shifted, divisor), left], b.icmp_imm(IntPred::Ne, left, 0))
        });
        let remainder = b.cast(CastOp::UiToFp, end[0], ty);
        let remainder = b.intrinsic(Intrinsic::Ldexp, ty, &[remainder, y.exponent]);
        let remainder = b.intrinsic(Intrinsic::CopySign, ty, &[remainder, left]);
        let is_smaller = b.icmp(IntPred::Ult, x.magnitude, y.magnitude);
        let remainder = b.select(is_smaller, left, remainder);

        let infinity = float_to_bits(ty, f64::INFINITY) as i64;
        let is_finite = b.icmp_imm(IntPred::Ult, x.magnitude, infinity);
        // Zero wraps round, and so fails as a NaN does.
        let below = b.binary_imm(Add, y.magnitude, -1);
        let divides = b.icmp_imm(IntPred::Ult, below, infinity);
        let (is_defined, nan) = (b.binary(And, is_finite, divides), b.body.const_bits(ty, float_to_bits(ty, f64::NAN)));
        let result = b.select(is_defined, remainder, nan);
        b.cast(CastOp::FpTrunc, result, result_ty)
    }))
}

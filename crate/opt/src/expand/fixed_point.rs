//! Fixed-point products and quotients, and the carry-less product.

use gfxc_ir::BinaryOp::{AShr, Add, And, LShr, Mul, SDiv, Shl, Sub, UDiv, Xor};
use gfxc_ir::{Builder, IntPred, Intrinsic, Op, Type, Value};

use crate::Context;
use crate::rewrite::{Action, do_while, per_lane};

/// Works in twice the width, where nothing overflows. Results are rounded down.
pub(super) fn fixed_point(_: Context, b: &mut Builder, inst: Value) -> Action {
    let Op::Intrinsic(intrinsic) = b.body[inst].op else { return Action::Keep };
    let (name, ty) = (intrinsic.name(), b.ty(inst).element());
    let (is_signed, scale) = (name.starts_with('s'), b.body.as_int(b.body[inst].args[2]).unwrap_or(0));
    let wide = Type::Int(2 * ty.bits().max(16));
    Action::Replace(per_lane(b, inst, &mut |b, args| {
        let [x, y] = [args[0], args[1]].map(|arg| b.resize(arg, wide, is_signed));
        let mut result = if name.contains("mul") {
            let product = b.binary(Mul, x, y);
            b.binary_imm(if is_signed { AShr } else { LShr }, product, scale)
        } else {
            let dividend = b.binary_imm(Shl, x, scale);
            if is_signed { floor_quotient(b, dividend, y) } else { b.binary(UDiv, dividend, y) }
        };
        if name.ends_with("sat") {
            result = saturate(b, result, ty, is_signed);
        }
        b.resize(result, ty, false)
    }))
}

fn floor_quotient(b: &mut Builder, dividend: Value, divisor: Value) -> Value {
    let quotient = b.binary(SDiv, dividend, divisor);
    let restored = b.binary(Mul, quotient, divisor);
    let is_inexact = b.icmp(IntPred::Ne, restored, dividend);
    let signs = b.binary(Xor, dividend, divisor);
    let is_negative = b.icmp_imm(IntPred::Slt, signs, 0);
    let was_rounded_up = b.binary(And, is_inexact, is_negative);
    let excess = b.resize(was_rounded_up, b.ty(quotient), false);
    b.binary(Sub, quotient, excess)
}

/// Clamps a wider value to what `narrow` can hold.
fn saturate(b: &mut Builder, value: Value, narrow: Type, is_signed: bool) -> Value {
    let wide = b.ty(value);
    let ones = b.body.const_int(wide, -1);
    let greatest = b.binary_imm(LShr, ones, i64::from(wide.bits() - narrow.bits()) + i64::from(is_signed));
    if !is_signed {
        return b.intrinsic(Intrinsic::UMin, wide, &[value, greatest]);
    }
    let (least, value) = (b.binary(Xor, greatest, ones), b.intrinsic(Intrinsic::SMin, wide, &[value, greatest]));
    b.intrinsic(Intrinsic::SMax, wide, &[value, least])
}

/// One round for each bit that is set in the second factor.
pub(super) fn carryless_product(_: Context, b: &mut Builder, inst: Value) -> Action {
    Action::Replace(per_lane(b, inst, &mut |b, args| {
        let zero = b.body.const_zero(b.ty(args[0]));
        let end = do_while(b, &[zero, args[1]], &mut |b, state| {
            let below = b.binary_imm(Add, state[1], -1);
            let rest = b.binary(And, state[1], below);
            let lowest_bit = b.binary(Xor, state[1], rest);
            let term = b.binary(Mul, args[0], lowest_bit);
            (vec![b.binary(Xor, state[0], term), rest], b.icmp_imm(IntPred::Ne, rest, 0))
        });
        end[0]
    }))
}

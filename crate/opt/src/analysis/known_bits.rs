//! Which bits of an integer can be set.

use gfxc_ir::{BinaryOp, Body, CastOp, Const, Intrinsic, Op, Value, low_bits};

const DEPTH: u32 = 6;
const LARGEST_WORKITEM_ID: u64 = 1023;

/// A mask of the bits that may be one. All are, for vectors and for more than 64 bits.
pub(crate) fn possible_bits(body: &Body, value: Value) -> u64 {
    possible(body, value, DEPTH)
}

pub(crate) fn is_non_negative(body: &Body, value: Value) -> bool {
    let ty = body.ty(value);
    ty.is_int() && ty.bits() <= 64 && possible_bits(body, value) >> (ty.bits() - 1) == 0
}

/// The bits of all numbers up to `max`.
fn up_to(max: u64) -> u64 {
    u64::MAX.checked_shr(max.leading_zeros()).unwrap_or(0)
}

fn multiples_of_power(log2: u32) -> u64 {
    u64::MAX.checked_shl(log2).unwrap_or(0)
}

fn possible(body: &Body, value: Value, depth: u32) -> u64 {
    let inst = &body[value];
    let bits = inst.ty.bits();
    if !inst.ty.is_int() || bits > 64 {
        return u64::MAX;
    }
    let arg = |index: usize| possible(body, inst.args[index], depth - 1);
    let shift = || body.as_uint(inst.args[1]).filter(|&amount| amount < bits.into());
    let mask = match inst.op {
        Op::Const(Const::Int(constant)) => constant,
        Op::Target(intrinsic) if intrinsic.name().starts_with("workitem.id.") => LARGEST_WORKITEM_ID,
        _ if depth == 0 => u64::MAX,
        Op::Binary(BinaryOp::And) => arg(0) & arg(1),
        Op::Binary(BinaryOp::Or | BinaryOp::Xor) => arg(0) | arg(1),
        Op::Binary(BinaryOp::Add) => match (arg(0), arg(1)) {
            (a, b) if a & b == 0 => a | b,
            (a, b) => up_to(a.saturating_add(b)) & multiples_of_power((a | b).trailing_zeros()),
        },
        Op::Binary(BinaryOp::Mul) => {
            let (a, b) = (arg(0), arg(1));
            up_to(a.saturating_mul(b)) & multiples_of_power(a.trailing_zeros() + b.trailing_zeros())
        }
        Op::Binary(BinaryOp::Shl) => shift().map_or(u64::MAX, |amount| arg(0) << amount),
        Op::Binary(BinaryOp::LShr) => shift().map_or_else(|| up_to(arg(0)), |amount| arg(0) >> amount),
        Op::Binary(BinaryOp::UDiv) => up_to(arg(0)),
        Op::Binary(BinaryOp::URem) | Op::Intrinsic(Intrinsic::UMin) => up_to(arg(0).min(arg(1))),
        Op::Cast(CastOp::ZExt | CastOp::Trunc) => arg(0),
        Op::Cast(CastOp::SExt) => gfxc_ir::sign_extend(arg(0), body.ty(inst.args[0]).bits()) as u64,
        Op::Select => arg(1) | arg(2),
        _ => u64::MAX,
    };
    let in_range = inst.range().and_then(|range| range.unsigned_max()).map_or(u64::MAX, up_to);
    low_bits(mask & in_range, bits)
}

//! Which bits of an integer can be set.

use gfxc_ir::{BinaryOp, Body, CastOp, Const, IntPred, Intrinsic, Op, Value, low_bits};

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

/// The bits of a loop's counter that goes from one constant to another in constant steps.
fn counter_bits(body: &Body, phi: Value) -> Option<u64> {
    let [first, second] = body[phi].args[..] else { return None };
    let (start, next, latch) = if body.is_const(first) { (first, second, 1) } else { (second, first, 0) };
    let sum = Some(&body[next]).filter(|sum| sum.op == Op::Binary(BinaryOp::Add) && sum.args[0] == phi)?;
    let branch = &body[*body[body[phi].blocks[latch]].insts.last()?];
    let test =
        &body[*branch.args.first().filter(|_| branch.blocks.len() == 2 && branch.blocks[0] != branch.blocks[1])?];
    let Op::ICmp(predicate) = test.op else { return None };
    let (start, step, bound) = (body.as_uint(start)?, body.as_uint(sum.args[1])?, body.as_uint(test.args[1])?);
    let is_small = (start | step | bound) >> (body.ty(phi).bits().max(2) - 2) == 0;
    let goes_on_if_true =
        body[branch.blocks[0]].insts.iter().take_while(|&&inst| body[inst].op == Op::Phi).any(|&inst| inst == phi);
    let stops_at_bound = match (predicate, goes_on_if_true) {
        (IntPred::Ult | IntPred::Slt, true) => true,
        (IntPred::Ne, true) | (IntPred::Eq, false) => start < bound && (bound - start).checked_rem(step) == Some(0),
        _ => false,
    };
    let is_bounded = is_small && stops_at_bound && (test.args[0] == next || test.args[0] == phi);
    is_bounded.then(|| up_to(start.max(bound + step)) & multiples_of_power((start | step).trailing_zeros()))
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
        Op::Phi => counter_bits(body, value).unwrap_or(u64::MAX),
        _ => u64::MAX,
    };
    let in_range = inst.range().and_then(|range| range.unsigned_max()).map_or(u64::MAX, up_to);
    low_bits(mask & in_range, bits)
}

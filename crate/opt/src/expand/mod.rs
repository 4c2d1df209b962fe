//! Writes out what the hardware lacks in terms of what it has.

mod arithmetic;
mod atomics;
mod fat_pointers;
mod fixed_point;
mod masks;
mod memory;
mod quad_floats;
mod small_floats;
mod vectors;

pub(crate) use fat_pointers::{check_fat_pointers, fat_pointers};
use gfxc_ir::{AccessFlags, BinaryOp, Body, Builder, CastOp, Diagnostic, Flags, Intrinsic, Op, Type, Value, space};
pub(crate) use memory::memory_intrinsics;

use crate::Context;
use crate::rewrite::{Action, rewrite};

type Expansion = fn(Context, &mut Builder, Value) -> Action;

/// Everything but `memcpy` and kin, which go earlier, and fat pointers, which go later.
pub(crate) fn operations(cx: Context, body: &mut Body) -> bool {
    if !body.insts().any(|inst| expansion(cx, body, inst).is_some()) {
        return false;
    }
    rewrite(body, &mut |b, inst| expansion(cx, b.body, inst).map_or(Action::Keep, |expand| expand(cx, b, inst)));
    // A fixed-point quotient may leave one.
    let is_wide_division = |body: &Body, value: Value| {
        matches!(body[value].op, Op::Binary(op) if op.is_division()) && body.ty(value).element_bits() > 64
    };
    if body.insts().any(|inst| is_wide_division(body, inst)) {
        rewrite(body, &mut |b, inst| match is_wide_division(b.body, inst) {
            true => arithmetic::wide_division(cx, b, inst),
            false => Action::Keep,
        });
    }
    true
}

/// Refuses a function that [`operations`] would blow up: it writes out a few dozen instructions for each lane.
pub(crate) fn check_growth(cx: Context, body: &Body) -> Result<(), Diagnostic> {
    const MOST_LANES: u32 = 1 << 14;
    let mut lanes = 0;
    for value in body.insts() {
        let widest = body[value].args.iter().chain([&value]).map(|&arg| body.ty(arg).lanes()).max().unwrap_or(1);
        if widest > 1 && expansion(cx, body, value).is_some() {
            // Each element of these meets all the others.
            let is_square = matches!(body[value].op, Op::Intrinsic(Intrinsic::Compress | Intrinsic::Match));
            lanes += if is_square { widest * widest.div_ceil(8) } else { widest };
        }
        if lanes > MOST_LANES {
            let message =
                format!("this function passes the limit of {MOST_LANES} vector elements that are expanded one by one");
            return Err(Diagnostic::error(body[value].span, message).with_help("use a loop over shorter vectors"));
        }
    }
    Ok(())
}

fn expansion(cx: Context, body: &Body, value: Value) -> Option<Expansion> {
    use Intrinsic::*;
    let inst = &body[value];
    let is_wide = |value: Value| body.ty(value).element_bits() > 64;
    let is_private = || body.ty(inst.args[0]).address_space() == Some(space::PRIVATE);
    let is_fat_vector = |ty: Type| ty.is_vector() && fat_pointers::is_fat(ty.element());
    // Arithmetic on `fp128` is left for selection to refuse.
    Some(match inst.op {
        Op::FNeg | Op::Intrinsic(FAbs | CopySign | IsFpClass) if body.ty(inst.args[0]).element() == Type::Fp128 => {
            quad_floats::sign_or_class
        }
        Op::Binary(op) if op.is_division() && is_wide(value) => arithmetic::wide_division,
        Op::Binary(BinaryOp::FRem) if !inst.flags.contains(Flags::AFN) && !is_wide(value) => {
            arithmetic::float_remainder
        }
        Op::Cast(CastOp::UiToFp | CastOp::SiToFp) if is_wide(inst.args[0]) && !is_wide(value) => {
            arithmetic::wide_to_float
        }
        Op::Cast(CastOp::FpToUi | CastOp::FpToSi) if is_wide(value) && !is_wide(inst.args[0]) => {
            arithmetic::float_to_wide
        }
        Op::PtrAdd | Op::Cast(CastOp::AddrSpaceCast) if is_fat_vector(inst.ty) => vectors::lane_by_lane,
        Op::Load(access) | Op::Store(access) | Op::AtomicRmw(_, access) | Op::CmpXchg(access, _)
            if cx.options.shares_private_memory
                && access.is_atomic()
                && is_private()
                && atomics::fits_dword(body, value) =>
        {
            atomics::through_flat_pointer
        }
        Op::AtomicRmw(..) | Op::CmpXchg(..) if is_private() => atomics::private_atomic,
        Op::AtomicRmw(..) | Op::CmpXchg(..) if body.ty(inst.args[1]).bits() < 32 => atomics::narrow_atomic,
        Op::AtomicRmw(_, access) | Op::CmpXchg(access, _)
            if body.ty(inst.args[0]) == Type::Ptr(space::FLAT)
                && body.ty(inst.args[1]).bits() == 64
                && !access.flags.contains(AccessFlags::NOT_PRIVATE) =>
        {
            atomics::maybe_private_atomic
        }
        Op::AtomicRmw(op, access) if !atomics::is_native(cx, body, op, inst.args[0], inst.ty, access) => {
            atomics::atomic_loop
        }
        Op::Intrinsic(intrinsic) => match intrinsic {
            IsConstant | ObjectSize => query,
            VectorReverse | VectorExtract | VectorInsert | SpliceLeft | SpliceRight => vectors::permutation,
            _ if (Interleave2..=Interleave8).contains(&intrinsic) => vectors::permutation,
            _ if (Deinterleave2..=Deinterleave8).contains(&intrinsic) => vectors::deinterleave,
            PartialAdd | PartialFAdd => vectors::partial_reduction,
            ActiveLaneMask | ReadAfterWriteMask | WriteAfterReadMask => masks::leading,
            CountTrailingZeroElements => masks::first_set,
            LastActive => masks::last_active,
            Compress => masks::compress,
            Match => masks::matches,
            StepVector => vectors::steps,
            FromSmallFloat | ToSmallFloat if small_floats::is_known(cx, body, value) => small_floats::convert,
            ClMul => fixed_point::carryless_product,
            MemSetPattern => memory::fill_with_pattern,
            _ if (SMulFix..=UDivFixSat).contains(&intrinsic) => fixed_point::fixed_point,
            _ if (MaskedLoad..=CompressStore).contains(&intrinsic) => vectors::masked_access,
            _ if (HistogramAdd..=HistogramMin).contains(&intrinsic) => vectors::histogram,
            _ if (ReduceAdd..=ReduceFMinimum).contains(&intrinsic) => vectors::reduction,
            _ => return None,
        },
        Op::Target(intrinsic) if intrinsic.name() == "wavefrontsize" => query,
        _ => return None,
    })
}

/// Questions to the compiler.
fn query(cx: Context, b: &mut Builder, value: Value) -> Action {
    let inst = &b.body[value];
    let answer = match inst.op {
        Op::Intrinsic(Intrinsic::IsConstant) => b.body.const_words(inst.args[0]).is_some().into(),
        // "Unknown" is 0 if the least size was asked for, else all ones.
        Op::Intrinsic(Intrinsic::ObjectSize) => -i64::from(b.body.is_zero(inst.args[1])),
        _ => cx.options.wave_size.into(),
    };
    Action::Replace(b.body.const_int(b.ty(value), answer))
}

//! IR's integer operations, on one scalar.

use gfxc_ir::{BinaryOp, CastOp, Flags, IntPred, Intrinsic};

use crate::Stop;
use crate::interpreter::not_modelled;
use crate::interpreter::value::{Note, Scalar, ones, signed};

fn poison_if(condition: bool, bits: u128, width: u32) -> Scalar {
    if condition { Scalar::POISON } else { Scalar::exact(bits & ones(width)) }
}

/// The wrapped sum, difference or product, and whether it overflows as unsigned and as signed.
pub(crate) fn overflowing(op: BinaryOp, a: u128, b: u128, width: u32) -> (u128, bool, bool) {
    let (x, y) = (signed(a, width), signed(b, width));
    let ((bits, carries), exact) = match op {
        BinaryOp::Add => (a.overflowing_add(b), x.checked_add(y)),
        BinaryOp::Sub => (a.overflowing_sub(b), x.checked_sub(y)),
        _ => (a.overflowing_mul(b), x.checked_mul(y)),
    };
    (bits & ones(width), carries || bits > ones(width), exact != Some(signed(bits, width)))
}

pub(crate) fn binary(op: BinaryOp, flags: Flags, width: u32, a: Scalar, b: Scalar) -> Result<Scalar, Stop> {
    if op.is_division() {
        let divisor = b.decide("a divisor")?;
        let may_be_least = a.known().is_none_or(|bits| bits == 1 << (width - 1));
        if divisor == 0 || (matches!(op, BinaryOp::SDiv | BinaryOp::SRem) && divisor == ones(width) && may_be_least) {
            return Err(Stop::Fault("a division by zero, or one that overflows".into()));
        }
    }
    let (Some(a), Some(b)) = (a.known(), b.known()) else { return Ok(partly_known(op, flags, width, a, b)) };
    let (x, y, has) = (signed(a, width), signed(b, width), |flag| flags.contains(flag));
    let shifts = matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr);
    Ok(match op {
        _ if shifts && b >= width.into() => Scalar::POISON,
        BinaryOp::Shl => {
            let bits = a << b & ones(width);
            poison_if(
                has(Flags::NUW) && bits >> b != a || has(Flags::NSW) && signed(bits, width) >> b != x,
                bits,
                width,
            )
        }
        BinaryOp::LShr => poison_if(has(Flags::EXACT) && a & ones(b as u32) != 0, a >> b, width),
        BinaryOp::AShr => poison_if(has(Flags::EXACT) && a & ones(b as u32) != 0, (x >> b) as u128, width),
        BinaryOp::UDiv => poison_if(has(Flags::EXACT) && a % b != 0, a / b, width),
        BinaryOp::SDiv => poison_if(has(Flags::EXACT) && x % y != 0, (x / y) as u128, width),
        BinaryOp::URem => Scalar::exact(a % b),
        BinaryOp::SRem => Scalar::exact((x % y) as u128 & ones(width)),
        BinaryOp::And => Scalar::exact(a & b),
        BinaryOp::Or => poison_if(has(Flags::DISJOINT) && a & b != 0, a | b, width),
        BinaryOp::Xor => Scalar::exact(a ^ b),
        _ => {
            let (bits, as_unsigned, as_signed) = overflowing(op, a, b, width);
            poison_if(has(Flags::NUW) && as_unsigned || has(Flags::NSW) && as_signed, bits, width)
        }
    })
}

fn partly_known(op: BinaryOp, flags: Flags, width: u32, a: Scalar, b: Scalar) -> Scalar {
    let moved = |bits: u128, note| Scalar { bits: bits & ones(width), undefined: 0, note };
    match (op, a.note, b.note) {
        (_, Note::Poison, _) | (_, _, Note::Poison) => return Scalar::POISON,
        (BinaryOp::Add, Note::Address(_), _) if b.known().is_some() => {
            return moved(a.bits.wrapping_add(b.bits), a.note);
        }
        (BinaryOp::Add, _, Note::Address(_)) if a.known().is_some() => {
            return moved(a.bits.wrapping_add(b.bits), b.note);
        }
        (BinaryOp::Sub, Note::Address(_), _) if b.known().is_some() => {
            return moved(a.bits.wrapping_sub(b.bits), a.note);
        }
        (BinaryOp::Sub, Note::Address(_), _) if a.note == b.note => {
            return moved(a.bits.wrapping_sub(b.bits), Note::Exact);
        }
        _ => {}
    }
    let (a, b) = (a.plain(width), b.plain(width));
    let either = a.undefined | b.undefined;
    let (bits, undefined) = match (op, b.known().filter(|&amount| amount < width.into())) {
        _ if !flags.is_empty() && may_break_promise(op, flags, width, a, b) => return Scalar::POISON,
        (BinaryOp::Add, _) => sum(a, b, 0),
        (BinaryOp::Sub, _) => sum(a, Scalar::partly(!b.bits, b.undefined, width), 1),
        (BinaryOp::Mul, _) if b.known() == Some(ones(width)) => {
            sum(Scalar::ZERO, Scalar::partly(!a.bits, a.undefined, width), 1)
        }
        (BinaryOp::And, _) => (a.bits & b.bits, either & (a.bits | a.undefined) & (b.bits | b.undefined)),
        (BinaryOp::Or, _) => (a.bits | b.bits, either & !a.bits & !b.bits),
        (BinaryOp::Xor, _) => (a.bits ^ b.bits, either),
        (BinaryOp::Shl, Some(amount)) => (a.bits << amount, a.undefined << amount),
        (BinaryOp::LShr, Some(amount)) => (a.bits >> amount, a.undefined >> amount),
        (BinaryOp::AShr, Some(amount)) => {
            ((signed(a.bits, width) >> amount) as u128, (signed(a.undefined, width) >> amount) as u128)
        }
        (BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr, None) => return Scalar::POISON,
        _ => (0, u128::MAX),
    };
    Scalar::partly(bits, undefined, width)
}

/// A carry is undefined where the least and the greatest possible sums differ.
fn sum(a: Scalar, b: Scalar, carry: u128) -> (u128, u128) {
    let least = a.bits.wrapping_add(b.bits).wrapping_add(carry);
    let greatest = (a.bits | a.undefined).wrapping_add(b.bits | b.undefined).wrapping_add(carry);
    (least, a.undefined | b.undefined | (least ^ greatest))
}

/// Whether some choice of the undefined bits may break what a flag promises.
fn may_break_promise(op: BinaryOp, flags: Flags, width: u32, a: Scalar, b: Scalar) -> bool {
    let greatest = |scalar: Scalar| Scalar::exact(scalar.bits | scalar.undefined);
    let is_worst_at_greatest = match op {
        BinaryOp::Or => true,
        BinaryOp::LShr | BinaryOp::AShr => b.undefined == 0,
        BinaryOp::Add | BinaryOp::Shl => {
            !flags.contains(Flags::NSW) || (greatest(a).bits | greatest(b).bits) >> (width - 1) == 0
        }
        _ => false,
    };
    !is_worst_at_greatest || binary(op, flags, width, greatest(a), greatest(b)).is_ok_and(Scalar::is_poison)
}

pub(crate) fn compare(predicate: IntPred, flags: Flags, width: u32, a: Scalar, b: Scalar) -> Scalar {
    let is_equality = matches!(predicate, IntPred::Eq | IntPred::Ne);
    let is_null = |scalar: Scalar| scalar.known().is_some_and(|bits| bits == if width == 32 { ones(32) } else { 0 });
    let is_comparable = match (a.note, b.note) {
        (Note::Poison, _) | (_, Note::Poison) => return Scalar::POISON,
        (Note::Address(_), Note::Address(_)) => a.note == b.note || is_equality,
        (Note::Address(_), _) | (_, Note::Address(_)) => is_equality && (is_null(a) || is_null(b)),
        _ => a.known().is_some() && b.known().is_some(),
    };
    if !is_comparable {
        let (a, b) = (a.plain(width), b.plain(width));
        let surely_differ = (a.bits ^ b.bits) & !(a.undefined | b.undefined) != 0;
        let is_decided = is_equality && surely_differ && flags.is_empty();
        return if is_decided { Scalar::exact((predicate == IntPred::Ne).into()) } else { Scalar::unknown(1) };
    }
    let (x, y) = (signed(a.bits, width), signed(b.bits, width));
    let order = if predicate.is_signed() { x.cmp(&y) } else { a.bits.cmp(&b.bits) };
    let holds = match predicate {
        IntPred::Eq => order.is_eq(),
        IntPred::Ne => order.is_ne(),
        IntPred::Ugt | IntPred::Sgt => order.is_gt(),
        IntPred::Uge | IntPred::Sge => order.is_ge(),
        IntPred::Ult | IntPred::Slt => order.is_lt(),
        IntPred::Ule | IntPred::Sle => order.is_le(),
    };
    poison_if(flags.contains(Flags::SAMESIGN) && (x < 0) != (y < 0), holds.into(), 1)
}

/// Changes the width of an integer or pointer.
pub(crate) fn resize(op: CastOp, flags: Flags, from: u32, to: u32, a: Scalar) -> Scalar {
    if a.is_poison() || from == to || (matches!(a.note, Note::Address(_)) && to > from && op != CastOp::SExt) {
        return a;
    }
    if matches!(a.note, Note::Near(format, _) if to < from && to.is_multiple_of(format.bits()) && flags.is_empty()) {
        return Scalar { bits: a.bits & ones(to), ..a };
    }
    let a = a.plain(from);
    let extend = |bits| if op == CastOp::SExt { signed(bits, from) as u128 } else { bits };
    let result = Scalar::partly(extend(a.bits), extend(a.undefined), to);
    let breaks_promise = (flags.contains(Flags::NUW) && a.undefined > ones(to))
        || (flags.intersects(Flags::NSW | Flags::NNEG) && a.undefined != 0)
        || (flags.contains(Flags::NUW) && result.bits != a.bits)
        || (flags.contains(Flags::NSW) && signed(result.bits, to) != signed(a.bits, from))
        || (flags.contains(Flags::NNEG) && signed(a.bits, from) < 0);
    if breaks_promise { Scalar::POISON } else { result }
}

/// The IR leaves the direction of rounding open, so only exact results are defined.
pub(crate) fn fixed_point(name: &str, width: u32, scale: u32, a: Scalar, b: Scalar) -> Result<Scalar, Stop> {
    if width > 63 {
        return Err(not_modelled("fixed-point arithmetic of 64 bits or more"));
    }
    let is_signed = name.starts_with('s');
    let read = |scalar: Scalar| {
        scalar.decide("a fixed-point operand").map(|bits| if is_signed { signed(bits, width) } else { bits as i128 })
    };
    let (a, b) = (read(a)?, read(b)?);
    let (dividend, divisor) = if name.contains("mul") { (a * b, 1 << scale) } else { (a << scale, b) };
    let greatest = ones(width - u32::from(is_signed)) as i128;
    let least = if is_signed { !greatest } else { 0 };
    let result =
        dividend.checked_div(divisor).filter(|result| name.ends_with("sat") || (least..=greatest).contains(result));
    let result = result.ok_or_else(|| Stop::Fault("fixed-point arithmetic divides by zero, or overflows".into()))?;
    let is_defined = dividend % divisor == 0 || !(least..=greatest).contains(&result);
    Ok(if is_defined {
        Scalar::partly(result.clamp(least, greatest) as u128, 0, width)
    } else {
        Scalar::unknown(width)
    })
}

/// `width` is that of the first operand, and `result_width` that of the result.
pub(crate) fn intrinsic(intrinsic: Intrinsic, width: u32, result_width: u32, operands: [Scalar; 3]) -> Option<Scalar> {
    let [a, b, c] = operands.map(|operand| operand.bits);
    let (x, y, greatest) = (signed(a, width), signed(b, width), ones(width - 1));
    let nearest_signed = |negative: bool| if negative { !greatest } else { greatest };
    let amount = (c % u128::from(width)) as u32;
    let is_poison = match intrinsic {
        Intrinsic::Abs => b == 1 && a == greatest + 1,
        Intrinsic::Ctlz | Intrinsic::Cttz => b == 1 && a == 0,
        Intrinsic::SShlSat | Intrinsic::UShlSat => b >= width.into() || operands[1].known().is_none(),
        _ => false,
    };
    let bits = match intrinsic {
        _ if is_poison => 0,
        Intrinsic::Abs => x.unsigned_abs(),
        Intrinsic::SMax => x.max(y) as u128,
        Intrinsic::SMin => x.min(y) as u128,
        Intrinsic::UMax => a.max(b),
        Intrinsic::UMin => a.min(b),
        Intrinsic::SCmp => x.cmp(&y) as i128 as u128,
        Intrinsic::UCmp => a.cmp(&b) as i128 as u128,
        Intrinsic::BitReverse => a.reverse_bits() >> (128 - width),
        Intrinsic::BSwap => a.swap_bytes() >> (128 - width),
        Intrinsic::CtPop => a.count_ones().into(),
        Intrinsic::Ctlz => (a.leading_zeros() - (128 - width)).into(),
        Intrinsic::Cttz => a.trailing_zeros().min(width).into(),
        Intrinsic::FShl => a << amount | b.unbounded_shr(width - amount),
        Intrinsic::FShr => a.unbounded_shl(width - amount) | b >> amount,
        Intrinsic::UAddSat => a.saturating_add(b).min(ones(width)),
        Intrinsic::USubSat => a.saturating_sub(b),
        Intrinsic::SAddSat => x.saturating_add(y).clamp(!greatest as i128, greatest as i128) as u128,
        Intrinsic::SSubSat => x.saturating_sub(y).clamp(!greatest as i128, greatest as i128) as u128,
        Intrinsic::UShlSat if (a << b & ones(width)) >> b != a => u128::MAX,
        Intrinsic::SShlSat if signed(a << b, width) >> b != x => nearest_signed(x < 0),
        Intrinsic::UShlSat | Intrinsic::SShlSat => a << b,
        Intrinsic::ClMul => (0..width).filter(|bit| b >> bit & 1 == 1).fold(0, |sum, bit| sum ^ a << bit),
        Intrinsic::PtrMask => a & b,
        _ => return None,
    };
    Some(match operands.iter().all(|operand| operand.known().is_some()) {
        _ if operands.iter().any(|operand| operand.is_poison()) => Scalar::POISON,
        true => poison_if(is_poison, bits, result_width),
        false if is_poison => Scalar::POISON,
        false => Scalar::unknown(result_width),
    })
}

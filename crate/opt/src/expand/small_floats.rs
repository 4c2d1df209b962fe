//! `llvm.convert.from.arbitrary.fp` and `llvm.convert.to.arbitrary.fp`, for the formats of up to eight bits.

use gfxc_ir::BinaryOp::{Add, And, FMul, LShr, Or, Shl, Sub};
use gfxc_ir::{Body, Builder, CastOp, Const, IntPred, Intrinsic, Module, Op, TargetIntrinsic, Type, Value};

use crate::Context;
use crate::rewrite::{Action, per_lane};

/// Which codes are no finite numbers.
#[derive(Clone, Copy, PartialEq)]
enum Specials {
    /// The highest exponent holds infinity and NaNs.
    Ieee,
    /// The highest magnitude is NaN.
    AllOnes,
    /// Negative zero is NaN.
    NegativeZero,
    None,
}

#[derive(Clone, Copy)]
struct Format {
    name: &'static str,
    exponent_bits: i64,
    fraction_bits: i64,
    bias: i64,
    specials: Specials,
}

const fn format(name: &'static str, [exponent_bits, fraction_bits, bias]: [i64; 3], specials: Specials) -> Format {
    Format { name, exponent_bits, fraction_bits, bias, specials }
}

const FORMATS: [Format; 10] = [
    format("Float8E5M2", [5, 2, 15], Specials::Ieee),
    format("Float8E5M2FNUZ", [5, 2, 16], Specials::NegativeZero),
    format("Float8E4M3", [4, 3, 7], Specials::Ieee),
    format("Float8E4M3FN", [4, 3, 7], Specials::AllOnes),
    format("Float8E4M3FNUZ", [4, 3, 8], Specials::NegativeZero),
    format("Float8E4M3B11FNUZ", [4, 3, 11], Specials::NegativeZero),
    format("Float8E3M4", [3, 4, 3], Specials::Ieee),
    format("Float6E3M2FN", [3, 2, 3], Specials::None),
    format("Float6E2M3FN", [2, 3, 1], Specials::None),
    format("Float4E2M1FN", [2, 1, 1], Specials::None),
];

#[derive(Clone, Copy, PartialEq)]
enum Rounding {
    NearestEven,
    NearestAway,
    TowardZero,
    Upward,
    Downward,
}

const ROUNDINGS: [(&str, Rounding); 5] = [
    ("round.tonearest", Rounding::NearestEven),
    ("round.tonearestaway", Rounding::NearestAway),
    ("round.towardzero", Rounding::TowardZero),
    ("round.upward", Rounding::Upward),
    ("round.downward", Rounding::Downward),
];

impl Format {
    fn sign_bit(self) -> i64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    /// The code of the largest finite number.
    fn largest(self) -> i64 {
        match self.specials {
            Specials::Ieee => self.sign_bit() - (1 << self.fraction_bits) - 1,
            Specials::AllOnes => self.sign_bit() - 2,
            Specials::NegativeZero | Specials::None => self.sign_bit() - 1,
        }
    }
}

fn text<'a>(module: &'a Module, body: &Body, arg: Value) -> Option<&'a str> {
    let Const::Metadata(id) = body.as_const(arg)? else { return None };
    module.md_str(id)
}

/// The format and rounding mode of a conversion that is expanded here. Selection refuses the others.
fn request(module: &Module, body: &Body, call: Value) -> Option<(Format, Rounding)> {
    let args = &body[call].args;
    let format = FORMATS.into_iter().find(|format| Some(format.name) == text(module, body, args[1]))?;
    let rounding = args.get(2).map_or(Some("round.tonearest"), |&mode| text(module, body, mode))?;
    let is_narrow = |value: Value| body.ty(value).element_bits() <= 64;
    ROUNDINGS
        .into_iter()
        .find(|row| row.0 == rounding && is_narrow(call) && is_narrow(args[0]))
        .map(|row| (format, row.1))
}

pub(super) fn is_known(cx: Context, body: &Body, call: Value) -> bool {
    request(cx.module, body, call).is_some()
}

pub(super) fn convert(cx: Context, b: &mut Builder, call: Value) -> Action {
    let Some((format, rounding)) = request(cx.module, b.body, call) else { return Action::Keep };
    let (ty, widens) = (b.ty(call).element(), b.body[call].op == Op::Intrinsic(Intrinsic::FromSmallFloat));
    let native = cx.options.native_float8.iter().zip(["cvt.f32.fp8", "cvt.f32.bf8"]).find(|row| *row.0 == format.name);
    let native = native.and_then(|row| TargetIntrinsic::from_name(row.1));
    Action::Replace(per_lane(b, call, &mut |b, args| {
        if !widens {
            let saturates = !b.body.is_zero(args[3]);
            let code = encode(b, args[0], format, rounding, saturates);
            return b.resize(code, ty, false);
        }
        let (code, first_byte) = (b.resize(args[0], Type::I32, false), b.body.const_i32(0));
        let single = match native {
            Some(intrinsic) => b.emit(Op::Target(intrinsic), Type::Float, &[code, first_byte]),
            None => decode(b, code, format),
        };
        b.cast(if ty.bits() > 32 { CastOp::FpExt } else { CastOp::FpTrunc }, single, ty)
    }))
}

fn select_imm(b: &mut Builder, condition: Value, if_true: i64, if_false: Value) -> Value {
    let if_true = b.body.const_int(b.ty(if_false), if_true);
    b.select(condition, if_true, if_false)
}

/// An `i32` code as a `float`, which holds each of these formats in its normal range.
fn decode(b: &mut Builder, code: Value, format: Format) -> Value {
    const INFINITY: i64 = 0x7f80_0000;
    const NAN: i64 = 0x7fc0_0000;
    let Format { fraction_bits, bias, .. } = format;
    let magnitude = b.binary_imm(And, code, format.sign_bit() - 1);
    let moved = b.binary_imm(Shl, magnitude, 23 - fraction_bits);
    let normal = b.binary_imm(Add, moved, (127 - bias) << 23);
    let steps = b.cast(CastOp::UiToFp, magnitude, Type::Float);
    let step = b.body.const_bits(Type::Float, ((128 - bias - fraction_bits) << 23) as u64);
    let denormal = b.binary(FMul, steps, step);
    let denormal = b.reinterpret(denormal, Type::I32);
    let is_denormal = b.icmp_imm(IntPred::Ult, magnitude, 1 << fraction_bits);
    let mut bits = b.select(is_denormal, denormal, normal);

    let sign = b.binary_imm(And, code, format.sign_bit());
    if format.specials == Specials::NegativeZero {
        let is_nan = b.icmp_imm(IntPred::Eq, code, format.sign_bit());
        bits = select_imm(b, is_nan, NAN, bits);
    } else if format.specials != Specials::None {
        let is_special = b.icmp_imm(IntPred::Ugt, magnitude, format.largest());
        bits = select_imm(b, is_special, NAN, bits);
    }
    if format.specials == Specials::Ieee {
        let is_infinite = b.icmp_imm(IntPred::Eq, magnitude, format.largest() + 1);
        bits = select_imm(b, is_infinite, INFINITY, bits);
    }
    let sign = b.binary_imm(Shl, sign, 31 - format.exponent_bits - fraction_bits);
    let bits = b.binary(Or, bits, sign);
    b.reinterpret(bits, Type::Float)
}

/// Rounds in integers, so that neither the mode register nor a second rounding plays a part.
fn encode(b: &mut Builder, value: Value, format: Format, rounding: Rounding, saturates: bool) -> Value {
    // Some denormals of `half` are normal in a smaller format.
    let value = if b.ty(value) == Type::Half { b.cast(CastOp::FpExt, value, Type::Float) } else { value };
    let (exponent_bits, fraction_bits) = match b.ty(value) {
        Type::BFloat => (8, 7),
        Type::Float => (8, 23),
        _ => (11, 52),
    };
    let (width, wide) = (b.ty(value).bits(), if fraction_bits > 23 { Type::I64 } else { Type::I32 });
    let bits = b.reinterpret(value, Type::Int(width));
    let is_negative = b.icmp_imm(IntPred::Slt, bits, 0);
    let bits = b.resize(bits, wide, false);
    let magnitude = b.binary_imm(And, bits, i64::MAX >> (64 - width));
    let infinity = ((1 << exponent_bits) - 1) << fraction_bits;

    // With both exponents counted from their denormals, the code is a number of whole binades plus the significand.
    let (zero, one) = (b.body.const_int(wide, 0), b.body.const_int(wide, 1));
    let exponent = b.binary_imm(LShr, magnitude, fraction_bits);
    let exponent = b.intrinsic(Intrinsic::UMax, wide, &[exponent, one]);
    let below = b.binary(Sub, exponent, one);
    let below = b.binary_imm(Shl, below, fraction_bits);
    let significand = b.binary(Sub, magnitude, below);
    let binades = b.binary_imm(Add, exponent, format.bias - (1 << (exponent_bits - 1)));
    let whole_binades = b.intrinsic(Intrinsic::SMax, wide, &[binades, zero]);
    let lacking = b.binary(Sub, whole_binades, binades);
    let dropped = b.binary_imm(Add, lacking, fraction_bits - format.fraction_bits);
    let most = b.body.const_int(wide, fraction_bits + 2);
    let dropped = b.intrinsic(Intrinsic::UMin, wide, &[dropped, most]);

    let unit = b.binary(Shl, one, dropped);
    let (half, almost_unit) = (b.binary_imm(LShr, unit, 1), b.binary(Sub, unit, one));
    let bias = match rounding {
        Rounding::NearestEven => {
            let kept = b.binary(LShr, significand, dropped);
            let (odd, almost_half) = (b.binary(And, kept, one), b.binary(Sub, half, one));
            b.binary(Add, almost_half, odd)
        }
        Rounding::NearestAway => half,
        Rounding::TowardZero => zero,
        Rounding::Upward => b.select(is_negative, zero, almost_unit),
        Rounding::Downward => b.select(is_negative, almost_unit, zero),
    };
    let biased = b.binary(Add, significand, bias);
    let (rounded, start) = (b.binary(LShr, biased, dropped), b.binary_imm(Shl, whole_binades, format.fraction_bits));
    let code = b.binary(Add, start, rounded);

    // Where a format has no infinity, overflow without saturation is poison.
    let has_infinity = format.specials == Specials::Ieee && !saturates;
    let stops_short = b.icmp_imm(IntPred::Eq, bias, 0);
    let limit = b.body.const_int(wide, format.largest() + i64::from(has_infinity));
    let finite_limit = select_imm(b, stops_short, format.largest(), limit);
    let code = b.intrinsic(Intrinsic::UMin, wide, &[code, finite_limit]);
    let is_infinite = b.icmp_imm(IntPred::Eq, magnitude, infinity);
    let code = b.select(is_infinite, limit, code);

    let mut sign = select_imm(b, is_negative, format.sign_bit(), zero);
    let mut nan = format.sign_bit() - 1;
    if format.specials == Specials::NegativeZero {
        let is_zero = b.icmp(IntPred::Eq, code, zero);
        (sign, nan) = (b.select(is_zero, zero, sign), format.sign_bit());
    }
    let (code, is_nan) = (b.binary(Or, code, sign), b.icmp_imm(IntPred::Ugt, magnitude, infinity));
    select_imm(b, is_nan, nan, code)
}

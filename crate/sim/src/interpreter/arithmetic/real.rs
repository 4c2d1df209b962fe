//! IR's floating-point operations, on one scalar.
//!
//! Where the IR allows several results (fused or not, flushed or not, an approximation), a value stands for an interval
//! that holds them all. An operation is applied at the corners of its operands' intervals. When that says nothing
//! useful, the result is undefined and is not compared.

use gfxc_ir::{BinaryOp, CastOp, Flags, FloatPred, Intrinsic};

use crate::float::{F16, F32, F64, Format, Rounding, fused_multiply_add, is_signalling};
use crate::hardware::alu::Mode;
use crate::interpreter::value::{Note, Scalar, ones, signed};

/// The licence that one instruction has.
#[derive(Clone, Copy)]
pub(crate) struct Rules {
    /// Of the operands.
    pub format: Format,
    pub flags: Flags,
    pub mode: Mode,
    /// What `!fpmath` allows.
    pub ulps: f64,
}

/// How far a result may be from the correctly rounded one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Error {
    pub ulps: f64,
    pub absolute: f64,
}

#[derive(Clone, Copy)]
struct Interval {
    middle: f64,
    ends: [f64; 2],
}

impl Interval {
    fn is_point(self) -> bool {
        self.ends[0].to_bits() == self.ends[1].to_bits()
    }

    fn holds_zero(self) -> bool {
        self.ends[0] <= 0.0 && self.ends[1] >= 0.0
    }
}

/// Whether the machine's `actual` is one of the floats that `expected` stands for.
pub(crate) fn is_near(format: Format, expected: u64, ulps: f32, actual: u64) -> bool {
    let (expected, actual) = (format.widen(expected), format.widen(actual));
    expected == actual
        || (expected.is_nan() && actual.is_nan())
        || (expected - actual).abs() <= f64::from(ulps) * format.ulp(expected)
}

pub(crate) fn ulps(ulps: f64) -> Error {
    Error { ulps, absolute: 0.0 }
}

impl Rules {
    fn has(self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    fn value(self, scalar: Scalar) -> f64 {
        self.format.widen(scalar.bits as u64)
    }

    fn interval(self, scalar: Scalar, may_flush: bool) -> Option<Interval> {
        let middle = self.value(scalar);
        let mut ends = match scalar.note {
            _ if scalar.undefined != 0 => return None,
            Note::Exact => [middle; 2],
            Note::Near(format, _) if format == self.format && !middle.is_finite() => [middle; 2],
            Note::Near(format, 0.0) if format == self.format && middle == 0.0 => [-0.0, 0.0],
            Note::Near(format, 0.0) if format == self.format => [middle; 2],
            Note::Near(format, ulps) if format == self.format => {
                let radius = f64::from(ulps) * format.ulp(middle);
                [(middle - radius).next_down(), (middle + radius).next_up()]
            }
            _ => return None,
        };
        if may_flush && self.mode.flushes_inputs(self.format) {
            ends[0] = if ends[0] > 0.0 && self.format.is_denormal(ends[0]) { 0.0 } else { ends[0] };
            ends[1] = if ends[1] < 0.0 && self.format.is_denormal(ends[1]) { -0.0 } else { ends[1] };
        }
        if self.has(Flags::NSZ) && ends[0] == 0.0 && ends[1] == 0.0 {
            ends = [-0.0, 0.0];
        }
        Some(Interval { middle, ends })
    }

    fn forbids(self, value: f64) -> bool {
        (self.has(Flags::NNAN) && value.is_nan()) || (self.has(Flags::NINF) && value.is_infinite())
    }

    /// The operands' intervals, or else the result.
    fn intervals(self, operands: &[Scalar], may_flush: bool, width: u32) -> Result<[Interval; 3], Scalar> {
        if operands.iter().any(|&operand| operand.is_poison() || self.forbids(self.value(operand))) {
            return Err(Scalar::POISON);
        }
        let unknown = if self.has(Flags::NNAN | Flags::NINF) { Scalar::POISON } else { Scalar::unknown(width) };
        let mut intervals = [Interval { middle: 0.0, ends: [0.0; 2] }; 3];
        for (interval, &operand) in intervals.iter_mut().zip(operands) {
            *interval = self.interval(operand, may_flush).ok_or(unknown)?;
        }
        Ok(intervals)
    }

    /// Applies `function`, which must be monotonic in each operand, and rounds to `result`.
    pub fn apply(
        self,
        result: Format,
        operands: &[Scalar],
        error: Error,
        function: &dyn Fn(f64, f64, f64) -> f64,
    ) -> Scalar {
        let [a, b, c] = match self.intervals(operands, true, result.bits()) {
            Ok(intervals) => intervals,
            Err(result) => return result,
        };
        let exact = function(a.middle, b.middle, c.middle);
        let bits = result.nearest(exact);
        let (middle, unknown) = (result.widen(bits), Scalar::unknown(result.bits()));
        if self.forbids(middle) {
            return Scalar::POISON;
        }
        let (mut radius, mut is_open) = (0.0f64, middle.is_nan() || (middle == 0.0 && self.has(Flags::NSZ)));
        for corner in 0..if a.is_point() && b.is_point() && c.is_point() { 0 } else { 1 << operands.len() } {
            let other = result.widen(result.nearest(function(
                a.ends[corner & 1],
                b.ends[corner >> 1 & 1],
                c.ends[corner >> 2],
            )));
            if other.is_finite() && middle.is_finite() {
                (radius, is_open) =
                    (radius.max((other - middle).abs()), is_open || other.to_bits() != middle.to_bits());
            } else if other != middle && !(other.is_nan() && middle.is_nan()) {
                return unknown;
            }
        }
        if error.ulps > 0.0 || error.absolute > 0.0 {
            let overflowed = middle.is_infinite() && [a, b, c].iter().all(|operand| operand.middle.is_finite());
            // Half of a double's smallest step is itself no double.
            radius += (error.ulps * result.ulp(middle.abs() + radius) + error.absolute).max(0f64.next_up());
            if overflowed || (middle.is_finite() && middle.abs() + radius > result.largest()) {
                return unknown;
            }
        }
        if self.mode.flushes_results(result) && exact != 0.0 && middle.abs() - radius <= result.smallest_normal() {
            radius = radius.max(middle.abs());
        }
        match (radius / result.ulp(middle) * 1.000_001) as f32 {
            _ if middle.is_infinite() => Scalar::exact(bits.into()),
            0.0 if !is_open && radius == 0.0 => Scalar::exact(bits.into()),
            _ if middle.is_nan() => Scalar { bits: bits.into(), undefined: 0, note: Note::Near(result, 0.0) },
            ulps if ulps.is_finite() => Scalar { bits: bits.into(), undefined: 0, note: Note::Near(result, ulps) },
            _ => unknown,
        }
    }

    fn exactly(self, operands: &[Scalar], function: &dyn Fn(f64, f64, f64) -> f64) -> Scalar {
        self.apply(self.format, operands, Error::default(), function)
    }

    /// As [`Rules::apply`], for shortcuts that only work well inside the format's range.
    fn loosely(self, operands: &[Scalar], error: Error, function: &dyn Fn(f64, f64, f64) -> f64) -> Scalar {
        let result = self.apply(self.format, operands, error, function);
        let limit = self.format.largest().sqrt();
        let is_extreme =
            |scalar: &Scalar| self.value(*scalar) != 0.0 && !(1.0 / limit..limit).contains(&self.value(*scalar).abs());
        if !result.is_poison() && operands.iter().chain([&result]).any(is_extreme) {
            Scalar::unknown(self.format.bits())
        } else {
            result
        }
    }

    fn fma(self, a: f64, b: f64, c: f64) -> f64 {
        fused_multiply_add(self.format, Rounding::NearestEven, a, b, c)
    }

    pub fn may_be_zero(self, scalar: Scalar) -> bool {
        self.interval(scalar, true).is_some_and(|interval| interval.holds_zero() && !interval.is_point())
    }

    pub fn binary(self, op: BinaryOp, a: Scalar, b: Scalar) -> Scalar {
        let (x, y, operands) = (self.value(a), self.value(b), &[a, b]);
        let sign = if op == BinaryOp::FSub { -1.0 } else { 1.0 };
        let is_loose = self.has(Flags::REASSOC);
        match op {
            BinaryOp::FAdd | BinaryOp::FSub if is_loose => {
                let absolute = 2.0 * self.format.ulp(x.abs().max(y.abs()));
                self.loosely(operands, Error { ulps: 1.0, absolute }, &|a, b, _| a + sign * b)
            }
            BinaryOp::FAdd | BinaryOp::FSub => self.exactly(operands, &|a, b, _| a + sign * b),
            BinaryOp::FMul if is_loose => self.loosely(operands, ulps(2.0), &|a, b, _| a * b),
            BinaryOp::FMul => {
                // A product that may be fused into a sum may escape being rounded.
                let rounded = self.format.widen(self.format.nearest(x * y));
                let error_can_show = rounded.abs() >= f64::MIN_POSITIVE / f64::EPSILON;
                let is_exact = libm::fma(x, y, -rounded) == 0.0
                    && (error_can_show || x == 0.0 || y == 0.0)
                    && a.known().and(b.known()).is_some();
                let escapes = self.has(Flags::CONTRACT) && !is_exact;
                self.apply(self.format, operands, ulps(if escapes { 0.5 } else { 0.0 }), &|a, b, _| a * b)
            }
            BinaryOp::FDiv if self.may_be_zero(b) => Scalar::unknown(self.format.bits()),
            BinaryOp::FDiv if self.has(Flags::ARCP | Flags::AFN | Flags::REASSOC) => {
                let result = self.loosely(operands, ulps(3.0), &|a, b, _| a / b);
                if y == 0.0 && result.note != Note::Exact { Scalar::unknown(self.format.bits()) } else { result }
            }
            BinaryOp::FDiv if self.ulps > 0.0 => self.loosely(operands, ulps(self.ulps + 0.5), &|a, b, _| a / b),
            BinaryOp::FDiv => self.exactly(operands, &|a, b, _| a / b),
            _ => {
                self.only_if_sharp(operands, self.exactly(operands, &|a, b, _| libm::fmod(a, b)), !self.has(Flags::AFN))
            }
        }
    }

    /// Keeps the result of a function that is not monotonic only if its operands are single values.
    pub fn only_if_sharp(self, operands: &[Scalar], result: Scalar, also: bool) -> Scalar {
        let is_sharp = operands.iter().all(|&operand| self.interval(operand, true).is_some_and(Interval::is_point));
        if result.is_poison() || (is_sharp && also) { result } else { Scalar::unknown(self.format.bits()) }
    }

    /// `fneg`, `fabs` and `copysign`, which change only the sign bit.
    pub fn with_sign(self, a: Scalar, keep: bool, flip: Scalar) -> Scalar {
        let (sign, value) = (u128::from(self.format.sign_bit()), self.value(a));
        if a.is_poison() || flip.is_poison() || self.forbids(value) {
            return Scalar::POISON;
        }
        let cleared = if keep { 0 } else { sign };
        let changed =
            Scalar { bits: a.bits & !cleared ^ flip.bits & sign, undefined: a.undefined & !cleared, note: a.note };
        match a.note {
            _ if flip.undefined & sign != 0 => {
                let magnitude = changed.plain(self.format.bits());
                Scalar::partly(magnitude.bits, magnitude.undefined | sign, self.format.bits())
            }
            Note::Exact if self.has(Flags::NSZ) && value == 0.0 && a.undefined == 0 => {
                Scalar { note: Note::Near(self.format, 0.0), ..changed }
            }
            Note::Exact => changed,
            Note::Near(format, _) if format == self.format => changed,
            _ => Scalar::unknown(self.format.bits()),
        }
        .or_unknown_bits(self.format.bits())
    }

    fn sign_of(self, scalar: Scalar) -> Scalar {
        match self.interval(scalar, false) {
            Some(interval) if scalar.note != Note::Exact && !interval.holds_zero() && !interval.middle.is_nan() => {
                Scalar::exact(scalar.bits)
            }
            _ if scalar.is_poison() || self.forbids(self.value(scalar)) => Scalar::POISON,
            Some(interval) if !interval.is_point() => Scalar::unknown(128),
            _ if scalar.note != Note::Exact => Scalar::unknown(128),
            _ => scalar,
        }
    }

    pub fn compare(self, predicate: FloatPred, a: Scalar, b: Scalar) -> Scalar {
        let [a, b, _] = match self.intervals(&[a, b], true, 1) {
            Ok(intervals) => intervals,
            Err(result) => return result,
        };
        let (greater, less) = (a.ends[1] > b.ends[0], a.ends[0] < b.ends[1]);
        let equal = a.ends[0] <= b.ends[1] && b.ends[0] <= a.ends[1];
        let unordered = a.middle.is_nan() || b.middle.is_nan();
        let outcomes = u8::from(equal) | u8::from(greater) << 1 | u8::from(less) << 2 | u8::from(unordered) << 3;
        match outcomes & predicate as u8 {
            0 => Scalar::ZERO,
            holding if holding == outcomes => Scalar::exact(1),
            _ => Scalar::unknown(1),
        }
    }

    /// A function of one float whose result is an integer, if it is the same all over the interval.
    pub fn to_integer(self, a: Scalar, may_flush: bool, width: u32, function: &dyn Fn(f64) -> Option<u128>) -> Scalar {
        match self.intervals(&[a], may_flush, width) {
            Err(result) => result,
            Ok([a, ..]) => match [a.middle, a.ends[0], a.ends[1]].map(function) {
                [Some(middle), Some(low), Some(high)] if middle == low && middle == high => {
                    Scalar::exact(middle & ones(width))
                }
                [Some(_), Some(_), Some(_)] => Scalar::unknown(width),
                _ => Scalar::POISON,
            },
        }
    }

    pub fn class_test(self, a: Scalar, mask: u128) -> Scalar {
        let is_any_nan = a.note != Note::Exact && self.value(a).is_nan();
        let class =
            |value: f64| self.format.class(if value.is_nan() { a.bits as u64 } else { self.format.nearest(value) });
        let is_wide = self.interval(a, false).is_some_and(|interval| interval.holds_zero() && interval.ends[1] > 0.0);
        if is_wide || (is_any_nan && matches!(mask & 3, 1 | 2)) {
            return Scalar::unknown(1);
        }
        self.to_integer(a, false, 1, &|value| Some((u128::from(class(value)) & mask != 0).into()))
    }

    /// `to` is the result's format, or else its width.
    pub fn cast(self, op: CastOp, a: Scalar, to: Result<Format, u32>) -> Scalar {
        match to {
            Ok(format) => {
                let is_approximate =
                    op == CastOp::FpTrunc && self.has(Flags::AFN | Flags::CONTRACT) && self.format == F64;
                self.apply(format, &[a], ulps(f64::from(u8::from(is_approximate))), &|a, _, _| a)
            }
            Err(width) => self.to_integer(a, true, width, &|value| integer_of(value, width, op == CastOp::FpToSi)),
        }
    }

    /// `width` is that of the result, or of an integer second operand.
    pub fn intrinsic(self, intrinsic: Intrinsic, [a, b, c]: [Scalar; 3], width: u32) -> Option<Scalar> {
        let (x, y, unknown) = (self.value(a), self.value(b), Scalar::unknown(self.format.bits()));
        let unary = |function: fn(f64) -> f64| self.exactly(&[a], &|a, _, _| function(a));
        let approximate = |error: f64, function: fn(f64) -> f64| match self.has(Flags::AFN) || self.format != F32 {
            true => self.loosely(&[a], ulps(error + 2.0 * x.abs().min(200.0)), &|a, _, _| function(a)),
            false => self.apply(self.format, &[a], ulps(error), &|a, _, _| function(a)),
        };
        let integer = b.known().map(|bits| signed(bits, width).clamp(-100_000, 100_000) as i32);
        Some(match intrinsic {
            Intrinsic::FAbs => self.with_sign(a, false, Scalar::ZERO),
            Intrinsic::CopySign => self.with_sign(a, false, self.sign_of(b)),
            Intrinsic::ArithmeticFence => a,
            Intrinsic::Canonicalize => self.canonicalize(a),
            Intrinsic::Fma if !self.has(Flags::REASSOC) => self.exactly(&[a, b, c], &|a, b, c| self.fma(a, b, c)),
            Intrinsic::Fma | Intrinsic::FMulAdd => {
                let fusing = Self { flags: self.flags | Flags::CONTRACT, ..self };
                self.binary(BinaryOp::FAdd, fusing.binary(BinaryOp::FMul, a, b), c)
            }
            Intrinsic::MinNum | Intrinsic::MaxNum if is_signalling(x) || is_signalling(y) => unknown,
            Intrinsic::MinNum => self.either_zero(a, b).exactly(&[a, b], &|a, b, _| a.min(b)),
            Intrinsic::MaxNum => self.either_zero(a, b).exactly(&[a, b], &|a, b, _| a.max(b)),
            Intrinsic::Minimum => self.exactly(&[a, b], &|a, b, _| libm::fminimum(a, b)),
            Intrinsic::Maximum => self.exactly(&[a, b], &|a, b, _| libm::fmaximum(a, b)),
            Intrinsic::MinimumNum => self.exactly(&[a, b], &|a, b, _| libm::fminimum_num(a, b)),
            Intrinsic::MaximumNum => self.exactly(&[a, b], &|a, b, _| libm::fmaximum_num(a, b)),
            Intrinsic::Floor => unary(libm::floor),
            Intrinsic::Ceil => unary(libm::ceil),
            Intrinsic::Trunc => unary(libm::trunc),
            Intrinsic::Round => unary(libm::round),
            Intrinsic::Rint | Intrinsic::NearbyInt | Intrinsic::RoundEven => unary(libm::rint),
            Intrinsic::Sqrt if self.has(Flags::AFN) => self.loosely(&[a], ulps(2.0), &|a, _, _| a.sqrt()),
            Intrinsic::Sqrt => {
                let error = if self.ulps > 0.0 || self.format == F16 { self.ulps + 1.0 } else { 0.0 };
                self.apply(self.format, &[a], ulps(error), &|a, _, _| a.sqrt())
            }
            Intrinsic::Exp => approximate(3.0, libm::exp),
            Intrinsic::Exp2 => approximate(3.0, libm::exp2),
            Intrinsic::Exp10 => approximate(4.0, libm::exp10),
            Intrinsic::Log => approximate(3.0, libm::log),
            Intrinsic::Log2 => approximate(3.0, libm::log2),
            Intrinsic::Log10 => approximate(3.0, libm::log10),
            Intrinsic::Sin | Intrinsic::Cos => {
                // The hardware takes turns rather than radians, and scaling the argument rounds it.
                let spread = self.interval(a, true).map_or(0.0, |interval| interval.ends[1] - interval.ends[0]);
                let error = Error { ulps: 2.0, absolute: 4.0 * self.format.ulp(x.abs().max(1.0)) + spread };
                self.loosely(&[a], error, &|a, _, _| {
                    if intrinsic == Intrinsic::Sin { libm::sin(a) } else { libm::cos(a) }
                })
            }
            // The hardware's `exp2(y * log2(x))` has no answer for other bases.
            Intrinsic::Pow if x > 0.0 => {
                self.loosely(&[a, b], ulps(4.0 + 4.0 * (y * libm::log2(x)).abs()), &|a, b, _| libm::pow(a, b))
            }
            Intrinsic::PowI if x > 0.0 && integer.is_some_and(|power| power.abs() < 1000) => {
                let power = f64::from(integer?);
                self.loosely(&[a], ulps(4.0 + power.abs() + 4.0 * (power * libm::log2(x)).abs()), &|a, _, _| {
                    libm::pow(a, power)
                })
            }
            Intrinsic::Pow | Intrinsic::PowI => unknown,
            Intrinsic::Ldexp if b.is_poison() => Scalar::POISON,
            Intrinsic::Ldexp => integer.map_or(unknown, |power| self.exactly(&[a], &|a, _, _| libm::scalbn(a, power))),
            Intrinsic::IsFpClass => self.class_test(a, b.bits),
            Intrinsic::FpToSiSat | Intrinsic::FpToUiSat => self
                .to_integer(a, true, width, &|value| Some(saturated(value, width, intrinsic == Intrinsic::FpToSiSat))),
            Intrinsic::LRound | Intrinsic::LlRound => {
                self.to_integer(a, true, width, &|value| integer_of(libm::round(value), width, true))
            }
            Intrinsic::LRint | Intrinsic::LlRint => {
                self.to_integer(a, true, width, &|value| integer_of(libm::rint(value), width, true))
            }
            _ => return None,
        })
    }

    /// `minnum` and `maxnum` may return either of two zeros.
    fn either_zero(self, a: Scalar, b: Scalar) -> Self {
        let is_zero = |scalar| self.interval(scalar, true).is_some_and(Interval::holds_zero);
        if is_zero(a) && is_zero(b) { Self { flags: self.flags | Flags::NSZ, ..self } } else { self }
    }

    /// Unlike arithmetic, this must flush where the mode says so.
    fn canonicalize(self, a: Scalar) -> Scalar {
        let must_flush = self.mode.flushes_results(self.format) && a.known().is_some();
        let a = if must_flush { Scalar::exact(self.format.flush(a.bits as u64).into()) } else { a };
        self.exactly(&[a], &|a, _, _| a)
    }

    /// The mantissa and the exponent, `width` bits wide, of `frexp`.
    pub fn split(self, a: Scalar, width: u32) -> [Scalar; 2] {
        let mantissa = self.only_if_sharp(&[a], self.exactly(&[a], &|a, _, _| libm::frexp(a).0), true);
        let exponent = self.to_integer(a, true, width, &|value| Some(libm::frexp(value).1 as u128));
        [mantissa, if self.value(a).is_finite() { exponent } else { Scalar::unknown(width) }]
    }
}

impl Scalar {
    /// Restores the rule that undefined bits are zero.
    fn or_unknown_bits(self, width: u32) -> Self {
        if self.undefined == 0 { self } else { Self::partly(self.bits, self.undefined, width) }
    }
}

pub(crate) fn from_integer(format: Format, a: Scalar, width: u32, is_signed: bool, flags: Flags) -> Scalar {
    let negative = signed(a.bits, width) < 0;
    if a.is_poison() || (flags.contains(Flags::NNEG) && negative) {
        return Scalar::POISON;
    }
    let Some(bits) = a.known() else { return Scalar::unknown(format.bits()) };
    let magnitude = if is_signed { signed(bits, width).unsigned_abs() } else { bits };
    Scalar::exact(format.round_parts(is_signed && negative, magnitude, 0, Rounding::NearestEven).into())
}

fn saturated(value: f64, width: u32, is_signed: bool) -> u128 {
    let greatest = ones(width - 1) as i128;
    if is_signed { (value as i128).clamp(!greatest, greatest) as u128 } else { (value as u128).min(ones(width)) }
}

fn integer_of(value: f64, width: u32, is_signed: bool) -> Option<u128> {
    let limit = libm::scalbn(1.0, width as i32 - i32::from(is_signed));
    let least = if is_signed { -limit } else { 0.0 };
    (least..limit).contains(&libm::trunc(value)).then(|| saturated(value, width, is_signed))
}

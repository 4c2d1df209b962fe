//! Floating-point formats and rounding, the same on every host.
//!
//! Every format widens to `f64` exactly, NaN payloads included, so operations are written once, on `f64`, and
//! rounded once, by [`Format::round`].

mod fused;

use gfxc_ir::Type;

pub(crate) use fused::{fused_multiply_add, scaled_multiply_add};

/// A rounding direction, in the order of the MODE register's field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Rounding {
    #[default]
    NearestEven,
    Up,
    Down,
    TowardZero,
}

impl Rounding {
    pub fn from_field(field: u32) -> Self {
        [Self::NearestEven, Self::Up, Self::Down, Self::TowardZero][field as usize & 3]
    }

    fn is_away_from_zero(self, negative: bool) -> bool {
        self == if negative { Self::Down } else { Self::Up }
    }
}

/// How a format spends its extreme encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Specials {
    Ieee,
    /// No infinity; all ones is NaN.
    AllOnesIsNan,
    /// No infinity and no negative zero, whose encoding is NaN.
    NegativeZeroIsNan,
    /// Every encoding is a number.
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    exponent_bits: u8,
    mantissa_bits: u8,
    specials: Specials,
}

pub(crate) const F16: Format = Format::new(5, 10, Specials::Ieee);
pub(crate) const BF16: Format = Format::new(8, 7, Specials::Ieee);
pub(crate) const F32: Format = Format::new(8, 23, Specials::Ieee);
pub(crate) const F64: Format = Format::new(11, 52, Specials::Ieee);
pub(crate) const FP8: Format = Format::new(4, 3, Specials::AllOnesIsNan);
pub(crate) const BF8: Format = Format::new(5, 2, Specials::Ieee);
pub(crate) const FP6: Format = Format::new(2, 3, Specials::None);
pub(crate) const BF6: Format = Format::new(3, 2, Specials::None);
pub(crate) const FP4: Format = Format::new(2, 1, Specials::None);
/// A format of scales. Its sign is not stored.
pub(crate) const E5M3: Format = Format::new(5, 3, Specials::AllOnesIsNan);
/// gfx942's eight-bit formats.
pub(crate) const FP8_FNUZ: Format = Format::new(4, 3, Specials::NegativeZeroIsNan);
pub(crate) const BF8_FNUZ: Format = Format::new(5, 2, Specials::NegativeZeroIsNan);

const F64_QUIET_BIT: u64 = 1 << 51;

#[inline]
fn power_of_two(exponent: i32) -> f64 {
    match exponent {
        -1022..=1023 => f64::from_bits(((exponent + 1023) as u64) << 52),
        _ => libm::scalbn(1.0, exponent),
    }
}

impl Format {
    const fn new(exponent_bits: u8, mantissa_bits: u8, specials: Specials) -> Self {
        Self { exponent_bits, mantissa_bits, specials }
    }

    /// The format of a float type, or of a vector's elements.
    pub fn of(ty: Type) -> Option<Self> {
        match ty.element() {
            Type::Half => Some(F16),
            Type::BFloat => Some(BF16),
            Type::Float => Some(F32),
            Type::Double => Some(F64),
            _ => None,
        }
    }

    pub const fn bits(self) -> u32 {
        1 + self.exponent_bits as u32 + self.mantissa_bits as u32
    }

    pub const fn mantissa_bits(self) -> i32 {
        self.mantissa_bits as i32
    }

    pub const fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - i32::from(self.specials != Specials::NegativeZeroIsNan)
    }

    fn exponent_mask(self) -> u64 {
        self.sign_bit() - 1 - self.mantissa_mask()
    }

    fn mantissa_mask(self) -> u64 {
        (1 << self.mantissa_bits) - 1
    }

    fn largest_finite(self) -> u64 {
        match self.specials {
            Specials::Ieee => self.exponent_mask() - 1,
            Specials::AllOnesIsNan => self.sign_bit() - 2,
            Specials::NegativeZeroIsNan | Specials::None => self.sign_bit() - 1,
        }
    }

    pub fn largest(self) -> f64 {
        self.widen(self.largest_finite())
    }

    pub fn smallest_normal(self) -> f64 {
        f64::from_bits(((1024 - self.bias()) as u64) << 52)
    }

    pub fn is_denormal(self, value: f64) -> bool {
        value != 0.0 && value.abs() < self.smallest_normal()
    }

    /// Replaces a denormal by the zero of its sign.
    #[inline]
    pub fn flush(self, bits: u64) -> u64 {
        if bits & self.exponent_mask() == 0 { bits & self.sign_bit() } else { bits }
    }

    /// The distance between neighbouring values of this format at the magnitude of `value`.
    pub fn ulp(self, value: f64) -> f64 {
        let exponent = (value.to_bits() >> 52 & 0x7ff) as i32 - 1023;
        power_of_two(exponent.max(1 - self.bias()) - self.mantissa_bits())
    }

    /// The value of `bits`. A NaN keeps its sign and payload, and stays signalling if it was.
    #[inline]
    pub fn widen(self, bits: u64) -> f64 {
        if self == F32 && !f32::from_bits(bits as u32).is_nan() {
            return f32::from_bits(bits as u32).into();
        }
        if self == F64 { f64::from_bits(bits) } else { self.widen_by_fields(bits) }
    }

    fn widen_by_fields(self, bits: u64) -> f64 {
        let sign = u64::from(bits & self.sign_bit() != 0) << 63;
        let magnitude = bits & (self.sign_bit() - 1);
        let mantissa = bits & self.mantissa_mask();
        if self.specials == Specials::NegativeZeroIsNan && sign != 0 && magnitude == 0 {
            return f64::NAN;
        }
        if magnitude > self.largest_finite() {
            return f64::from_bits(sign | 0x7ff << 52 | mantissa << (52 - self.mantissa_bits));
        }
        let (significand, exponent) = match (magnitude >> self.mantissa_bits) as i32 {
            0 => (mantissa, 1),
            exponent => (mantissa | 1 << self.mantissa_bits, exponent),
        };
        let value = significand as f64 * power_of_two(exponent - self.bias() - self.mantissa_bits());
        f64::from_bits(value.to_bits() | sign)
    }

    /// The encoding nearest to `value`.
    pub fn nearest(self, value: f64) -> u64 {
        self.round(value, Rounding::NearestEven)
    }

    /// The encoding of `value`. A NaN becomes quiet.
    #[inline]
    pub fn round(self, value: f64, rounding: Rounding) -> u64 {
        if !value.is_finite() {
            return self.encode_special(value);
        }
        if self == F32 && rounding == Rounding::NearestEven {
            return (value as f32).to_bits().into();
        }
        if self == F64 {
            return value.to_bits();
        }
        let (significand, exponent) = split(value);
        self.round_parts(value.is_sign_negative(), significand.into(), exponent, rounding)
    }

    fn encode_special(self, value: f64) -> u64 {
        let sign = if value.is_sign_negative() { self.sign_bit() } else { 0 };
        match self.specials {
            Specials::Ieee if value.is_nan() => {
                let payload = (value.to_bits() | F64_QUIET_BIT) >> (52 - self.mantissa_bits);
                sign | self.exponent_mask() | payload & self.mantissa_mask()
            }
            Specials::Ieee => sign | self.exponent_mask(),
            Specials::AllOnesIsNan | Specials::None => sign | (self.sign_bit() - 1),
            Specials::NegativeZeroIsNan => self.sign_bit(),
        }
    }

    /// The encoding of `significand * 2^exponent`.
    pub fn round_parts(self, negative: bool, significand: u128, exponent: i32, rounding: Rounding) -> u64 {
        let top = exponent + 127 - significand.leading_zeros() as i32;
        let field = if significand == 0 { 1 } else { (top + self.bias()).max(1) };
        let dropped = field - self.bias() - self.mantissa_bits() - exponent;
        let kept = match dropped {
            _ if significand == 0 => 0,
            ..=0 => significand << -dropped,
            _ => shift_and_round(significand, dropped as u32, negative, rounding),
        };
        // The hidden bit adds one to the exponent field, and a carry out of the mantissa adds another.
        let magnitude = (((field - 1) as u128) << self.mantissa_bits) + kept;
        let sign = if negative { self.sign_bit() } else { 0 };
        if magnitude > self.largest_finite().into() {
            let overflows = rounding == Rounding::NearestEven || rounding.is_away_from_zero(negative);
            let infinity = if negative { f64::NEG_INFINITY } else { f64::INFINITY };
            return if overflows { self.encode_special(infinity) } else { sign | self.largest_finite() };
        }
        if magnitude == 0 && self.specials == Specials::NegativeZeroIsNan { 0 } else { sign | magnitude as u64 }
    }

    /// The bit of `v_cmp_class` and `llvm.is.fpclass` that `bits` belongs to.
    pub fn class(self, bits: u64) -> u32 {
        let value = self.widen(bits);
        let rank = match value.abs() {
            _ if value.is_nan() => return if is_signalling(value) { 1 } else { 2 },
            0.0 => 0,
            f64::INFINITY => 3,
            magnitude if self.is_denormal(magnitude) => 1,
            _ => 2,
        };
        if value.is_sign_negative() { 32 >> rank } else { 64 << rank }
    }
}

fn shift_and_round(significand: u128, dropped: u32, negative: bool, rounding: Rounding) -> u128 {
    let kept = significand.checked_shr(dropped).unwrap_or(0);
    let rest = significand - kept.checked_shl(dropped).unwrap_or(0);
    let increments = match (rounding, 1u128.checked_shl(dropped - 1)) {
        (Rounding::NearestEven, Some(half)) => rest > half || (rest == half && kept & 1 == 1),
        _ => rest != 0 && rounding.is_away_from_zero(negative),
    };
    kept + u128::from(increments)
}

/// The magnitude of a finite `value`, as `significand * 2^exponent`.
fn split(value: f64) -> (u64, i32) {
    let mantissa = value.to_bits() & F64.mantissa_mask();
    match (value.to_bits() >> 52 & 0x7ff) as i32 {
        0 => (mantissa, -1074),
        field => (mantissa | 1 << 52, field - 1075),
    }
}

pub(crate) fn is_signalling(value: f64) -> bool {
    value.is_nan() && value.to_bits() & F64_QUIET_BIT == 0
}

pub(crate) fn quieted(value: f64) -> f64 {
    if value.is_nan() { f64::from_bits(value.to_bits() | F64_QUIET_BIT) } else { value }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_narrow_encoding_survives_widening() {
        for format in [F16, BF16, FP8, BF8, FP8_FNUZ, BF8_FNUZ] {
            for bits in (0..1 << format.bits()).filter(|&bits| !is_signalling(format.widen(bits))) {
                assert_eq!(format.nearest(format.widen(bits)), bits, "{format:?}");
            }
        }
    }

    #[test]
    fn extremes_are_those_of_the_standards() {
        let largest = [F16, FP8, BF8, FP8_FNUZ, BF8_FNUZ].map(Format::largest);
        assert_eq!(largest, [65504.0, 448.0, 57344.0, 240.0, 57344.0]);
    }

    #[test]
    fn rounds_in_each_direction() {
        let in_each = |value| [0, 1, 2, 3].map(|field| F16.round(value, Rounding::from_field(field)));
        assert_eq!(in_each(2049.0), [0x6800, 0x6801, 0x6800, 0x6800]);
        assert_eq!(in_each(-2051.0), [0xe802, 0xe801, 0xe802, 0xe801]);
        assert_eq!(in_each(65520.0), [0x7c00, 0x7c00, 0x7bff, 0x7bff]);
        assert_eq!(in_each(1e-300), [0, 1, 0, 0]);
    }
}

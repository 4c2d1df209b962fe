//! A real number that is known to within a distance.

use super::alu::Kind;
use super::bits::Bits;

/// The simulator's numbers are exact or undefined. The interpreter's have a radius where the IR allows several.
#[derive(Clone, Copy)]
pub(crate) struct Number {
    pub value: f64,
    pub radius: f64,
}

impl Number {
    pub const UNDEFINED: Self = Self { value: 0.0, radius: f64::INFINITY };

    pub fn exact(value: f64) -> Self {
        Self { value, radius: 0.0 }
    }

    /// The lowest bits of `bits`, read as `kind`.
    pub fn of(kind: Kind, bits: Bits) -> Self {
        let Some(bits) = bits.extend(kind.width(), kind.is_signed()).defined() else { return Self::UNDEFINED };
        Self::exact(kind.format().map_or(bits as i64 as f64, |format| format.widen(bits)))
    }

    pub fn is_defined(self) -> bool {
        self.radius.is_finite()
    }

    pub fn to_bits(self, kind: Kind) -> Bits {
        let bits = kind.format().map_or(self.value as i64 as u64, |format| format.nearest(self.value));
        Bits::wholly(bits, (!self.is_defined()).into()).low(kind.width())
    }

    /// `self + weight * other`
    pub fn plus(self, weight: f64, other: Self) -> Self {
        Self { value: self.value + weight * other.value, radius: self.radius + weight.abs() * other.radius }
    }
}

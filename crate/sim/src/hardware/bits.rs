//! A value together with the bits of it that nothing has defined.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

/// Undefined bits still have a value, as in a real register, so a test can tell whether they were put back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Bits {
    pub value: u64,
    pub undefined: u64,
}

/// The lowest `width` bits.
pub(crate) const fn ones(width: u32) -> u64 {
    if width >= 64 { u64::MAX } else { (1 << width) - 1 }
}

impl Bits {
    pub const ZERO: Self = Self::known(0);
    pub const UNDEFINED: Self = Self { value: 0xdead_beef_dead_beef, undefined: u64::MAX };

    pub const fn known(value: u64) -> Self {
        Self { value, undefined: 0 }
    }

    /// A result of which every bit depends on every bit of the operands.
    pub fn wholly(value: u64, operands_undefined: u64) -> Self {
        Self { value, undefined: if operands_undefined == 0 { 0 } else { u64::MAX } }
    }

    pub fn defined(self) -> Option<u64> {
        (self.undefined == 0).then_some(self.value)
    }

    /// Applies a function that only moves, copies or clears bits.
    pub fn rearrange(self, function: impl Fn(u64) -> u64) -> Self {
        Self { value: function(self.value), undefined: function(self.undefined) }
    }

    /// Spoils the result if `control`, which chose it, has undefined bits.
    pub fn chosen_by(self, control: Self) -> Self {
        if control.undefined == 0 { self } else { Self { undefined: u64::MAX, ..self } }
    }

    pub fn low(self, width: u32) -> Self {
        self.rearrange(|bits| bits & ones(width))
    }

    pub fn field(self, offset: u32, width: u32) -> Self {
        (self >> offset).low(width)
    }

    pub fn bit(self, index: u32) -> Self {
        self.field(index, 1)
    }

    pub fn with_field(self, offset: u32, width: u32, field: Self) -> Self {
        self.rearrange(|bits| bits & !(ones(width) << offset)) | field.low(width) << offset
    }

    pub fn sign_extend(self, width: u32) -> Self {
        match width {
            0 => Self::ZERO,
            64.. => self,
            _ => self.rearrange(|bits| ((bits << (64 - width)) as i64 >> (64 - width)) as u64),
        }
    }

    pub fn extend(self, width: u32, signed: bool) -> Self {
        if signed { self.sign_extend(width) } else { self.low(width) }
    }

    /// Shifts left by the lowest `amount_bits` of `amount`.
    pub fn shift_left(self, amount: Self, amount_bits: u32) -> Self {
        let amount = amount.low(amount_bits);
        (self << amount.value as u32).chosen_by(amount)
    }

    pub fn shift_right(self, amount: Self, amount_bits: u32) -> Self {
        let amount = amount.low(amount_bits);
        (self >> amount.value as u32).chosen_by(amount)
    }

    pub fn shift_right_signed(self, amount: Self, amount_bits: u32) -> Self {
        let amount = amount.low(amount_bits);
        self.rearrange(|bits| (bits as i64 >> amount.value) as u64).chosen_by(amount)
    }

    /// One bit, which a single defined one is enough to decide.
    pub fn is_nonzero(self) -> Self {
        let is_open = self.undefined != 0 && self.value & !self.undefined == 0;
        Self { value: (self.value != 0).into(), undefined: is_open.into() }
    }

    pub fn equals(self, other: Self) -> Self {
        (!(self ^ other).is_nonzero()).low(1)
    }

    /// One bit: unsigned `self < other`, defined if it holds whatever the undefined bits are.
    pub fn is_below(self, other: Self) -> Self {
        let always = self.value | self.undefined < other.value & !other.undefined;
        let never = self.value & !self.undefined >= other.value | other.undefined;
        Self { value: (self.value < other.value).into(), undefined: (!always && !never).into() }
    }

    pub fn is_less(self, other: Self) -> Self {
        let sign = Self::known(1 << 63);
        (self ^ sign).is_below(other ^ sign)
    }

    /// Chooses by bit 0. If that is undefined, the bits on which both choices agree are still defined.
    pub fn select(self, if_set: Self, if_clear: Self) -> Self {
        let chosen = if self.value & 1 == 1 { if_set } else { if_clear };
        if self.undefined & 1 == 0 {
            return chosen;
        }
        Self { undefined: if_set.undefined | if_clear.undefined | (if_set.value ^ if_clear.value), ..chosen }
    }

    fn least(self) -> u64 {
        self.value & !self.undefined
    }

    fn greatest(self) -> u64 {
        self.value | self.undefined
    }
}

impl BitAnd for Bits {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        let undefined = (self.undefined | other.undefined) & self.greatest() & other.greatest();
        Self { value: self.value & other.value, undefined }
    }
}

impl BitOr for Bits {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        let undefined = (self.undefined | other.undefined) & !self.least() & !other.least();
        Self { value: self.value | other.value, undefined }
    }
}

impl BitXor for Bits {
    type Output = Self;
    fn bitxor(self, other: Self) -> Self {
        Self { value: self.value ^ other.value, undefined: self.undefined | other.undefined }
    }
}

impl Not for Bits {
    type Output = Self;
    fn not(self) -> Self {
        Self { value: !self.value, ..self }
    }
}

impl Shl<u32> for Bits {
    type Output = Self;
    fn shl(self, amount: u32) -> Self {
        self.rearrange(|bits| bits.unbounded_shl(amount))
    }
}

impl Shr<u32> for Bits {
    type Output = Self;
    fn shr(self, amount: u32) -> Self {
        self.rearrange(|bits| bits.unbounded_shr(amount))
    }
}

/// A carry is undefined where the least and the greatest possible sums differ.
impl Add for Bits {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        let carries = self.least().wrapping_add(other.least()) ^ self.greatest().wrapping_add(other.greatest());
        Self { value: self.value.wrapping_add(other.value), undefined: self.undefined | other.undefined | carries }
    }
}

impl Sub for Bits {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        !(!self + other)
    }
}

/// An undefined bit spoils the product from its own place up, moved left by the other factor's trailing zeros, and
/// no higher than the greatest product reaches.
impl Mul for Bits {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        let value = self.value.wrapping_mul(other.value);
        if self.undefined | other.undefined == 0 {
            return Self::known(value);
        }
        let spoiled_by = |a: Self, b: Self| a.undefined.trailing_zeros() + b.greatest().trailing_zeros();
        let reach = self.greatest().checked_mul(other.greatest()).map_or(64, |most| 64 - most.leading_zeros());
        Self { value, undefined: ones(reach) & !ones(spoiled_by(self, other).min(spoiled_by(other, self))) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::Rng;

    #[test]
    fn no_defined_result_bit_depends_on_an_undefined_one() {
        let operations: [fn(Bits, Bits) -> Bits; 9] = [
            Bits::add,
            Bits::sub,
            Bits::mul,
            Bits::bitand,
            Bits::bitor,
            Bits::equals,
            Bits::is_less,
            |a, b| a.shift_right_signed(b, 6),
            |a, b| a.select(b, a),
        ];
        let mut rng = Rng::new(2);
        for round in 0..50_000 {
            let [a, b] = [(); 2].map(|()| Bits { value: rng.integer(64) as u64, undefined: rng.integer(64) as u64 });
            let [other_a, other_b] = [a, b].map(|bits| Bits::known(bits.value ^ rng.bits() & bits.undefined));
            let operation = operations[round % operations.len()];
            let (result, other) = (operation(a, b), operation(other_a, other_b));
            assert_eq!((result.value ^ other.value) & !result.undefined, 0, "operation {round} of {a:x?} and {b:x?}");
        }
    }

    #[test]
    fn narrow_arithmetic_ignores_the_upper_bits() {
        let byte = Bits { value: 0x1234_56f7, undefined: !0xff };
        assert_eq!((byte * byte - byte + Bits::known(3)).low(8), Bits::known(0x5d));
    }
}

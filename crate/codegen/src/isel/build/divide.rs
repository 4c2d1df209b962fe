//! Integer division, which the hardware lacks.
//!
//! A constant divisor becomes a multiplication (Granlund and Montgomery, "Division by Invariant Integers using
//! Multiplication", 1994). Any other starts from a floating-point reciprocal that errs low, sharpens it by Newton's
//! method in fixed point, and corrects the quotient twice (Rodeheffer, "Software Integer Division", 2008).

use gfxc_ir::IntPred;
use gfxc_isa::op;
use smallvec::smallvec;

use super::wide::{constant_of, constant_words};
use super::{Builder, Logic, Shift};
use crate::mir::{Word, Words};

/// Just under 2^32 and 2^64 as floats: low enough that the reciprocal's error cannot overshoot.
const UNDER_2_32: u32 = 0x4f7f_fffe;
const UNDER_2_64: u32 = 0x5f7f_fffc;

fn float(value: f32) -> Word {
    Word::Const(value.to_bits())
}

fn literal(value: u64, len: usize) -> Words {
    Words::from_slice(&constant_words(value)[..len])
}

impl Builder {
    /// The quotient and remainder of numbers of one or two words.
    pub fn divide(&mut self, n: &[Word], d: &[Word], signed: bool) -> (Words, Words) {
        let top = n.len() - 1;
        let signed = signed && !(self.is_non_negative(n[top]) && self.is_non_negative(d[top]));
        if !signed && top == 1 && n[1] == Word::ZERO {
            let (quotient, remainder) = self.divide(&n[..1], &d[..1], false);
            // A divisor that needs its high word is greater than the dividend.
            let is_short = self.compare(IntPred::Eq, d[1], 0);
            let (quotient, remainder) =
                ([self.select(is_short, quotient[0], Word::ZERO)], [self.select(is_short, remainder[0], n[0])]);
            return (smallvec![quotient[0], Word::ZERO], smallvec![remainder[0], Word::ZERO]);
        }
        match constant_of(d) {
            Some(0) => (smallvec![Word::ZERO; n.len()], smallvec![Word::ZERO; n.len()]),
            Some(divisor) if !signed && divisor.is_power_of_two() => (
                self.shift_words(Shift::Right, n, divisor.trailing_zeros().into()),
                self.logic_words(Logic::And, n, &literal(divisor - 1, n.len())),
            ),
            Some(divisor) => {
                let quotient = match signed {
                    true => self.signed_by_constant(n, gfxc_ir::sign_extend(divisor, 32 * n.len() as u32)),
                    false => self.unsigned_by_constant(n, divisor),
                };
                let multiple = self.mul_words(&quotient, d);
                let remainder = self.sub_words(n, &multiple);
                if !signed {
                    self.with_unsigned_bits(remainder[top], self.unsigned_bits(d[top]));
                }
                (quotient, remainder)
            }
            None if signed => {
                let (sign_n, sign_d) = (self.extension(n[top], true), self.extension(d[top], true));
                let mut magnitude = |value: &[Word]| match top == 1 && self.is_sign_extended(value) {
                    true => smallvec![self.magnitude(&value[..1])[0], Word::ZERO],
                    false => self.magnitude(value),
                };
                let (n, d) = (magnitude(n), magnitude(d));
                let (quotient, remainder) = self.divide(&n, &d, false);
                let sign = self.xor(sign_n, sign_d);
                (self.apply_sign(&quotient, sign), self.apply_sign(&remainder, sign_n))
            }
            None => self.unsigned_by_reciprocal(n, d),
        }
    }

    fn high_product(&mut self, a: &[Word], b: &[Word]) -> Words {
        match (a, b) {
            (&[a], &[b]) => smallvec![self.mul_high(a, b, false)],
            _ => self.mul_full(a, b, false)[a.len()..].into(),
        }
    }

    fn unsigned_by_constant(&mut self, n: &[Word], divisor: u64) -> Words {
        let (len, width) = (n.len(), 32 * n.len() as u32);
        if divisor >> (width - 1) != 0 {
            let fits = self.compare_wide(IntPred::Uge, n, &literal(divisor, len));
            return self.select_words(fits, &literal(1, len), &literal(0, len));
        }
        let bits = width - 32 + self.unsigned_bits(n[len - 1]);
        let (log, d) = (divisor.next_power_of_two().trailing_zeros(), u128::from(divisor));
        let quotient = 'found: {
            for shift in 0..log {
                let power = 1u128 << (width + shift);
                let magic = power.div_ceil(d);
                if magic >> width == 0 && (magic * d - power) << bits <= power {
                    let high = self.high_product(n, &literal(magic as u64, len));
                    break 'found self.shift_words(Shift::Right, &high, shift.into());
                }
            }
            // The multiplier needs one bit more than a register has, so its top bit is added by hand.
            let magic = (((1u128 << log) - d) << width) / d + 1;
            let high = self.high_product(n, &literal(magic as u64, len));
            let rest = self.sub_words(n, &high);
            let half = self.shift_words(Shift::Right, &rest, 1.into());
            let sum = self.add_words(&half, &high);
            self.shift_words(Shift::Right, &sum, (log - 1).into())
        };
        self.with_unsigned_bits(quotient[len - 1], (bits + 1).saturating_sub(log + width - 32));
        quotient
    }

    fn signed_by_constant(&mut self, n: &[Word], divisor: i64) -> Words {
        let (len, width, size) = (n.len(), 32 * n.len() as u32, divisor.unsigned_abs());
        let sign = self.extension(n[len - 1], true);
        let signs: Words = smallvec![sign; len];
        let quotient = if size.is_power_of_two() {
            let bias = match len {
                1 if size > 1 => self.shift_words(Shift::Right, &signs, (32 - size.trailing_zeros()).into()),
                _ => self.logic_words(Logic::And, &signs, &literal(size - 1, len)),
            };
            let biased = self.add_words(n, &bias);
            self.shift_words(Shift::Arithmetic, &biased, size.trailing_zeros().into())
        } else {
            let d = u128::from(size);
            let magic_at = |shift: u32| (1u128 << (width + shift)) / d + 1;
            let is_exact = |&shift: &u32| magic_at(shift) * d - (1 << (width + shift)) <= 2 << shift;
            let shift = (0..size.ilog2()).find(is_exact).unwrap_or(size.ilog2());
            let magic = literal(magic_at(shift) as u64, len);
            let high = if len == 1 {
                let high = self.mul_high(n[0], magic[0], true);
                smallvec![if self.is_non_negative(magic[0]) { high } else { self.add(high, n[0]) }]
            } else {
                // Read as unsigned, a negative dividend is 2^64 too large, which adds the multiplier once.
                let (high, excess) = (self.high_product(n, &magic), self.logic_words(Logic::And, &signs, &magic));
                self.sub_words(&high, &excess)
            };
            let floor = self.shift_words(Shift::Arithmetic, &high, shift.into());
            self.sub_words(&floor, &signs)
        };
        if divisor < 0 { self.sub_words(&literal(0, len), &quotient) } else { quotient }
    }

    fn unsigned_by_reciprocal(&mut self, n: &[Word], d: &[Word]) -> (Words, Words) {
        let len = n.len();
        if len == 1 && self.unsigned_bits(n[0]) <= 16 && self.unsigned_bits(d[0]) <= 16 {
            return self.small_by_reciprocal(n[0], d[0]);
        }
        let mut inverse = self.estimate_inverse(d);
        if self.all_scalar(d) && (self.has_op(op::S_MUL_HI_U32) || self.all_scalar(n) && len == 1) {
            inverse = self.as_scalars(&inverse);
        }
        let negated = self.sub_words(&literal(0, len), d);
        for _ in 0..len {
            let error = self.mul_words(&negated, &inverse);
            let step = self.high_product(&inverse, &error);
            inverse = self.add_words(&inverse, &step);
        }
        let mut quotient = self.high_product(n, &inverse);
        let multiple = self.mul_words(&quotient, d);
        let mut remainder = self.sub_words(n, &multiple);
        for _ in 0..2 {
            let is_short = self.compare_wide(IntPred::Uge, &remainder, d);
            let (next, less) = (self.add_words(&quotient, &literal(1, len)), self.sub_words(&remainder, d));
            quotient = self.select_words(is_short, &next, &quotient);
            // A difference that wraps is the greater one, so a lone remainder needs no comparison.
            remainder = match len {
                1 => smallvec![self.min_max(remainder[0], less[0], false, false)],
                _ => self.select_words(is_short, &less, &remainder),
            };
        }
        let top = len - 1;
        self.with_unsigned_bits(quotient[top], self.unsigned_bits(n[top]));
        self.with_unsigned_bits(remainder[top], self.unsigned_bits(n[top]).min(self.unsigned_bits(d[top])));
        (quotient, remainder)
    }

    /// Adding a half keeps the true quotient 2^-17 of itself from any integer, far beyond the rounding errors.
    fn small_by_reciprocal(&mut self, n: Word, d: Word) -> (Words, Words) {
        let (x, y) = (self.vector_op(op::V_CVT_F32_U32, &[n]), self.vector_op(op::V_CVT_F32_U32, &[d]));
        let (x, inverse) = (self.vector_op(op::V_ADD_F32, &[float(0.5), x]), self.vector_op(op::V_RCP_IFLAG_F32, &[y]));
        let ratio = self.vector_op(op::V_MUL_F32, &[x, inverse]);
        let quotient = self.vector_op(op::V_CVT_U32_F32, &[ratio]);
        self.with_unsigned_bits(quotient, self.unsigned_bits(n));
        let multiple = self.mul(quotient, d);
        let remainder = self.sub(n, multiple);
        (smallvec![quotient], smallvec![self.with_unsigned_bits(remainder, self.unsigned_bits(d))])
    }

    /// A little under 2^32 / d for one word, or 2^64 / d for two.
    fn estimate_inverse(&mut self, d: &[Word]) -> Words {
        let low = self.vector_op(op::V_CVT_F32_U32, &[d[0]]);
        if d.len() == 1 {
            let inverse = self.vector_op(op::V_RCP_IFLAG_F32, &[low]);
            let scaled = self.vector_op(op::V_MUL_F32, &[UNDER_2_32.into(), inverse]);
            return smallvec![self.vector_op(op::V_CVT_U32_F32, &[scaled])];
        }
        const TWO_32: f32 = 4_294_967_296.0;
        let high = self.vector_op(op::V_CVT_F32_U32, &[d[1]]);
        let whole = self.vector_op(op::V_FMA_F32, &[high, float(TWO_32), low]);
        let inverse = self.vector_op(op::V_RCP_F32, &[whole]);
        let scaled = self.vector_op(op::V_MUL_F32, &[UNDER_2_64.into(), inverse]);
        let high = self.vector_op(op::V_MUL_F32, &[float(1.0 / TWO_32), scaled]);
        let high = self.vector_op(op::V_TRUNC_F32, &[high]);
        let low = self.vector_op(op::V_FMA_F32, &[high, float(-TWO_32), scaled]);
        smallvec![self.vector_op(op::V_CVT_U32_F32, &[low]), self.vector_op(op::V_CVT_U32_F32, &[high])]
    }
}

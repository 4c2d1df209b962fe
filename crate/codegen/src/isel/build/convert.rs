//! Conversions between floating-point formats, to and from integers of up to 64 bits, and to integral values.

use gfxc_ir::{FloatPred, IntPred};
use gfxc_isa::{Features, Modifiers, op};
use smallvec::smallvec;

use super::float::FloatOps;
use super::wide::constant_words;
use super::{Builder, Element, Expr, Float, Logic, Shift};
use crate::mir::{Bank, Word, Words};

pub const TRUNC: FloatOps = [op::V_TRUNC_F16, op::V_TRUNC_F32, op::V_TRUNC_F64];
pub const FLOOR: FloatOps = [op::V_FLOOR_F16, op::V_FLOOR_F32, op::V_FLOOR_F64];
pub const CEIL: FloatOps = [op::V_CEIL_F16, op::V_CEIL_F32, op::V_CEIL_F64];
pub const NEAREST_EVEN: FloatOps = [op::V_RNDNE_F16, op::V_RNDNE_F32, op::V_RNDNE_F64];

const TWO_32: f64 = 4_294_967_296.0;

impl Builder {
    pub fn convert_float(&mut self, from: Float, to: Float, value: &Element) -> Element {
        match (from, to) {
            _ if from == to => value.clone(),
            (Float::Half, Float::Single) => match value.word().constant().map(|bits| (bits >> 15 & 1, bits & 0x7fff)) {
                Some((sign, 0)) => Word::Const(sign << 31).into(),
                Some((sign, size @ 0x400..0x7c00)) => Word::Const(sign << 31 | ((size << 13) + (112 << 23))).into(),
                _ => self.float_op(op::V_CVT_F32_F16, to, &[value]),
            },
            (Float::Bf16, Float::Single) => {
                let plain = Element { neg: false, abs: false, ..value.clone() };
                let word = match plain.shift {
                    16 => self.and(plain.word(), 0xffff_0000),
                    _ => {
                        let low = self.low(&plain);
                        self.shift(Shift::Left, low, 16)
                    }
                };
                Element { neg: value.neg, abs: value.abs, float_bits: 32, ..word.into() }
            }
            (Float::Single, Float::Half) => self.float_op(op::V_CVT_F16_F32, to, &[value]),
            (Float::Single, Float::Double) => self.float_op(op::V_CVT_F64_F32, to, &[value]),
            (Float::Single, Float::Bf16) => self.round_to_brain(value),
            (Float::Double, Float::Single) => self.float_op(op::V_CVT_F32_F64, to, &[value]),
            (Float::Double, _) => {
                let single = self.round_to_odd(value);
                self.convert_float(Float::Single, to, &single)
            }
            _ => {
                let single = self.convert_float(from, Float::Single, value);
                self.convert_float(Float::Single, to, &single)
            }
        }
    }

    fn round_to_brain(&mut self, value: &Element) -> Element {
        if self.has_op(op::V_CVT_PK_BF16_F32) {
            return self
                .with_sources(op::V_CVT_PK_BF16_F32, Bank::Vector, 1, &[value, value], Modifiers::default())
                .into();
        }
        let bits = self.low(value);
        let odd = self.extract(bits, 16, 1, false);
        let biased = self.add(bits, odd);
        let (rounded, quiet) = (self.add(biased, 0x7fff), self.or(bits, 0x40_0000));
        let is_nan = self.compare_floats(FloatPred::Uno, Float::Single, value, value);
        Element::at(self.select(is_nan, quiet, rounded), 16)
    }

    /// A `float` whose last bit is set if it is inexact, so that rounding it again is as good as rounding once.
    fn round_to_odd(&mut self, value: &Element) -> Element {
        let near = self.convert_float(Float::Double, Float::Single, value);
        let back = self.convert_float(Float::Single, Float::Double, &near);
        let (back_size, size) = (self.absolute(Float::Double, &back), self.absolute(Float::Double, value));
        let overshot = self.compare_floats(FloatPred::Ogt, Float::Double, &back_size, &size);
        let inexact = self.compare_floats(FloatPred::One, Float::Double, &back, value);
        let (down, sticky) =
            (self.select(overshot, Word::ONES, Word::ZERO), self.select(inexact, 1.into(), Word::ZERO));
        let truncated = self.add(near.word(), down);
        self.or(truncated, sticky).into()
    }

    /// `value` is one or two extended words.
    pub fn int_to_float(&mut self, value: &[Word], signed: bool, to: Float) -> Element {
        let signed = signed && !self.is_non_negative(value[value.len() - 1]);
        match (value, self.expr(value[0])) {
            (&[_], Expr::FromMask(mask, bits @ (1 | u32::MAX))) if signed || bits == 1 => {
                self.select_element(mask, &to.constant(f64::from(bits as i32)), &to.constant(0.0))
            }
            (&[word], _) => self.word_to_float(word, signed, to),
            (&[low, Word::ZERO], _) => self.word_to_float(low, false, to),
            _ if signed && self.is_sign_extended(value) => self.word_to_float(value[0], true, to),
            _ if to == Float::Double => {
                let (high, low) = (self.word_to_float(value[1], signed, to), self.word_to_float(value[0], false, to));
                self.fma(to, &high, &to.constant(TWO_32), &low)
            }
            _ => self.pair_to_float(value, signed, to),
        }
    }

    fn word_to_float(&mut self, word: Word, signed: bool, to: Float) -> Element {
        let bits = if signed { self.signed_bits(word) } else { self.unsigned_bits(word) };
        let (op, via) = match to {
            Float::Half if bits <= 16 && self.has(Features::INSTS_16_BIT) => {
                (if signed { op::V_CVT_F16_I16 } else { op::V_CVT_F16_U16 }, to)
            }
            _ if to == Float::Double || (to == Float::Bf16 && bits > 24) => {
                (if signed { op::V_CVT_F64_I32 } else { op::V_CVT_F64_U32 }, Float::Double)
            }
            _ if signed => (op::V_CVT_F32_I32, Float::Single),
            _ => (if bits <= 8 { op::V_CVT_F32_UBYTE0 } else { op::V_CVT_F32_U32 }, Float::Single),
        };
        let converted = self.float_op(op, via, &[&word.into()]);
        self.convert_float(via, to, &converted)
    }

    /// Moves the leading one into the high word, and keeps the rest as a sticky bit.
    fn pair_to_float(&mut self, value: &[Word], signed: bool, to: Float) -> Element {
        let size = if signed { self.magnitude(value) } else { value.into() };
        let zeros = self.find_bit(size[1], true);
        let zeros = self.min_max(zeros, 32.into(), false, false);
        let shifted = self.shift_words(Shift::Left, &size, zeros);
        let sticky = self.min_max(shifted[0], 1.into(), false, false);
        let (leading, exponent) = (self.or(shifted[1], sticky), self.sub(32.into(), zeros));
        let via = if to == Float::Bf16 { Float::Double } else { Float::Single };
        let rounded = self.word_to_float(leading, false, via);
        let mut scaled = self.scale(via, &rounded, exponent);
        if signed {
            let sign: Words = smallvec![value[1]; scaled.words.len()];
            scaled = self.copy_sign(via, &scaled, &sign.into());
        }
        self.convert_float(via, to, &scaled)
    }

    /// Rounds toward zero into one or two words. One word saturates, and takes NaN to zero.
    pub fn float_to_int(&mut self, from: Float, value: &Element, words: usize, signed: bool) -> Words {
        let ty = if from == Float::Double { from } else { Float::Single };
        let value = self.convert_float(from, ty, value);
        if words == 1 || from == Float::Half {
            let op = [[op::V_CVT_U32_F32, op::V_CVT_I32_F32], [op::V_CVT_U32_F64, op::V_CVT_I32_F64]];
            let op = op[usize::from(ty == Float::Double)][usize::from(signed)];
            let low = self.with_sources(op, Bank::Vector, 1, &[&value], Modifiers::default())[0];
            return [low, self.extension(low, signed)][..words].into();
        }
        // A `float` has too few bits for the low word of a negative number.
        let by_size = signed && ty == Float::Single;
        let whole = self.round_to_integral(TRUNC, ty, &value);
        let source = if by_size { self.absolute(ty, &whole) } else { whole.clone() };
        let high = self.fmul(ty, &source, &ty.constant(1.0 / TWO_32));
        let high = self.round_to_integral(FLOOR, ty, &high);
        let low = self.fma(ty, &high, &ty.constant(-TWO_32), &source);
        let pair = [self.float_to_int(ty, &low, 1, false)[0], self.float_to_int(ty, &high, 1, signed && !by_size)[0]];
        let sign = self.extension(whole.word(), by_size);
        self.apply_sign(&pair, sign)
    }

    pub fn float_to_int_saturating(&mut self, from: Float, value: &Element, bits: u32, signed: bool) -> Words {
        let most = u64::MAX >> (64 - bits) >> u32::from(signed);
        let least = if signed { !most } else { 0 };
        if bits <= 32 {
            let word = self.float_to_int(from, value, 1, signed)[0];
            let word = if bits < 32 { self.min_max(word, (most as u32).into(), signed, false) } else { word };
            return smallvec![if bits < 32 && signed {
                self.min_max(word, (least as u32).into(), true, true)
            } else {
                word
            }];
        }
        let ty = if from == Float::Double { from } else { Float::Single };
        let value = self.convert_float(from, ty, value);
        let mut result = self.float_to_int(ty, &value, 2, signed);
        let limit = (1u128 << (bits - u32::from(signed))) as f64;
        let bounds = [
            (FloatPred::Oge, limit, most),
            (FloatPred::Olt, if signed { -limit } else { 0.0 }, least),
            (FloatPred::Uno, 0.0, 0),
        ];
        for (pred, bound, instead) in bounds {
            let beyond = self.compare_floats(pred, ty, &value, &ty.constant(bound));
            result = self.select_words(beyond, &constant_words(instead), &result);
        }
        result
    }

    pub fn round_to_integral(&mut self, ops: FloatOps, ty: Float, value: &Element) -> Element {
        if ty != Float::Double || self.has_op(ops[2]) {
            return self.arithmetic(ops, ty, &[value]);
        }
        if ops == NEAREST_EVEN {
            // Adding 2^52 pushes the fraction out.
            let (size, big) = (self.absolute(ty, value), ty.constant((1u64 << 52) as f64));
            let pushed = self.fadd(ty, &size, &big);
            let rounded = self.fsub(ty, &pushed, &big);
            let rounded = self.copy_sign(ty, &rounded, value);
            let is_whole = self.compare_floats(FloatPred::Oge, ty, &size, &big);
            return self.select_element(is_whole, value, &rounded);
        }
        let truncated = self.truncate_by_bits(value);
        let (pred, step) = match ops {
            FLOOR => (FloatPred::Olt, -1.0),
            CEIL => (FloatPred::Ogt, 1.0),
            _ => return truncated,
        };
        let (moves, moved) =
            (self.compare_floats(pred, ty, value, &truncated), self.fadd(ty, &truncated, &ty.constant(step)));
        self.select_element(moves, &moved, &truncated)
    }

    fn truncate_by_bits(&mut self, value: &Element) -> Element {
        let bits = self.words(value);
        let exponent = self.extract(bits[1], 20, 11, false);
        let exponent = self.add(exponent, 1023u32.wrapping_neg());
        let count = self.min_max(exponent, 52.into(), false, false);
        let kept = self.shift_words(Shift::Arithmetic, &constant_words(0xfff << 52), count);
        let is_fraction = self.compare(IntPred::Slt, exponent, 0);
        let kept = self.select_words(is_fraction, &constant_words(1 << 63), &kept);
        self.logic_words(Logic::And, &bits, &kept).into()
    }

    /// Rounds halves away from zero.
    pub fn round_half_away(&mut self, ty: Float, value: &Element) -> Element {
        self.in_native(ty, &[value], &mut |this, ty, sources| {
            let whole = this.round_to_integral(TRUNC, ty, sources[0]);
            let fraction = this.fsub(ty, sources[0], &whole);
            let fraction = this.absolute(ty, &fraction);
            let is_far = this.compare_floats(FloatPred::Oge, ty, &fraction, &ty.constant(0.5));
            let step = this.select_element(is_far, &ty.constant(1.0), &ty.constant(0.0));
            let step = this.copy_sign(ty, &step, sources[0]);
            this.fadd(ty, &whole, &step)
        })
    }
}

//! Division, square roots and transcendental functions.
//!
//! The hardware's versions are good to one unit in the last place and ignore `float` denormals, so most of the work
//! here is scaling into their range and recovering the last bit.

use std::f64::consts;

use gfxc_ir::FloatPred;
use gfxc_isa::hwreg::{self, Hwreg};
use gfxc_isa::{Features, Modifiers, Op, op};

use super::float::FloatOps;
use super::{Builder, Element, Float, Logic};
use crate::mir::{Bank, Inst, Operand, PhysReg, Word, Words};

pub const RCP: FloatOps = [op::V_RCP_F16, op::V_RCP_F32, op::V_RCP_F64];
const SINGLE_DENORMALS: Hwreg = Hwreg { id: hwreg::MODE, offset: 4, width: 2 };
const FIXUP: FloatOps = [op::V_DIV_FIXUP_F16, op::V_DIV_FIXUP_F32, op::V_DIV_FIXUP_F64];
const SINGLE: Float = Float::Single;
const DOUBLE: Float = Float::Double;
const ZERO_OR_POSITIVE_INFINITY: u32 = 0x260;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Accuracy {
    CorrectlyRounded,
    /// The error that `!fpmath` allows, in units in the last place.
    Within(f32),
    /// `afn`: the bare instruction will do.
    Approximate,
}

fn power_of_two(ty: Float, exponent: i32) -> Element {
    ty.constant(f64::from_bits(((1023 + exponent) as u64) << 52))
}

/// A constant as a `float`, and what that misses.
fn in_two_parts(value: f64) -> [Element; 2] {
    [value, value - f64::from(value as f32)].map(|part| SINGLE.constant(part))
}

impl Builder {
    pub fn fdiv(&mut self, ty: Float, a: &Element, b: &Element, accuracy: Accuracy) -> Element {
        self.in_native(ty, &[a, b], &mut |this, ty, sources| {
            let (a, b) = (sources[0], sources[1]);
            if let Some(inverse) = this.usable_reciprocal(ty, b, accuracy) {
                return this.fmul(ty, a, &inverse);
            }
            let is_unit = [1.0, -1.0].iter().position(|&unit| *a == ty.constant(unit));
            let flushes = this.float_mode.flushes_single();
            let bare_is_enough = match ty {
                Float::Double => false,
                _ if accuracy == Accuracy::Approximate => true,
                Float::Half => is_unit.is_some() && accuracy >= Accuracy::Within(1.0),
                _ => is_unit.is_some() && accuracy >= Accuracy::Within(1.0) && flushes,
            };
            match ty {
                _ if bare_is_enough => {
                    let divisor = if is_unit == Some(1) { this.negate(ty, b) } else { b.clone() };
                    let inverse = this.float_op(RCP[ty as usize], ty, &[&divisor]);
                    if is_unit.is_some() { inverse } else { this.fmul(ty, a, &inverse) }
                }
                Float::Half => this.divide_half(a, b),
                Float::Double if accuracy == Accuracy::Approximate => this.divide_by_newton(ty, a, b).0,
                Float::Single if accuracy >= Accuracy::Within(2.5) && flushes => this.divide_in_range(a, b),
                Float::Single if accuracy >= Accuracy::Within(2.5) && !this.has(Features::FRACT_F64_BUG) => {
                    this.divide_mantissas(is_unit.is_none(), a, b)
                }
                _ => this.divide_exactly(ty, a, b),
            }
        })
    }

    /// The reciprocal of a constant, if a product with it is accurate enough. That of a power of two is exact, and
    /// any other adds less than one unit in the last place to the product's own rounding.
    fn usable_reciprocal(&mut self, ty: Float, divisor: &Element, accuracy: Accuracy) -> Option<Element> {
        divisor.word().constant()?;
        let value: f64 = match (ty, &self.words(divisor)[..]) {
            (Float::Single, &[Word::Const(bits)]) => f32::from_bits(bits).into(),
            (Float::Double, &[Word::Const(low), Word::Const(high)]) => {
                f64::from_bits(u64::from(high) << 32 | u64::from(low))
            }
            _ => return None,
        };
        let is_normal = |value: f64| if ty == SINGLE { (value as f32).is_normal() } else { value.is_normal() };
        let is_power_of_two = value.to_bits() << 12 == 0;
        let is_accurate = is_power_of_two || accuracy >= Accuracy::Within(2.0);
        (is_normal(value) && is_normal(1.0 / value) && is_accurate).then(|| ty.constant(1.0 / value))
    }

    /// One refinement in `float` leaves the quotient far closer than a `half` can tell.
    fn divide_half(&mut self, a: &Element, b: &Element) -> Element {
        let (x, y) = (self.convert_float(Float::Half, SINGLE, a), self.convert_float(Float::Half, SINGLE, b));
        let inverse = self.float_op(op::V_RCP_F32, SINGLE, &[&y]);
        let quotient = self.fmul(SINGLE, &x, &inverse);
        let error = self.residual(SINGLE, &y, &quotient, &x);
        let quotient = self.fma(SINGLE, &error, &inverse, &quotient);
        let quotient = self.convert_float(SINGLE, Float::Half, &quotient);
        self.float_op(op::V_DIV_FIXUP_F16, Float::Half, &[&quotient, b, a])
    }

    /// Scales a huge divisor down, as its reciprocal would be flushed.
    pub fn divide_in_range(&mut self, a: &Element, b: &Element) -> Element {
        let size = self.absolute(SINGLE, b);
        let is_huge = self.compare_floats(FloatPred::Ogt, SINGLE, &size, &power_of_two(SINGLE, 96));
        let factor = self.select_element(is_huge, &power_of_two(SINGLE, -32), &SINGLE.constant(1.0));
        let scaled = self.fmul(SINGLE, b, &factor);
        let inverse = self.float_op(op::V_RCP_F32, SINGLE, &[&scaled]);
        let quotient = self.fmul(SINGLE, a, &inverse);
        self.fmul(SINGLE, &factor, &quotient)
    }

    fn divide_mantissas(&mut self, split_dividend: bool, a: &Element, b: &Element) -> Element {
        let (a, up) = if split_dividend { self.frexp(SINGLE, a) } else { (a.clone(), Word::ZERO) };
        let (b, down) = self.frexp(SINGLE, b);
        let (quotient, exponent) = (self.fdiv(SINGLE, &a, &b, Accuracy::Approximate), self.sub(up, down));
        self.scale(SINGLE, &quotient, exponent)
    }

    /// Returns the quotient, and the terms of its last correction: error, reciprocal and the quotient before.
    fn divide_by_newton(&mut self, ty: Float, a: &Element, b: &Element) -> (Element, [Element; 3]) {
        let mut inverse = self.float_op(RCP[ty as usize], ty, &[b]);
        for _ in 0..if ty == DOUBLE { 2 } else { 1 } {
            let error = self.residual(ty, b, &inverse, &ty.constant(1.0));
            inverse = self.fma(ty, &error, &inverse, &inverse);
        }
        let mut quotient = self.fmul(ty, a, &inverse);
        let mut error = self.residual(ty, b, &quotient, a);
        if ty == SINGLE {
            quotient = self.fma(ty, &error, &inverse, &quotient);
            error = self.residual(ty, b, &quotient, a);
        }
        (self.fma(ty, &error, &inverse, &quotient), [error, inverse, quotient])
    }

    /// The sequence that `v_div_scale`, `v_div_fmas` and `v_div_fixup` were made for.
    fn divide_exactly(&mut self, ty: Float, a: &Element, b: &Element) -> Element {
        let (x, y) = (self.words(a), self.words(b));
        let (divisor, _) = self.div_scale(ty, &y, &y, &x);
        let (dividend, mut rescale) = self.div_scale(ty, &x, &y, &x);
        if ty == DOUBLE && self.has(Features::DIV_SCALE_F64_BUG) {
            let same_dividend = self.compare(gfxc_ir::IntPred::Eq, x[1], dividend.words[1]);
            let same_divisor = self.compare(gfxc_ir::IntPred::Eq, y[1], divisor.words[1]);
            rescale = self.mask_logic(Logic::Xor, same_dividend, same_divisor);
        }
        let restored = if ty == SINGLE { self.keep_single_denormals() } else { None };
        let (_, [error, inverse, quotient]) = self.divide_by_newton(ty, &dividend, &divisor);
        if let Some(mode) = restored {
            self.set_single_denormals(mode);
        }
        let quotient = self.div_fmas(ty, &[&error, &inverse, &quotient], rescale);
        self.float_op(FIXUP[ty as usize], ty, &[&quotient, b, a])
    }

    /// Turns `float` denormals on, if they may be off, and gives the mode to go back to.
    fn keep_single_denormals(&mut self) -> Option<Word> {
        let before = match self.float_mode.single_denormals {
            _ if self.float_mode.is_single_dynamic => {
                let saved = self.new_word(Bank::Scalar);
                let read = Inst::real(op::S_GETREG_B32, &[saved.into()], &[u32::from(SINGLE_DENORMALS.pack()).into()]);
                self.push(read.flagged(crate::mir::Flags::EFFECT));
                saved
            }
            3 => return None,
            mode => Word::Const(mode.into()),
        };
        self.set_single_denormals(Word::Const(3));
        Some(before)
    }

    fn set_single_denormals(&mut self, mode: Word) {
        match mode {
            // This sets the mode of the other types too.
            Word::Const(bits) if self.has_op(op::S_DENORM_MODE) && !self.float_mode.is_other_dynamic => {
                self.effect(op::S_DENORM_MODE, &[(bits | u32::from(self.float_mode.other_denormals) << 2).into()]);
            }
            _ => self.set_hardware_register(SINGLE_DENORMALS.pack().into(), mode),
        }
    }

    /// `chosen` must be one of the other two, in the very same registers.
    pub fn div_scale(&mut self, ty: Float, chosen: &[Word], divisor: &[Word], dividend: &[Word]) -> (Element, Word) {
        let op = if ty == DOUBLE { op::V_DIV_SCALE_F64 } else { op::V_DIV_SCALE_F32 };
        let (result, flag) = (self.new_words(Bank::Vector, chosen.len()), self.new_mask());
        self.push(Inst::real(
            op,
            &[(&result).into(), self.mask(flag).into()],
            &[chosen.into(), divisor.into(), dividend.into()],
        ));
        (result.into(), flag)
    }

    pub fn div_fmas(&mut self, ty: Float, sources: &[&Element], rescale: Word) -> Element {
        let op = if ty == DOUBLE { op::V_DIV_FMAS_F64 } else { op::V_DIV_FMAS_F32 };
        let mut mods = Modifiers::default();
        let mut uses = self.source_operands(op, sources, &mut mods);
        let vcc = self.pin(PhysReg::VCC, &self.mask(rescale));
        uses.push(Operand::from(vcc).hidden());
        let result: Words = self.new_words(Bank::Vector, sources[0].words.len());
        self.push(Inst::real(op, &[(&result).into()], &uses).with(mods));
        result.into()
    }

    /// Multiplies by two to the power of a 32-bit exponent.
    pub fn scale(&mut self, ty: Float, value: &Element, exponent: Word) -> Element {
        self.in_native(ty, &[value], &mut |this, ty, sources| {
            let mut exponent = exponent;
            if ty == Float::Half && this.signed_bits(exponent) > 16 {
                exponent = this.min_max(exponent, Word::Const(-64i32 as u32), true, true);
                exponent = this.min_max(exponent, 64.into(), true, false);
            }
            this.float_op(
                [op::V_LDEXP_F16, op::V_LDEXP_F32, op::V_LDEXP_F64][ty as usize],
                ty,
                &[sources[0], &exponent.into()],
            )
        })
    }

    fn scale_if(&mut self, ty: Float, condition: Word, value: &Element, exponent: i32) -> Element {
        let exponent = self.select(condition, Word::Const(exponent as u32), Word::ZERO);
        self.scale(ty, value, exponent)
    }

    pub fn frexp(&mut self, ty: Float, value: &Element) -> (Element, Word) {
        let (native, value) = (self.native(ty), self.promote(ty, value));
        let op = [op::V_FREXP_MANT_F16, op::V_FREXP_MANT_F32, op::V_FREXP_MANT_F64][native as usize];
        let mut mantissa = self.float_op(op, native, &[&value]);
        let op = [op::V_FREXP_EXP_I16_F16, op::V_FREXP_EXP_I32_F32, op::V_FREXP_EXP_I32_F64][native as usize];
        let exponent = self.with_sources(op, Bank::Vector, 1, &[&value], Modifiers::default())[0];
        let mut exponent = self.extract(exponent, 0, native.bits().min(32), true);
        if self.has(Features::FRACT_F64_BUG) {
            let size = self.absolute(native, &value);
            let is_finite = self.compare_floats(FloatPred::Olt, native, &size, &native.constant(f64::INFINITY));
            (mantissa, exponent) =
                (self.select_element(is_finite, &mantissa, &value), self.select(is_finite, exponent, Word::ZERO));
        }
        (self.convert_float(native, ty, &mantissa), exponent)
    }

    pub fn sqrt(&mut self, ty: Float, value: &Element, accuracy: Accuracy) -> Element {
        // The root of a 16-bit number is never so near a tie that the last bit of a `float` matters.
        let accuracy = match ty {
            Float::Half => Accuracy::Approximate,
            Float::Bf16 if accuracy < Accuracy::Within(1.0) => Accuracy::Within(1.0),
            _ => accuracy,
        };
        self.in_native(ty, &[value], &mut |this, ty, sources| match ty {
            Float::Half => this.float_op(op::V_SQRT_F16, ty, sources),
            Float::Double => this.sqrt_double(sources[0]),
            _ if accuracy == Accuracy::Approximate => this.float_op(op::V_SQRT_F32, ty, sources),
            _ if accuracy >= Accuracy::Within(1.0) => {
                let is_tiny = this.is_denormal(sources[0]);
                let scaled = this.scale_unless_never(is_tiny, sources[0], 32);
                let root = this.float_op(op::V_SQRT_F32, ty, &[&scaled]);
                this.scale_unless_never(is_tiny, &root, -16)
            }
            _ => this.sqrt_single(sources[0]),
        })
    }

    /// Whether a `float` is below the smallest normal number, where the mode lets that matter.
    fn is_denormal(&mut self, value: &Element) -> Word {
        if self.float_mode.single_denormals & 1 == 0 {
            return Word::ZERO;
        }
        self.compare_floats(FloatPred::Olt, SINGLE, value, &power_of_two(SINGLE, -126))
    }

    fn scale_unless_never(&mut self, condition: Word, value: &Element, exponent: i32) -> Element {
        if condition == Word::ZERO { value.clone() } else { self.scale_if(SINGLE, condition, value, exponent) }
    }

    /// Tries the hardware's root against its two neighbours. Small inputs are scaled so that no residual underflows.
    fn sqrt_single(&mut self, value: &Element) -> Element {
        let is_small = self.compare_floats(FloatPred::Olt, SINGLE, value, &power_of_two(SINGLE, -60));
        let scaled = self.scale_if(SINGLE, is_small, value, 96);
        let first = self.float_op(op::V_SQRT_F32, SINGLE, &[&scaled]);
        let mut root = first.clone();
        for (step, pred) in [(u32::MAX, FloatPred::Ole), (1, FloatPred::Ogt)] {
            let neighbour: Element = self.add(first.word(), step).into();
            let residual = self.residual(SINGLE, &neighbour, &first, &scaled);
            let is_better = self.compare_floats(pred, SINGLE, &residual, &SINGLE.constant(0.0));
            root = self.select_element(is_better, &neighbour, &root);
        }
        let root = self.scale_if(SINGLE, is_small, &root, -48);
        let is_own_root = self.is_class(SINGLE, &scaled, ZERO_OR_POSITIVE_INFINITY.into());
        self.select_element(is_own_root, &scaled, &root)
    }

    /// Goldschmidt's iteration from the reciprocal root, and two corrections by the residual.
    fn sqrt_double(&mut self, value: &Element) -> Element {
        let is_small = self.compare_floats(FloatPred::Olt, DOUBLE, value, &power_of_two(DOUBLE, -767));
        let (scaled, half) = (self.scale_if(DOUBLE, is_small, value, 256), DOUBLE.constant(0.5));
        let inverse = self.float_op(op::V_RSQ_F64, DOUBLE, &[&scaled]);
        let (root, half_inverse) = (self.fmul(DOUBLE, &scaled, &inverse), self.fmul(DOUBLE, &inverse, &half));
        let error = self.residual(DOUBLE, &half_inverse, &root, &half);
        let mut root = self.fma(DOUBLE, &root, &error, &root);
        let half_inverse = self.fma(DOUBLE, &half_inverse, &error, &half_inverse);
        for _ in 0..2 {
            let residual = self.residual(DOUBLE, &root, &root, &scaled);
            root = self.fma(DOUBLE, &residual, &half_inverse, &root);
        }
        let root = self.scale_if(DOUBLE, is_small, &root, -128);
        let is_own_root = self.is_class(DOUBLE, &scaled, ZERO_OR_POSITIVE_INFINITY.into());
        self.select_element(is_own_root, &scaled, &root)
    }

    /// Two to the power of `value * log2_of_base`, in any format but `double`.
    pub fn exponential(&mut self, ty: Float, value: &Element, log2_of_base: f64, accuracy: Accuracy) -> Element {
        if log2_of_base == 1.0 && self.native(ty) == Float::Half {
            return self.float_op(op::V_EXP_F16, ty, &[value]);
        }
        self.in_format(ty, SINGLE, &[value], &mut |this, _, sources| {
            let (x, [factor, rest]) = (sources[0], in_two_parts(log2_of_base));
            let power = if log2_of_base == 1.0 { x.clone() } else { this.fmul(SINGLE, x, &factor) };
            if ty == Float::Half
                || this.float_mode.flushes_single() && (log2_of_base == 1.0 || accuracy == Accuracy::Approximate)
            {
                return this.float_op(op::V_EXP_F32, SINGLE, &[&power]);
            }
            if log2_of_base == 1.0 || accuracy == Accuracy::Approximate {
                let is_tiny = this.compare_floats(FloatPred::Olt, SINGLE, &power, &SINGLE.constant(-126.0));
                let lift = this.select_element(is_tiny, &SINGLE.constant(64.0), &SINGLE.constant(0.0));
                let lifted = this.fadd(SINGLE, &power, &lift);
                let result = this.float_op(op::V_EXP_F32, SINGLE, &[&lifted]);
                return this.scale_if(SINGLE, is_tiny, &result, -64);
            }
            // The whole part of the power goes to the exponent; the fraction gets back what rounding the product lost.
            let whole = this.float_op(op::V_RNDNE_F32, SINGLE, &[&power]);
            let negated = this.negate(SINGLE, &whole);
            let fraction = this.fma(SINGLE, x, &factor, &negated);
            let fraction = this.fma(SINGLE, x, &rest, &fraction);
            let (result, exponent) =
                (this.float_op(op::V_EXP_F32, SINGLE, &[&fraction]), this.float_to_int(SINGLE, &whole, 1, true));
            let mut result = this.scale(SINGLE, &result, exponent[0]);
            for (pred, bound, instead) in [(FloatPred::Olt, -160.0, 0.0), (FloatPred::Ogt, 130.0, f64::INFINITY)] {
                let beyond = this.compare_floats(pred, SINGLE, &power, &SINGLE.constant(bound));
                result = this.select_element(beyond, &SINGLE.constant(instead), &result);
            }
            result
        })
    }

    /// The binary logarithm times `factor`, in any format but `double`.
    pub fn logarithm(&mut self, ty: Float, value: &Element, factor: f64, accuracy: Accuracy) -> Element {
        if factor == 1.0 && self.native(ty) == Float::Half {
            return self.float_op(op::V_LOG_F16, ty, &[value]);
        }
        self.in_format(ty, SINGLE, &[value], &mut |this, _, sources| {
            let is_tiny = if ty == Float::Half { Word::ZERO } else { this.is_denormal(sources[0]) };
            let scaled = this.scale_unless_never(is_tiny, sources[0], 32);
            let mut binary = this.float_op(op::V_LOG_F32, SINGLE, &[&scaled]);
            if is_tiny != Word::ZERO {
                let excess = this.select_element(is_tiny, &SINGLE.constant(32.0), &SINGLE.constant(0.0));
                binary = this.fsub(SINGLE, &binary, &excess);
            }
            let [leading, mut rest] = in_two_parts(factor);
            if factor == 1.0 {
                return binary;
            } else if ty != SINGLE || accuracy == Accuracy::Approximate {
                return this.fmul(SINGLE, &binary, &leading);
            }
            // With both parts positive, an infinite logarithm stays infinite instead of becoming NaN.
            let mut leading = leading;
            if factor < f64::from(factor as f32) {
                let lower = f64::from((factor as f32).next_down());
                (leading, rest) = (SINGLE.constant(lower), SINGLE.constant(factor - lower));
            }
            let small = this.fmul(SINGLE, &binary, &rest);
            this.fma(SINGLE, &binary, &leading, &small)
        })
    }

    /// As in llc, this is only meant for a base that is not negative.
    pub fn pow(&mut self, ty: Float, base: &Element, exponent: &Element) -> Element {
        self.in_format(ty, SINGLE, &[base, exponent], &mut |this, _, sources| {
            let logarithm = this.logarithm(SINGLE, sources[0], 1.0, Accuracy::Approximate);
            let power = this.float_op(op::V_MUL_LEGACY_F32, SINGLE, &[sources[1], &logarithm]);
            this.exponential(SINGLE, &power, 1.0, Accuracy::Approximate)
        })
    }

    pub fn pow_constant(&mut self, ty: Float, base: &Element, exponent: i64) -> Element {
        let (mut result, mut square) = (None, base.clone());
        for bit in 0..64 - exponent.unsigned_abs().leading_zeros() {
            if exponent.unsigned_abs() >> bit & 1 != 0 {
                result = Some(result.map_or(square.clone(), |product| self.fmul(ty, &product, &square)));
            }
            square = self.fmul(ty, &square, &square);
        }
        let result = result.unwrap_or(ty.constant(1.0));
        if exponent < 0 { self.fdiv(ty, &ty.constant(1.0), &result, Accuracy::CorrectlyRounded) } else { result }
    }

    /// `op` is the `float` sine or cosine, which takes whole turns.
    pub fn trigonometric(&mut self, op: Op, ty: Float, value: &Element) -> Element {
        self.in_format(ty, SINGLE, &[value], &mut |this, _, sources| {
            let mut turns = this.fmul(SINGLE, sources[0], &SINGLE.constant(1.0 / consts::TAU));
            if this.has(Features::TRIG_REDUCED_RANGE) {
                turns = this.float_op(op::V_FRACT_F32, SINGLE, &[&turns]);
            }
            this.float_op(op, SINGLE, &[&turns])
        })
    }
}

//! The generic floating-point intrinsics.

use std::f64::consts;

use gfxc_ir::{Flags, FloatPred, Intrinsic, Value};
use gfxc_isa::op;

use super::Selected;
use crate::isel::arithmetic::{lies_packed, packed};
use crate::isel::build::{Accuracy, CEIL, Element, FLOOR, Float, NEAREST_EVEN, TRUNC};
use crate::isel::cast::resize;
use crate::isel::{Elements, Result, Selector};
use crate::mir::{Word, Words};

impl Selector<'_> {
    pub(super) fn float_intrinsic(&mut self, call: Value, intrinsic: Intrinsic) -> Selected {
        use Intrinsic::*;
        let inst = &self.body[call];
        let Some(first) = inst.args.first().map(|&arg| self.body.ty(arg)).filter(|ty| ty.element().is_float()) else {
            return Ok(None);
        };
        let (ty, accuracy, bits) = (self.float_type(first)?, self.accuracy(call), inst.ty.element_bits());
        let may_be_nan = !inst.flags.contains(Flags::NNAN);
        let sources = self.arguments(call);
        let rounding = |intrinsic| match intrinsic {
            Floor => FLOOR,
            Ceil => CEIL,
            Trunc => TRUNC,
            _ => NEAREST_EVEN,
        };
        Ok(Some(match intrinsic {
            Sin | Cos | Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Pow => {
                self.transcendental(intrinsic, ty, accuracy, &sources)?
            }
            FpTruncRound => self.directed_truncation(call, ty, &sources[..1])?,
            ArithmeticFence => sources[0].to_vec(),
            FAbs => self.zip(&sources, &mut |b, x| b.absolute(ty, x[0])),
            CopySign
                if ty.bits() == 16 && first.is_vector() && sources.iter().all(|source| lies_packed(source, 16)) =>
            {
                let (sizes, signs) = (self.b.pack(&sources[0], 16), self.b.pack(&sources[1], 16));
                let blend = |(&size, sign)| self.b.blend(Word::Const(0x7fff_7fff), size, sign);
                let words: Words = sizes.iter().zip(signs).map(blend).collect();
                self.unpack_words(first, &words)
            }
            CopySign => self.zip(&sources, &mut |b, x| b.copy_sign(ty, x[0], x[1])),
            Canonicalize => self.canonical(ty, &sources[0]).to_vec(),
            Fma => self.zip_packed(
                &sources,
                packed(ty, [op::V_PK_FMA_F16, op::V_PK_FMA_F32, op::V_PK_FMA_BF16]),
                &mut |b, x| b.fma(ty, x[0], x[1], x[2]),
            ),
            FMulAdd => self.multiply_add(ty, &sources, true),
            MinNum | MaxNum | MinimumNum | MaximumNum => {
                self.min_max_number(ty, &sources, matches!(intrinsic, MaxNum | MaximumNum), may_be_nan)
            }
            Minimum | Maximum => {
                let [two, three] = match intrinsic {
                    Maximum => [op::V_PK_MAXIMUM_F16, op::V_PK_MAXIMUM3_F16],
                    _ => [op::V_PK_MINIMUM_F16, op::V_PK_MINIMUM3_F16],
                };
                let (pair, mut sources) = (if self.b.has_op(three) { three } else { two }, sources);
                if pair == three {
                    sources.push(sources[1].clone());
                }
                let pair = (ty == Float::Half).then_some((pair, 16, false));
                self.zip_packed(&sources, pair, &mut |b, x| {
                    b.min_max_propagating(ty, x[0], x[1], intrinsic == Maximum, may_be_nan)
                })
            }
            Floor | Ceil | Trunc | Rint | NearbyInt | RoundEven => {
                self.zip(&sources, &mut |b, x| b.round_to_integral(rounding(intrinsic), ty, x[0]))
            }
            Round => self.zip(&sources, &mut |b, x| b.round_half_away(ty, x[0])),
            LRound | LlRound | LRint | LlRint if bits <= 64 => self.zip(&sources, &mut |b, x| {
                let away = matches!(intrinsic, LRound | LlRound);
                let whole =
                    if away { b.round_half_away(ty, x[0]) } else { b.round_to_integral(NEAREST_EVEN, ty, x[0]) };
                b.float_to_int(ty, &whole, bits.div_ceil(32) as usize, true).into()
            }),
            FpToSiSat | FpToUiSat if bits <= 64 => self.zip(&sources, &mut |b, x| {
                let whole = b.float_to_int_saturating(ty, x[0], bits, intrinsic == FpToSiSat);
                resize(b, &whole.into(), bits.next_multiple_of(32), bits, false)
            }),
            Sqrt => self.zip(&sources, &mut |b, x| b.sqrt(ty, x[0], accuracy)),
            PowI => self.integer_power(call, ty, &sources)?,
            Ldexp => {
                let bits = self.body.ty(inst.args[1]).element_bits();
                self.zip(&sources, &mut |b, x| {
                    let wide = b.extended(x[1], bits, true);
                    let sign = b.extension(wide[wide.len() - 1], true);
                    let narrow = resize(b, &wide[0].into(), 32, bits.next_multiple_of(32), true);
                    let (fits, limit) =
                        (b.compare_wide(gfxc_ir::IntPred::Eq, &wide, &narrow.words), b.xor(sign, 0x7fff));
                    let exponent = if bits > 32 { b.select(fits, wide[0], limit) } else { wide[0] };
                    b.scale(ty, x[0], exponent)
                })
            }
            Frexp => {
                let bits = self.leaves(inst.ty)[1].element_bits();
                let (mut mantissas, exponents): (Vec<_>, Vec<Word>) =
                    sources[0].iter().map(|x| self.b.frexp(ty, x)).unzip();
                mantissas.extend(
                    exponents.into_iter().map(|exponent| resize(&mut self.b, &exponent.into(), 32, bits, true)),
                );
                mantissas
            }
            IsFpClass => self.zip(&sources, &mut |b, x| match x[1].word() {
                Word::Const(3) => b.compare_floats(FloatPred::Uno, ty, x[0], x[0]).into(),
                classes => b.is_class(ty, x[0], classes).into(),
            }),
            _ => return Ok(None),
        }))
    }

    /// Rounds to nearest, and takes one step back if that went the wrong way, so the mode register is left alone.
    fn directed_truncation(&mut self, call: Value, from: Float, source: &[Elements]) -> Result<Vec<Element>> {
        let to = self.float_type(self.body.ty(call))?;
        let (wrong_way, toward_zero) = match self.metadata_text(self.arg(call, 1)).unwrap_or_default() {
            _ if to.bits() >= from.bits() => return Err(self.refuse("llvm.fptrunc.round must give a narrower type")),
            "round.tonearest" => return Ok(self.zip(source, &mut |b, x| b.convert_float(from, to, x[0]))),
            "round.upward" => (FloatPred::Olt, false),
            "round.downward" => (FloatPred::Ogt, false),
            "round.towardzero" => (FloatPred::Ogt, true),
            mode => {
                let error = self.refuse(format!("the rounding mode `{mode}` is not supported"));
                return Err(error.with_help("use round.tonearest, round.upward, round.downward or round.towardzero"));
            }
        };
        Ok(self.zip(source, &mut |b, x| {
            if toward_zero && (from, to) == (Float::Single, Float::Half) {
                return b.float_op(op::V_CVT_PKRTZ_F16_F32, from, &[x[0], x[0]]);
            }
            let nearest = b.convert_float(from, to, x[0]);
            let back = b.convert_float(to, from, &nearest);
            let (rounded_size, size) = (b.absolute(from, &back), b.absolute(from, x[0]));
            let grew = b.compare_floats(FloatPred::Ogt, from, &rounded_size, &size);
            let is_wrong = if toward_zero { grew } else { b.compare_floats(wrong_way, from, &back, x[0]) };
            let step = b.select(grew, Word::ONES, Word::Const(1));
            let (step, bits) = (b.select(is_wrong, step, Word::ZERO), b.low(&nearest));
            b.add(bits, step).into()
        }))
    }

    fn canonical(&mut self, ty: Float, elements: &Elements) -> Elements {
        if elements.iter().all(|element| self.b.is_canonical(ty, element)) {
            return elements.clone();
        }
        let pair = (ty == Float::Half && self.b.float_mode.ieee).then_some((op::V_PK_MAX_F16, 16, false));
        let quiet = self.zip_packed(&[elements.clone(), elements.clone()], pair, &mut |b, x| b.canonicalize(ty, x[0]));
        quiet.iter().filter(|_| pair.is_some()).for_each(|element| self.b.mark_canonical(element.word()));
        quiet.into()
    }

    fn min_max_number(&mut self, ty: Float, sources: &[Elements], max: bool, may_be_nan: bool) -> Vec<Element> {
        let pair = if max { op::V_PK_MAX_F16 } else { op::V_PK_MIN_F16 };
        if ty != Float::Half || sources[0].len() == 1 || !self.b.has_op(pair) {
            return self.zip(sources, &mut |b, x| b.min_max_number(ty, x[0], x[1], max, may_be_nan));
        }
        let needs_quieting = may_be_nan && self.b.float_mode.ieee;
        let sources =
            [0, 1].map(|at| if needs_quieting { self.canonical(ty, &sources[at]) } else { sources[at].clone() });
        let results = self
            .zip_packed(&sources, Some((pair, 16, false)), &mut |b, x| b.min_max_number(ty, x[0], x[1], max, false));
        results.iter().filter(|_| needs_quieting).for_each(|element| self.b.mark_canonical(element.word()));
        results
    }

    fn needs_library(&self, name: &str) -> gfxc_ir::Diagnostic {
        self.refuse(format!("llvm.{name} on double has no instruction, and needs the device library"))
            .with_help(format!("link it, which calls __ocml_{name}_f64; the flag is --link-device-library"))
    }

    fn transcendental(
        &mut self,
        intrinsic: Intrinsic,
        ty: Float,
        accuracy: Accuracy,
        sources: &[Elements],
    ) -> Result<Vec<Element>> {
        if ty == Float::Double {
            return Err(self.needs_library(intrinsic.name()));
        }
        Ok(self.zip(sources, &mut |b, x| match intrinsic {
            Intrinsic::Sin => b.trigonometric(op::V_SIN_F32, ty, x[0]),
            Intrinsic::Cos => b.trigonometric(op::V_COS_F32, ty, x[0]),
            Intrinsic::Exp => b.exponential(ty, x[0], consts::LOG2_E, accuracy),
            Intrinsic::Exp2 => b.exponential(ty, x[0], 1.0, accuracy),
            Intrinsic::Exp10 => b.exponential(ty, x[0], consts::LOG2_10, accuracy),
            Intrinsic::Log => b.logarithm(ty, x[0], consts::LN_2, accuracy),
            Intrinsic::Log2 => b.logarithm(ty, x[0], 1.0, accuracy),
            Intrinsic::Log10 => b.logarithm(ty, x[0], consts::LOG10_2, accuracy),
            _ => b.pow(ty, x[0], x[1]),
        }))
    }

    fn integer_power(&mut self, call: Value, ty: Float, sources: &[Elements]) -> Result<Vec<Element>> {
        if let Some(exponent) = self.body.as_int(self.arg(call, 1)) {
            return Ok(self.zip(&sources[..1], &mut |b, x| b.pow_constant(ty, x[0], exponent)));
        } else if ty == Float::Double {
            return Err(self.needs_library("pown"));
        }
        let exponent = self.index(self.arg(call, 1), true);
        Ok(self.zip(&sources[..1], &mut |b, x| {
            b.in_format(ty, Float::Single, x, &mut |b, ty, x| {
                let (size, power) = (b.absolute(ty, x[0]), b.int_to_float(&[exponent], true, ty));
                let (result, base) = (b.pow(ty, &size, &power), b.low(x[0]));
                let odd = b.shift(crate::isel::build::Shift::Left, exponent, 31);
                let sign = b.and(odd, base);
                b.or(result.word(), sign).into()
            })
        }))
    }
}

//! The generic integer intrinsics, for any width.

use gfxc_ir::{BinaryOp, IntPred, Intrinsic, Value};
use gfxc_isa::{Features, Modifiers, op};
use smallvec::smallvec;

use super::Selected;
use crate::isel::Selector;
use crate::isel::arithmetic::{compare, integer, shift, suits_16_bit_unit};
use crate::isel::build::{Builder, Element, Logic, Shift};
use crate::isel::cast::resize;
use crate::mir::{Bank, Word, Words, operands};

impl Selector<'_> {
    pub(super) fn integer_intrinsic(&mut self, call: Value, intrinsic: Intrinsic) -> Selected {
        use Intrinsic::*;
        if intrinsic > PtrMask {
            return Ok(None);
        }
        let inst = &self.body[call];
        let (ty, mut sources) = (self.body.ty(inst.args[0]), self.arguments(call));
        let (bits, result_bits) = (ty.element_bits(), inst.ty.element_bits());
        if bits == 1 {
            // Booleans are worked on as numbers, and turned back at the end.
            for source in &mut sources {
                *source = source.iter().map(|mask| self.b.extended(mask, 1, false).into()).collect();
            }
        }
        let signed = matches!(
            intrinsic,
            SMax | SMin | SCmp | SAddOverflow | SSubOverflow | SMulOverflow | SAddSat | SSubSat | SShlSat
        );
        let subtracts = matches!(intrinsic, SSubOverflow | USubOverflow | SSubSat | USubSat);
        let is_packed_abs = intrinsic == Abs && bits == 16 && ty.is_vector() && self.b.has_op(op::V_PK_MAX_I16);
        if is_packed_abs {
            let (zero, subtract) =
                ([Element::from(Word::ZERO)].into_iter().collect(), Some((op::V_PK_SUB_I16, 16, false)));
            let negate = &mut |b: &mut Builder, x: &[&Element]| integer(b, BinaryOp::Sub, 16, x[0], x[1]).into();
            sources[1] = self.zip_packed(&[zero, sources[0].clone()], subtract, negate).into();
        }
        let intrinsic = if is_packed_abs { SMax } else { intrinsic };
        let signed = signed || is_packed_abs;
        let pair = match intrinsic {
            SMax => Some((op::V_PK_MAX_I16, 16, false)),
            SMin => Some((op::V_PK_MIN_I16, 16, false)),
            UMax => Some((op::V_PK_MAX_U16, 16, false)),
            UMin => Some((op::V_PK_MIN_U16, 16, false)),
            SAddSat => Some((op::V_PK_ADD_I16, 16, true)),
            SSubSat => Some((op::V_PK_SUB_I16, 16, true)),
            UAddSat => Some((op::V_PK_ADD_U16, 16, true)),
            USubSat => Some((op::V_PK_SUB_U16, 16, true)),
            _ => None,
        };
        let mut overflows = Vec::new();
        let mut results = self.zip_packed(&sources, pair.filter(|_| bits == 16), &mut |b, x| {
            let mut number = Number { b, bits, signed };
            match intrinsic {
                Abs => Number { signed: true, ..number }.magnitude(x[0]),
                SMax | UMax | SMin | UMin => number.min_max(x[0], x[1], matches!(intrinsic, SMax | UMax)),
                SCmp | UCmp => number.three_way(x[0], x[1], result_bits),
                BitReverse | BSwap => number.reverse(x[0], intrinsic == BSwap),
                CtPop => number.count_ones(x[0]),
                Ctlz | Cttz => number.count_zeros(x[0], intrinsic == Ctlz, x[1].word() == Word::ZERO),
                FShl | FShr => number.funnel(x[0], x[1], x[2], intrinsic == FShl),
                SAddSat | UAddSat | SSubSat | USubSat => number.add_saturating(x[0], x[1], subtracts),
                SShlSat | UShlSat => number.shift_saturating(x[0], x[1]),
                PtrMask => {
                    let (mut pointer, mask) = (number.b.words(x[0]), number.b.words(x[1]));
                    pointer.iter_mut().zip(mask).for_each(|(word, mask)| *word = number.b.and(*word, mask));
                    pointer.into()
                }
                _ => {
                    let multiplies = matches!(intrinsic, SMulOverflow | UMulOverflow);
                    let (result, overflow) =
                        if multiplies { number.multiply(x[0], x[1]) } else { number.add(x[0], x[1], subtracts) };
                    overflows.push(overflow.into());
                    result.into()
                }
            }
        });
        if bits == 1 && !matches!(intrinsic, SCmp | UCmp) {
            results = results.iter().map(|result| self.b.bit_to_mask(result).into()).collect();
        }
        results.append(&mut overflows);
        Ok(Some(results))
    }
}

/// Operations on integers of one width and signedness.
struct Number<'a> {
    b: &'a mut Builder,
    bits: u32,
    signed: bool,
}

impl Number<'_> {
    fn len(&self) -> usize {
        self.bits.div_ceil(32) as usize
    }

    /// Bits of the top word that are not part of the number.
    fn spare(&self) -> u32 {
        self.bits.next_multiple_of(32) - self.bits
    }

    fn extended(&mut self, value: &Element) -> Words {
        match self.bits {
            1 => smallvec![self.b.extract(value.word(), 0, 1, self.signed)],
            bits => self.b.extended(value, bits, self.signed),
        }
    }

    /// The number with its top bit at the top of its words, so that whole-word overflow is its overflow.
    fn raised(&mut self, value: &Element) -> Words {
        let words = self.b.words(value);
        self.b.shift_words(Shift::Left, &words, self.spare().into())
    }

    fn lowered(&mut self, words: &[Word]) -> Words {
        self.b.shift_words(if self.signed { Shift::Arithmetic } else { Shift::Right }, words, self.spare().into())
    }

    fn small(&self, word: Word) -> Element {
        std::iter::once(word).chain(std::iter::repeat(Word::ZERO)).take(self.len()).collect::<Words>().into()
    }

    fn less(&self) -> IntPred {
        if self.signed { IntPred::Slt } else { IntPred::Ult }
    }

    fn magnitude(&mut self, value: &Element) -> Element {
        let words = self.extended(value);
        self.b.magnitude(&words).into()
    }

    fn min_max(&mut self, x: &Element, y: &Element, max: bool) -> Element {
        if suits_16_bit_unit(self.b, self.bits, self.signed, &[x, y]) {
            let op = [[op::V_MIN_U16, op::V_MAX_U16], [op::V_MIN_I16, op::V_MAX_I16]][usize::from(self.signed)]
                [usize::from(max)];
            return self.b.with_sources(op, Bank::Vector, 1, &[x, y], Modifiers::default()).into();
        }
        let (x, y) = (self.extended(x), self.extended(y));
        if x.len() == 1 {
            return self.b.min_max(x[0], y[0], self.signed, max).into();
        }
        let op = [[op::V_MIN_U64, op::V_MAX_U64], [op::V_MIN_I64, op::V_MAX_I64]][usize::from(self.signed)]
            [usize::from(max)];
        if self.b.has_op(op) && self.b.are_vector_pairs(&x, &y) {
            return self.b.pure(op, Bank::Vector, 2, &operands![x, y], Modifiers::default()).into();
        }
        let takes_first = self.b.compare_wide(if max { self.less().swapped() } else { self.less() }, &x, &y);
        self.b.select_words(takes_first, &x, &y).into()
    }

    fn three_way(&mut self, x: &Element, y: &Element, result_bits: u32) -> Element {
        let (x, y) = (self.extended(x), self.extended(y));
        let (is_less, is_greater) =
            (self.b.compare_wide(self.less(), &x, &y), self.b.compare_wide(self.less(), &y, &x));
        let above = self.b.select(is_greater, 1.into(), Word::ZERO);
        let order = self.b.select(is_less, Word::ONES, above);
        resize(self.b, &order.into(), 32, result_bits, true)
    }

    fn reverse(&mut self, value: &Element, bytes: bool) -> Element {
        let words = self.b.words(value);
        let reverse = |word: Word| match word {
            Word::Const(bits) => Word::Const(if bytes { bits.swap_bytes() } else { bits.reverse_bits() }),
            _ if bytes => self.b.swap_bytes(word),
            _ => self.b.either_op(op::S_BREV_B32, op::V_BFREV_B32, &[word]),
        };
        let reversed: Words = words.into_iter().rev().map(reverse).collect();
        if let [word] = reversed[..] { Element::at(word, self.spare()) } else { self.lowered(&reversed).into() }
    }

    fn count_ones(&mut self, value: &Element) -> Element {
        let words = self.extended(value);
        let count = if self.b.is_pair(&words) && self.b.all_scalar(&words) {
            let count = self.b.pure(op::S_BCNT1_I32_B64, Bank::Scalar, 1, &operands![&words], Modifiers::default())[0];
            self.b.with_unsigned_bits(count, 7)
        } else {
            words.iter().fold(Word::ZERO, |count, &word| self.b.count_ones(word, count))
        };
        self.small(count)
    }

    fn count_zeros(&mut self, value: &Element, leading: bool, defined_at_zero: bool) -> Element {
        let mut words = if leading { self.raised(value) } else { self.b.words(value) };
        // Where there are spare bits, a one just past the number stops the count.
        if self.spare() > 0 && defined_at_zero {
            let (at, bit) = if leading { (0, self.spare() - 1) } else { (words.len() - 1, self.bits % 32) };
            words[at] = self.b.or(words[at], if leading { 1 << bit } else { u32::MAX << bit });
        }
        let mut count = self.b.find_bit_wide(&words, leading);
        if self.spare() == 0 && defined_at_zero {
            count = self.b.min_max(count, self.bits.into(), false, false);
        }
        if defined_at_zero {
            self.b.with_unsigned_bits(
                count,
                if self.spare() > 0 { self.bits.next_multiple_of(32) } else { self.bits }.ilog2() + 1,
            );
        }
        self.small(count)
    }

    fn funnel(&mut self, high: &Element, low: &Element, amount: &Element, left: bool) -> Element {
        let amount = self.extended(amount);
        let (high, low) = (self.b.words(high), self.extended(low));
        if self.bits == 32 {
            let word = if left {
                self.b.funnel_left(high[0], low[0], amount[0])
            } else {
                self.b.funnel_right(high[0], low[0], amount[0])
            };
            return word.into();
        }
        let count = self.remainder(&amount);
        if let (Word::Const(count), 0) = (count, self.spare()) {
            let (all, start) = ([&low[..], &high[..]].concat(), if left { self.bits - count } else { count });
            let word = |index: usize| all.get(start as usize / 32 + index).copied().unwrap_or(Word::ZERO);
            return (0..high.len())
                .map(|at| self.b.funnel_right(word(at + 1), word(at), (start % 32).into()))
                .collect::<Words>()
                .into();
        }
        // The other side shifts in two steps, as its whole count may be the width.
        let rest = self.b.sub((self.bits - 1).into(), count);
        let (up, down) =
            if left { ([count, Word::ZERO], [1.into(), rest]) } else { ([1.into(), rest], [count, Word::ZERO]) };
        let high = up.into_iter().fold(high, |words, count| self.b.shift_words(Shift::Left, &words, count));
        let low = down.into_iter().fold(low, |words, count| self.b.shift_words(Shift::Right, &words, count));
        self.b.logic_words(Logic::Or, &high, &low).into()
    }

    /// A number modulo the width, by Horner's rule over its words.
    fn remainder(&mut self, words: &[Word]) -> Word {
        if self.bits.is_power_of_two() {
            return self.b.and(words[0], self.bits - 1);
        }
        words
            .iter()
            .rev()
            .fold(Word::ZERO, |rest, &word| self.b.divide(&[word, rest], &[self.bits.into(), Word::ZERO], false).1[0])
    }

    /// The wrapped result in raised form, and whether it wrapped.
    fn add_raised(&mut self, x: &Element, y: &Element, subtract: bool) -> (Words, Word) {
        let (x, y) = (self.raised(x), self.raised(y));
        let (result, carry) = self.b.carry_chain(&x, &y, subtract, !self.signed);
        if !self.signed {
            return (result, carry);
        }
        let (fell, second_is_negative) =
            (self.b.compare_wide(IntPred::Slt, &result, &x), self.b.compare(IntPred::Slt, y[y.len() - 1], 0));
        let should_fall = match subtract {
            true => self.b.compare_wide(IntPred::Sgt, &y, &self.small(Word::ZERO).words),
            false => second_is_negative,
        };
        (result, self.b.mask_logic(Logic::Xor, fell, should_fall))
    }

    fn add(&mut self, x: &Element, y: &Element, subtract: bool) -> (Words, Word) {
        let (result, overflow) = self.add_raised(x, y, subtract);
        (self.lowered(&result), overflow)
    }

    fn multiply(&mut self, x: &Element, y: &Element) -> (Words, Word) {
        let (x, y) = (self.extended(x), self.extended(y));
        let product = self.b.mul_full(&x, &y, self.signed);
        let low: Words = product[..x.len()].into();
        let mut expected = self.extended(&low.clone().into());
        expected.resize(product.len(), self.b.extension(expected[x.len() - 1], self.signed));
        let first = if self.spare() == 0 { x.len() } else { x.len() - 1 };
        (low, self.b.compare_wide(IntPred::Ne, &product[first..], &expected[first..]))
    }

    /// In raised form: the most negative number where `negative` is all ones, else the largest.
    fn limit(&mut self, negative: Word) -> Words {
        let mut words: Words = smallvec![self.b.xor(negative, Word::ONES); self.len()];
        words[self.len() - 1] = self.b.xor(negative, if self.signed { u32::MAX >> 1 } else { u32::MAX });
        words
    }

    fn add_saturating(&mut self, x: &Element, y: &Element, subtract: bool) -> Element {
        let ops = match (self.bits, self.signed) {
            (16, true) => [op::V_ADD_NC_I16, op::V_SUB_NC_I16],
            (16, false) => [op::V_ADD_NC_U16, op::V_SUB_NC_U16],
            (_, true) => [op::V_ADD_NC_I32, op::V_SUB_NC_I32],
            (_, false) if self.b.has(Features::ADD_NO_CARRY) => [op::V_ADD_NC_U32, op::V_SUB_NC_U32],
            (_, false) => [op::V_ADD_CO_U32, op::V_SUB_CO_U32],
        };
        let (op, clamp) = (ops[usize::from(subtract)], Modifiers { clamp: true, ..Modifiers::default() });
        if self.bits <= 32 && self.b.has(Features::INT_CLAMP) && self.b.has_op(op) {
            if self.bits == 16 {
                return self.b.with_sources(op, Bank::Vector, 1, &[x, y], clamp).into();
            }
            let (x, y) = (self.raised(x), self.raised(y));
            return Element::at(self.b.pure(op, Bank::Vector, 1, &operands![x, y], clamp)[0], self.spare());
        }
        let (result, overflow) = self.add_raised(x, y, subtract);
        let negative = match self.signed {
            true => {
                let wrapped_sign = self.b.extension(result[result.len() - 1], true);
                self.b.xor(wrapped_sign, Word::ONES)
            }
            false => {
                if subtract {
                    Word::ONES
                } else {
                    Word::ZERO
                }
            }
        };
        let limit = self.limit(negative);
        let chosen = self.b.select_words(overflow, &limit, &result);
        self.lowered(&chosen).into()
    }

    fn shift_saturating(&mut self, value: &Element, amount: &Element) -> Element {
        let (bits, raised, count) = (32 * self.len() as u32, self.raised(value), self.extended(amount)[0].into());
        let shifted = shift(self.b, BinaryOp::Shl, bits, &raised.clone().into(), &count);
        let back = shift(self.b, if self.signed { BinaryOp::AShr } else { BinaryOp::LShr }, bits, &shifted, &count);
        let lost_bits = compare(self.b, IntPred::Ne, bits, &back, &raised.clone().into());
        let negative = self.b.extension(raised[raised.len() - 1], self.signed);
        let limit = self.limit(negative);
        let chosen = self.b.select_words(lost_bits, &limit, &shifted.words);
        self.lowered(&chosen).into()
    }
}

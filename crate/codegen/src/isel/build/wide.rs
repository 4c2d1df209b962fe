//! Integers of several dwords, lowest first. The operands of one operation have the same length.

use gfxc_ir::IntPred;
use gfxc_isa::{Features, Generation, Modifiers, Op, op};
use smallvec::smallvec;

use super::int::defined;
use super::{Builder, Expr, Logic, Shift};
use crate::mir::{Bank, ExecMode, Inst, Operand, Word, Words, copy_words, operands};

pub fn constant_words(value: u64) -> [Word; 2] {
    [Word::Const(value as u32), Word::Const((value >> 32) as u32)]
}

/// The value of up to two constant words.
pub fn constant_of(words: &[Word]) -> Option<u64> {
    let mut parts = words.iter().rev().map(|&word| defined(word).constant());
    parts.try_fold(0u64, |value, part| (value >> 32 == 0).then_some(value << 32 | u64::from(part?)))
}

impl Builder {
    pub fn add_words(&mut self, a: &[Word], b: &[Word]) -> Words {
        if let (&[a], &[b]) = (a, b) {
            return copy_words(&[self.add(a, b)]);
        }
        if a.len() == 2
            && let Some(sum) = self.add_pair(a, b).or_else(|| self.add_pair(b, a))
        {
            return sum;
        }
        if self.has_op(op::V_ADD_NC_U64) && self.are_vector_pairs(a, b) && self.may_carry(a[0], b[0]) {
            return self.pure(op::V_ADD_NC_U64, Bank::Vector, 2, &operands![a, b], Modifiers::default());
        }
        self.carry_chain(a, b, false, false).0
    }

    pub fn sub_words(&mut self, a: &[Word], b: &[Word]) -> Words {
        match constant_of(b) {
            Some(value) if a.len() == 2 => self.add_words(a, &constant_words(value.wrapping_neg())),
            _ if self.has_op(op::V_SUB_NC_U64) && self.are_vector_pairs(a, b) => {
                self.pure(op::V_SUB_NC_U64, Bank::Vector, 2, &operands![a, b], Modifiers::default())
            }
            _ => self.carry_chain(a, b, true, false).0,
        }
    }

    pub fn add_offset(&mut self, pointer: &[Word], offset: i64) -> Words {
        let constant = &constant_words(offset as u64)[..pointer.len()];
        if offset == 0 || self.mode != ExecMode::Current || pointer.iter().any(|word| word.var().is_none()) {
            return self.add_words(pointer, constant);
        }
        let key = (Words::from_slice(pointer), offset);
        let sum = self.rebased.get(&key).cloned().unwrap_or_else(|| self.add_words(pointer, constant));
        self.rebased.insert(key, sum.clone());
        sum
    }

    /// The 64-bit additions that take one instruction.
    fn add_pair(&mut self, a: &[Word], b: &[Word]) -> Option<Words> {
        if a[0] == Word::ZERO || b[0] == Word::ZERO || !self.may_carry(a[0], b[0]) {
            return None;
        }
        if let Some((op, index, factor)) = self.as_scaled_index(a) {
            return Some(self.pure(op, Bank::Vector, 2, &operands![index, factor, b], Modifiers::default()));
        }
        let maker = self.definition(a[0]).filter(|inst| inst.defs().at(0).words == a);
        let sources = maker.map_or(Vec::new(), |inst| inst.uses().to_vec());
        let (op, bank, uses): (Op, Bank, Vec<Operand>) = match maker.and_then(|inst| Some((inst.op()?, &sources[..]))) {
            Some((op @ (op::V_MAD_U64_U32 | op::V_MAD_I64_I32), [x, y, addend]))
                if constant_of(&addend.words) == Some(0) =>
            {
                (op, Bank::Vector, vec![x.clone(), y.clone(), b.into()])
            }
            Some((op::V_LSHLREV_B64, [count, value]))
                if self.has_op(op::V_LSHL_ADD_U64) && matches!(count.words[0], Word::Const(0..=4)) =>
            {
                (op::V_LSHL_ADD_U64, Bank::Vector, vec![value.clone(), count.clone(), b.into()])
            }
            _ if self
                .definition(b[0])
                .is_some_and(|inst| inst.operands.at(0).words.len() == 2 && inst.op().is_some_and(is_fusable)) =>
            {
                return None;
            }
            _ if self.all_scalar(a) && self.all_scalar(b) => {
                let is_cheap = |words: &[Word]| {
                    self.is_pair(words)
                        || constant_of(words).is_some_and(|value| value < 1 << 31 || self.has(Features::LITERAL_64))
                };
                let worthwhile = is_cheap(a) && is_cheap(b) && constant_of(a).is_none();
                (worthwhile.then_some(op::S_ADD_NC_U64)?, Bank::Scalar, operands![a, b].into())
            }
            _ if self.has_op(op::V_ADD_NC_U64) => return None,
            _ => (self.is_pair(a).then_some(op::V_LSHL_ADD_U64)?, Bank::Vector, operands![a, 0, b].into()),
        };
        self.has_op(op).then(|| self.pure(op, bank, 2, &uses, Modifiers::default()))
    }

    /// Whether a vector instruction can take two 64-bit numbers with no more than one move to line their words up.
    pub fn are_vector_pairs(&self, a: &[Word], b: &[Word]) -> bool {
        let is_whole = |words: &[Word]| self.is_pair(words) || constant_of(words).is_some();
        a.len() == 2 && !(self.all_scalar(a) && self.all_scalar(b)) && (is_whole(a) || is_whole(b))
    }

    /// A vector word, extended and shifted left, as a multiply-add: one instruction for two shifts and two additions.
    fn as_scaled_index(&self, pair: &[Word]) -> Option<(Op, Word, u32)> {
        let (Expr::Shift(Shift::Left, index, count @ ..=6), Expr::Shift(kind, same, back)) =
            (self.expr(pair[0]), self.expr(pair[1]))
        else {
            return None;
        };
        let op = if kind == Shift::Arithmetic { op::V_MAD_I64_I32 } else { op::V_MAD_U64_U32 };
        let is_extension = kind != Shift::Left && same == index && count + back == 32;
        (is_extension && self.func.is_vector(index) && self.has_op(op)).then_some((op, index, 1 << count))
    }

    fn may_carry(&self, a: Word, b: Word) -> bool {
        (!self.known_zeros(a)).checked_add(!self.known_zeros(b)).is_none()
    }

    /// Adds or subtracts, and gives the carry or borrow as a mask if asked.
    pub fn carry_chain(&mut self, a: &[Word], b: &[Word], subtract: bool, want_carry: bool) -> (Words, Word) {
        // Low words that cannot carry need no chain.
        let mut sum = Words::new();
        while let (Some(&x), Some(&y)) = (a.get(sum.len()), b.get(sum.len())) {
            let is_last = sum.len() + 1 == a.len() && !want_carry;
            match (defined(x), defined(y)) {
                (x, y) if subtract && (is_last || y == Word::ZERO) => sum.push(self.sub(x, y)),
                (x, y) if !subtract && (is_last || !self.may_carry(x, y)) => sum.push(self.add(x, y)),
                _ => break,
            }
        }
        let (a, b) = (&a[sum.len()..], &b[sum.len()..]);
        if a.is_empty() {
            return (sum, Word::ZERO);
        }
        if let (Some(x), Some(y), false, ..=2) = (constant_of(a), constant_of(b), want_carry, a.len()) {
            sum.extend_from_slice(
                &constant_words(if subtract { x.wrapping_sub(y) } else { x.wrapping_add(y) })[..a.len()],
            );
            return (sum, Word::ZERO);
        }
        let scalar = self.all_scalar(a) && self.all_scalar(b);
        let (bank, ops) = match (scalar, subtract) {
            (true, false) => (Bank::Scalar, [op::S_ADD_U32, op::S_ADDC_U32]),
            (true, true) => (Bank::Scalar, [op::S_SUB_U32, op::S_SUBB_U32]),
            (false, false) => (Bank::Vector, [op::V_ADD_CO_U32, op::V_ADD_CO_CI_U32]),
            (false, true) => (Bank::Vector, [op::V_SUB_CO_U32, op::V_SUB_CO_CI_U32]),
        };
        let results = self.new_words(bank, a.len());
        let mut carry: Option<Operand> = None;
        for (index, &result) in results.iter().enumerate() {
            let carry_out = match scalar {
                true => self.new_condition(),
                false if index + 1 == a.len() && !want_carry => self.unused_mask(),
                false => {
                    let mask = self.new_mask();
                    self.mask(mask).into()
                }
            };
            let mut inst = Inst::real(
                ops[usize::from(index > 0)],
                &[result.into(), carry_out.clone()],
                &operands![a[index], b[index]],
            );
            inst.operands.extend(carry.replace(carry_out));
            self.push(inst);
        }
        if !subtract {
            let (top, common) = (a.len() - 1, self.known_zeros(a[0]) & self.known_zeros(b[0]));
            self.with_zeros(results[0], super::int::low_mask(common.trailing_ones()));
            self.with_unsigned_bits(results[top], self.unsigned_bits(a[top]).max(self.unsigned_bits(b[top])) + 1);
        }
        sum.extend(results);
        let carry = match carry.filter(|_| want_carry) {
            Some(condition) if scalar => self.mask_from_condition(condition),
            Some(mask) => mask.words[0],
            None => Word::ZERO,
        };
        (sum, carry)
    }

    pub fn logic_words(&mut self, kind: Logic, a: &[Word], b: &[Word]) -> Words {
        if let (&[a], &[b]) = (a, b) {
            return copy_words(&[self.logic(kind, a, b)]);
        }
        let is_scalar_pair = |words: &[Word]| self.is_pair(words) && self.all_scalar(words) && words[0].var().is_some();
        if is_scalar_pair(a) && is_scalar_pair(b) {
            return self.pure(kind.ops()[1], Bank::Scalar, 2, &operands![a, b], Modifiers::default());
        }
        a.iter().zip(b).map(|(&a, &b)| self.logic(kind, a, b)).collect()
    }

    /// The word that extends a number beyond its top word.
    pub fn extension(&mut self, top: Word, signed: bool) -> Word {
        if signed { self.shift(Shift::Arithmetic, top, 31) } else { Word::ZERO }
    }

    /// Whether a pair of words is its low word, sign-extended.
    pub fn is_sign_extended(&self, pair: &[Word]) -> bool {
        let source = |word: Word| match self.expr(word) {
            Expr::Shift(Shift::Arithmetic, inner, _) => inner,
            _ => word,
        };
        match (pair[0], pair[1]) {
            (Word::Const(low), Word::ONES) => (low as i32) < 0,
            (low, Word::ZERO) => self.is_non_negative(low),
            (low, high) => self.expr(high) == Expr::Shift(Shift::Arithmetic, source(low), 31),
        }
    }

    /// The full product of two words.
    pub fn mul_wide(&mut self, a: Word, b: Word, signed: bool) -> Words {
        let fused = if signed { op::V_MAD_I64_I32 } else { op::V_MAD_U64_U32 };
        let (low, high) = (self.mul(a, b), self.mul_high(a, b, signed));
        let is_multiply = |word| {
            self.definition(word)
                .is_some_and(|inst| matches!(inst.op(), Some(op::V_MUL_LO_U32 | op::V_MUL_U32_U24 | op::V_MUL_I32_I24)))
        };
        if !self.has_op(fused) || !is_multiply(low) || high == Word::ZERO {
            return smallvec![low, high];
        }
        let product = self.pure(fused, Bank::Vector, 2, &operands![a, b, constant_words(0)], Modifiers::default());
        self.inherit_bits(product[0], low);
        self.inherit_bits(product[1], high);
        product
    }

    /// The low half of a product.
    pub fn mul_words(&mut self, a: &[Word], b: &[Word]) -> Words {
        let power =
            |words: &[Word]| constant_of(words).filter(|value| value.is_power_of_two()).map(u64::trailing_zeros);
        match (a.len(), power(a), power(b)) {
            (_, _, Some(count)) => return self.shift_words(Shift::Left, a, count.into()),
            (_, Some(count), _) => return self.shift_words(Shift::Left, b, count.into()),
            (2, ..) if a[1] == Word::ZERO && b[1] == Word::ZERO => return self.mul_wide(a[0], b[0], false),
            (2, ..) if self.is_sign_extended(a) && self.is_sign_extended(b) => return self.mul_wide(a[0], b[0], true),
            (2, ..) if self.has_op(op::S_MUL_U64) && self.all_scalar(a) && self.all_scalar(b) => {
                return self.pure(op::S_MUL_U64, Bank::Scalar, 2, &operands![a, b], Modifiers::default());
            }
            (2, ..) => {
                let low = self.mul_wide(a[0], b[0], false);
                let (first, second) = (self.mul(a[0], b[1]), self.mul(a[1], b[0]));
                let cross = self.add(first, second);
                return smallvec![low[0], self.add(low[1], cross)];
            }
            _ => {}
        }
        // Schoolbook rows: a product plus two words never overflows a pair.
        let mut product: Words = smallvec![Word::ZERO; a.len()];
        for (i, &x) in a.iter().enumerate().filter(|&(_, &x)| x != Word::ZERO) {
            let mut carry = Word::ZERO;
            for (at, &y) in (i..a.len()).zip(b) {
                let partial = match at + 1 == a.len() {
                    true => smallvec![self.mul(x, y)],
                    false => self.mul_wide(x, y, false),
                };
                let partial = self.add_words(&partial, &[product[at], Word::ZERO][..partial.len()]);
                let partial = self.add_words(&partial, &[carry, Word::ZERO][..partial.len()]);
                (product[at], carry) = (partial[0], partial[partial.len() - 1]);
            }
        }
        product
    }

    /// The whole product, twice as long as an operand.
    pub fn mul_full(&mut self, a: &[Word], b: &[Word], signed: bool) -> Words {
        let mut extend = |words: &[Word]| {
            let mut longer = Words::from_slice(words);
            longer.resize(words.len() * 2, self.extension(words[words.len() - 1], signed));
            longer
        };
        let (a, b) = (extend(a), extend(b));
        self.mul_words(&a, &b)
    }

    /// The amount is less than the width.
    pub fn shift_words(&mut self, kind: Shift, value: &[Word], amount: Word) -> Words {
        match (value.len(), defined(amount)) {
            (1, _) => smallvec![self.shift(kind, value[0], amount)],
            (2, Word::Const(count @ 1..32)) if self.prefers_pair_shift(kind, value, count) => {
                let (result, split) =
                    (self.shift_pair(kind, value, amount), self.shift_by_constant(kind, value, count));
                (0..2).for_each(|at| self.inherit_bits(result[at], split[at]));
                result
            }
            (_, Word::Const(count)) => self.shift_by_constant(kind, value, count),
            (2, _) => self.shift_pair(kind, value, self.without_mask(amount, 63)),
            _ => self.shift_in_stages(kind, value, amount),
        }
    }

    fn prefers_pair_shift(&self, kind: Shift, value: &[Word], count: u32) -> bool {
        let is_extension = value[1] == Word::ZERO || self.is_sign_extended(value);
        let feeds_add =
            kind == Shift::Left && count <= 4 && self.has_op(op::V_LSHL_ADD_U64) && self.func.is_vector(value[0]);
        let stays_narrow = value[1] == Word::ZERO && self.unsigned_bits(value[0]) + count <= 32;
        constant_of(value).is_none() && value[0] != Word::ZERO && (!is_extension || (feeds_add && !stays_narrow))
    }

    fn shift_pair(&mut self, kind: Shift, value: &[Word], amount: Word) -> Words {
        const SCALAR: [Op; 3] = [op::S_LSHL_B64, op::S_LSHR_B64, op::S_ASHR_I64];
        const VECTOR: [Op; 3] = [op::V_LSHLREV_B64, op::V_LSHRREV_B64, op::V_ASHRREV_I64];
        const OLD_VECTOR: [Op; 3] = [op::V_LSHL_B64, op::V_LSHR_B64, op::V_ASHR_I64];
        let (ops, bank, uses) = match self.all_scalar(value) && self.all_scalar(&[amount]) {
            true => (SCALAR, Bank::Scalar, operands![value, amount]),
            false if self.since(Generation::Gfx8) => (VECTOR, Bank::Vector, operands![amount, value]),
            false => (OLD_VECTOR, Bank::Vector, operands![value, amount]),
        };
        self.pure(ops[kind as usize], bank, 2, &uses, Modifiers::default())
    }

    fn shift_by_constant(&mut self, kind: Shift, value: &[Word], count: u32) -> Words {
        let top = value.len() as i64 - 1;
        let fill = self.extension(value[top as usize], kind == Shift::Arithmetic);
        let word_at = |index: i64| match index {
            ..0 => Word::ZERO,
            _ => value.get(index as usize).copied().unwrap_or(fill),
        };
        let is_extension = value.len() == 2 && self.is_sign_extended(value);
        let shifted = |index: i64| {
            let first_bit = index * 32 + if kind == Shift::Left { -i64::from(count) } else { count.into() };
            let (from, bits) = (first_bit.div_euclid(32), first_bit.rem_euclid(32) as u32);
            match () {
                _ if from > top => fill,
                _ if (from == top && kind == Shift::Arithmetic) || (from == 0 && is_extension) => {
                    self.shift(Shift::Arithmetic, word_at(from), bits)
                }
                _ => self.funnel_right(word_at(from + 1), word_at(from), bits.into()),
            }
        };
        (0..=top).map(shifted).collect()
    }

    /// Whole words move by selects, a stage for each bit of the amount; the rest is a funnel shift.
    fn shift_in_stages(&mut self, kind: Shift, value: &[Word], amount: Word) -> Words {
        let mut words = Words::from_slice(value);
        for count in (5..).map(|bit| 1 << bit).take_while(|&count| (count as usize) < value.len() * 32) {
            let bit = self.and(amount, count);
            let (moves, moved) = (self.compare(IntPred::Ne, bit, 0), self.shift_by_constant(kind, &words, count));
            words = self.select_words(moves, &moved, &words);
        }
        let shifted = |index: usize| match kind {
            Shift::Left if index > 0 => self.funnel_left(words[index], words[index - 1], amount),
            Shift::Right | Shift::Arithmetic if index + 1 < words.len() => {
                self.funnel_right(words[index + 1], words[index], amount)
            }
            _ => self.shift(kind, words[index], amount),
        };
        (0..value.len()).map(shifted).collect()
    }

    /// The high dword of `high:low` shifted left by five bits of `amount`.
    pub fn funnel_left(&mut self, high: Word, low: Word, amount: Word) -> Word {
        match defined(amount).constant().map(|count| count & 31) {
            Some(0) => high,
            Some(count) => self.funnel_right(high, low, Word::Const(32 - count)),
            None if high == low => {
                let back = self.sub(Word::ZERO, amount);
                self.funnel_right(high, low, back)
            }
            None => {
                let (low, high) = (self.funnel_right(high, low, 1.into()), self.shift(Shift::Right, high, 1));
                let back = self.xor(amount, Word::ONES);
                self.funnel_right(high, low, back)
            }
        }
    }

    /// Compares numbers whose top words are extended.
    pub fn compare_wide(&mut self, pred: IntPred, a: &[Word], b: &[Word]) -> Word {
        let (top, is_equality) = (a.len() - 1, matches!(pred, IntPred::Eq | IntPred::Ne));
        let unsigned = if pred.is_signed() { IntPred::ALL[pred as usize - 4] } else { pred };
        let tests_sign = matches!(pred, IntPred::Slt | IntPred::Sge) && b.iter().all(|&word| word == Word::ZERO)
            || matches!(pred, IntPred::Sgt | IntPred::Sle) && b.iter().all(|&word| word == Word::ONES);
        let has_pair_comparison =
            !(self.all_scalar(a) && self.all_scalar(b) && is_equality) || self.has_op(op::S_CMP_EQ_U64);
        match a.len() {
            1 => self.compare(pred, a[0], b[0]),
            _ if a[top] == b[top] => self.compare_wide(unsigned, &a[..top], &b[..top]),
            _ if tests_sign => self.compare(pred, a[top], b[top]),
            2 if self.is_sign_extended(a) && self.is_sign_extended(b) => self.compare(pred, a[0], b[0]),
            2 if has_pair_comparison => self.compare_words(pred, 64, a, b),
            _ if is_equality => {
                let differences = self.logic_words(Logic::Xor, a, b);
                let any = differences.iter().fold(Word::ZERO, |any, &word| self.or(any, word));
                self.compare(pred, any, 0)
            }
            _ => {
                // From the lowest pair up, each decides unless its two sides are equal.
                let mut holds = self.compare_wide(unsigned, &a[..2], &b[..2]);
                for start in (2..a.len()).step_by(2) {
                    let end = a.len().min(start + 2);
                    let here = if end == a.len() { pred } else { unsigned };
                    let equal = self.compare_wide(IntPred::Eq, &a[start..end], &b[start..end]);
                    let decided = self.compare_wide(here, &a[start..end], &b[start..end]);
                    holds = self.select_mask(equal, holds, decided);
                }
                holds
            }
        }
    }

    /// Negates where `sign` is all ones.
    pub fn apply_sign(&mut self, value: &[Word], sign: Word) -> Words {
        let signs: Words = smallvec![sign; value.len()];
        let flipped = self.logic_words(Logic::Xor, value, &signs);
        self.sub_words(&flipped, &signs)
    }

    pub fn magnitude(&mut self, value: &[Word]) -> Words {
        match *value {
            [word] if self.is_non_negative(word) => smallvec![word],
            [Word::Const(bits)] => smallvec![Word::Const((bits as i32).unsigned_abs())],
            [word] if self.func.is_vector(word) => {
                let negated = self.sub(Word::ZERO, word);
                smallvec![self.min_max(word, negated, true, true)]
            }
            [word] => smallvec![self.scalar_op(op::S_ABS_I32, &[word])],
            _ => {
                let sign = self.extension(value[value.len() - 1], true);
                self.apply_sign(value, sign)
            }
        }
    }

    /// Leading or trailing zeros; all ones if there is no one.
    pub fn find_bit_wide(&mut self, value: &[Word], leading: bool) -> Word {
        if self.is_pair(value) && self.all_scalar(value) {
            let op = if leading { op::S_FLBIT_I32_B64 } else { op::S_FF1_I32_B64 };
            return self.pure(op, Bank::Scalar, 1, &operands![value], Modifiers::default())[0];
        }
        let mut least = None;
        for (index, &word) in value.iter().enumerate().filter(|&(_, &word)| word != Word::ZERO) {
            let skipped = 32 * if leading { value.len() - 1 - index } else { index };
            // `or` adds a multiple of 32 to a count, and leaves all ones alone.
            let found = self.find_bit(word, leading);
            let found = self.or(found, skipped as u32);
            least = Some(least.map_or(found, |least| self.min_max(least, found, false, false)));
        }
        least.unwrap_or(Word::ONES)
    }
}

fn is_fusable(op: Op) -> bool {
    matches!(op, op::V_MAD_U64_U32 | op::V_MAD_I64_I32 | op::V_LSHLREV_B64)
}

//! Integer operations on one dword.

use gfxc_isa::{Modifiers, Op, op};

use super::{Builder, Expr};
use crate::mir::{Bank, Word, operands};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Left,
    Right,
    Arithmetic,
}

impl Logic {
    /// The 32-bit scalar, 64-bit scalar and vector opcodes.
    pub(super) fn ops(self) -> [Op; 3] {
        match self {
            Logic::And => [op::S_AND_B32, op::S_AND_B64, op::V_AND_B32],
            Logic::Or => [op::S_OR_B32, op::S_OR_B64, op::V_OR_B32],
            Logic::Xor => [op::S_XOR_B32, op::S_XOR_B64, op::V_XOR_B32],
        }
    }

    pub(super) fn apply(self, a: u32, b: u32) -> u32 {
        [a & b, a | b, a ^ b][self as usize]
    }
}

impl Shift {
    fn apply(self, value: u32, amount: u32) -> u32 {
        [value << amount, value >> amount, (value as i32 >> amount) as u32][self as usize]
    }
}

pub(super) fn low_mask(bits: u32) -> u32 {
    u32::MAX.checked_shr(32 - bits).unwrap_or(0)
}

/// Puts a constant second. An undefined operand becomes zero, so that the result's known bits hold.
pub(super) fn ordered(a: Word, b: Word) -> (Word, Word) {
    let (a, b) = (defined(a), defined(b));
    if a.constant().is_some() { (b, a) } else { (a, b) }
}

pub(super) fn defined(word: Word) -> Word {
    if word == Word::Undef { Word::ZERO } else { word }
}

impl Builder {
    pub fn add(&mut self, a: Word, b: impl Into<Word>) -> Word {
        let (a, b) = ordered(a, b.into());
        match (a, b, self.expr(a)) {
            (Word::Const(a), Word::Const(b), _) => return Word::Const(a.wrapping_add(b)),
            (_, Word::ZERO, _) => return a,
            (_, Word::Const(b), Expr::Add(base, Word::Const(c))) => return self.add(base, b.wrapping_add(c)),
            _ => {}
        }
        if let Some(joined) = self.join_shifts(a, b) {
            return joined;
        }
        let (zeros_a, zeros_b) = (self.known_zeros(a), self.known_zeros(b));
        let sum = self.either_op(op::S_ADD_I32, op::V_ADD_NC_U32, &[a, b]);
        self.with_expr(sum, Expr::Add(a, b));
        self.with_signed_bits(sum, self.signed_bits(a).max(self.signed_bits(b)) + 1);
        // A bit of the sum is zero where both operands are, and even their largest values carry nothing into it.
        let carries = (!zeros_a).wrapping_add(!zeros_b) ^ zeros_a ^ zeros_b;
        self.with_zeros(sum, zeros_a & zeros_b & !carries)
    }

    /// Two opposite shifts that fill a word between them, as in a rotation, are one funnel shift.
    fn join_shifts(&mut self, a: Word, b: Word) -> Option<Word> {
        let ((high, up), (low, down)) = match (self.expr(a), self.expr(b)) {
            (Expr::Shift(Shift::Left, high, up), Expr::Shift(Shift::Right, low, down))
            | (Expr::Shift(Shift::Right, low, down), Expr::Shift(Shift::Left, high, up)) => ((high, up), (low, down)),
            _ => return None,
        };
        (up + down == 32).then(|| self.funnel_right(high, low, down.into()))
    }

    pub fn sub(&mut self, a: Word, b: Word) -> Word {
        let (a, b) = (defined(a), defined(b));
        match b {
            Word::Const(b) => return self.add(a, b.wrapping_neg()),
            _ if a == b => return Word::ZERO,
            _ => {}
        }
        let difference = self.either_op(op::S_SUB_I32, op::V_SUB_NC_U32, &[a, b]);
        self.with_signed_bits(difference, self.signed_bits(a).max(self.signed_bits(b)) + 1);
        self.with_zeros(difference, low_mask((self.known_zeros(a) & self.known_zeros(b)).trailing_ones()))
    }

    /// A product of which only the low `bits` matter.
    pub fn mul_low(&mut self, a: Word, b: Word, bits: u32) -> Word {
        let (a, b) = ordered(a, b);
        match (a, b) {
            (Word::Const(a), Word::Const(b)) => return Word::Const(a.wrapping_mul(b)),
            (_, Word::ZERO) => return b,
            (_, Word::ONES) => return self.sub(Word::ZERO, a),
            (_, Word::Const(b)) if b.is_power_of_two() => return self.shift(Shift::Left, a, b.trailing_zeros()),
            _ => {}
        }
        if let Some(product) = self.step_product(a, b).or_else(|| self.step_product(b, a)) {
            return product;
        }
        let exact = match self.narrow_product(a, b) {
            Some(false) => op::V_MUL_U32_U24,
            Some(true) => op::V_MUL_I32_I24,
            None if bits <= 24 && !self.all_scalar(&[a, b]) => return self.vector_op(op::V_MUL_U32_U24, &[a, b]),
            None => op::V_MUL_LO_U32,
        };
        let product = self.either_op(op::S_MUL_I32, exact, &[a, b]);
        self.with_signed_bits(product, self.signed_bits(a) + self.signed_bits(b));
        self.with_zeros(
            product,
            low_mask((self.known_zeros(a).trailing_ones() + self.known_zeros(b).trailing_ones()).min(32)),
        );
        self.with_unsigned_bits(product, self.unsigned_bits(a) + self.unsigned_bits(b))
    }

    /// `(x + c) * stride` from an earlier `x * stride`, which trades a slow vector multiply for an addition.
    fn step_product(&mut self, row: Word, stride: Word) -> Option<Word> {
        let Expr::Add(first, step @ Word::Const(_)) = self.expr(row) else { return None };
        if !self.func.is_vector(first) || self.func.is_vector(stride) || self.narrow_product(row, stride).is_some() {
            return None;
        }
        let earlier = [[first, stride], [stride, first]]
            .into_iter()
            .find_map(|sources| self.earlier(op::V_MUL_LO_U32, &sources.map(Into::into), &Modifiers::default()).1)?;
        let distance = self.mul(stride, step);
        Some(self.add(earlier[0], distance))
    }

    pub fn mul(&mut self, a: Word, b: Word) -> Word {
        self.mul_low(a, b, 32)
    }

    /// Whether the fast 24-bit multiplier serves, and if so whether it must be the signed one.
    pub(super) fn narrow_product(&self, a: Word, b: Word) -> Option<bool> {
        if self.unsigned_bits(a).max(self.unsigned_bits(b)) <= 24 {
            Some(false)
        } else {
            (self.signed_bits(a).max(self.signed_bits(b)) <= 24).then_some(true)
        }
    }

    /// The upper half of a 64-bit product.
    pub fn mul_high(&mut self, a: Word, b: Word, signed: bool) -> Word {
        let (a, b) = ordered(a, b);
        let signed = signed && !(self.is_non_negative(a) && self.is_non_negative(b));
        let bits = self.unsigned_bits(a) + self.unsigned_bits(b);
        match (a, b) {
            (Word::Const(a), Word::Const(b)) if signed => {
                return (((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32).into();
            }
            (Word::Const(a), Word::Const(b)) => return (((u64::from(a) * u64::from(b)) >> 32) as u32).into(),
            (_, Word::ZERO) => return b,
            _ if !signed && (bits <= 32 || b == Word::Const(1)) => return Word::ZERO,
            (_, Word::Const(b)) if !signed && b.is_power_of_two() => {
                return self.shift(Shift::Right, a, 32 - b.trailing_zeros());
            }
            _ => {}
        }
        let (scalar, vector, narrow) = match signed {
            true => (op::S_MUL_HI_I32, op::V_MUL_HI_I32, op::V_MUL_HI_I32_I24),
            false => (op::S_MUL_HI_U32, op::V_MUL_HI_U32, op::V_MUL_HI_U32_U24),
        };
        let vector = if self.narrow_product(a, b) == Some(signed) { narrow } else { vector };
        let high = match self.all_scalar(&[a, b]) {
            true if self.has_op(scalar) => self.scalar_op(scalar, &[a, b]),
            true => {
                let high = self.vector_op(vector, &[a, b]);
                self.as_scalar(high)
            }
            false => self.vector_op(vector, &[a, b]),
        };
        if signed { high } else { self.with_unsigned_bits(high, bits - 32) }
    }

    pub fn and(&mut self, a: Word, b: impl Into<Word>) -> Word {
        self.logic(Logic::And, a, b.into())
    }

    pub fn or(&mut self, a: Word, b: impl Into<Word>) -> Word {
        self.logic(Logic::Or, a, b.into())
    }

    pub fn xor(&mut self, a: Word, b: impl Into<Word>) -> Word {
        self.logic(Logic::Xor, a, b.into())
    }

    pub fn logic(&mut self, kind: Logic, a: Word, b: Word) -> Word {
        let (a, b) = ordered(a, b);
        if let Some(joined) = (kind != Logic::And).then(|| self.join_shifts(a, b)).flatten() {
            return joined;
        }
        let (zeros_a, zeros_b) = (self.known_zeros(a), self.known_zeros(b));
        let result = match (kind, a, b) {
            (_, Word::Const(a), Word::Const(b)) => return Word::Const(kind.apply(a, b)),
            (Logic::Xor, ..) if a == b => return Word::ZERO,
            _ if a == b => return a,
            (Logic::Or | Logic::Xor, _, Word::ZERO) => return a,
            (Logic::Or, _, Word::Const(bits)) if bits | zeros_a == u32::MAX => return b,
            (Logic::And, _, Word::Const(mask)) if mask | zeros_a == u32::MAX => return a,
            (Logic::And, _, Word::Const(mask)) => return self.keep_bits(a, mask),
            (Logic::Xor, _, Word::ONES) => self.either_op(op::S_NOT_B32, op::V_NOT_B32, &[a]),
            _ => self.either_op(kind.ops()[0], kind.ops()[2], &[a, b]),
        };
        if kind != Logic::And && zeros_a | zeros_b == u32::MAX {
            self.with_expr(result, Expr::Add(a, b));
        }
        self.with_signed_bits(result, self.signed_bits(a).max(self.signed_bits(b)));
        self.with_zeros(result, if kind == Logic::And { zeros_a | zeros_b } else { zeros_a & zeros_b })
    }

    fn keep_bits(&mut self, word: Word, mask: u32) -> Word {
        let (zeros, width) = (self.known_zeros(word), mask.trailing_ones());
        let result = match self.expr(word) {
            _ if zeros | !mask == u32::MAX => return Word::ZERO,
            Expr::AndConst(inner, first) => return self.and(inner, first & mask),
            Expr::FromMask(condition, bits) => return self.select(condition, Word::Const(bits & mask), Word::ZERO),
            Expr::Shift(Shift::Right | Shift::Arithmetic, inner, offset)
                if mask == low_mask(width) && offset + width <= 32 =>
            {
                self.extract(inner, offset, width, false)
            }
            _ => {
                let result = self.either_op(op::S_AND_B32, op::V_AND_B32, &[word, mask.into()]);
                self.with_expr(result, Expr::AndConst(word, mask))
            }
        };
        self.with_zeros(result, zeros | !mask)
    }

    /// Like the hardware, this looks at only five bits of the amount.
    pub fn shift(&mut self, kind: Shift, value: Word, amount: impl Into<Word>) -> Word {
        let (value, amount) = (defined(value), self.without_mask(defined(amount.into()), 31));
        let kind = if kind == Shift::Arithmetic && self.is_non_negative(value) { Shift::Right } else { kind };
        let zeros = self.known_zeros(value);
        let Word::Const(count) = amount else {
            let result = self.shift_op(kind, value, amount);
            return match kind {
                Shift::Left => {
                    let most = !self.known_zeros(amount) & 31;
                    self.with_unsigned_bits(result, self.unsigned_bits(value) + most);
                    self.with_zeros(result, low_mask(zeros.trailing_ones()))
                }
                Shift::Right => self.with_unsigned_bits(result, self.unsigned_bits(value)),
                Shift::Arithmetic => self.with_signed_bits(result, self.signed_bits(value)),
            };
        };
        let (count, signed_bits) = (count & 31, self.signed_bits(value));
        match (kind, value, self.expr(value)) {
            (_, Word::Const(bits), _) => return Word::Const(kind.apply(bits, count)),
            _ if count == 0 || (kind == Shift::Arithmetic && signed_bits == 1) => return value,
            (.., Expr::Shift(first, inner, by)) if first == kind => {
                let overshoots = by + count > 31 && kind != Shift::Arithmetic;
                return if overshoots { Word::ZERO } else { self.shift(kind, inner, (by + count).min(31)) };
            }
            (Shift::Right | Shift::Arithmetic, _, Expr::Shift(Shift::Left, inner, by)) if by <= count => {
                return self.extract(inner, count - by, 32 - count, kind == Shift::Arithmetic);
            }
            (Shift::Left, _, Expr::Shift(Shift::Right | Shift::Arithmetic, inner, by)) if by == count => {
                return self.and(inner, u32::MAX << count);
            }
            (Shift::Left, _, Expr::AndConst(inner, mask)) if (!mask) << count == 0 => {
                return self.shift(kind, inner, count);
            }
            (Shift::Right, _, Expr::AndConst(inner, mask))
                if mask >> count == low_mask((mask >> count).trailing_ones()) =>
            {
                return self.extract(inner, count, (mask >> count).trailing_ones(), false);
            }
            (.., Expr::FromMask(condition, bits)) => {
                return self.select(condition, kind.apply(bits, count).into(), Word::ZERO);
            }
            _ => {}
        }
        let result = self.shift_op(kind, value, count.into());
        self.with_expr(result, Expr::Shift(kind, value, count));
        match kind {
            Shift::Left => self.with_signed_bits(result, signed_bits + count),
            Shift::Arithmetic => self.with_signed_bits(result, signed_bits.saturating_sub(count)),
            Shift::Right => result,
        };
        self.with_zeros(result, !kind.apply(!zeros, count))
    }

    /// Drops an `and` that keeps all the bits that an instruction looks at.
    pub(super) fn without_mask(&self, amount: Word, looked_at: u32) -> Word {
        match self.expr(amount) {
            Expr::AndConst(inner, mask) if mask & looked_at == looked_at => inner,
            _ => amount,
        }
    }

    fn shift_op(&mut self, kind: Shift, value: Word, amount: Word) -> Word {
        const SCALAR: [Op; 3] = [op::S_LSHL_B32, op::S_LSHR_B32, op::S_ASHR_I32];
        const VECTOR: [Op; 3] = [op::V_LSHLREV_B32, op::V_LSHRREV_B32, op::V_ASHRREV_I32];
        match self.all_scalar(&[value, amount]) {
            _ if value == Word::ZERO => value,
            true => self.scalar_op(SCALAR[kind as usize], &[value, amount]),
            false => self.vector_op(VECTOR[kind as usize], &[amount, value]),
        }
    }

    /// A bit field, extended to the whole dword.
    pub fn extract(&mut self, word: Word, offset: u32, width: u32, signed: bool) -> Word {
        let (word, end) = (defined(word), offset + width);
        let signed = signed && width > 0 && self.known_zeros(word) >> (end - 1) & 1 == 0;
        let is_extended = end >= if signed { self.signed_bits(word) } else { self.unsigned_bits(word) };
        let field = match (word, self.expr(word)) {
            _ if width == 0 => return Word::ZERO,
            (Word::Const(bits), _) => {
                let down = if signed { Shift::Arithmetic } else { Shift::Right };
                return Word::Const(down.apply(bits << (32 - end), 32 - width));
            }
            (_, Expr::Shift(Shift::Right | Shift::Arithmetic, inner, by)) if by + end <= 32 => {
                return self.extract(inner, by + offset, width, signed);
            }
            (_, Expr::Shift(Shift::Left, inner, by)) if by <= offset => {
                return self.extract(inner, offset - by, width, signed);
            }
            _ if is_extended => return self.shift(if signed { Shift::Arithmetic } else { Shift::Right }, word, offset),
            _ if offset == 0 && !signed => return self.and(word, low_mask(width)),
            _ if self.func.is_vector(word) => {
                self.vector_op(if signed { op::V_BFE_I32 } else { op::V_BFE_U32 }, &[word, offset.into(), width.into()])
            }
            _ if (offset, width) == (0, 8) => self.scalar_op(op::S_SEXT_I32_I8, &[word]),
            _ if (offset, width) == (0, 16) => self.scalar_op(op::S_SEXT_I32_I16, &[word]),
            _ => self
                .scalar_op(if signed { op::S_BFE_I32 } else { op::S_BFE_U32 }, &[word, (offset | width << 16).into()]),
        };
        match signed {
            true => self.with_signed_bits(field, width),
            false => self.with_zeros(field, self.known_zeros(word) >> offset | !low_mask(width)),
        }
    }

    /// The bits of `ones` where `mask` is set, and of `zeros` elsewhere.
    pub fn blend(&mut self, mask: Word, ones: Word, zeros: Word) -> Word {
        let has_constant = ones.constant().is_some() || zeros.constant().is_some();
        if self.all_scalar(&[mask, ones, zeros]) || (has_constant && mask.constant().is_some()) {
            let inverse = self.xor(mask, Word::ONES);
            let (ones, zeros) = (self.and(ones, mask), self.and(zeros, inverse));
            return self.or(ones, zeros);
        }
        self.vector_op(op::V_BFI_B32, &[mask, ones, zeros])
    }

    /// The low dword of `high:low` shifted right by five bits of `amount`.
    pub fn funnel_right(&mut self, high: Word, low: Word, amount: Word) -> Word {
        let (high, low, amount) = (defined(high), defined(low), self.without_mask(defined(amount), 31));
        match amount.constant().map(|count| count & 31) {
            Some(0) => low,
            Some(count)
                if high == Word::ZERO
                    || low == Word::ZERO
                    || (high.constant().is_some() && low.constant().is_some()) =>
            {
                let (high, low) = (self.shift(Shift::Left, high, 32 - count), self.shift(Shift::Right, low, count));
                self.or(high, low)
            }
            _ if self.all_scalar(&[high, low, amount]) => {
                let amount = self.and(amount, 31);
                self.pure(op::S_LSHR_B64, Bank::Scalar, 2, &operands![[low, high], amount], Modifiers::default())[0]
            }
            _ => {
                let amount = amount.constant().map_or(amount, |bits| (bits & 31).into());
                self.vector_op(op::V_ALIGNBIT_B32, &[high, low, amount])
            }
        }
    }

    pub fn min_max(&mut self, a: Word, b: Word, signed: bool, max: bool) -> Word {
        const OPS: [(Op, Op); 4] = [
            (op::S_MIN_U32, op::V_MIN_U32),
            (op::S_MAX_U32, op::V_MAX_U32),
            (op::S_MIN_I32, op::V_MIN_I32),
            (op::S_MAX_I32, op::V_MAX_I32),
        ];
        let (a, b) = ordered(a, b);
        if let (Word::Const(x), Word::Const(y)) = (a, b) {
            let is_less = if signed { (x as i32) < y as i32 } else { x < y };
            return if is_less == max { b } else { a };
        }
        let (scalar, vector) = OPS[usize::from(signed) * 2 + usize::from(max)];
        let result = self.either_op(scalar, vector, &[a, b]);
        let (bits_a, bits_b) = (self.unsigned_bits(a), self.unsigned_bits(b));
        self.with_signed_bits(result, self.signed_bits(a).max(self.signed_bits(b)));
        match (signed, max) {
            (false, false) => self.with_unsigned_bits(result, bits_a.min(bits_b)),
            (true, true) if bits_a.min(bits_b) < 32 => self.with_unsigned_bits(result, bits_a.max(bits_b).min(31)),
            _ => self.with_zeros(result, self.known_zeros(a) & self.known_zeros(b)),
        }
    }

    /// How many bits are set, plus `addend`.
    pub fn count_ones(&mut self, word: Word, addend: Word) -> Word {
        let total = match defined(word) {
            Word::Const(bits) => return self.add(addend, bits.count_ones()),
            _ if self.func.is_vector(word) => self.vector_op(op::V_BCNT_U32_B32, &[word, addend]),
            _ => {
                let count = self.scalar_op(op::S_BCNT1_I32_B32, &[word]);
                self.add(count, addend)
            }
        };
        self.with_unsigned_bits(total, self.unsigned_bits(addend).max(5) + 1)
    }

    /// Leading or trailing zeros; all ones if the word is zero.
    pub fn find_bit(&mut self, word: Word, leading: bool) -> Word {
        match defined(word) {
            Word::ZERO => Word::ONES,
            Word::Const(bits) => Word::Const(if leading { bits.leading_zeros() } else { bits.trailing_zeros() }),
            _ if leading => self.either_op(op::S_FLBIT_I32_B32, op::V_FFBH_U32, &[word]),
            _ => self.either_op(op::S_FF1_I32_B32, op::V_FFBL_B32, &[word]),
        }
    }

    pub fn swap_bytes(&mut self, word: Word) -> Word {
        if self.has_op(op::V_PERM_B32) {
            return self.vector_op(op::V_PERM_B32, &[Word::ZERO, word, Word::Const(0x0001_0203)]);
        }
        let (even, odd) = (self.funnel_right(word, word, 24.into()), self.funnel_right(word, word, 8.into()));
        self.blend(Word::Const(0x00ff_00ff), even, odd)
    }

    /// A word as a base plus a constant, looking through a few additions and shifts.
    pub fn split_constant(&mut self, word: Word, depth: u32) -> (Word, u32) {
        match (word, self.expr(word)) {
            (Word::Const(bits), _) => (Word::ZERO, bits),
            (_, Expr::Add(a, b)) if depth > 0 => {
                let ((a, first), (b, second)) = (self.split_constant(a, depth - 1), self.split_constant(b, depth - 1));
                if first == 0 && second == 0 { (word, 0) } else { (self.add(a, b), first.wrapping_add(second)) }
            }
            (_, Expr::Shift(Shift::Left, inner, count)) if depth > 0 => match self.split_constant(inner, depth - 1) {
                (_, 0) => (word, 0),
                (base, constant) => (self.shift(Shift::Left, base, count), constant << count),
            },
            _ => (word, 0),
        }
    }
}

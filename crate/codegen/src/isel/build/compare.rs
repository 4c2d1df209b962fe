//! Comparisons, on the scalar unit where both sides are in SGPRs. Each gives a lane mask.

use super::int::defined;
use super::{Builder, Element, Expr, Float};
use crate::mir::{Bank, Inst, Word, Words, operands};
use gfxc_ir::{FloatPred, IntPred};
use gfxc_isa::{Modifiers, Op, op};

#[derive(Clone)]
pub enum Comparison {
    Int(IntPred, u32, Words, Words),
    Float(FloatPred, Float, Element, Element),
}

/// For each predicate, in `IntPred`'s order: the scalar, 16-bit, 32-bit and 64-bit comparison.
const INT_COMPARISONS: [[Op; 4]; 10] = [
    [op::S_CMP_EQ_U32, op::V_CMP_EQ_U16, op::V_CMP_EQ_U32, op::V_CMP_EQ_U64],
    [op::S_CMP_LG_U32, op::V_CMP_NE_U16, op::V_CMP_NE_U32, op::V_CMP_NE_U64],
    [op::S_CMP_GT_U32, op::V_CMP_GT_U16, op::V_CMP_GT_U32, op::V_CMP_GT_U64],
    [op::S_CMP_GE_U32, op::V_CMP_GE_U16, op::V_CMP_GE_U32, op::V_CMP_GE_U64],
    [op::S_CMP_LT_U32, op::V_CMP_LT_U16, op::V_CMP_LT_U32, op::V_CMP_LT_U64],
    [op::S_CMP_LE_U32, op::V_CMP_LE_U16, op::V_CMP_LE_U32, op::V_CMP_LE_U64],
    [op::S_CMP_GT_I32, op::V_CMP_GT_I16, op::V_CMP_GT_I32, op::V_CMP_GT_I64],
    [op::S_CMP_GE_I32, op::V_CMP_GE_I16, op::V_CMP_GE_I32, op::V_CMP_GE_I64],
    [op::S_CMP_LT_I32, op::V_CMP_LT_I16, op::V_CMP_LT_I32, op::V_CMP_LT_I64],
    [op::S_CMP_LE_I32, op::V_CMP_LE_I16, op::V_CMP_LE_I32, op::V_CMP_LE_I64],
];

/// In `FloatPred`'s order, without `false` and `true`.
const FLOAT_COMPARISONS: [[Op; 3]; 14] = [
    [op::V_CMP_EQ_F16, op::V_CMP_EQ_F32, op::V_CMP_EQ_F64],
    [op::V_CMP_GT_F16, op::V_CMP_GT_F32, op::V_CMP_GT_F64],
    [op::V_CMP_GE_F16, op::V_CMP_GE_F32, op::V_CMP_GE_F64],
    [op::V_CMP_LT_F16, op::V_CMP_LT_F32, op::V_CMP_LT_F64],
    [op::V_CMP_LE_F16, op::V_CMP_LE_F32, op::V_CMP_LE_F64],
    [op::V_CMP_LG_F16, op::V_CMP_LG_F32, op::V_CMP_LG_F64],
    [op::V_CMP_O_F16, op::V_CMP_O_F32, op::V_CMP_O_F64],
    [op::V_CMP_U_F16, op::V_CMP_U_F32, op::V_CMP_U_F64],
    [op::V_CMP_NLG_F16, op::V_CMP_NLG_F32, op::V_CMP_NLG_F64],
    [op::V_CMP_NLE_F16, op::V_CMP_NLE_F32, op::V_CMP_NLE_F64],
    [op::V_CMP_NLT_F16, op::V_CMP_NLT_F32, op::V_CMP_NLT_F64],
    [op::V_CMP_NGE_F16, op::V_CMP_NGE_F32, op::V_CMP_NGE_F64],
    [op::V_CMP_NGT_F16, op::V_CMP_NGT_F32, op::V_CMP_NGT_F64],
    [op::V_CMP_NEQ_F16, op::V_CMP_NEQ_F32, op::V_CMP_NEQ_F64],
];

fn boolean(holds: bool) -> Word {
    if holds { Word::ONES } else { Word::ZERO }
}

impl Builder {
    pub fn compare(&mut self, pred: IntPred, a: Word, b: impl Into<Word>) -> Word {
        self.compare_words(pred, 32, &[a], &[b.into()])
    }

    /// Compares 16, 32 or 64 bits. The scalar unit has no 16-bit comparison, so those operands must be VGPRs.
    pub fn compare_words(&mut self, pred: IntPred, bits: u32, a: &[Word], b: &[Word]) -> Word {
        if let (&[x], &[y], 32) = (a, b, bits)
            && let Some(known) = self.fold_comparison(pred, defined(x), defined(y))
        {
            return known;
        }
        let comparison = Comparison::Int(pred, bits, a.into(), b.into());
        let result = match self.scalar_comparison(&comparison) {
            Some(test) => {
                let condition = self.emit_test(test);
                self.mask_from_condition(condition)
            }
            None => {
                let op = INT_COMPARISONS[pred as usize][bits.ilog2() as usize - 3];
                self.pure(op, Bank::Scalar, self.func.mask_words(), &operands![a, b], Modifiers::default())[0]
            }
        };
        if self.all_scalar(a) && self.all_scalar(b) {
            self.mark_uniform(result);
        }
        self.remember(result, comparison)
    }

    fn fold_comparison(&mut self, pred: IntPred, a: Word, b: Word) -> Option<Word> {
        let holds = |a: u32, b: u32| {
            let order = if pred.is_signed() { (a as i32).cmp(&(b as i32)) } else { a.cmp(&b) };
            [order.is_eq(), order.is_ne(), order.is_gt(), order.is_ge(), order.is_lt(), order.is_le()]
                [if pred.is_signed() { pred as usize - 4 } else { pred as usize }]
        };
        let (limit, largest) = (b.constant()?, !self.known_zeros(a));
        match (a, self.expr(a)) {
            (Word::Const(a), _) => Some(boolean(holds(a, limit))),
            (_, Expr::FromMask(mask, bits)) => Some(match (holds(bits, limit), holds(0, limit)) {
                (true, false) => mask,
                (false, true) => self.mask_not(mask),
                (always, _) => boolean(always),
            }),
            _ if pred.is_signed() && !self.is_non_negative(a) => None,
            _ if matches!(pred, IntPred::Eq | IntPred::Ne) => {
                (limit & !largest != 0).then(|| boolean(pred == IntPred::Ne))
            }
            _ => (holds(0, limit) == holds(largest, limit)).then(|| boolean(holds(0, limit))),
        }
    }

    pub fn compare_floats(&mut self, pred: FloatPred, ty: Float, a: &Element, b: &Element) -> Word {
        if matches!(pred, FloatPred::False | FloatPred::True) {
            return boolean(pred == FloatPred::True);
        }
        let (wide, x, y) = (self.native(ty), self.promote(ty, a), self.promote(ty, b));
        let op = FLOAT_COMPARISONS[pred as usize - 1][wide as usize];
        let result = self.with_sources(op, Bank::Scalar, self.func.mask_words(), &[&x, &y], Modifiers::default())[0];
        self.remember(result, Comparison::Float(pred, ty, a.clone(), b.clone()))
    }

    fn remember(&mut self, mask: Word, comparison: Comparison) -> Word {
        self.comparisons.push(comparison);
        self.with_expr(mask, Expr::Compare(self.comparisons.len() as u32 - 1))
    }

    pub(super) fn scalar_comparison(&self, comparison: &Comparison) -> Option<Inst> {
        let Comparison::Int(pred, bits, a, b) = comparison else { return None };
        if !self.all_scalar(a) || !self.all_scalar(b) {
            return None;
        }
        let is_equality = matches!(pred, IntPred::Eq | IntPred::Ne);
        if let Expr::AndConst(word, bit) = self.expr(a[0])
            && (*bits, is_equality, bit.count_ones()) == (32, true, 1)
            && (b[0] == Word::ZERO || b[0] == Word::Const(bit))
        {
            let op = if (*pred == IntPred::Eq) == (b[0] == Word::ZERO) { op::S_BITCMP0_B32 } else { op::S_BITCMP1_B32 };
            return Some(Inst::real(op, &[], &operands![word, bit.trailing_zeros()]));
        }
        let op = match (bits, pred) {
            (32, _) => INT_COMPARISONS[*pred as usize][0],
            (64, IntPred::Eq) => op::S_CMP_EQ_U64,
            (64, IntPred::Ne) => op::S_CMP_LG_U64,
            _ => return None,
        };
        self.has_op(op).then(|| Inst::real(op, &[], &operands![a, b]))
    }
}

//! Joins two operations that one instruction can do.

use super::Combiner;
use crate::mir::{Inst, Word};
use gfxc_isa::{Features, Form, Format, Modifiers, Op, Traits, Type, op};

/// Where the fused instruction's sources come from: the inner instruction's two, and the outer one's other.
type Order = [usize; 3];
const IN_ORDER: Order = [0, 1, 2];
/// For an inner shift, whose amount comes first.
const SHIFTED: Order = [1, 0, 2];

/// The outer instruction, the inner one, and the two together.
const FUSIONS: &[(Op, Op, Op, Order)] = &[
    (op::V_ADD_NC_U32, op::V_MUL_U32_U24, op::V_MAD_U32_U24, IN_ORDER),
    (op::V_ADD_NC_U32, op::V_MUL_I32_I24, op::V_MAD_I32_I24, IN_ORDER),
    (op::V_ADD_NC_U32, op::V_MUL_LO_U32, op::V_MAD_U32, IN_ORDER),
    (op::V_ADD_NC_U32, op::V_LSHLREV_B32, op::V_LSHL_ADD_U32, SHIFTED),
    (op::V_ADD_NC_U32, op::V_ADD_NC_U32, op::V_ADD3_U32, IN_ORDER),
    (op::V_ADD_NC_U32, op::V_XOR_B32, op::V_XAD_U32, IN_ORDER),
    (op::V_LSHLREV_B32, op::V_ADD_NC_U32, op::V_ADD_LSHL_U32, IN_ORDER),
    (op::V_OR_B32, op::V_LSHLREV_B32, op::V_LSHL_OR_B32, SHIFTED),
    (op::V_OR_B32, op::V_AND_B32, op::V_AND_OR_B32, IN_ORDER),
    (op::V_OR_B32, op::V_OR_B32, op::V_OR3_B32, IN_ORDER),
    (op::V_XOR_B32, op::V_XOR_B32, op::V_XOR3_B32, IN_ORDER),
    (op::V_MIN_I32, op::V_MIN_I32, op::V_MIN3_I32, IN_ORDER),
    (op::V_MAX_I32, op::V_MAX_I32, op::V_MAX3_I32, IN_ORDER),
    (op::V_MIN_U32, op::V_MIN_U32, op::V_MIN3_U32, IN_ORDER),
    (op::V_MAX_U32, op::V_MAX_U32, op::V_MAX3_U32, IN_ORDER),
    (op::V_MIN_F32, op::V_MIN_F32, op::V_MIN3_F32, IN_ORDER),
    (op::V_MAX_F32, op::V_MAX_F32, op::V_MAX3_F32, IN_ORDER),
    (op::V_MIN_F16, op::V_MIN_F16, op::V_MIN3_F16, IN_ORDER),
    (op::V_MAX_F16, op::V_MAX_F16, op::V_MAX3_F16, IN_ORDER),
    (op::V_MIN_I32, op::V_MAX_I32, op::V_MAXMIN_I32, IN_ORDER),
    (op::V_MAX_I32, op::V_MIN_I32, op::V_MINMAX_I32, IN_ORDER),
    (op::V_MIN_U32, op::V_MAX_U32, op::V_MAXMIN_U32, IN_ORDER),
    (op::V_MAX_U32, op::V_MIN_U32, op::V_MINMAX_U32, IN_ORDER),
    (op::V_MIN_F32, op::V_MAX_F32, op::V_MAXMIN_F32, IN_ORDER),
    (op::V_MAX_F32, op::V_MIN_F32, op::V_MINMAX_F32, IN_ORDER),
];

/// An instruction, and its form that inverts its second source.
const INVERTING_SOURCE: [(Op, Op); 2] = [(op::S_AND_B32, op::S_ANDN2_B32), (op::S_OR_B32, op::S_ORN2_B32)];
/// An inversion, what it inverts, and the two together.
const INVERTING_RESULT: [(Op, Op, Op); 4] = [
    (op::S_NOT_B32, op::S_AND_B32, op::S_NAND_B32),
    (op::S_NOT_B32, op::S_OR_B32, op::S_NOR_B32),
    (op::S_NOT_B32, op::S_XOR_B32, op::S_XNOR_B32),
    (op::V_NOT_B32, op::V_XOR_B32, op::V_XNOR_B32),
];

impl Combiner<'_> {
    pub(super) fn fused(&self, op: Op) -> Option<Inst> {
        let outer = self.outer;
        FUSIONS.iter().filter(|row| row.0 == op).find_map(|&(_, inner_op, fused, order)| {
            let has_own_modifier = |side: usize| (outer.mods.neg | outer.mods.abs | outer.mods.op_sel) >> side & 1 != 0;
            let (side, inner) = self
                .sides(inner_op)
                .find(|&(side, _)| !has_own_modifier(side) && (side == 1 || op != op::V_LSHLREV_B32))?;
            let sources = [inner.uses().at(0), inner.uses().at(1), outer.uses().at(1 - side)];
            let mask = |inner: u8, outer: u8| inner & 3 | (outer >> (1 - side) & 1) << 2;
            let (neg, abs) = (mask(inner.mods.neg, outer.mods.neg), mask(inner.mods.abs, outer.mods.abs));
            let mods =
                Modifiers { neg, abs, op_sel: mask(inner.mods.op_sel, outer.mods.op_sel), ..Modifiers::default() };
            self.replaced(fused, &order.map(|at| sources[at].owned()), mods).filter(|_| !outer.mods.clamp)
        })
    }

    /// An addition of a boolean, a count or a product.
    pub(super) fn with_carry(&self, op: Op) -> Option<Inst> {
        let other = |side: usize| self.outer.source_operand(1 - side);
        let plain = Modifiers::default();
        let subtracts = op == op::V_SUB_NC_U32;
        if (op != op::V_ADD_NC_U32 && !subtracts) || self.outer.mods.clamp {
            return None;
        }
        let from_mask =
            self.sides(op::V_CNDMASK_B32).filter(|&(side, _)| side == 1 || !subtracts).find_map(|(side, select)| {
                let adds = match (select.source(0), select.source(1)) {
                    (Word::ZERO, Word::Const(1)) => !subtracts,
                    (Word::ZERO, Word::ONES) => subtracts,
                    _ => return None,
                };
                self.replaced(
                    if adds { op::V_ADD_CO_CI_U32 } else { op::V_SUB_CO_CI_U32 },
                    &[other(side), 0.into(), select.source_operand(2)],
                    plain,
                )
            });
        let counted = || {
            let (side, count) = self.sides(op::V_BCNT_U32_B32).find(|(_, count)| count.source(1) == Word::ZERO)?;
            self.replaced(op::V_BCNT_U32_B32, &[count.source_operand(0), other(side)], plain)
        };
        // The wide multiply-add is as fast as a multiplication on these, and its high word is simply dropped.
        let multiplied = || {
            let target = &self.func.target;
            let (side, product) = self
                .sides(op::V_MUL_LO_U32)
                .next()
                .filter(|_| target.has(Features::GFX90A_INSTS) || target.has(Features::GFX10_3_INSTS))?;
            // What goes round a loop would be tied to an even register for all that time.
            if target.has(Features::ALIGNED_VGPR_TUPLES) && self.outer.def_vars().any(|var| self.feeds_phi[var]) {
                return None;
            }
            let addend = self.outer.source(1 - side);
            let addend = [addend, if addend.var().is_some() { Word::Undef } else { Word::ZERO }];
            self.replaced(
                op::V_MAD_U64_U32,
                &[product.source_operand(0), product.source_operand(1), addend.into()],
                plain,
            )
        };
        from_mask.or_else(|| counted().or_else(multiplied).filter(|_| !subtracts))
    }

    /// A minimum of a maximum, with constant bounds.
    pub(super) fn clamped(&self, op: Op) -> Option<Inst> {
        let (inner_op, median) = match op {
            op::V_MIN_I32 => (op::V_MAX_I32, op::V_MED3_I32),
            op::V_MAX_I32 => (op::V_MIN_I32, op::V_MED3_I32),
            op::V_MIN_U32 => (op::V_MAX_U32, op::V_MED3_U32),
            op::V_MAX_U32 => (op::V_MIN_U32, op::V_MED3_U32),
            op::V_MIN_F32 => (op::V_MAX_F32, op::V_MED3_F32),
            op::V_MED3_F32 => {
                let bounds = [self.outer.source(1).constant()?, self.outer.source(2).constant()?];
                let is_unit_range = bounds.contains(&0) && bounds.contains(&1f32.to_bits());
                let is_plain = self.outer.mods.are_plain() && self.mode.dx10_clamp;
                return (is_unit_range && is_plain).then(|| self.saturated(self.outer))?;
            }
            _ => return None,
        };
        let (side, inner) = self.sides(inner_op).next().filter(|_| self.outer.mods.are_plain())?;
        let (own, theirs) = (self.outer.source(1 - side).constant()?, inner.source(1).constant()?);
        let (low, high) = if matches!(op, op::V_MAX_I32 | op::V_MAX_U32) { (own, theirs) } else { (theirs, own) };
        let is_ordered = match median {
            op::V_MED3_I32 => low as i32 <= high as i32,
            op::V_MED3_U32 => low <= high,
            _ => f32::from_bits(low) < f32::from_bits(high),
        };
        if median == op::V_MED3_F32 && (low, high) == (0, 1f32.to_bits()) && self.mode.dx10_clamp {
            return self.saturated(inner);
        }
        self.replaced(median, &[inner.source_operand(0), low.into(), high.into()], *inner.mods).filter(|_| is_ordered)
    }

    /// The first source of `bound`, clamped by the instruction that makes it if that has no other use.
    fn saturated(&self, bound: &Inst) -> Option<Inst> {
        let clamps = |op: Op| {
            op.is(Traits::CLAMP)
                && op.operands()[0].ty == Type::F32
                && op.format() != Format::Vop3p
                && !op.is(Traits::READS_DST | Traits::READS_M0 | Traits::READS_VCC)
        };
        let maker = self.maker(bound.source(0)).and_then(Inst::op).filter(|&op| clamps(op) && bound.mods.are_plain());
        match maker.and_then(|op| Some((op, self.inner(bound.source(0), op)?))) {
            Some((op, inner)) => self.replaced(op, &inner.uses().to_vec(), Modifiers { clamp: true, ..*inner.mods }),
            None => {
                let mods = Modifiers {
                    neg: 3 * (bound.mods.neg & 1),
                    abs: 3 * (bound.mods.abs & 1),
                    clamp: true,
                    ..Modifiers::default()
                };
                self.replaced(op::V_MAX_F32, &[bound.source_operand(0), bound.source_operand(0)], mods)
            }
        }
    }

    /// `(a & m) | (b & ~m)`, `((a ^ b) & m) ^ b`, and `b & ~m`.
    pub(super) fn bit_select(&self, op: Op) -> Option<Inst> {
        let select = |mask: Word, ones: Word, zeros: Word| {
            self.replaced(op::V_BFI_B32, &[mask.into(), ones.into(), zeros.into()], Modifiers::default())
        };
        let either_way = |inst: &Inst| [(inst.source(0), inst.source(1)), (inst.source(1), inst.source(0))];
        let inverse = |word: Word| match self.maker(word) {
            Some(inst) if matches!(inst.op(), Some(op::V_NOT_B32 | op::S_NOT_B32)) && inst.form == Form::Plain => {
                Some(inst.source(0))
            }
            _ => word.constant().map(|bits| Word::Const(!bits)),
        };
        match op {
            op::V_OR_B32 => self.sides(op::V_AND_B32).find_map(|(side, first)| {
                let other = self.outer.source(1 - side);
                let second = self.maker(other).filter(|inst| {
                    matches!(inst.op(), Some(op::V_AND_B32 | op::V_BFI_B32)) && inst.form == Form::Plain
                })?;
                let complement = |mask: Word| match second.op() {
                    Some(op::V_BFI_B32) => {
                        (second.source(0) == mask && second.source(1) == Word::ZERO).then(|| second.source(2))
                    }
                    _ => either_way(second)
                        .into_iter()
                        .find(|&(other, _)| inverse(other) == Some(mask))
                        .map(|(_, zeros)| zeros),
                };
                either_way(first).into_iter().find_map(|(mask, ones)| select(mask, ones, complement(mask)?))
            }),
            op::V_XOR_B32 => self.sides(op::V_AND_B32).find_map(|(side, masked)| {
                let zeros = self.outer.source(1 - side);
                either_way(masked).into_iter().find_map(|(difference, mask)| {
                    let difference = self
                        .maker(difference)
                        .filter(|inst| inst.op() == Some(op::V_XOR_B32) && inst.form == Form::Plain)?;
                    select(mask, either_way(difference).into_iter().find(|&(own, _)| own == zeros)?.1, zeros)
                })
            }),
            op::V_AND_B32 => self
                .sides(op::V_NOT_B32)
                .find_map(|(side, not)| select(not.source(0), Word::ZERO, self.outer.source(1 - side))),
            _ => None,
        }
    }

    /// Any two bitwise operations in a row, by their truth table.
    pub(super) fn truth_table(&self, op: Op) -> Option<Inst> {
        type Apply = fn(u8, u8) -> u8;
        const OPERATIONS: [(Op, Apply); 3] =
            [(op::V_AND_B32, |a, b| a & b), (op::V_OR_B32, |a, b| a | b), (op::V_XOR_B32, |a, b| a ^ b)];
        const SOURCES: [u8; 3] = [0xf0, 0xcc, 0xaa];
        let &(_, apply_outer) =
            OPERATIONS.iter().find(|row| row.0 == op && op::V_BITOP3_B32.exists(&self.func.target))?;
        OPERATIONS.iter().find_map(|&(inner_op, apply_inner)| {
            let (side, inner) = self.sides(inner_op).next()?;
            let bitop3 = apply_outer(apply_inner(SOURCES[0], SOURCES[1]), SOURCES[2]);
            let uses = [inner.source_operand(0), inner.source_operand(1), self.outer.source_operand(1 - side)];
            // Where the long encoding takes no literal, moving one would cost what is gained.
            let has_literal = uses
                .iter()
                .any(|source| source.words[0].constant().is_some_and(|bits| !(-16..=64).contains(&(bits as i32))));
            let pays = !has_literal || self.func.target.has(Features::VOP3_LITERAL);
            self.replaced(op::V_BITOP3_B32, &uses, Modifiers { bitop3, ..Modifiers::default() }).filter(|_| pays)
        })
    }

    pub(super) fn inverted_result(&self, op: Op) -> Option<Inst> {
        let mut rows = INVERTING_RESULT.iter().filter(|row| row.0 == op);
        rows.find_map(|&(_, inner, both)| {
            self.replaced(both, &self.inner(self.outer.source(0), inner)?.uses().to_vec(), Modifiers::default())
        })
    }

    pub(super) fn scalar(&self, op: Op) -> Option<Inst> {
        const SHIFT_AND_ADD: [Op; 4] =
            [op::S_LSHL1_ADD_U32, op::S_LSHL2_ADD_U32, op::S_LSHL3_ADD_U32, op::S_LSHL4_ADD_U32];
        let other = |side: usize| self.outer.source_operand(1 - side);
        if op == op::S_ADD_I32 {
            return self.sides(op::S_LSHL_B32).find_map(|(side, shift)| {
                let fused = *SHIFT_AND_ADD.get(shift.source(1).constant()?.checked_sub(1)? as usize)?;
                self.replaced(fused, &[shift.source_operand(0), other(side)], Modifiers::default())
            });
        }
        let &(_, inverting) = INVERTING_SOURCE.iter().find(|row| row.0 == op)?;
        self.sides(op::S_NOT_B32).find_map(|(side, not)| {
            self.replaced(inverting, &[other(side), not.source_operand(0)], Modifiers::default())
        })
    }
}

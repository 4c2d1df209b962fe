//! Joins operations on 16-bit halves.

use gfxc_isa::{Features, Form, Format, Modifiers, OP_SEL_DST, Op, Select, Traits, Type, Unused, op};

use super::Combiner;
use crate::mir::{Inst, Operand, Word};

/// `v_perm_b32`'s selector for the low halves of its second and first source.
pub const JOIN_LOW_HALVES: u32 = 0x0504_0100;
const HALF_ONE: u32 = 0x3c00;

/// Finds what a 16-bit value was converted from.
type Unconverted<'a> = &'a dyn Fn(Word) -> Option<Word>;

impl Combiner<'_> {
    pub(super) fn packed(&self, op: Op) -> Option<Inst> {
        match op {
            op::V_PK_ADD_U16 => self.packed_multiply_add(),
            op::V_PK_MIN_F16 => self.packed_clamp(),
            _ => None,
        }
    }

    /// Whether a packed instruction takes a source's halves as they are.
    fn is_straight(inst: &Inst, at: usize) -> bool {
        let Modifiers { op_sel, op_sel_hi, neg, neg_hi, .. } = *inst.mods;
        (op_sel | !op_sel_hi | neg | neg_hi) >> at & 1 == 0
    }

    fn packed_multiply_add(&self) -> Option<Inst> {
        let outer = self.outer;
        let (side, product) =
            self.sides(op::V_PK_MUL_LO_U16).find(|&(side, _)| Self::is_straight(outer, side) && !outer.mods.clamp)?;
        let mask = |inner: u8, outer: u8| inner & 3 | (outer >> (1 - side) & 1) << 2;
        let (op_sel, op_sel_hi) =
            (mask(product.mods.op_sel, outer.mods.op_sel), mask(product.mods.op_sel_hi, outer.mods.op_sel_hi));
        let uses = [product.source_operand(0), product.source_operand(1), outer.source_operand(1 - side)];
        self.replaced(op::V_PK_MAD_U16, &uses, Modifiers { op_sel, op_sel_hi, ..Modifiers::default() })
    }

    /// The minimum with one of a maximum with zero.
    fn packed_clamp(&self) -> Option<Inst> {
        let is_bound = |inst: &Inst, bits: u32| {
            let is_splat = (inst.mods.op_sel | inst.mods.op_sel_hi | inst.mods.neg | inst.mods.neg_hi) & 2 == 0;
            inst.source(1) == Word::Const(bits) && is_splat && Self::is_straight(inst, 0)
        };
        let lower = self.inner(self.outer.source(0), op::V_PK_MAX_F16).filter(|lower| is_bound(lower, 0))?;
        if !is_bound(self.outer, HALF_ONE) || !self.mode.dx10_clamp {
            return None;
        }
        let makers = [op::V_PK_ADD_F16, op::V_PK_MUL_F16, op::V_PK_FMA_F16, op::V_PK_MAX_F16];
        match makers.into_iter().find_map(|op| Some((op, self.inner(lower.source(0), op)?))) {
            Some((op, maker)) => self.replaced(op, &maker.uses().to_vec(), Modifiers { clamp: true, ..*maker.mods }),
            None => {
                let mods = Modifiers { clamp: true, ..op::V_PK_MAX_F16.default_modifiers() };
                self.replaced(op::V_PK_MAX_F16, &[lower.source_operand(0), lower.source_operand(0)], mods)
            }
        }
    }

    /// Two conversions to 16 bits whose results are only packed.
    pub(super) fn converted_pair(&self, op: Op) -> Option<Inst> {
        let outer = self.outer;
        if op != op::V_PERM_B32 || outer.source(2) != Word::Const(JOIN_LOW_HALVES) {
            return None;
        }
        let both = |find: Unconverted| Some([find(outer.source(1))?.into(), find(outer.source(0))?.into()]);
        let rounded = |word: Word| {
            self.inner(word, op::V_CVT_PK_BF16_F32).filter(|it| it.mods.are_plain()).map(|it| it.source(0))
        };
        let bounded = |word: Word, op: Op, bound: u32| {
            let inst = self.inner(word, op)?;
            (0..2).find(|&side| inst.source(side) == Word::Const(bound)).map(|side| inst.source(1 - side))
        };
        let (least, most) = (i16::MIN as u32, i16::MAX as u32);
        let signed = |word: Word| {
            let max_of_min = || bounded(bounded(word, op::V_MAX_I32, least)?, op::V_MIN_I32, most);
            bounded(word, op::V_MIN_I32, most)
                .and_then(|inner| bounded(inner, op::V_MAX_I32, least))
                .or_else(max_of_min)
        };
        let unsigned = |word: Word| bounded(word, op::V_MIN_U32, u16::MAX.into());
        let rows: [(Op, Unconverted); 3] =
            [(op::V_CVT_PK_BF16_F32, &rounded), (op::V_CVT_PK_I16_I32, &signed), (op::V_CVT_PK_U16_U32, &unsigned)];
        rows.into_iter().find_map(|(op, find)| self.replaced(op, &both(find)?, Modifiers::default()))
    }

    /// A 16-bit result that is only packed above another is written there at once.
    pub(super) fn high_half(&self, op: Op) -> Option<Inst> {
        let (outer, target) = (self.outer, &self.func.target);
        if op != op::V_PERM_B32 || outer.source(2) != Word::Const(JOIN_LOW_HALVES) {
            return None;
        }
        let (high, low) = (outer.source(0), outer.source(1));
        let op = self.maker(high)?.op().filter(|op| matches!(op.format(), Format::Vop1 | Format::Vop2))?;
        let is_half = op.operands()[0].ty == Type::F16 && !op.is(Traits::READS_DST);
        let low_ends_here = self.func.is_vector(low) && low.var().is_some_and(|var| self.counts[var] == 1);
        let inner = self.inner(high, op).filter(|_| is_half && low_ends_here)?;
        let mut uses = inner.uses().to_vec();
        uses.push(Operand::from(low).tied_to(0).hidden());
        if target.has(Features::HALF_REGISTER_SYNTAX) && op.has_op_sel(target) {
            return self.replaced(op, &uses, Modifiers { op_sel: inner.mods.op_sel | OP_SEL_DST, ..*inner.mods });
        }
        // On gfx942 the next reader of a register that was written in part needs a wait state.
        let suits_sdwa = op.has_sdwa(target) && inner.mods.op_sel == 0 && !target.has(Features::GFX942_INSTS);
        let reads_vgprs = inner.uses().all(|source| source.single().is_some_and(|word| self.func.is_vector(word)));
        let mods = Modifiers { dst_sel: Select::Word1, dst_unused: Unused::Preserve, ..*inner.mods };
        let inst = self.replaced(op, &uses, mods).filter(|_| suits_sdwa && reads_vgprs)?;
        Some(Inst { form: Form::Sdwa, ..inst })
    }
}

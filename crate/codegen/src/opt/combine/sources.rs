//! Folds what an instruction can do to its own sources: taking a byte or a half, converting it, or reading another lane.

use super::Combiner;
use crate::mir::{Flags, Inst, OperandRef, Word};
use gfxc_isa::{Features, Form, Format, Generation, Op, Select, Target, Traits, Type, is_inline, op};

impl Combiner<'_> {
    /// The VGPR that a word is a byte or a half of, which part, and whether it is sign-extended.
    fn part(&self, word: Word) -> Option<(Word, Select, bool)> {
        let may_extract = |inst: &&Inst| {
            use op::{V_AND_B32, V_ASHRREV_I32, V_BFE_I32, V_BFE_U32, V_LSHRREV_B32};
            matches!(inst.op(), Some(V_BFE_U32 | V_BFE_I32 | V_LSHRREV_B32 | V_ASHRREV_I32 | V_AND_B32))
        };
        let inst = self.maker_if(word, may_extract).filter(|inst| inst.form == Form::Plain)?;
        let constant = |at: usize| inst.source(at).constant();
        let (whole, offset, width) = match inst.op()? {
            op::V_BFE_U32 | op::V_BFE_I32 => (inst.source(0), constant(1)?, constant(2)?),
            op::V_LSHRREV_B32 | op::V_ASHRREV_I32 => (inst.source(1), constant(0)?, 32u32.checked_sub(constant(0)?)?),
            op::V_AND_B32 => {
                (inst.source(0), 0, constant(1).filter(|mask| matches!(mask, 0xff | 0xffff))?.count_ones())
            }
            _ => return None,
        };
        let select = match (width, offset) {
            (8, 0 | 8 | 16 | 24) => Select::ALL[offset as usize / 8],
            (16, 0 | 16) => Select::ALL[4 + offset as usize / 16],
            _ => return None,
        };
        self.func.is_vector(whole).then_some((
            whole,
            select,
            matches!(inst.op(), Some(op::V_BFE_I32 | op::V_ASHRREV_I32)),
        ))
    }

    pub(super) fn convert_byte(&self, op: Op) -> Option<Inst> {
        const FROM_BYTE: [Op; 4] =
            [op::V_CVT_F32_UBYTE0, op::V_CVT_F32_UBYTE1, op::V_CVT_F32_UBYTE2, op::V_CVT_F32_UBYTE3];
        let (whole, select, _) = (op == op::V_CVT_F32_UBYTE0).then(|| self.part(self.outer.source(0))).flatten()?;
        self.replaced(*FROM_BYTE.get(select as usize)?, &[whole.into()], *self.outer.mods)
    }

    /// A multiply-add converts its own `half` sources.
    pub(super) fn mixed(&self, op: Op) -> Option<Inst> {
        let mixed = [(op::V_FMA_F32, op::V_FMA_MIX_F32), (op::V_MAD_F32, op::V_MAD_MIX_F32)]
            .into_iter()
            .find(|row| row.0 == op)?
            .1;
        let is_plain = |inst: &&Inst| {
            inst.op() == Some(op::V_CVT_F32_F16) && inst.mods.neg | inst.mods.abs == 0 && !inst.mods.clamp
        };
        let conversion = |source: OperandRef| self.maker_if(source.words[0], is_plain);
        self.outer.uses().find_map(conversion)?;
        let (mut uses, mut mods) = (self.outer.uses().to_vec(), *self.outer.mods);
        for (at, source) in uses.iter_mut().enumerate() {
            let Some(convert) = conversion(source.borrowed()) else { continue };
            let high = match (convert.form, convert.mods.src_sel[0]) {
                (Form::Plain, _) => convert.mods.op_sel & 1,
                (Form::Sdwa, select @ (Select::Word0 | Select::Word1)) => u8::from(select == Select::Word1),
                _ => continue,
            };
            let upper_half = self
                .part(convert.source(0))
                .filter(|part| part.1 == Select::Word1 && high == 0 && convert.form == Form::Plain);
            *source = upper_half.map_or(convert.source(0), |part| part.0).into();
            mods.op_sel |= (high | u8::from(upper_half.is_some())) << at;
            mods.op_sel_hi |= 1 << at;
        }
        let has_constant = uses.iter().any(|source| source.words[0].var().is_none() && source.words[0] != Word::ZERO);
        self.replaced(mixed, &uses, mods).filter(|_| mods.op_sel_hi != 0 && !has_constant)
    }

    pub(super) fn data_parallel(&self, op: Op) -> Option<Inst> {
        let (outer, target) = (self.outer, &self.func.target);
        if op.format() != Format::Vop2 || outer.uses().len() != 2 {
            return None;
        }
        let is_vgpr = |source: OperandRef| source.single().is_some_and(|word| self.func.is_vector(word));
        let is_simple = || outer.mods.are_plain() && outer.uses().all(is_vgpr);
        (0..2).find_map(|side| {
            let word = outer.source(side);
            let is_move = |inst: &&Inst| inst.form == Form::Dpp && inst.op() == Some(op::V_MOV_B32);
            let moved = self.maker_if(word, is_move).filter(|_| is_simple())?;
            let op = if side == 0 { Some(op) } else { op.reversed() }.filter(|&op| {
                op.has_dpp(target) && !permutes_second_source(op, target) && op.operands()[0].ty.bits(target) == 32
            })?;
            let (mut uses, mut mods) = (vec![moved.source_operand(0), outer.source_operand(1 - side)], *moved.mods);
            // Lanes that the move leaves alone must come out as if the operation had seen their old value.
            match moved.uses().nth(1).map(|old| old.words[0]) {
                None => {}
                Some(Word::ZERO) if mods.row_mask & mods.bank_mask == 15 => mods.bound_ctrl = true,
                Some(Word::Const(old)) if identity_of(op) == Some(old) => {
                    uses.push(uses[1].clone().tied_to(0).hidden())
                }
                _ => return None,
            }
            let inst =
                self.replaced(op, &uses, mods).filter(|_| word.var().is_some_and(|var| self.counts[var] == 1))?;
            Some(Inst { form: Form::Dpp, ..inst.flagged(Flags::CONVERGENT) })
        })
    }

    /// SDWA reads a byte or a half directly.
    pub(super) fn sub_dword(&self, op: Op) -> Option<Inst> {
        let (outer, target) = (self.outer, &self.func.target);
        let is_part = |source: OperandRef| source.single().is_some_and(|word| self.part(word).is_some());
        if !op.has_sdwa(target) || !outer.uses().any(is_part) {
            return None;
        }
        let takes_scalars = target.has(Features::SDWA_SCALAR);
        let is_simple = op.operands()[1..].iter().all(|info| info.ty != Type::LaneMask)
            && (takes_scalars || op.format() != Format::Vopc);
        if !is_simple || op.is(Traits::READS_DST) || outer.mods.op_sel != 0 || outer.mods.clamp {
            return None;
        }
        let (mut uses, mut mods) = (outer.uses().to_vec(), *outer.mods);
        for (at, (source, info)) in uses.iter_mut().zip(op.sources()).enumerate() {
            let word = source.borrowed().single()?;
            match self.part(word).filter(|&(_, _, signed)| !signed || !info.ty.is_float()) {
                Some((whole, select, signed)) => {
                    (*source, mods.src_sel[at]) = (whole.into(), select);
                    mods.sext |= u8::from(signed) << at;
                }
                None if self.func.is_vector(word) => {}
                None if takes_scalars
                    && (word.var().is_some()
                        || word.constant().is_some_and(|bits| is_inline(bits.into(), info.ty, target))) => {}
                None => return None,
            }
        }
        let inst = self.replaced(op, &uses, mods).filter(|_| mods.src_sel != [Select::Dword; 2])?;
        Some(Inst { form: Form::Sdwa, ..inst })
    }
}

/// The hardware swaps the sources of these before DPP sees them, so the pattern would apply to the wrong one.
fn permutes_second_source(op: Op, target: &Target) -> bool {
    let is_reversed_integer = op.name().contains("rev_") && !op.operands()[0].ty.is_float();
    is_reversed_integer && (op.name().starts_with("v_sub") || target.generation() < Generation::Gfx11)
}

/// The first source with which an operation gives its second.
fn identity_of(op: Op) -> Option<u32> {
    match op {
        op::V_ADD_NC_U32 | op::V_OR_B32 | op::V_XOR_B32 | op::V_MAX_U32 => Some(0),
        op::V_AND_B32 | op::V_MIN_U32 => Some(u32::MAX),
        op::V_MAX_I32 => Some(1 << 31),
        op::V_MIN_I32 => Some(u32::MAX >> 1),
        _ => None,
    }
}

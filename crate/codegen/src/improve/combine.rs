//! Folds an instruction into its user: three-operand forms, byte and word selects, mixed precision, DPP and clamps.
//!
//! This needs to know that the inner result has no other use, which selection cannot.

use cranelift_entity::SecondaryMap;
use gfxc_isa::{Features, Form, Format, Modifiers, Op, Select, Traits, Type, constant_bus_limit, is_inline, op};
use smallvec::SmallVec;

use crate::build::FloatMode;
use crate::mir::{Bank, Flags, Function, Inst, InstId, Operand, Place, Var, Word};

/// Where the fused instruction's sources come from: the inner instruction's two, and the outer one's other.
type Order = [usize; 3];
const IN_ORDER: Order = [0, 1, 2];
/// For an inner shift, whose amount comes first.
const SHIFTED: Order = [1, 0, 2];

/// The outer instruction, the inner one, and the two together.
const FUSIONS: &[(Op, Op, Op, Order)] = &[
    (op::V_ADD_NC_U32, op::V_MUL_U32_U24, op::V_MAD_U32_U24, IN_ORDER),
    (op::V_ADD_NC_U32, op::V_MUL_I32_I24, op::V_MAD_I32_I24, IN_ORDER),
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

struct Combiner<'a> {
    func: &'a Function,
    mode: FloatMode,
    /// Each variable's instruction, and the stretch of unchanged exec that it lies in.
    definitions: &'a SecondaryMap<Var, Option<(InstId, u32)>>,
    counts: &'a SecondaryMap<Var, u32>,
    stretch: u32,
    outer: &'a Inst,
}

pub fn combine(func: &mut Function, mode: FloatMode) {
    let (mut counts, mut definitions) = (SecondaryMap::new(), SecondaryMap::new());
    counts.resize(func.vars.len());
    definitions.resize(func.vars.len());
    func.all_insts().for_each(|inst| inst.use_vars().for_each(|var| counts[var] += 1u32));
    let mut stretch = 0;
    for block in func.order.clone() {
        stretch += 1;
        for at in 0..func.blocks[block].insts.len() {
            let id = func.blocks[block].insts[at];
            let combiner =
                Combiner { func, mode, definitions: &definitions, counts: &counts, stretch, outer: &func.insts[id] };
            if let Some(mut better) = combiner.improved() {
                widen_results(func, &mut better);
                counts.resize(func.vars.len());
                func.insts[id] = better;
            }
            let inst = &func.insts[id];
            stretch += u32::from(inst.writes_exec() || (inst.flags.contains(Flags::EFFECT) && inst.access.is_none()));
            inst.def_vars()
                .filter(|&var| !func.vars[var].merged)
                .for_each(|var| definitions[var] = Some((id, stretch)));
        }
    }
}

/// Gives a fused instruction the results that it has and the original lacked: a high word, or a carry.
fn widen_results(func: &mut Function, inst: &mut Inst) {
    let Some(op) = inst.op().filter(|op| op.destination_count() > usize::from(inst.def_count)) else { return };
    if let (op::V_MAD_U64_U32, Some(low)) = (op, inst.operands[0].words[0].var()) {
        inst.operands[0].words.push(Word::Var(func.new_var_like(low)));
    }
    let carry: crate::mir::Words = match func.target.has(Features::WAVE32) {
        true => [Word::Fixed(Place::NULL)][..].into(),
        false => (0..2).map(|_| Word::Var(func.new_var(Bank::Scalar, inst.origin))).collect(),
    };
    inst.operands.insert(1, carry.into());
    inst.def_count = 2;
}

impl<'a> Combiner<'a> {
    fn improved(&self) -> Option<Inst> {
        let op = self.outer.op().filter(|_| self.outer.form == Form::Plain && self.outer.def_count == 1)?;
        match op.format() {
            Format::Sop1 | Format::Sop2 => self.inverted_result(op).or_else(|| self.scalar(op)),
            Format::Vop1 | Format::Vop2 | Format::Vop3 | Format::Vopc => {
                let rules = [
                    Self::clamped,
                    Self::bit_select,
                    Self::fused,
                    Self::carried,
                    Self::inverted_result,
                    Self::convert_byte,
                    Self::mixed,
                    Self::data_parallel,
                    Self::sub_dword,
                ];
                rules.into_iter().find_map(|rule| rule(self, op))
            }
            _ => None,
        }
    }

    /// The instruction behind a word, if it can be repeated here.
    fn maker(&self, word: Word) -> Option<&'a Inst> {
        let (id, stretch) = self.definitions[word.var()?]?;
        let inst = &self.func.insts[id];
        let is_stable =
            |word: &Word| !matches!(word, Word::Fixed(_)) && word.var().is_none_or(|var| !self.func.vars[var].merged);
        let is_repeatable = inst.access.is_none() && !inst.flags.contains(Flags::EFFECT) && inst.def_count == 1;
        (stretch == self.stretch
            && is_repeatable
            && inst.uses().iter().all(|source| source.words.iter().all(is_stable)))
        .then_some(inst)
    }

    /// The same, if it is a plain `op` that nothing else uses.
    fn inner(&self, word: Word, op: Op) -> Option<&'a Inst> {
        let is_plain = |inst: &&Inst| inst.op() == Some(op) && inst.form == Form::Plain && !inst.mods.clamp;
        self.maker(word).filter(is_plain).filter(|_| word.var().is_some_and(|var| self.counts[var] == 1))
    }

    /// For each order of the first two sources: the index of the one that an inner `op` gives, and that instruction.
    fn sides(&self, op: Op) -> impl Iterator<Item = (usize, &'a Inst)> {
        (0..self.outer.uses().len().min(2))
            .filter_map(move |side| Some((side, self.inner(self.outer.source(side), op)?)))
    }

    fn replaced(&self, op: Op, uses: &[Operand], mods: Modifiers) -> Option<Inst> {
        let target = &self.func.target;
        let is_on_bus = |word: &&Word| {
            !self.func.is_vector(**word)
                && word.constant().is_none_or(|bits| !is_inline(bits.into(), Type::B32, target))
        };
        let mut scalars: SmallVec<[Word; 3]> =
            uses.iter().map(|source| &source.words[0]).filter(is_on_bus).copied().collect();
        scalars.dedup();
        let literals = scalars.iter().filter(|word| word.var().is_none()).count();
        let fits = op.format().is_salu() || scalars.len() <= constant_bus_limit(op, target);
        let Inst { form, flags, reason, .. } = *self.outer;
        (op.exists(target) && fits && literals <= 1).then(|| Inst {
            form,
            flags,
            reason,
            mods,
            ..Inst::real(op, self.outer.defs(), uses).serving(self.outer)
        })
    }

    fn fused(&self, op: Op) -> Option<Inst> {
        let outer = self.outer;
        FUSIONS.iter().filter(|row| row.0 == op).find_map(|&(_, inner_op, fused, order)| {
            let has_own_modifier = |side: usize| (outer.mods.neg | outer.mods.abs | outer.mods.op_sel) >> side & 1 != 0;
            let (side, inner) = self
                .sides(inner_op)
                .find(|&(side, _)| !has_own_modifier(side) && (side == 1 || op != op::V_LSHLREV_B32))?;
            let sources = [&inner.uses()[0], &inner.uses()[1], &outer.uses()[1 - side]];
            let mask = |inner: u8, outer: u8| inner & 3 | (outer >> (1 - side) & 1) << 2;
            let (neg, abs) = (mask(inner.mods.neg, outer.mods.neg), mask(inner.mods.abs, outer.mods.abs));
            let mods =
                Modifiers { neg, abs, op_sel: mask(inner.mods.op_sel, outer.mods.op_sel), ..Modifiers::default() };
            self.replaced(fused, &order.map(|at| sources[at].clone()), mods).filter(|_| !outer.mods.clamp)
        })
    }

    /// An addition of a boolean, a count or a product.
    fn carried(&self, op: Op) -> Option<Inst> {
        let other = |side: usize| self.outer.uses()[1 - side].clone();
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
                    &[other(side), 0.into(), select.uses()[2].clone()],
                    plain,
                )
            });
        let counted = || {
            let (side, count) = self.sides(op::V_BCNT_U32_B32).find(|(_, count)| count.source(1) == Word::ZERO)?;
            self.replaced(op::V_BCNT_U32_B32, &[count.uses()[0].clone(), other(side)], plain)
        };
        // The wide multiply-add is as fast as a multiplication on these, and its high word is simply dropped.
        let multiplied = || {
            let target = &self.func.target;
            let (side, product) = self
                .sides(op::V_MUL_LO_U32)
                .next()
                .filter(|_| target.has(Features::GFX90A_INSTS) || target.has(Features::GFX10_3_INSTS))?;
            let addend = self.outer.source(1 - side);
            let addend = [addend, if addend.var().is_some() { Word::Undef } else { Word::ZERO }];
            self.replaced(
                op::V_MAD_U64_U32,
                &[product.uses()[0].clone(), product.uses()[1].clone(), addend.into()],
                plain,
            )
        };
        from_mask.or_else(|| counted().or_else(multiplied).filter(|_| !subtracts))
    }

    /// A minimum of a maximum, with constant bounds.
    fn clamped(&self, op: Op) -> Option<Inst> {
        let (inner_op, median) = match op {
            op::V_MIN_I32 => (op::V_MAX_I32, op::V_MED3_I32),
            op::V_MAX_I32 => (op::V_MIN_I32, op::V_MED3_I32),
            op::V_MIN_U32 => (op::V_MAX_U32, op::V_MED3_U32),
            op::V_MAX_U32 => (op::V_MIN_U32, op::V_MED3_U32),
            op::V_MIN_F32 => (op::V_MAX_F32, op::V_MED3_F32),
            op::V_MED3_F32 => {
                let bounds = [self.outer.source(1).constant()?, self.outer.source(2).constant()?];
                let is_unit_range = bounds.contains(&0) && bounds.contains(&1f32.to_bits());
                let is_plain = self.outer.mods == Modifiers::default() && self.mode.dx10_clamp;
                return (is_unit_range && is_plain).then(|| self.saturated(self.outer))?;
            }
            _ => return None,
        };
        let (side, inner) = self.sides(inner_op).next().filter(|_| self.outer.mods == Modifiers::default())?;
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
        self.replaced(median, &[inner.uses()[0].clone(), low.into(), high.into()], inner.mods).filter(|_| is_ordered)
    }

    /// The first source of `bound`, clamped by the instruction that makes it if that has no other use.
    fn saturated(&self, bound: &Inst) -> Option<Inst> {
        let clamps = |op: Op| {
            op.is(Traits::CLAMP)
                && op.operands()[0].ty == Type::F32
                && op.format() != Format::Vop3p
                && !op.is(Traits::READS_DST | Traits::READS_M0 | Traits::READS_VCC)
        };
        let maker = self
            .maker(bound.source(0))
            .and_then(Inst::op)
            .filter(|&op| clamps(op) && bound.mods == Modifiers::default());
        match maker.and_then(|op| Some((op, self.inner(bound.source(0), op)?))) {
            Some((op, inner)) => self.replaced(op, inner.uses(), Modifiers { clamp: true, ..inner.mods }),
            None => {
                let mods = Modifiers {
                    neg: 3 * (bound.mods.neg & 1),
                    abs: 3 * (bound.mods.abs & 1),
                    clamp: true,
                    ..Modifiers::default()
                };
                self.replaced(op::V_MAX_F32, &[bound.uses()[0].clone(), bound.uses()[0].clone()], mods)
            }
        }
    }

    /// `(a & m) | (b & ~m)`, `((a ^ b) & m) ^ b`, and `b & ~m`.
    fn bit_select(&self, op: Op) -> Option<Inst> {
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

    fn inverted_result(&self, op: Op) -> Option<Inst> {
        let mut rows = INVERTING_RESULT.iter().filter(|row| row.0 == op);
        rows.find_map(|&(_, inner, both)| {
            self.replaced(both, self.inner(self.outer.source(0), inner)?.uses(), Modifiers::default())
        })
    }

    fn scalar(&self, op: Op) -> Option<Inst> {
        const SHIFT_AND_ADD: [Op; 4] =
            [op::S_LSHL1_ADD_U32, op::S_LSHL2_ADD_U32, op::S_LSHL3_ADD_U32, op::S_LSHL4_ADD_U32];
        let other = |side: usize| self.outer.uses()[1 - side].clone();
        if op == op::S_ADD_I32 {
            return self.sides(op::S_LSHL_B32).find_map(|(side, shift)| {
                let fused = *SHIFT_AND_ADD.get(shift.source(1).constant()?.checked_sub(1)? as usize)?;
                self.replaced(fused, &[shift.uses()[0].clone(), other(side)], Modifiers::default())
            });
        }
        let &(_, inverting) = INVERTING_SOURCE.iter().find(|row| row.0 == op)?;
        self.sides(op::S_NOT_B32).find_map(|(side, not)| {
            self.replaced(inverting, &[other(side), not.uses()[0].clone()], Modifiers::default())
        })
    }

    /// The VGPR that a word is a byte or a half of, which part, and whether it is sign-extended.
    fn part(&self, word: Word) -> Option<(Word, Select, bool)> {
        let inst = self.maker(word).filter(|inst| inst.form == Form::Plain)?;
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

    fn convert_byte(&self, op: Op) -> Option<Inst> {
        const FROM_BYTE: [Op; 4] =
            [op::V_CVT_F32_UBYTE0, op::V_CVT_F32_UBYTE1, op::V_CVT_F32_UBYTE2, op::V_CVT_F32_UBYTE3];
        let (whole, select, _) = (op == op::V_CVT_F32_UBYTE0).then(|| self.part(self.outer.source(0))).flatten()?;
        self.replaced(*FROM_BYTE.get(select as usize)?, &[whole.into()], self.outer.mods)
    }

    /// A multiply-add converts its own `half` sources.
    fn mixed(&self, op: Op) -> Option<Inst> {
        let mixed = [(op::V_FMA_F32, op::V_FMA_MIX_F32), (op::V_MAD_F32, op::V_MAD_MIX_F32)]
            .into_iter()
            .find(|row| row.0 == op)?
            .1;
        let (mut uses, mut mods) = (self.outer.uses().to_vec(), self.outer.mods);
        for (at, source) in uses.iter_mut().enumerate() {
            let is_plain = |inst: &&Inst| {
                inst.op() == Some(op::V_CVT_F32_F16) && inst.mods.neg | inst.mods.abs == 0 && !inst.mods.clamp
            };
            let Some(convert) = self.maker(source.words[0]).filter(is_plain) else { continue };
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

    fn data_parallel(&self, op: Op) -> Option<Inst> {
        let (outer, target) = (self.outer, &self.func.target);
        let is_simple = op.format() == Format::Vop2 && outer.uses().len() == 2 && outer.mods == Modifiers::default();
        if !is_simple
            || !outer.uses().iter().all(|source| source.single().is_some_and(|word| self.func.is_vector(word)))
        {
            return None;
        }
        (0..2).find_map(|side| {
            let word = outer.source(side);
            let moved = self.maker(word).filter(|inst| inst.form == Form::Dpp && inst.op() == Some(op::V_MOV_B32))?;
            let op = if side == 0 { Some(op) } else { op.reversed() }
                .filter(|op| op.has_dpp(target) && op.operands()[0].ty.bits(target) == 32)?;
            let (mut uses, mut mods) = (vec![moved.uses()[0].clone(), outer.uses()[1 - side].clone()], moved.mods);
            // Lanes that the move leaves alone must come out as if the operation had seen their old value.
            match moved.uses().get(1).map(|old| old.words[0]) {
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
    fn sub_dword(&self, op: Op) -> Option<Inst> {
        let (outer, target) = (self.outer, &self.func.target);
        let takes_scalars = target.has(Features::SDWA_SCALAR);
        let is_simple = op.operands()[1..].iter().all(|info| info.ty != Type::LaneMask)
            && (takes_scalars || op.format() != Format::Vopc);
        if !op.has_sdwa(target) || !is_simple || op.is(Traits::READS_DST) || outer.mods.op_sel != 0 || outer.mods.clamp
        {
            return None;
        }
        let (mut uses, mut mods) = (outer.uses().to_vec(), outer.mods);
        for (at, (source, info)) in uses.iter_mut().zip(op.sources()).enumerate() {
            let word = source.single()?;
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

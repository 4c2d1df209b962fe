//! Folds an instruction into its user: three-operand forms, byte and word selects, mixed precision, DPP and clamps.
//!
//! This needs to know that the inner result has no other use, which selection cannot.

mod halves;
mod operations;
mod sources;

use cranelift_entity::SecondaryMap;
use gfxc_isa::{Features, Form, Format, Modifiers, Op, Type, constant_bus_limit, is_inline, op};
use smallvec::SmallVec;

use crate::mir::{Bank, Flags, Function, Inst, InstId, Operand, PhysReg, Var, Word};
use crate::target::FloatMode;
pub use halves::JOIN_LOW_HALVES;

struct Combiner<'a> {
    func: &'a Function,
    mode: FloatMode,
    /// Each variable's instruction, and the stretch of unchanged exec that it lies in.
    definitions: &'a SecondaryMap<Var, Option<(InstId, u32)>>,
    counts: &'a SecondaryMap<Var, u32>,
    feeds_phi: &'a SecondaryMap<Var, bool>,
    stretch: u32,
    outer: &'a Inst,
}

/// Tells whether it changed anything, and so may have left dead code.
pub fn combine(func: &mut Function, mode: FloatMode) -> bool {
    let (mut counts, mut definitions) = (SecondaryMap::new(), SecondaryMap::new());
    counts.resize(func.vars.len());
    definitions.resize(func.vars.len());
    func.all_insts().for_each(|inst| inst.use_vars().for_each(|var| counts[var] += 1u32));
    let mut feeds_phi = SecondaryMap::with_capacity(func.vars.len());
    func.order
        .iter()
        .flat_map(|&block| func.phis_of(block))
        .flat_map(Inst::use_vars)
        .for_each(|var| feeds_phi[var] = true);
    let (mut stretch, mut changed) = (0, false);
    for block in func.order.clone() {
        stretch += 1;
        for at in 0..func.blocks[block].insts.len() {
            let id = func.blocks[block].insts[at];
            let combiner = Combiner {
                func,
                mode,
                definitions: &definitions,
                counts: &counts,
                feeds_phi: &feeds_phi,
                stretch,
                outer: &func.insts[id],
            };
            if let Some(mut better) = combiner.improved() {
                widen_results(func, &mut better);
                counts.resize(func.vars.len());
                (func.insts[id], changed) = (better, true);
            }
            let inst = &func.insts[id];
            stretch += u32::from(inst.writes_exec() || (inst.flags.contains(Flags::EFFECT) && inst.access.is_none()));
            inst.def_vars().for_each(|var| definitions[var] = Some((id, stretch)));
        }
    }
    changed
}

/// Gives a fused instruction the results that it has and the original lacked: a high word, or a carry.
fn widen_results(func: &mut Function, inst: &mut Inst) {
    let Some(op) = inst.op().filter(|op| op.destination_count() > inst.def_count()) else { return };
    if let (op::V_MAD_U64_U32, Some(low)) = (op, inst.result().var()) {
        inst.operands.set_words(0, &[Word::Var(low), Word::Var(func.new_var_like(low))]);
    }
    let carry: crate::mir::Words = match func.target.has(Features::WAVE32) {
        true => [Word::Fixed(PhysReg::NULL)][..].into(),
        false => (0..2).map(|_| Word::Var(func.new_var(Bank::Scalar, inst.origin))).collect(),
    };
    inst.operands.push_def(carry.into());
}

impl<'a> Combiner<'a> {
    fn improved(&self) -> Option<Inst> {
        if let Some((Word::Fixed(PhysReg::M0), from)) = self.outer.as_copy() {
            // The sum is made in m0. Nothing keeps SCC alive across a write to that.
            let sum = self.inner(from, op::S_ADD_I32)?;
            return self.replaced(op::S_ADD_I32, &sum.uses().to_vec(), *sum.mods);
        }
        let op = self.outer.op().filter(|_| self.outer.form == Form::Plain && self.outer.def_count() == 1)?;
        match op.format() {
            Format::Sop1 | Format::Sop2 => self.inverted_result(op).or_else(|| self.scalar(op)),
            Format::Vop1 | Format::Vop2 | Format::Vop3 | Format::Vopc => {
                let rules = [
                    Self::clamped,
                    Self::converted_pair,
                    Self::high_half,
                    Self::bit_select,
                    Self::fused,
                    Self::truth_table,
                    Self::with_carry,
                    Self::inverted_result,
                    Self::convert_byte,
                    Self::mixed,
                    Self::data_parallel,
                    Self::sub_dword,
                ];
                rules.into_iter().find_map(|rule| rule(self, op))
            }
            Format::Vop3p => self.packed(op),
            _ => None,
        }
    }

    /// The instruction behind a word, if it can be repeated here.
    fn maker(&self, word: Word) -> Option<&'a Inst> {
        self.maker_if(word, |_| true)
    }

    /// The same, if it passes a test. That comes first, as it rules out most.
    #[inline]
    fn maker_if(&self, word: Word, test: impl FnOnce(&&Inst) -> bool) -> Option<&'a Inst> {
        let (id, _) = self.definitions[word.var()?].filter(|&(_, stretch)| stretch == self.stretch)?;
        Some(&self.func.insts[id]).filter(test).filter(|inst| self.is_repeatable(inst))
    }

    fn is_repeatable(&self, inst: &Inst) -> bool {
        let is_stable = |word: &Word| !matches!(word, Word::Fixed(_));
        let is_pure = inst.access.is_none() && !inst.flags.contains(Flags::EFFECT) && inst.def_count() == 1;
        is_pure && inst.operands.use_words().iter().all(is_stable)
    }

    /// The same, if it is a plain `op` that nothing else uses.
    fn inner(&self, word: Word, op: Op) -> Option<&'a Inst> {
        let is_plain = |inst: &&Inst| inst.op() == Some(op) && inst.form == Form::Plain && !inst.mods.clamp;
        self.maker_if(word, is_plain).filter(|_| word.var().is_some_and(|var| self.counts[var] == 1))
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
        let mut scalars: SmallVec<[Word; 3]> = uses
            .iter()
            .filter(|source| !source.hidden)
            .map(|source| &source.words[0])
            .filter(is_on_bus)
            .copied()
            .collect();
        scalars.dedup();
        let literals = scalars.iter().filter(|word| word.var().is_none()).count();
        let fits = op.format().is_salu() || scalars.len() <= constant_bus_limit(op, target);
        let Inst { form, flags, reason, .. } = *self.outer;
        (op.exists(target) && fits && literals <= 1).then(|| Inst {
            form,
            flags,
            reason,
            ..Inst::real(op, &[self.outer.defs().at(0).owned()], uses).with(mods).serving(self.outer)
        })
    }
}

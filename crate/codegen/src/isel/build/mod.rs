//! Arithmetic on dwords that picks its own instructions.
//!
//! Each operation folds constants, uses what is known of its operands' bits, reuses an earlier result where one
//! dominates, and runs on the scalar unit exactly when no operand is in a VGPR. Sources may be anything: `legalize`
//! later moves what an encoding cannot take. Whatever ends up unused is removed, so callers may build freely.
//!
//! Nothing here knows the IR's instructions.

mod compare;
mod convert;
mod divide;
mod facts;
mod float;
mod int;
mod mask;
mod math;
mod pack;
mod wide;

use std::hash::BuildHasher;

use cranelift_entity::{EntityRef, SecondaryMap};
use gfxc_ir::Value;
use gfxc_isa::{Features, Generation, Modifiers, Op, Target, op};
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use convert::{CEIL, FLOOR, NEAREST_EVEN, TRUNC};
pub use facts::Expr;
pub use float::Float;
pub use int::{Logic, Shift};
pub use math::Accuracy;
pub use pack::{BitReader, Element};
pub use wide::constant_words;

use crate::mir::{
    Bank, Block, ExecMode, Function, Inst, InstId, Opcode, Operand, PhysReg, Reason, Var, Word, Words, copy_words,
    operands,
};
use crate::target::FloatMode;

pub struct Builder {
    pub func: Function,
    pub target: Target,
    pub float_mode: FloatMode,
    pub block: Block,
    /// Given to each new instruction.
    pub origin: Option<Value>,
    pub mode: ExecMode,
    /// Results depend on the rounding mode of the moment, so none is shared.
    pub is_strict: bool,
    /// The position of the IR block being selected, and the first position at which its results no longer hold.
    pub scope: (usize, usize),
    facts: SecondaryMap<Var, facts::Facts>,
    comparisons: Vec<compare::Comparison>,
    /// Pure instructions by their hash, each with the end of its scope.
    available: FxHashMap<u64, (InstId, u32)>,
    m0: Option<Word>,
    /// Pointers with a constant added, since the block began or exec or a variable changed.
    rebased: FxHashMap<(Words, i64), Words>,
}

impl Builder {
    /// `expected` is a guess at how many results it will make.
    pub fn new(mut func: Function, float_mode: FloatMode, expected: usize) -> Builder {
        func.vars.reserve(2 * expected);
        let block = func.blocks.push(Default::default());
        func.order.push(block);
        let mut facts = SecondaryMap::with_capacity(2 * expected);
        facts.resize(expected);
        Builder {
            target: func.target,
            func,
            float_mode,
            block,
            origin: None,
            mode: ExecMode::Current,
            is_strict: false,
            scope: (0, usize::MAX),
            facts,
            comparisons: Vec::new(),
            available: FxHashMap::with_capacity_and_hasher(expected / 2, FxBuildHasher),
            m0: None,
            rebased: FxHashMap::default(),
        }
    }

    pub fn has(&self, features: Features) -> bool {
        self.target.has(features)
    }

    pub fn has_op(&self, op: Op) -> bool {
        op.exists(&self.target)
    }

    pub fn since(&self, generation: Generation) -> bool {
        self.target.generation() >= generation
    }

    /// A block that is not yet in the layout, at the loop depth of the current one.
    pub fn new_block(&mut self) -> Block {
        let loop_depth = self.func.blocks[self.block].loop_depth;
        self.func.blocks.push(crate::mir::BlockData { loop_depth, ..Default::default() })
    }

    /// Puts a block next in the layout and goes on there.
    pub fn start_block(&mut self, block: Block) {
        self.func.order.push(block);
        self.block = block;
        self.m0 = None;
        self.rebased.clear();
    }

    /// Ends this block by going to a new one, in both graphs.
    pub fn continue_in_new_block(&mut self) -> Block {
        let next = self.new_block();
        self.func.blocks[self.block].logical_successors.push(next);
        self.branch(op::S_BRANCH, next);
        self.start_block(next);
        next
    }

    pub fn branch(&mut self, op: Op, target: Block) {
        self.push(Inst::real(op, &[], &[Word::Label(target).into()]).flagged(crate::mir::Flags::EFFECT));
    }

    pub fn push(&mut self, mut inst: Inst) -> InstId {
        inst.origin = self.origin;
        if inst.mode == ExecMode::Current {
            inst.mode = self.mode;
        }
        if matches!(inst.opcode, Opcode::Call(_) | Opcode::InlineAsm(_) | Opcode::ReadIndexed | Opcode::WriteIndexed) {
            self.m0 = None;
        }
        if !self.rebased.is_empty() && (inst.writes_exec() || inst.def_vars().any(|var| self.facts[var].is_variable)) {
            self.rebased.clear();
        }
        let id = self.func.insts.push(inst);
        self.func.blocks[self.block].insts.push(id);
        id
    }

    /// Emits an instruction that has no result and must stay.
    pub fn effect(&mut self, op: Op, uses: &[Operand]) {
        self.push(Inst::real(op, &[], uses).flagged(crate::mir::Flags::EFFECT));
    }

    pub fn set_hardware_register(&mut self, field: u32, value: Word) {
        let op = if value.constant().is_some() { op::S_SETREG_IMM32_B32 } else { op::S_SETREG_B32 };
        self.effect(op, &[field.into(), value.into()]);
    }

    pub fn new_word(&mut self, bank: Bank) -> Word {
        let var = self.func.new_var(bank, self.origin);

        self.func.vars[var].whole_wave = self.mode.is_strict() && bank.is_per_lane();
        Word::Var(var)
    }

    pub fn new_words(&mut self, bank: Bank, count: usize) -> Words {
        if count == 1 {
            return copy_words(&[self.new_word(bank)]);
        }
        let mut words = Words::with_capacity(count);
        (0..count).for_each(|_| words.push(self.new_word(bank)));
        if count > 2 {
            words.iter().skip(1).step_by(2).filter_map(|word| word.var()).for_each(|var| self.facts[var].is_odd = true);
        }
        words
    }

    /// Words that may be assigned more than once, until `construct_ssa` renames them.
    pub fn new_variables(&mut self, bank: Bank, count: usize) -> Words {
        let words = self.new_words(bank, count);
        words.iter().for_each(|&word| self.learn(word, |facts| facts.is_variable = true));
        words
    }

    /// Adds a flag to the instruction that was just emitted.
    pub fn flag_last(&mut self, flags: crate::mir::Flags) {
        if let Some(&last) = self.func.blocks[self.block].insts.last() {
            self.func.insts[last].flags |= flags;
        }
    }

    pub fn new_pinned(&mut self, place: PhysReg) -> Word {
        let var = self.func.new_var(place.bank, self.origin);
        self.func.vars[var].pinned = Some(place);
        Word::Var(var)
    }

    /// Puts values in the registers from `first` on, for the instruction that follows.
    pub fn pin(&mut self, first: PhysReg, values: &[Word]) -> Words {
        let pinned: Words = first.run(values.len()).map(|place| self.new_pinned(place)).collect();
        self.assign_all(&pinned, values);
        pinned
    }

    pub fn assign(&mut self, to: Word, from: Word) {
        match from {
            Word::Undef => self.push(Inst::new(Opcode::Undefined, &[to.into()], &[])),
            _ => self.push(Inst::copy(to, from)),
        };
    }

    pub fn assign_all(&mut self, to: &[Word], from: &[Word]) {
        to.iter().zip(from).for_each(|(&to, &from)| self.assign(to, from));
    }

    pub fn copy_to(&mut self, bank: Bank, from: Word) -> Word {
        let to = self.new_word(bank);
        self.assign(to, from);
        self.inherit_bits(to, from);
        to
    }

    /// Moves a value that is the same in all active lanes to an SGPR.
    pub fn as_scalar(&mut self, word: Word) -> Word {
        if !self.func.is_vector(word) {
            return word;
        }
        let scalar = self.new_word(Bank::Scalar);
        let read = Inst::real(op::V_READFIRSTLANE_B32, &[scalar.into()], &[word.into()]);
        self.push(read.flagged(crate::mir::Flags::CONVERGENT));
        self.inherit_bits(scalar, word);
        scalar
    }

    pub fn as_scalars(&mut self, words: &[Word]) -> Words {
        words.iter().map(|&word| self.as_scalar(word)).collect()
    }

    /// Returns the hidden operand by which an instruction reads m0.
    pub fn set_m0(&mut self, value: Word) -> Operand {
        if self.m0.replace(value) != Some(value) {
            let scalar = self.as_scalar(value);
            let scalar = if scalar == Word::Undef { Word::ZERO } else { scalar };
            self.push(Inst::copy(Word::Fixed(PhysReg::M0), scalar).because(Reason::Selected));
        }
        Operand::from(Word::Fixed(PhysReg::M0)).hidden()
    }

    pub fn all_scalar(&self, words: &[Word]) -> bool {
        !words.iter().any(|&word| self.func.is_vector(word))
    }

    /// The key of a pure instruction, if it can be shared, and the result of an equal one that still holds.
    fn earlier(&self, op: Op, uses: &[Operand], mods: &Modifiers) -> (Option<u64>, Option<Words>) {
        let is_stable = |word: &Word| match *word {
            Word::Fixed(_) => false,
            Word::Var(var) => !self.facts[var].is_variable && self.func.vars[var].bank != Bank::Condition,
            _ => true,
        };
        let reusable = self.mode == ExecMode::Current
            && !self.is_strict
            && uses.iter().all(|operand| operand.words.iter().all(is_stable));
        let key = reusable.then(|| {
            let sources =
                uses.iter().fold(0u64, |hash, operand| hash.rotate_left(9) ^ FxBuildHasher.hash_one(&operand.words));
            FxBuildHasher.hash_one((op, sources, mods.neg, mods.abs, mods.op_sel, mods.offset))
        });
        if let Some(&(id, end)) = key.and_then(|key| self.available.get(&key)) {
            let earlier = &self.func.insts[id];
            if self.scope.0 < end as usize
                && earlier.op() == Some(op)
                && earlier.uses().are_same_as(uses)
                && *earlier.mods == *mods
            {
                return (key, Some(copy_words(earlier.defs().at(0).words)));
            }
        }
        (key, None)
    }

    /// Shares no result made so far, as is needed when new instructions go before those.
    pub fn forget_results(&mut self) {
        self.available.clear();
    }

    /// An instruction whose only effect is a result of `width` dwords.
    pub fn pure(&mut self, op: Op, bank: Bank, width: usize, uses: &[Operand], mods: Modifiers) -> Words {
        let key = match self.earlier(op, uses, &mods) {
            (_, Some(result)) => return result,
            (key, None) => key,
        };
        let result = self.new_words(bank, width);
        let mut inst = Inst::real(op, &[(&result).into()], uses).with(mods);
        if op.destination_count() == 2 {
            inst.operands.push_def(self.unused_mask());
        }
        let id = self.push(inst);
        if let Some(key) = key {
            self.available.insert(key, (id, self.scope.1.try_into().unwrap_or(u32::MAX)));
        }
        for var in result.iter().filter_map(|word| word.var()) {
            self.facts[var].definition = Some((id, self.block));
        }
        result
    }

    pub fn vector_op(&mut self, op: Op, sources: &[Word]) -> Word {
        self.word_op(op, Bank::Vector, sources)
    }

    pub fn scalar_op(&mut self, op: Op, sources: &[Word]) -> Word {
        self.word_op(op, Bank::Scalar, sources)
    }

    /// One of two instructions that take their sources in the same order.
    pub fn either_op(&mut self, scalar: Op, vector: Op, sources: &[Word]) -> Word {
        if self.all_scalar(sources) { self.scalar_op(scalar, sources) } else { self.vector_op(vector, sources) }
    }

    fn word_op(&mut self, op: Op, bank: Bank, sources: &[Word]) -> Word {
        let mut pure = |uses: &[Operand]| self.pure(op, bank, 1, uses, Modifiers::default())[0];
        match *sources {
            [a] => pure(&operands![a]),
            [a, b] => pure(&operands![a, b]),
            [a, b, c] => pure(&operands![a, b, c]),
            _ => pure(&sources.iter().map(|&word| word.into()).collect::<Vec<_>>()),
        }
    }

    /// The pure instruction that gives a word.
    pub fn definition(&self, word: Word) -> Option<&Inst> {
        self.facts[word.var()?].definition.map(|(id, _)| &self.func.insts[id])
    }

    /// Whether two words were made side by side, so that they will most likely share a register pair for nothing.
    pub fn is_pair(&self, words: &[Word]) -> bool {
        match *words {
            [Word::Var(low), Word::Var(high)] => low.index() + 1 == high.index(),
            [Word::Const(low), Word::Const(high)] => {
                (-16..=64).contains(&((u64::from(high) << 32 | u64::from(low)) as i64))
            }
            _ => false,
        }
    }

    /// SCC as a destination, and as the source of the next instruction.
    pub fn new_condition(&mut self) -> Operand {
        Operand::from(self.new_word(Bank::Condition)).hidden()
    }
}

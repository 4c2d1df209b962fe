//! The first value of exec, and the ways into and out of code for whole quads or the whole wave.

use gfxc_ir::{CallConv, IntPred, Op, Value};
use gfxc_isa::{Modifiers, op};

use super::Selector;
use crate::analysis::flow::Class;
use crate::isel::build::{Builder, Element};
use crate::mir::{Bank, Block, ExecMode, Inst, InstId, Opcode, Operand, Word};

const EXEC: Word = Builder::EXEC;
pub const WHOLE_QUADS: [gfxc_isa::Op; 2] = [op::S_WQM_B32, op::S_WQM_B64];

const OR_SAVE: [gfxc_isa::Op; 2] = [op::S_OR_SAVEEXEC_B32, op::S_OR_SAVEEXEC_B64];

#[derive(Default)]
pub struct State {
    /// The lanes that are neither helpers nor killed.
    pub alive: Option<Word>,
    /// In a shader that kills, the lanes that may still run.
    pub survivors: Option<Word>,
    pub has_helpers: bool,
    /// Where the wave goes when no lane is left alive.
    pub early_exit: Option<Block>,
    /// The lanes that were on before `init.whole.wave` turned them all on.
    pub entry_lanes: Option<Word>,
}

impl Selector<'_> {
    /// Turns lanes on before any vector input is copied, as those lanes need their inputs too.
    pub(super) fn start_exec(&mut self) {
        let (lanes, block) = (self.lanes, self.b.block);
        if lanes.initialisers.is_empty() && lanes.helpers.is_none() && lanes.is_never_strict() {
            return self.start_helpers();
        }
        let receiving = std::mem::take(&mut self.b.func.blocks[block].insts);
        let func = &self.b.func;
        let is_scalar_input = |&id: &InstId| match func.insts[id].as_copy() {
            Some((_, Word::Var(from))) => func.vars[from].pinned.is_some_and(|place| place.bank == Bank::Scalar),
            _ => func.insts[id].opcode == Opcode::Inputs,
        };
        let (scalar, mut vector): (Vec<InstId>, Vec<InstId>) = receiving.into_iter().partition(is_scalar_input);
        self.b.func.blocks[block].insts = scalar;
        self.b.forget_results();
        lanes.initialisers.iter().for_each(|&call| self.set_first_exec(call));
        self.start_helpers();
        self.receive_inactive_lanes(&mut vector);
        self.b.func.blocks[block].insts.extend(vector);
    }

    /// Takes the copies of parameters whose inactive lanes are read from among `copies`, and runs them for all lanes.
    fn receive_inactive_lanes(&mut self, copies: &mut Vec<InstId>) {
        let strict = self.body.params.iter().filter(|&&param| self.lanes.mode_of(param) != ExecMode::Current);
        let elements = strict.filter_map(|&param| self.values[param].as_deref()).flatten();
        let words: Vec<Word> = elements.flat_map(|element| element.words.iter().copied()).collect();
        for id in std::mem::take(copies) {
            match self.b.func.insts[id].as_copy() {
                Some((to @ Word::Var(var), _)) if words.contains(&to) && self.b.func.is_vector(to) => {
                    (self.b.func.vars[var].whole_wave, self.b.func.insts[id].mode) = (true, ExecMode::WholeWave);
                    self.b.func.blocks[self.b.block].insts.push(id);
                }
                _ => copies.push(id),
            }
        }
    }

    fn set_first_exec(&mut self, value: Value) {
        let args = &self.body[value].args;
        let lanes = match args[..] {
            [] => {
                self.exec.entry_lanes = self.exec.entry_lanes.or_else(|| Some(self.save_exec(OR_SAVE, Word::ONES)));
                return;
            }
            [mask] => self.words(mask),
            _ if !self.is_scalar_parameter(args[0]) => return,
            _ => {
                let (input, offset) = (self.word(args[0]), self.body.as_uint(args[1]).unwrap_or(0) as u32);
                let count = self.b.extract(input, offset & 31, 7.min(32 - (offset & 31)), false);
                let ones = self.b.pure(op::S_BFM_B64, Bank::Scalar, 2, &[count.into(), 0.into()], Modifiers::default());
                let is_full = self.b.compare(IntPred::Uge, count, 64);
                self.b.select_words(is_full, &[Word::ONES; 2], &ones)
            }
        };
        let op = self.b.by_wave(op::S_MOV_B32, op::S_MOV_B64);
        let lanes: Operand = lanes[..self.b.func.mask_words()].into();
        self.b.push(Inst::real(op, &[self.b.mask(EXEC).into()], &[lanes]).because(crate::mir::Reason::Exec));
    }

    pub(super) fn is_scalar_parameter(&self, value: Value) -> bool {
        let is_in_register = self.cx.function.conv != CallConv::Kernel && self.flow.classes[value] == Class::Scalar;
        matches!(self.body[value].op, Op::Param(_)) && is_in_register
    }

    pub(super) fn before_instruction(&mut self, value: Value) {
        if !self.lanes.is_never_strict() {
            self.b.mode = self.lanes.mode_of(value);
        }
    }

    /// In code for the whole wave, the lanes that control flow has left on.
    pub(super) fn outer_lanes(&mut self) -> Word {
        if !self.b.mode.is_strict() {
            return Word::ONES;
        }
        let lanes = self.b.new_mask();
        self.b.push(Inst::new(Opcode::OuterLanes, &[self.b.mask(lanes).into()], &[]));
        lanes
    }

    pub(super) fn set_inactive(&mut self, active: Value, inactive: Value) -> Vec<Element> {
        let (ours, others) = (self.words(active), self.words(inactive));
        let outer = self.outer_lanes();
        let words = self.b.select_words(outer, &ours, &others);
        self.unpack_words(self.body.ty(active), &words)
    }

    /// Brings the result of whole-wave or whole-quad code back into an ordinary register.
    pub(super) fn leave_strict(&mut self, value: Value) -> Vec<Element> {
        let (ty, elements) = (self.body.ty(value), self.get(value));
        let mut words = self.pack_registers(ty, &elements);
        for word in words.iter_mut().filter(|word| word.var().is_some()) {
            *word = if self.b.func.is_vector(*word) { self.b.copy_to(Bank::Vector, *word) } else { *word };
        }
        self.unpack_registers(ty, &words)
    }
}

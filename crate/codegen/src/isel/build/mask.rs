//! Booleans. Each is a lane mask in SGPRs, named by its first word; a constant is all zeros or all ones.
//!
//! The bits of inactive lanes mean nothing. A scalar comparison is made again wherever SCC is wanted, so that SCC
//! never has to stay alive, and the mask that was made of it is dropped if nothing else needs it.

use cranelift_entity::EntityRef;
use gfxc_isa::{Features, Modifiers, Op, op};
use smallvec::smallvec;

use super::compare::Comparison;
use super::int::{defined, ordered};
use super::{Builder, Expr, Logic};
use crate::mir::{Bank, Flags, Inst, Operand, PhysReg, Reason, Var, Word, Words, operands};

pub const EXEC: Word = Word::Fixed(PhysReg::EXEC);

impl Builder {
    pub const EXEC: Word = EXEC;

    /// All the words of a mask.
    pub fn mask(&self, first: Word) -> Words {
        match defined(first) {
            first if self.target.is_wave32() => smallvec![first],
            Word::Var(var) => smallvec![first, Word::Var(Var::new(var.index() + 1))],
            Word::Fixed(place) => smallvec![first, Word::Fixed(place.plus(1))],
            constant => smallvec![constant; 2],
        }
    }

    pub fn new_mask(&mut self) -> Word {
        self.new_words(Bank::Scalar, self.func.mask_words())[0]
    }

    pub fn new_mask_variable(&mut self) -> Word {
        self.new_variables(Bank::Scalar, self.func.mask_words())[0]
    }

    pub(super) fn unused_mask(&mut self) -> Operand {
        if self.has(Features::WAVE32) {
            return Word::Fixed(PhysReg::NULL).into();
        }
        let mask = self.new_mask();
        self.mask(mask).into()
    }

    /// The form of a scalar instruction that is as wide as a mask.
    pub fn by_wave(&self, wave32: Op, wave64: Op) -> Op {
        if self.target.is_wave32() { wave32 } else { wave64 }
    }

    pub fn assign_mask(&mut self, to: Word, from: Word) {
        let from = if from == Word::Undef { smallvec![from; 2] } else { self.mask(from) };
        match to {
            EXEC => self.mask_op_into(EXEC, [op::S_MOV_B32, op::S_MOV_B64], &from[..1]),
            _ => self.assign_all(&self.mask(to), &from),
        }
    }

    /// Writes a mask that already exists: exec, or one that gathers lanes.
    pub fn mask_op_into(&mut self, to: Word, [wave32, wave64]: [Op; 2], sources: &[Word]) {
        let uses: Vec<Operand> = sources.iter().map(|&mask| self.mask(mask).into()).collect();
        self.push(Inst::real(self.by_wave(wave32, wave64), &[self.mask(to).into()], &uses).because(Reason::Exec));
    }

    pub fn mask_op(&mut self, [wave32, wave64]: [Op; 2], sources: &[Word]) -> Word {
        let uses: smallvec::SmallVec<[Operand; 2]> = sources.iter().map(|&mask| self.mask(mask).into()).collect();
        self.pure(self.by_wave(wave32, wave64), Bank::Scalar, self.func.mask_words(), &uses, Modifiers::default())[0]
    }

    pub fn mark_uniform(&mut self, mask: Word) {
        self.learn(mask, |facts| facts.uniform = true);
    }

    fn is_full(&self, mask: Word) -> bool {
        mask.var().is_none_or(|var| self.facts[var].full)
    }

    pub fn is_uniform(&self, mask: Word) -> bool {
        self.is_full(mask) || mask.var().is_some_and(|var| self.facts[var].uniform)
    }

    pub fn mask_logic(&mut self, kind: Logic, a: Word, b: Word) -> Word {
        let (a, b) = ordered(a, b);
        let result = match (kind, b, self.expr(a), self.expr(b)) {
            (Logic::And, Word::ONES, ..) | (Logic::Or | Logic::Xor, Word::ZERO, ..) => return a,
            (Logic::And, Word::ZERO, ..) | (Logic::Or, Word::ONES, ..) => return b,
            (Logic::Xor, Word::ONES, ..) => return self.mask_not(a),
            (Logic::And, _, _, Expr::Not(b)) => self.mask_op([op::S_ANDN2_B32, op::S_ANDN2_B64], &[a, b]),
            (Logic::And, _, Expr::Not(a), _) => self.mask_op([op::S_ANDN2_B32, op::S_ANDN2_B64], &[b, a]),
            (Logic::Or, _, _, Expr::Not(b)) => self.mask_op([op::S_ORN2_B32, op::S_ORN2_B64], &[a, b]),
            (Logic::Or, _, Expr::Not(a), _) => self.mask_op([op::S_ORN2_B32, op::S_ORN2_B64], &[b, a]),
            _ => self.mask_op([kind.ops()[0], kind.ops()[1]], &[a, b]),
        };
        let (full, uniform) = (self.is_full(a) && self.is_full(b), self.is_uniform(a) && self.is_uniform(b));
        self.learn(result, |facts| (facts.full, facts.uniform) = (full, uniform));
        result
    }

    pub fn mask_not(&mut self, mask: Word) -> Word {
        let is_local =
            mask.var().and_then(|var| self.facts[var].definition).is_some_and(|(_, block)| block == self.block);
        let result = match (defined(mask), self.expr(mask)) {
            (Word::Const(bits), _) => return Word::Const(!bits),
            (_, Expr::Not(inner)) => return inner,
            // Comparing again far from the first time would keep the operands alive.
            (_, Expr::Compare(index)) if is_local || self.is_full(mask) => {
                match self.comparisons[index as usize].clone() {
                    Comparison::Int(pred, bits, a, b) => self.compare_words(pred.inverse(), bits, &a, &b),
                    Comparison::Float(pred, ty, a, b) => self.compare_floats(pred.inverse(), ty, &a, &b),
                }
            }
            _ => {
                let result = self.mask_op([op::S_NOT_B32, op::S_NOT_B64], &[mask]);
                let full = self.is_full(mask);
                self.learn(result, |facts| facts.full = full);
                self.with_expr(result, Expr::Not(mask))
            }
        };
        if self.is_uniform(mask) {
            self.mark_uniform(result);
        }
        result
    }

    /// The mask with zeros for the inactive lanes.
    pub fn active_lanes(&mut self, mask: Word) -> Word {
        let is_local = mask.var().and_then(|var| self.facts[var].definition).is_some_and(|(id, block)| {
            let inst = &self.func.insts[id];
            block == self.block && inst.mode == self.mode && inst.op().is_some_and(|op| op.format().is_valu())
        });
        match (defined(mask), self.expr(mask)) {
            (Word::ZERO, _) => Word::ZERO,
            _ if is_local => mask,
            (Word::ONES, _) => self.mask_op([op::S_MOV_B32, op::S_MOV_B64], &[EXEC]),
            (_, Expr::Not(inner)) => self.mask_op([op::S_ANDN2_B32, op::S_ANDN2_B64], &[EXEC, inner]),
            _ => self.mask_op([op::S_AND_B32, op::S_AND_B64], &[EXEC, mask]),
        }
    }

    /// Emits an instruction for the SCC that it leaves.
    pub fn emit_test(&mut self, mut test: Inst) -> Operand {
        let condition = self.new_condition();
        test.operands.push_def(condition.clone());
        self.push(test);
        condition
    }

    pub fn mask_from_condition(&mut self, condition: Operand) -> Word {
        let (op, width) = (self.by_wave(op::S_CSELECT_B32, op::S_CSELECT_B64), self.func.mask_words());
        let uses = [self.mask(Word::ONES).into(), self.mask(Word::ZERO).into(), condition];
        let mask = self.pure(op, Bank::Scalar, width, &uses, Modifiers::default())[0];
        self.learn(mask, |facts| facts.full = true);
        mask
    }

    /// Sets SCC from a uniform mask. Its user must be the next instruction.
    pub fn condition_from_mask(&mut self, mask: Word) -> Operand {
        let again = match self.expr(mask) {
            Expr::Compare(index) => self.scalar_comparison(&self.comparisons[index as usize]),
            _ => None,
        };
        let test = again.unwrap_or_else(|| {
            let unused = self.new_mask();
            let logic = self.definition(mask).filter(|inst| self.is_full(mask) && !self.func.reads_condition(inst));
            match logic.and_then(|inst| Some((inst.op()?, inst.uses()))) {
                Some((op, uses)) => Inst::real(op, &[self.mask(unused).into()], &uses.to_vec()),
                None => {
                    let and = self.by_wave(op::S_AND_B32, op::S_AND_B64);
                    Inst::real(and, &[self.mask(unused).into()], &operands![self.mask(EXEC), self.mask(mask)])
                }
            }
        });
        self.emit_test(test)
    }

    /// Branches if a uniform mask is `taken_if`.
    pub fn branch_on(&mut self, mask: Word, taken_if: bool, target: crate::mir::Block) {
        let (ops, test) = match self.expr(mask) {
            Expr::Not(inner) => return self.branch_on(inner, !taken_if, target),
            _ if self.is_full(mask) || self.has(Features::VCCZ_SMEM_BUG) => {
                ([op::S_CBRANCH_SCC0, op::S_CBRANCH_SCC1], self.condition_from_mask(mask))
            }
            _ => {
                let vcc: Words = PhysReg::VCC.run(self.func.mask_words()).map(|place| self.new_pinned(place)).collect();
                self.mask_op_into(vcc[0], [op::S_AND_B32, op::S_AND_B64], &[EXEC, mask]);
                ([op::S_CBRANCH_VCCZ, op::S_CBRANCH_VCCNZ], Operand::from(vcc).hidden())
            }
        };
        self.push(
            Inst::real(ops[usize::from(taken_if)], &[], &[Word::Label(target).into(), test]).flagged(Flags::EFFECT),
        );
    }

    pub fn select(&mut self, mask: Word, if_true: Word, if_false: Word) -> Word {
        self.select_words(mask, &[if_true], &[if_false])[0]
    }

    pub fn select_words(&mut self, mask: Word, if_true: &[Word], if_false: &[Word]) -> Words {
        match (defined(mask), self.expr(mask)) {
            (Word::Const(bits), _) => return if bits == 0 { if_false } else { if_true }.into(),
            (_, Expr::Not(inner)) => return self.select_words(inner, if_false, if_true),
            _ => {}
        }
        let scalar = self.is_uniform(mask) && self.all_scalar(if_true) && self.all_scalar(if_false);
        let condition = scalar.then(|| self.condition_from_mask(mask));
        if let Some(condition) = condition.clone().filter(|_| self.is_pair(if_true) && self.is_pair(if_false))
            && if_true[1] != if_false[1]
        {
            let uses = [if_true.into(), if_false.into(), condition];
            return self.pure(op::S_CSELECT_B64, Bank::Scalar, 2, &uses, Modifiers::default());
        }
        let choose = |(&a, &b): (&Word, &Word)| {
            let result = match &condition {
                _ if a == b || b == Word::Undef => return a,
                _ if a == Word::Undef => return b,
                Some(scc) => self.pure(
                    op::S_CSELECT_B32,
                    Bank::Scalar,
                    1,
                    &[a.into(), b.into(), scc.clone()],
                    Modifiers::default(),
                ),
                None => self.pure(
                    op::V_CNDMASK_B32,
                    Bank::Vector,
                    1,
                    &operands![b, a, self.mask(mask)],
                    Modifiers::default(),
                ),
            }[0];
            if let (Word::Const(bits), Word::ZERO) = (a, b) {
                self.with_expr(result, Expr::FromMask(mask, bits));
            }
            self.with_signed_bits(result, self.signed_bits(a).max(self.signed_bits(b)));
            self.with_zeros(result, self.known_zeros(a) & self.known_zeros(b))
        };
        if_true.iter().zip(if_false).map(choose).collect()
    }

    pub fn select_mask(&mut self, mask: Word, if_true: Word, if_false: Word) -> Word {
        let otherwise = self.mask_not(mask);
        match (if_true, if_false) {
            (Word::ONES, _) => self.mask_logic(Logic::Or, mask, if_false),
            (_, Word::ONES) => self.mask_logic(Logic::Or, otherwise, if_true),
            _ => {
                let (a, b) =
                    (self.mask_logic(Logic::And, mask, if_true), self.mask_logic(Logic::And, otherwise, if_false));
                self.mask_logic(Logic::Or, a, b)
            }
        }
    }

    /// Turns off the lanes that are not in a mask.
    pub fn restrict_exec(&mut self, mask: Word) {
        match self.expr(mask) {
            Expr::Not(inner) => self.mask_op_into(EXEC, [op::S_ANDN2_B32, op::S_ANDN2_B64], &[EXEC, inner]),
            _ => self.mask_op_into(EXEC, [op::S_AND_B32, op::S_AND_B64], &[EXEC, mask]),
        }
    }

    /// Gives the active lanes of `gathered` the bits of `mask`, and leaves the others.
    pub fn merge_mask(&mut self, gathered: Word, mask: Word) {
        const OR: [Op; 2] = [op::S_OR_B32, op::S_OR_B64];
        match mask {
            Word::Undef => {}
            Word::ONES => self.mask_op_into(gathered, OR, &[gathered, EXEC]),
            _ => {
                self.mask_op_into(gathered, [op::S_ANDN2_B32, op::S_ANDN2_B64], &[gathered, EXEC]);
                if mask != Word::ZERO {
                    let active = self.active_lanes(mask);
                    self.mask_op_into(gathered, OR, &[gathered, active]);
                }
            }
        }
    }
}

//! Instructions on lane masks, which are one or two SGPRs as the wave size has it.

use gfxc_ir::Value;
use gfxc_isa::{Op, Target, op};

use crate::mir::{Bank, Function, Inst, Operand, PhysReg, Reason, Word, Words};

/// Each for wave32 and for wave64.
pub const MOVE: [Op; 2] = [op::S_MOV_B32, op::S_MOV_B64];
pub const AND_SAVE: [Op; 2] = [op::S_AND_SAVEEXEC_B32, op::S_AND_SAVEEXEC_B64];
pub const OR_SAVE: [Op; 2] = [op::S_OR_SAVEEXEC_B32, op::S_OR_SAVEEXEC_B64];

#[derive(Clone, Copy)]
pub struct Masks {
    dwords: usize,
}

impl Masks {
    pub fn of(target: &Target) -> Masks {
        Masks { dwords: target.mask_dwords().into() }
    }

    pub fn exec(self) -> Operand {
        PhysReg::EXEC.run(self.dwords).map(Word::Fixed).collect::<Words>().into()
    }

    pub fn constant(self, word: Word) -> Operand {
        Words::from_elem(word, self.dwords).into()
    }

    pub fn new_mask(self, func: &mut Function, origin: Option<Value>) -> Operand {
        (0..self.dwords).map(|_| Word::Var(func.new_var(Bank::Scalar, origin))).collect::<Words>().into()
    }

    pub fn op(self, ops: [Op; 2], defs: &[Operand], uses: &[Operand]) -> Inst {
        Inst::real(ops[self.dwords - 1], defs, uses).because(Reason::Exec)
    }

    pub fn save_exec(self, ops: [Op; 2], saved: Operand, mask: Operand) -> Inst {
        self.op(ops, &[saved, self.exec().hidden()], &[mask])
    }
}

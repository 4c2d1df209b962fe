//! Builds the loops that run an instruction once for each different value of an operand that must be in SGPRs.
//!
//! A descriptor or a callee's address may differ between lanes, but the hardware takes one for the wave. Each round
//! takes the first lane's value, runs for all lanes that share it, and turns those off.
//!
//! Needs: `waterfall` and `end_waterfall` in pairs, each within one block; no phi.
//! Leaves: neither.

use gfxc_isa::{Op, op};

use super::masks::{self, Masks};
use crate::mir::{Block, BlockData, Flags, Function, Inst, Opcode, Operand, Word};

pub fn build_waterfalls(func: &mut Function) {
    for block in std::mem::take(&mut func.order) {
        func.order.push(block);
        if !func.insts_of(block).any(|inst| inst.opcode == Opcode::Waterfall) {
            continue;
        }
        let BlockData { insts, logical_successors, .. } = &mut func.blocks[block];
        let (insts, successors) = (std::mem::take(insts), std::mem::take(logical_successors));
        let mut writer = Writer { served: func.insts[insts[0]].clone(), masks: Masks::of(&func.target), func, block };
        let mut open = None;
        for id in insts {
            match writer.func.insts[id].opcode {
                Opcode::Waterfall => open = Some(writer.open(writer.func.insts[id].clone())),
                Opcode::EndWaterfall => writer.close(open.take().expect("a waterfall is open")),
                _ => writer.func.blocks[writer.block].insts.push(id),
            }
        }
        writer.func.blocks[writer.block].logical_successors = successors;
    }
}

/// The lanes that entered a loop, and those that are still in it in this round.
struct Lanes {
    all: Operand,
    remaining: Operand,
}

struct Writer<'a> {
    func: &'a mut Function,
    block: Block,
    served: Inst,
    masks: Masks,
}

impl Writer<'_> {
    fn open(&mut self, waterfall: Inst) -> Lanes {
        self.served = waterfall.clone();
        let (all, remaining) = (self.new_mask(), self.new_mask());
        self.push(self.masks.op(masks::MOVE, std::slice::from_ref(&all), &[self.masks.exec()]));
        self.continue_at_depth(self.func.blocks[self.block].loop_depth + 1);

        let mut same = None;
        for (first, own) in waterfall.defs().zip(waterfall.uses()) {
            for (&first, &own) in first.words.iter().zip(own.words) {
                self.push(
                    Inst::real(op::V_READFIRSTLANE_B32, &[first.into()], &[own.into()]).flagged(Flags::CONVERGENT),
                );
            }
            for (first, own) in first.words.chunks(2).zip(own.words.chunks(2)) {
                let (equal, compare) = (self.new_mask(), [op::V_CMP_EQ_U32, op::V_CMP_EQ_U64][own.len() - 1]);
                self.push(Inst::real(compare, std::slice::from_ref(&equal), &[first.into(), own.into()]));
                same = Some(match same {
                    Some(so_far) => self.both(so_far, equal),
                    None => equal,
                });
            }
        }
        if let Some(same) = same {
            self.push(self.masks.save_exec(masks::AND_SAVE, remaining.clone(), same));
        }
        Lanes { all, remaining }
    }

    fn close(&mut self, Lanes { all, remaining }: Lanes) {
        self.push(self.masks.op([op::S_XOR_B32, op::S_XOR_B64], &[self.masks.exec()], &[self.masks.exec(), remaining]));
        self.branch(op::S_CBRANCH_EXECNZ, self.block);
        self.continue_at_depth(self.func.blocks[self.block].loop_depth - 1);
        self.push(self.masks.op(masks::MOVE, &[self.masks.exec()], &[all]).flagged(Flags::ENTERS));
    }

    fn both(&mut self, a: Operand, b: Operand) -> Operand {
        let result = self.new_mask();
        self.push(self.masks.op([op::S_AND_B32, op::S_AND_B64], std::slice::from_ref(&result), &[a, b]));
        result
    }

    fn continue_at_depth(&mut self, loop_depth: u8) {
        let next = self.func.blocks.push(BlockData { loop_depth, ..BlockData::default() });
        self.branch(op::S_BRANCH, next);
        self.func.order.push(next);
        self.block = next;
    }

    fn branch(&mut self, op: Op, target: Block) {
        self.push(Inst::real(op, &[], &[Word::Label(target).into()]).flagged(Flags::EFFECT));
        self.func.blocks[self.block].logical_successors.push(target);
    }

    fn new_mask(&mut self) -> Operand {
        self.masks.new_mask(self.func, self.served.origin)
    }

    fn push(&mut self, inst: Inst) {
        let id = self.func.insts.push(inst.serving(&self.served));
        self.func.blocks[self.block].insts.push(id);
    }
}

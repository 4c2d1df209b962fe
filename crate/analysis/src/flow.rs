//! A function's control-flow graph, as the wave follows it.

use std::ops::Range;

use gfxc_isa::{Reg, Traits, op};
use smallvec::SmallVec;

use crate::instruction::Instruction;

const RETURN_ADDRESS: Reg = Reg::sgpr(30, 2);
/// A long branch computes its target within so many instructions before it, with the waits that hazards need.
const LONG_BRANCH_REACH: usize = 10;

/// How a block leaves the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    End,
    Return,
    TailCall,
}

pub struct Block {
    pub instructions: Range<usize>,
    pub successors: SmallVec<[usize; 2]>,
    pub predecessors: SmallVec<[usize; 2]>,
    pub exit: Option<Exit>,
}

/// Blocks are in the order of the listing, and the first is the entry.
pub struct Flow {
    pub blocks: Vec<Block>,
    /// For each instruction.
    pub block_of: Vec<usize>,
}

/// What an instruction that ends a block does next.
struct Transfer {
    /// An offset in the section.
    target: Option<usize>,
    falls_through: bool,
    exit: Option<Exit>,
}

impl Flow {
    pub(crate) fn new(code: &[Instruction]) -> Flow {
        let transfers: Vec<Option<Transfer>> = (0..code.len()).map(|at| transfer(code, at)).collect();
        let index_of =
            |offset: usize| Some(code.partition_point(|own| own.offset < offset)).filter(|&at| at < code.len());
        let target_of =
            |at: usize| transfers[at].as_ref()?.target.filter(|&to| to >= code[0].offset).and_then(index_of);
        let mut starts_block = vec![false; code.len() + 1];
        for at in (0..code.len()).filter(|&at| transfers[at].is_some()) {
            target_of(at).into_iter().chain([at + 1]).for_each(|start| starts_block[start] = true);
        }
        let mut flow = Flow { blocks: Vec::new(), block_of: Vec::new() };
        for (at, &is_start) in starts_block[..code.len()].iter().enumerate() {
            match flow.blocks.last_mut().filter(|_| !is_start) {
                Some(block) => block.instructions.end = at + 1,
                None => {
                    let (successors, predecessors) = Default::default();
                    flow.blocks.push(Block { instructions: at..at + 1, successors, predecessors, exit: None });
                }
            }
            flow.block_of.push(flow.blocks.len() - 1);
        }
        for index in 0..flow.blocks.len() {
            let last = flow.blocks[index].instructions.end - 1;
            let falls_through = last + 1 < code.len() && transfers[last].as_ref().is_none_or(|own| own.falls_through);
            flow.blocks[index].exit = transfers[last].as_ref().and_then(|own| own.exit);
            for next in falls_through.then_some(last + 1).into_iter().chain(target_of(last)) {
                let next = flow.block_of[next];
                if !flow.blocks[index].successors.contains(&next) {
                    flow.blocks[index].successors.push(next);
                    flow.blocks[next].predecessors.push(index);
                }
            }
        }
        flow
    }

    pub fn edges(&self) -> Vec<Vec<usize>> {
        self.blocks.iter().map(|block| block.successors.to_vec()).collect()
    }

    /// The instructions that can run just before this one.
    pub fn predecessors(&self, at: usize) -> impl Iterator<Item = usize> + '_ {
        let block = &self.blocks[self.block_of[at]];
        let is_first = at == block.instructions.start;
        let ends =
            block.predecessors.iter().take_while(move |_| is_first).map(|&own| self.blocks[own].instructions.end);
        ends.chain((!is_first).then_some(at)).map(|end| end - 1)
    }

    /// The instruction that this one may jump to, if it ends a block.
    pub fn jump_target(&self, at: usize) -> Option<usize> {
        let block = Some(&self.blocks[self.block_of[at]]).filter(|block| block.instructions.end == at + 1)?;
        block.successors.last().map(|&next| self.blocks[next].instructions.start)
    }

    pub(crate) fn has_exit(&self, exit: Exit) -> bool {
        self.blocks.iter().any(|block| block.exit == Some(exit))
    }
}

fn transfer(code: &[Instruction], at: usize) -> Option<Transfer> {
    let (own, leave) = (&code[at], |exit| Some(Transfer { target: None, falls_through: false, exit: Some(exit) }));
    match own.inst.op {
        op::S_CALL_B64 => None,
        op::S_SETPC_B64 => {
            match long_branch_target(&code[at.saturating_sub(LONG_BRANCH_REACH)..at], *own.reads.first()?) {
                Some(target) => Some(Transfer { target: Some(target), falls_through: false, exit: None }),
                None if own.reads[0] == RETURN_ADDRESS => leave(Exit::Return),
                None => leave(Exit::TailCall),
            }
        }
        op::S_ADD_PC_I64 => {
            let distance =
                own.constant().filter(|_| own.symbol().is_none()).and_then(|bits| (bits as i64).try_into().ok());
            match distance.and_then(|distance| (own.offset + own.size).checked_add_signed(distance)) {
                Some(target) => Some(Transfer { target: Some(target), falls_through: false, exit: None }),
                None => leave(Exit::TailCall),
            }
        }
        other if other.is(Traits::BRANCH) => {
            let target = (own.offset + 4).checked_add_signed(4 * isize::from(own.constant()? as i16));
            Some(Transfer { target, falls_through: other != op::S_BRANCH, exit: None })
        }
        other if other == op::S_CODE_END || other.name().starts_with("s_endpgm") => leave(Exit::End),
        _ => None,
    }
}

fn long_branch_target(before: &[Instruction], pair: Reg) -> Option<usize> {
    let last = |wanted| {
        before.iter().rfind(|own| own.inst.op == wanted && own.writes.first().is_some_and(|to| to.index == pair.index))
    };
    let pc = last(op::S_GETPC_B64).map(|own| own.offset + own.size)?;
    let (sum, sign) = last(op::S_ADD_U32)
        .or(last(op::S_ADD_NC_U64))
        .map(|own| (own, 1))
        .or(last(op::S_SUB_U32).map(|own| (own, -1)))?;
    sum.symbol().is_none().then_some(())?;
    pc.checked_add_signed((sum.constant()? as i32 as isize).checked_mul(sign)?)
}

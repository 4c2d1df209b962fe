//! Loops that run an instruction once for each different value of an operand that must be in SGPRs.

use gfxc_ir::{IntPred, Value};
use gfxc_isa::op;

use super::Selector;
use super::exec::AND_SAVE;
use crate::isel::build::{Builder, Logic};
use crate::mir::{Block, Flags, Word, Words};

const EXEC: Word = Builder::EXEC;

impl Selector<'_> {
    /// Runs `body` with each of `operands` in SGPRs: once, or once for each different value among the lanes.
    pub(super) fn with_scalars<T>(
        &mut self,
        operands: &[(Words, bool)],
        body: impl FnOnce(&mut Self, &[Words]) -> T,
    ) -> T {
        let mut scalars: Vec<Words> = Vec::new();
        for (words, is_uniform) in operands {
            scalars.push(if *is_uniform { self.b.as_scalars(words) } else { words.clone() });
        }
        let waterfall =
            scalars.iter().any(|words| !self.b.all_scalar(words)).then(|| self.open_waterfall(&mut scalars));
        let result = body(self, &scalars);
        if let Some(waterfall) = waterfall {
            self.close_waterfall(waterfall);
        }
        result
    }

    fn open_waterfall(&mut self, operands: &mut [Words]) -> Waterfall {
        let all = self.b.active_lanes(Word::ONES);
        let head = self.b.continue_in_new_block();
        self.b.func.blocks[head].loop_depth += 1;
        let scope_end = std::mem::take(&mut self.b.scope.1);
        let mut same = Word::ONES;
        for words in operands.iter_mut().filter(|words| words.iter().any(|word| word.var().is_some())) {
            let first = self.b.as_scalars(words);
            for (mine, first) in words.chunks(2).zip(first.chunks(2)).filter(|(mine, first)| mine != first) {
                let equal = self.b.compare_wide(IntPred::Eq, first, mine);
                same = self.b.mask_logic(Logic::And, same, equal);
            }
            *words = first;
        }
        Waterfall { head, all, remaining: self.save_exec(AND_SAVE, same), scope_end }
    }

    fn close_waterfall(&mut self, waterfall: Waterfall) {
        self.b.mask_op_into(EXEC, [op::S_XOR_B32, op::S_XOR_B64], &[EXEC, waterfall.remaining]);
        self.b.branch(op::S_CBRANCH_EXECNZ, waterfall.head);
        self.b.func.blocks[self.b.block].logical_successors.push(waterfall.head);
        let after = self.b.continue_in_new_block();
        self.b.func.blocks[after].loop_depth -= 1;
        self.b.assign_mask(EXEC, waterfall.all);
        self.b.flag_last(Flags::ENTERS);
        self.b.scope.1 = waterfall.scope_end;
    }

    /// An argument for [`Selector::with_scalars`].
    pub(super) fn scalar_operand(&mut self, value: Value) -> (Words, bool) {
        (self.words(value), self.is_uniform(value))
    }
}

struct Waterfall {
    head: Block,
    all: Word,
    remaining: Word,
    scope_end: usize,
}

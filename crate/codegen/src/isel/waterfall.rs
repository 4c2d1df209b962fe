//! Operands that must be in SGPRs, but may differ between lanes.

use gfxc_ir::Value;

use super::Selector;
use crate::mir::{Bank, Flags, Inst, Opcode, Operand, Words};

impl Selector<'_> {
    /// Runs `body` with each of `operands` in SGPRs: once, or once for each different value among the lanes.
    pub(super) fn with_scalars<T>(
        &mut self,
        operands: &[(Words, bool)],
        body: impl FnOnce(&mut Self, &[Words]) -> T,
    ) -> T {
        let mut scalars: Vec<Words> = Vec::new();
        let (mut firsts, mut varying): (Vec<Operand>, Vec<Operand>) = (Vec::new(), Vec::new());
        for (words, is_uniform) in operands {
            let mut words = if *is_uniform { self.b.as_scalars(words) } else { words.clone() };
            let vectors: Words = words.iter().copied().filter(|&word| self.b.func.is_vector(word)).collect();
            if !vectors.is_empty() {
                let first = self.b.new_words(Bank::Scalar, vectors.len());
                let replaced = words.iter_mut().filter(|word| self.b.func.is_vector(**word));
                replaced.zip(&first).for_each(|(word, &scalar)| *word = scalar);
                firsts.push(first.into());
                varying.push(vectors.into());
            }
            scalars.push(words);
        }
        if varying.is_empty() {
            return body(self, &scalars);
        }
        self.b.push(Inst::new(Opcode::Waterfall, &firsts, &varying).flagged(Flags::EFFECT));
        // A scalar that is computed inside holds for only some of the lanes, so nothing later may reuse it.
        let scope_end = std::mem::take(&mut self.b.scope.1);
        let result = body(self, &scalars);
        self.b.scope.1 = scope_end;
        self.b.push(Inst::new(Opcode::EndWaterfall, &[], &[]).flagged(Flags::EFFECT));
        result
    }

    /// An argument for [`Selector::with_scalars`].
    pub(super) fn scalar_operand(&mut self, value: Value) -> (Words, bool) {
        (self.words(value), self.is_uniform(value))
    }
}

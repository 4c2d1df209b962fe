//! Makes a failing program as small as deleting statements and edges can.

use super::{Exit, RandomProgram};

struct Shrinker<'a> {
    best: RandomProgram,
    text: String,
    still_fails: &'a mut dyn FnMut(&str) -> bool,
}

impl RandomProgram {
    /// A smaller program whose text `still_fails`.
    pub fn shrink(&self, still_fails: &mut dyn FnMut(&str) -> bool) -> Self {
        let mut shrinker = Shrinker { best: self.clone(), text: self.to_string(), still_fails };
        loop {
            let before = shrinker.text.len();
            for function in 0..self.functions.len() {
                shrinker.remove_edges(function);
                shrinker.remove_statements(function);
                shrinker.attempt(|program| program.functions[function].attributes.retain(|word| word == "noinline"));
                shrinker.skip_empty_blocks(function);
            }
            if shrinker.text.len() >= before {
                return shrinker.best;
            }
        }
    }
}

impl Shrinker<'_> {
    fn attempt(&mut self, change: impl FnOnce(&mut RandomProgram)) -> bool {
        let mut candidate = self.best.clone();
        change(&mut candidate);
        let text = candidate.to_string();
        let is_kept = text == self.text || (self.still_fails)(&text);
        if is_kept {
            (self.best, self.text) = (candidate, text);
        }
        is_kept
    }

    fn remove_edges(&mut self, function: usize) {
        for block in 0..self.best.functions[function].blocks.len() {
            let mut targets = self.best.functions[function].blocks[block].exit.targets().to_vec();
            targets.sort_unstable();
            if targets.len() > 1 {
                // The furthest target skips the most code, and a backward one alone would loop for ever.
                let mut forward = targets.into_iter().rev().filter(|&target| target > block);
                forward
                    .any(|to| self.attempt(|program| program.functions[function].blocks[block].exit = Exit::Jump(to)));
            }
        }
    }

    fn remove_statements(&mut self, function: usize) {
        for block in (0..self.best.functions[function].blocks.len()).rev() {
            for chunk in [usize::MAX, 8, 1] {
                let mut end = self.best.functions[function].blocks[block].statements.len();
                while end > 0 {
                    let start = end.saturating_sub(chunk);
                    self.attempt(|program| {
                        drop(program.functions[function].blocks[block].statements.drain(start..end))
                    });
                    end = start;
                }
            }
        }
    }

    fn skip_empty_blocks(&mut self, function: usize) {
        for skipped in 1..self.best.functions[function].blocks.len() {
            let block = &self.best.functions[function].blocks[skipped];
            let (Exit::Jump(next), true) = (block.exit.clone(), block.statements.is_empty()) else { continue };
            self.attempt(|program| {
                for block in &mut program.functions[function].blocks {
                    let targets = match &mut block.exit {
                        Exit::Jump(target) => std::slice::from_mut(target),
                        Exit::Branch(_, targets) => targets,
                        Exit::Switch(_, targets) => &mut targets[..],
                        Exit::Return => &mut [],
                    };
                    targets.iter_mut().filter(|target| **target == skipped).for_each(|target| *target = next);
                }
            });
        }
    }
}

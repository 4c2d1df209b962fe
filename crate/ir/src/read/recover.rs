//! Finds more errors in a function after its first, so that one run reports them all.

use super::Reader;
use super::lexer::{Kind, end_of_line};
use super::unfinished::starts_instruction;
use crate::limit;

impl Reader<'_> {
    /// Reads each line up to `end` that surely starts an instruction. The body is thrown away afterwards, so a value
    /// whose definition failed only counts as not yet defined.
    #[cold]
    pub(super) fn report_later_errors(&mut self, end: u32) {
        let mut from = self.last_end;
        while self.errors < limit::ERRORS {
            self.seek(end_of_line(self.text, from as usize) as u32);
            let start = self.token.span;
            if start.start >= end || self.token.kind == Kind::End {
                return;
            }
            let is_named = self.token.kind == Kind::Local && self.peek().kind == Kind::Punct(b'=');
            if is_named || starts_instruction(self.word()) {
                (self.depth, self.type_depth) = (0, 0);
                let block = self.start_spare_block();
                if let Err(diagnostic) = self.statement(block) {
                    self.report(*diagnostic);
                }
            }
            from = self.last_end.max(start.end);
        }
    }
}

//! Moves spans along when the text before them grows or shrinks.

use crate::{Module, Span};

/// An edit to the text. What stood from `old_end` on now stands from `new_end` on.
#[derive(Clone, Copy, Debug)]
pub struct Shift {
    pub old_end: u32,
    pub new_end: u32,
}

impl Shift {
    pub fn place(self, place: &mut u32) {
        if *place >= self.old_end {
            *place = *place - self.old_end + self.new_end;
        }
    }

    pub fn span(self, span: &mut Span) {
        self.place(&mut span.start);
        self.place(&mut span.end);
    }

    pub fn module(self, module: &mut Module) {
        self.span(&mut module.triple_span);
        self.span(&mut module.asm_span);
        module.variables.values_mut().for_each(|variable| self.span(&mut variable.global.span));
        module.aliases.values_mut().for_each(|alias| self.span(&mut alias.global.span));
        for function in module.functions.values_mut() {
            self.span(&mut function.global.span);
            if let Some(body) = &mut function.body {
                body.values.values_mut().for_each(|inst| self.span(&mut inst.span));
                body.blocks.values_mut().for_each(|block| self.span(&mut block.span));
            }
        }
    }
}

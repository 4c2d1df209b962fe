//! A breach of a rule, as it is told to people.

use std::fmt;

use crate::machine::step::Code;
use crate::rules::{Breach, Rule};

/// An instruction, and where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub address: u64,
    /// Such as `main+0x1c`.
    pub place: String,
    pub instruction: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub rule: &'static Rule,
    /// What the instruction `at` does wrong.
    pub what: String,
    pub at: Site,
    /// The instruction that opened the hazard, unless it takes only one or lies in a caller.
    pub first: Option<Site>,
}

impl Site {
    pub(crate) fn new(code: &mut Code, address: u64) -> Self {
        let mut instruction = String::new();
        if let Ok(step) = code.at(address) {
            gfxc_isa::print(&step.inst, &code.target, &|_, _| {}, &mut instruction);
        }
        Self { address, place: code.program.describe(address), instruction }
    }
}

impl Finding {
    pub(crate) fn new(code: &mut Code, Breach { rule, first, at, what }: Breach) -> Self {
        Self { rule, what, at: Site::new(code, at), first: first.map(|first| Site::new(code, first)) }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.instruction.as_str() {
            "" => out.write_str(&self.place),
            instruction => write!(out, "`{instruction}` at {}", self.place),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: {} ({}", self.at, self.what, self.rule.name)?;
        self.first.iter().try_for_each(|first| write!(out, ", after {first}"))?;
        out.write_str(")")
    }
}

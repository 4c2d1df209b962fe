//! Internal to gfxc: the judges of its code. A strict machine simulator, an IR interpreter, a checker that holds one
//! against the other, a static lint, and random programs to feed them.
//!
//! This crate must not depend on the optimiser or the code generator, nor share logic with them: it judges them. It
//! does no I/O.

mod check;
mod float;
mod hardware;
mod interpreter;
mod launch;
mod layout;
mod lint;
mod machine;
mod pages;
mod profile;
mod program;
mod random;
mod rng;
mod rules;
mod run;
mod runtime;

use std::fmt;

pub use check::{
    Checked, Coverage, Effort, Progress, Verdict, blame, check, check_launch, check_with_progress, checkable,
};
pub use launch::Launch;
pub use lint::{Finding, Linted, Site, lint};
pub use machine::watch::{Activation, Moment, Snapshot, Watcher};
pub use machine::wave::Word;
pub use profile::{Memory, Profile, Sample, Touch, Traffic};
pub use program::Program;
pub use random::{Abilities, EntryKind, RandomProgram};
pub use rules::{RULES, Rule};
pub use run::{Numbers, Output, run, run_watched};

/// Why a run did not finish.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The program broke a rule of the hardware, or of the IR.
    Fault(String),
    /// We cannot tell what would happen, and do not guess.
    NotModelled(String),
}

impl Stop {
    /// Names a load that got an old value from a cache, as that may be what led to the fault.
    fn with_suspect(self, findings: &[Finding]) -> Self {
        match (self, findings.iter().find(|finding| !finding.rule.is_erratum)) {
            (Self::Fault(what), Some(suspect)) => Self::Fault(format!("{what}; before that, {suspect}")),
            (stop, _) => stop,
        }
    }

    fn at(self, place: &dyn fmt::Display) -> Self {
        match self {
            Self::Fault(what) => Self::Fault(format!("{place}: {what}")),
            Self::NotModelled(what) => Self::NotModelled(format!("{place}: {what}")),
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (Self::Fault(what) | Self::NotModelled(what)) = self;
        out.write_str(what)
    }
}

impl std::error::Error for Stop {}

//! The rules that the hardware leaves to the compiler: waiting for memory, and keeping hazardous pairs apart.
//!
//! They know nothing of how a compiler satisfies them. A [`Tracker`] is shown instructions one by one, and holds a set
//! of facts, such as "this load is in flight". The simulator shows it those that a wave executes. `lint` shows it every
//! path, and unites the sets where paths meet; that is exact, as each fact lives and dies on its own.

pub(crate) mod catalogue;
mod chip;
mod coexecution;
mod counters;
mod dependencies;
mod instruction;
mod matrix;
mod scalar_writes;
mod sequences;
mod sources;
mod wait_states;
mod waits;

use std::rc::Rc;

use gfxc_isa::Reg;

use crate::machine::step::Step;
pub use catalogue::{RULES, Rule};
pub(crate) use chip::Chip;
pub(crate) use instruction::check_instruction;
pub(crate) use waits::{Footprint, Waits};

/// One breach of a rule. Instructions are given by their addresses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breach {
    pub rule: &'static Rule,
    /// The instruction that opened the hazard, unless it takes only one or lies in a caller.
    pub first: Option<u64>,
    pub at: u64,
    /// What the instruction at `at` does wrong.
    pub what: String,
}

impl Breach {
    pub(crate) fn new(rule: &'static Rule, first: Option<u64>, step: &Step, what: impl Into<String>) -> Self {
        Self { rule, first, at: step.address, what: what.into() }
    }
}

/// Adds the breaches that are new to `known`. One of each rule at an instruction is enough.
pub(crate) fn collect(known: &mut Vec<Breach>, breaches: impl IntoIterator<Item = Breach>) {
    for breach in breaches {
        let key = |breach: &Breach| (breach.at, breach.rule.name);
        if let Err(place) = known.binary_search_by_key(&key(&breach), key) {
            known.insert(place, breach);
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Tracker {
    pub waits: Waits,
    recent: wait_states::Recent,
    open: dependencies::Open,
    scalar_writes: scalar_writes::ScalarWrites,
    coexecution: coexecution::Running,
    sequences: sequences::Open,
    sources: sources::InUse,
}

impl Tracker {
    /// At the first instruction of a kernel or shader.
    pub fn at_launch(address: u64, chip: &Chip) -> Self {
        let mut tracker = Self::default();
        tracker.open.start_wave(address, chip);
        tracker.sequences.start_wave(chip);
        tracker.sources.start_wave(chip);
        tracker
    }

    /// Assumes the worst of a caller that we have not seen.
    pub fn at_call(chip: &Chip) -> Self {
        let mut tracker = Self::after_call(chip);
        tracker.waits.assume_loading(Reg::vgpr(0, 32), chip);
        tracker
    }

    /// Assumes that a callee which we have not seen kept the rules.
    pub fn after_call(chip: &Chip) -> Self {
        let mut tracker = Self::default();
        tracker.scalar_writes.assume_all_read(chip);
        tracker
    }

    /// The hazards of an instruction as it is encoded. [`Waits`] looks at the registers that it really uses.
    pub fn observe_hazards(&mut self, step: &Rc<Step>, chip: &Chip, out: &mut Vec<Breach>) {
        self.recent.observe(step, chip, out);
        if chip.gfx() >= 10 {
            self.open.observe(step, chip, out);
            self.scalar_writes.observe(step, chip, out);
        }
        if chip.gfx() >= 12 {
            self.sources.observe(step, chip, out);
        }
        if chip.is_12_5 {
            self.coexecution.observe(step, chip, out);
            self.sequences.observe(step, out);
        }
    }

    /// At a call or return whose other side we will not see.
    pub fn check_leaving(&self, step: &Step, chip: &Chip, out: &mut Vec<Breach>) {
        self.scalar_writes.check_leaving(step, chip, out);
    }

    /// Adds the facts of another path, and tells whether any was new.
    pub fn unite(&mut self, other: &Self) -> bool {
        self.waits.unite(&other.waits)
            | self.recent.unite(&other.recent)
            | self.open.unite(&other.open)
            | self.scalar_writes.unite(&other.scalar_writes)
            | self.coexecution.unite(&other.coexecution)
            | self.sequences.unite(&other.sequences)
            | self.sources.unite(&other.sources)
    }
}

/// Adds each of `others` that no fact `covers`, in place of those that it covers itself.
fn unite<Fact: Clone>(facts: &mut Vec<Fact>, others: &[Fact], covers: impl Fn(&Fact, &Fact) -> bool) -> bool {
    let mut has_grown = false;
    for other in others {
        if !facts.iter().any(|fact| covers(fact, other)) {
            facts.retain(|fact| !covers(other, fact));
            facts.push(other.clone());
            has_grown = true;
        }
    }
    has_grown
}

pub(crate) fn spell(register: Reg) -> String {
    let mut name = String::new();
    gfxc_isa::print_register(register, &mut name);
    name
}

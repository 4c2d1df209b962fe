//! The rules that the hardware leaves to the compiler: waiting for memory, and keeping hazardous pairs apart.
//!
//! They watch the instructions that a wave really executes, and know nothing of how a compiler satisfies them.

mod dependencies;
mod wait_states;
mod waits;

use std::rc::Rc;

use gfxc_isa::{Generation, Target};

use super::step::Step;
use crate::Stop;
pub(crate) use waits::{Waits, spell};

#[derive(Default)]
pub(crate) struct Hazards {
    recent: wait_states::Recent,
    open: dependencies::Open,
}

impl Hazards {
    pub fn observe(&mut self, step: &Rc<Step>, target: &Target) -> Result<(), Stop> {
        self.recent.observe(step, target).map_err(Stop::Fault)?;
        if target.generation() < Generation::Gfx10 {
            return Ok(());
        }
        self.open.observe(step, target).map_err(|name| Stop::Fault(format!("the {name} hazard is not covered")))
    }

    /// Assumes the worst of a caller that we have not seen.
    pub fn enter_function(&mut self, target: &Target) {
        if target.generation() == Generation::Gfx12 {
            self.open.assume_all_sgprs_read();
        }
    }
}

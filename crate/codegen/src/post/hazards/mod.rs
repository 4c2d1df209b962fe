//! Covers the dependences that the hardware does not check, each under the name that it usually goes by.

mod coexecution;
mod entry;
mod export_priority;
mod gcn;
mod matrix;
mod names;
mod rdna;
#[cfg(test)]
mod tests;
mod wide_shift;

use gfxc_isa::{Features, Generation};

pub use names::{Cover, HAZARD_NAMES, Hazard};
pub use wide_shift::move_high_amounts;

use super::{Code, Options, overlap, scan};

pub fn cover(code: &mut Code, options: &Options) {
    let target = options.target;
    if target.has(Features::REQUIRED_EXPORT_PRIORITY) {
        export_priority::keep(code, options);
    }
    if target.has(Features::GFX1250_INSTS) && options.is_entry {
        entry::begin(code);
    }
    code.blocks.iter_mut().flatten().zip(1..).for_each(|(line, number)| line.number = number);
    if target.generation() < Generation::Gfx10 || target.xnack.may_be_on() {
        scan::run(code, gcn::State::new(target));
    }
    if target.generation() >= Generation::Gfx10 {
        scan::run(code, rdna::State::new(target, options.is_entry));
    }
    if target.has(Features::GFX1250_INSTS) {
        scan::run(code, coexecution::State::new(target, options.is_entry));
    }
}

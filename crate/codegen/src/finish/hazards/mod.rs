//! Covers the dependences that the hardware does not check, each under the name that it usually goes by.

mod gcn;
mod matrix;
mod rdna;
#[cfg(test)]
mod tests;
mod wide_shift;

use gfxc_isa::{Features, Generation, Reg, op};

pub use gcn::wait_states_between;
pub use wide_shift::move_high_amounts;

use super::{Code, Line, Options, imm, scan};
use crate::mir::Reason;

pub fn cover(code: &mut Code, options: &Options) {
    let target = options.target;
    if target.has(Features::REQUIRED_EXPORT_PRIORITY) {
        lower_priority_after_exports(code);
    }
    if target.generation() < Generation::Gfx10 || target.xnack.may_be_on() {
        scan::run(code, gcn::State::new(target));
    }
    if target.generation() >= Generation::Gfx10 {
        scan::run(code, rdna::State::new(target, options.is_entry));
    }
}

fn overlap(a: &[Reg], b: &[Reg]) -> bool {
    a.iter().any(|a| b.iter().any(|b| a.overlaps(*b)))
}

/// RequiredExportPriority: the wave runs at priority 2, and steps aside after each run of exports.
fn lower_priority_after_exports(code: &mut Code) {
    let is_export = |line: &Line| line.inst.op == op::EXP;
    if !code.blocks.iter().flatten().any(is_export) {
        return;
    }
    for lines in &mut code.blocks {
        let mut old = std::mem::take(lines).into_iter().peekable();
        while let Some(line) = old.next() {
            let ends_run = is_export(&line) && !old.peek().is_some_and(is_export);
            let cure = |op, operands: &[_]| Line::new(op, operands, Reason::Hazard, line.origin);
            let (yielding, pause) = (cure(op::S_SETPRIO, &[imm(0)]), cure(op::S_NOP, &[imm(0)]));
            let (wait, resume) =
                (cure(op::S_WAITCNT_EXPCNT, &[Reg::NULL.into(), imm(0)]), cure(op::S_SETPRIO, &[imm(2)]));
            lines.push(line);
            match old.peek().map(|next| next.inst.op) {
                _ if !ends_run => {}
                Some(op::S_ENDPGM) => lines.extend([yielding, pause.clone(), pause]),
                _ => lines.extend([yielding, wait, pause.clone(), pause, resume]),
            }
        }
    }
    code.blocks[0].insert(0, Line::new(op::S_SETPRIO, &[imm(2)], Reason::Hazard, None));
}

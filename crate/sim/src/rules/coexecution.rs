//! On gfx12.5, matrix and transcendental instructions run beside the vector ALU, and nothing interlocks their registers.
//! Distances are counted in vector ALU instructions alone.

use std::rc::Rc;

use gfxc_isa::{Form, Reg, Traits, op};

use super::catalogue::*;
use super::{Breach, Chip, Rule, unite};
use crate::machine::step::Step;

/// The code of the four-bit format in a mixed product.
const FP4: u8 = 4;

/// Each with the number of vector ALU instructions since.
#[derive(Clone, Default)]
pub(super) struct Running(Vec<(Rc<Step>, u8)>);

impl Running {
    pub fn observe(&mut self, step: &Rc<Step>, chip: &Chip, out: &mut Vec<Breach>) {
        if matches!(step.inst.op, op::S_SWAPPC_B64 | op::S_SETPC_B64) {
            // llc does not follow these hazards across calls and returns, and our code has to mix with llc's.
            self.0.clear();
        }
        if !step.format.is_valu() {
            return;
        }
        self.0.retain_mut(|(first, passed)| {
            let need = if is_on_matrix_unit(first) {
                after_matrix(first, step, *passed, chip)
            } else {
                after_transcendental(first, step)
            };
            if let Some((rule, needed)) = need.filter(|&(_, needed)| *passed < needed) {
                let what = format!("it needs {needed} vector ALU instructions before it, but has {passed}");
                out.push(Breach::new(rule, Some(first.address), step, what));
            }
            *passed += 1;
            is_on_matrix_unit(first) && *passed <= slots(first, chip.is_1251)
        });
        if is_on_matrix_unit(step) || step.is(Traits::TRANS) {
            self.0.push((step.clone(), 0));
        }
    }

    pub fn unite(&mut self, other: &Self) -> bool {
        unite(&mut self.0, &other.0, |a, b| a.0.address == b.0.address && a.1 <= b.1)
    }
}

/// The products of `f32` and `f64` run on the vector ALU itself.
fn is_on_matrix_unit(step: &Step) -> bool {
    step.is(Traits::WMMA) && !step.inst.op.name().contains("16x16x4_")
}

/// How many vector ALU instructions can run beside a product.
fn slots(product: &Step, is_1251: bool) -> u8 {
    let name = product.inst.op.name();
    let is_all_fp4 = name.ends_with("f8f6f4") && product.inst.mods.matrix_fmt == [FP4; 2];
    let (on_1250, on_1251) = match (name.contains("swmmac"), name.ends_with("iu8")) {
        (true, true) => (4, 16),
        (true, false) => (2, 8),
        (false, true) => (8, 16),
        _ if is_all_fp4 || name.contains("16x16x64") => (1, 8),
        _ if name.contains("16x16x32") => (4, 8),
        _ => (4, 16),
    };
    if is_1251 { on_1251 } else { on_1250 }
}

/// A, B, and the indices of a sparse product.
fn factors(product: &Step) -> Vec<Reg> {
    (0..2 + usize::from(product.is(Traits::READS_DST))).filter_map(|index| product.source(index)).collect()
}

fn after_matrix(first: &Step, then: &Step, passed: u8, chip: &Chip) -> Option<(&'static Rule, u8)> {
    let (clashes, is_known_to_llc) = if then.is(Traits::WMMA) {
        (is_on_matrix_unit(then) && first.writes_any(&factors(then)), true)
    } else {
        let touches =
            first.writes_any(&then.reads) || first.writes_any(&then.writes) || then.writes_any(&factors(first));
        let is_plain = !then.is(Traits::TRANS) && !matches!(then.inst.form, Form::Dual(_));
        (touches || then.writes_any(first.source(2).as_slice()), touches && is_plain)
    };
    let needed = |is_1251| slots(first, is_1251) + u8::from(then.is(Traits::WMMA));
    let rule = if is_known_to_llc && passed < needed(false) { &WMMA_COEXECUTION } else { &WMMA_COEXECUTION_LATER };
    clashes.then(|| (rule, needed(chip.is_1251)))
}

fn after_transcendental(first: &Step, then: &Step) -> Option<(&'static Rule, u8)> {
    let named = |step: &Step| step.inst.sources().iter().filter_map(|source| source.reg()).collect::<Vec<_>>();
    let is_dual = matches!(then.inst.form, Form::Dual(_));
    let results = &then.writes[..then.writes.len().min(1 + usize::from(is_dual))];
    let overwrites = results.iter().any(|result| result.is_vector() && first.reads_any(&[*result]));
    match (first.writes_any(&named(then)) || then.is(Traits::READS_DST) && first.writes_any(&then.reads), overwrites) {
        _ if then.is(Traits::TRANS) => None,
        (false, false) => None,
        (false, true) if is_dual => Some((&TRANS_COEXECUTION_VOPD, 1)),
        _ => Some((&TRANS_COEXECUTION, 1)),
    }
}

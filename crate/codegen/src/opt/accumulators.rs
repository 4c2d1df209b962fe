//! Moves MFMA's accumulators to AGPRs: always on gfx908, and with a unified file when the VGPRs alone would not do.
//!
//! An accumulator moves as a whole, with the phis that carry it, so it keeps its registers round a loop.
//!
//! Needs: SSA.
//! Leaves: operands in the wrong bank, for `legalize` to copy.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use gfxc_isa::{Features, Traits};

use crate::analysis::liveness::Liveness;
use crate::analysis::pressure::{self, Pressure};
use crate::mir::{Bank, DisjointSets, Function, Inst, Opcode, Var};

/// Tuples leave holes, so a function that comes this close to the limit is unlikely to fit.
const HOLES: i32 = 8;

fn is_mfma(inst: &Inst) -> bool {
    inst.op().is_some_and(|op| op.is(Traits::MFMA))
}

/// `vgprs` is the limit without AGPRs, and `agprs` how many of those there could be.
pub fn accumulate_in_agprs(func: &mut Function, vgprs: u16, agprs: u16) {
    let must = !func.target.has(Features::UNIFIED_VGPRS);
    if !func.target.has(Features::AGPRS) || !(must || agprs > 0) || !func.all_insts().any(is_mfma) {
        return;
    }
    let mut webs = find_webs(func);
    if !must {
        let live = Liveness::compute(func);
        if pressure::peak(func, &live, Bank::Vector) + HOLES <= vgprs.into() {
            return;
        }
        let mut taken =
            Pressure::new(&pressure::levels(&live, func.vars.keys().filter(|&var| func.vars[var].bank == Bank::Accum)));
        webs.retain(|_, web| {
            taken.try_add(&web.iter().flat_map(|&var| pressure::halves(&live, var)).collect::<Vec<_>>(), agprs.into())
        });
    }
    webs.values().flatten().for_each(|&var| func.vars[var].bank = Bank::Accum);
}

/// The results of MFMAs, with the phis that take them and the constants that start those, in sets that move together.
fn find_webs(func: &Function) -> BTreeMap<Var, Vec<Var>> {
    let mut is_member: SecondaryMap<Var, bool> = SecondaryMap::with_capacity(func.vars.len());
    let mut is_constant: SecondaryMap<Var, bool> = SecondaryMap::with_capacity(func.vars.len());
    let mut phis_taking: SecondaryMap<Var, Vec<Var>> = SecondaryMap::new();
    let mut work = Vec::new();
    for inst in func.all_insts() {
        let Some(result) = inst.def_vars().next().filter(|&var| func.vars[var].bank == Bank::Vector) else { continue };
        match inst.opcode {
            Opcode::Phi => inst.use_vars().for_each(|source| phis_taking[source].push(result)),
            Opcode::Copy => {
                is_constant[result] = inst.source(0).constant().is_some() && func.vars[result].pinned.is_none()
            }
            _ if is_mfma(inst) => work.extend(inst.def_vars()),
            _ => {}
        }
    }
    while let Some(var) = work.pop() {
        if !std::mem::replace(&mut is_member[var], true) {
            work.extend(&phis_taking[var]);
        }
    }

    let mut sets = DisjointSets::default();
    for inst in func.all_insts().filter(|inst| inst.opcode == Opcode::Phi || is_mfma(inst)) {
        let Some(result) = inst.def_vars().next().filter(|&var| is_member[var]) else { continue };
        let carried = inst.uses().filter(|source| inst.opcode == Opcode::Phi || source.tie.is_some());
        for var in carried.flat_map(|source| source.vars()).chain(inst.def_vars()) {
            is_member[var] |= is_constant[var];
            if is_member[var] {
                sets.union(result, var);
            }
        }
    }
    let mut webs: BTreeMap<Var, Vec<Var>> = BTreeMap::new();
    func.vars.keys().filter(|&var| is_member[var]).for_each(|var| webs.entry(sets.find(var)).or_default().push(var));
    webs
}

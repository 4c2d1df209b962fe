//! Loads two 16-bit values that are only packed together straight into the halves of one register.
//!
//! That halves the registers in flight, but the second load follows the first. So it pays only where there are many.
//!
//! Needs: SSA.
//! Leaves: the same.

use cranelift_entity::SecondaryMap;
use gfxc_isa::{Generation, Op, Target, op};

use super::combine::JOIN_LOW_HALVES;
use crate::mir::{DisjointSets, ExecMode, Function, Inst, InstId, Opcode, Operand, Var, Word};

const FEWEST_PAIRS: usize = 8;

/// A load, and those that write only the low and the high half.
const HALF_LOADS: [(Op, [Op; 2]); 3] = [
    (op::DS_READ_U16, [op::DS_READ_U16_D16, op::DS_READ_U16_D16_HI]),
    (op::GLOBAL_LOAD_USHORT, [op::GLOBAL_LOAD_SHORT_D16, op::GLOBAL_LOAD_SHORT_D16_HI]),
    (op::BUFFER_LOAD_USHORT, [op::BUFFER_LOAD_SHORT_D16, op::BUFFER_LOAD_SHORT_D16_HI]),
];

#[derive(Clone, Copy)]
struct Load {
    id: InstId,
    /// Its place in the layout.
    number: usize,
    halves: [Op; 2],
}

fn half_forms(inst: &Inst, target: &Target) -> Option<[Op; 2]> {
    let &(whole, halves) = HALF_LOADS.iter().find(|row| Some(row.0) == inst.op())?;
    // From gfx12 on the second would have to wait for memory to answer the first.
    let needs_round_trip = whole.format().is_vmem() && target.generation() >= Generation::Gfx12;
    let is_plain = inst.mode == ExecMode::Current && inst.operands.at(0).single().is_some() && !inst.mods.gds;
    (is_plain && !needs_round_trip && halves[0].exists(target)).then_some(halves)
}

pub fn load_into_halves(func: &mut Function) {
    // With ECC a load writes its whole register.
    if func.target.sramecc.may_be_on() || !func.all_insts().any(|inst| half_forms(inst, &func.target).is_some()) {
        return;
    }
    let mut counts: SecondaryMap<Var, u32> = SecondaryMap::new();
    func.all_insts().flat_map(Inst::use_vars).for_each(|var| counts[var] += 1);
    let (mut loads, mut number) = (SecondaryMap::<Var, Option<Load>>::new(), 0);
    let mut renamed = DisjointSets::default();
    for block in func.order.clone() {
        let (mut pairs, mut same_exec_since) = (Vec::new(), number);
        for &id in &func.blocks[block].insts {
            let inst = &func.insts[id];
            number += 1;
            if let Some((halves, result)) = half_forms(inst, &func.target).zip(inst.def_vars().next()) {
                loads[result] = (counts[result] == 1).then_some(Load { id, number, halves });
            } else if inst.op() == Some(op::V_PERM_B32) && inst.source(2) == Word::Const(JOIN_LOW_HALVES) {
                let load = |at: usize| loads[inst.source(at).var()?].filter(|load| load.number > same_exec_since);
                pairs.extend(
                    load(1).zip(load(0)).filter(|(low, high)| low.halves == high.halves).map(|pair| (id, pair)),
                );
            } else if inst.writes_exec() {
                same_exec_since = number;
            }
        }
        if pairs.len() < FEWEST_PAIRS {
            continue;
        }
        for &(join, (low, high)) in &pairs {
            func.insts[low.id].opcode = Opcode::Real(low.halves[0]);
            func.insts[high.id].opcode = Opcode::Real(high.halves[1]);
            let [first, second] = if low.number < high.number { [low.id, high.id] } else { [high.id, low.id] };
            let [other_half, both, joined] = [first, second, join].map(|id| func.insts[id].result());
            func.insts[second].operands.push(Operand::from(other_half).tied_to(0).hidden());
            both.var().zip(joined.var()).inspect(|&(both, joined)| renamed.union(both, joined));
        }
        let joins: rustc_hash::FxHashSet<InstId> = pairs.iter().map(|pair| pair.0).collect();
        func.blocks[block].insts.retain(|id| !joins.contains(id));
    }
    func.rename_vars(|var| renamed.find(var));
}

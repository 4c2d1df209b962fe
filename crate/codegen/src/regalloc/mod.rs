//! Register allocation: leave SSA, coalesce, and assign. A function that does not fit is spilled first.
//!
//! Needs: legal operands.
//! Leaves: a register or slot for each variable, and the copies that tuples and ties turned out to need.

mod assign;
mod attempts;
mod check;
mod coalesce;
mod leave_ssa;
mod matrix;
mod rewrite;
mod slots;
mod spill;
mod split;

use cranelift_entity::EntityRef;
use gfxc_isa::Features;

use crate::analysis::liveness::Liveness;
use crate::target::Budget;
use crate::target::register::file_size;
pub use check::check;
pub use leave_ssa::leave_ssa;
pub use spill::{Request, spill};

use crate::mir::{Bank, DisjointSets, Function, PhysReg, RegisterSet, Var, Word};
use assign::Assigner;
use attempts::Spilling;
use coalesce::Groups;

/// Code that may be too long for a branch's 16 bits needs a spare register pair.
const FAR_BRANCH_INSTRUCTIONS: usize = 4000;

#[derive(Default)]
pub struct Allocation {
    pub places: Vec<Option<PhysReg>>,
    pub used: RegisterSet,
    /// Registers that inputs, results and calls demand, or that calls destroy.
    pub pinned: RegisterSet,
    pub clobbered: RegisterSet,
    pub reserved: RegisterSet,
    /// The VGPRs whose lanes may hold scalars, and how many lanes spills take.
    pub lane_registers: Vec<PhysReg>,
    pub spill_lanes: usize,
    /// An SGPR pair for far frame offsets and far branches.
    pub spare_pair: Option<PhysReg>,
    /// A VGPR through which gfx908 copies AGPRs.
    pub spare_vgpr: Option<PhysReg>,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
}

/// Fails with the bank that ran out.
pub fn allocate(func: &mut Function, budget: &Budget) -> Result<Allocation, Bank> {
    let pinned = func.vars.values().filter_map(|data| data.pinned).collect();
    let mut allocation = Allocation { pinned, clobbered: func.all_clobbers(), ..Allocation::default() };
    let (mut spilling, mut empties_wide_loads) = (None::<Spilling>, false);
    loop {
        let live = Liveness::compute(func);
        let groups = coalesce::coalesce(func, &live, empties_wide_loads);
        let mut budget = reserve(func, budget, &mut allocation);
        let (bank, widest) = match try_to_assign(func, &live, &groups, &mut budget, &mut allocation) {
            Ok(cuts) => {
                rewrite::insert_copies(func, &live, &groups, cuts, &mut allocation.places);
                return Ok(allocation);
            }
            Err(failure) => failure,
        };
        let peak = spill::demand(func, &live, bank, &budget).into_iter().max().unwrap_or(0);
        if bank == Bank::Scalar && widest >= coalesce::WIDE_LOAD && !empties_wide_loads {
            empties_wide_loads = true;
            // If only the holes were in the way, that alone may do.
            if peak <= budget.available(bank) {
                continue;
            }
        }
        let spilling = spilling.get_or_insert_with(|| {
            merge_coalesced(func, &groups);
            Spilling::default()
        });
        // The spiller has a use for their memory.
        drop((live, groups));
        spilling.lower_limit(bank, budget.available(bank), peak, widest as i32).ok_or(bank)?;
        let homes = spilling.spill_after_failure_in(bank, func, &budget);
        (allocation.spilled_sgprs, allocation.spilled_vgprs) = (homes[0], homes[1] + homes[2]);
    }
}

/// Makes one variable of those that a copy joins in one register, so that they are spilled as one.
fn merge_coalesced(func: &mut Function, groups: &Groups) {
    let mut sets = DisjointSets::default();
    for block in func.order.clone() {
        let mut insts = std::mem::take(&mut func.blocks[block].insts);
        insts.retain(|&id| match func.insts[id].as_copy() {
            Some((Word::Var(to), Word::Var(from)))
                if groups.membership[to.index()] == groups.membership[from.index()] =>
            {
                sets.union(to, from);
                false
            }
            _ => true,
        });
        func.blocks[block].insts = insts;
    }
    func.rename_vars(|var| sets.find(var));
}

/// Sets aside what the frame and the later passes will need.
fn reserve(func: &mut Function, budget: &Budget, allocation: &mut Allocation) -> Budget {
    let mut budget = budget.clone();
    let slots = func.vars.values().filter(|data| data.bank == Bank::Stack).count() as u32;
    func.frame.uses_scratch |= slots > 0;
    budget.reserved = budget.reserved.union(func.frame.reserved_registers(&func.target));
    let taken = budget.reserved.union(budget.preserved).union(allocation.pinned);
    let own_length: usize = func.order.iter().map(|&block| func.blocks[block].insts.len()).sum();
    let asm_length: usize = func.inline_asm.iter().map(|asm| asm.text.lines().count()).sum();
    let is_long = own_length + asm_length > FAR_BRANCH_INSTRUCTIONS;
    if (is_long && func.order.len() > 1) || func.frame.may_be_far(4 * slots, &func.target) {
        let first_free = func.frame.first_free_sgpr.next_multiple_of(2);
        let mut pairs = (first_free..100).step_by(2).map(PhysReg::scalar);
        allocation.spare_pair = pairs.find(|pair| pair.run(2).all(|place| !taken.contains(place)));
        budget.reserved.extend(allocation.spare_pair.into_iter().flat_map(|pair| pair.run(2)));
    }
    let saves_agprs = || func.frame.is_whole_wave && func.frame.has_calls && func.target.has(Features::AGPRS);
    if !func.target.has(Features::UNIFIED_VGPRS) && (func.uses_agprs() || saves_agprs()) {
        allocation.spare_vgpr = (0..256).map(PhysReg::vector).find(|&place| !taken.contains(place));
        budget.reserved.extend(allocation.spare_vgpr);
    }
    allocation.reserved = budget.reserved;
    budget
}

/// Fails with a bank, and the width of a group that found no room there.
fn try_to_assign(
    func: &Function,
    live: &Liveness,
    groups: &Groups,
    budget: &mut Budget,
    allocation: &mut Allocation,
) -> Result<Vec<split::Cut>, (Bank, usize)> {
    let mut assigner = Assigner::new(func, live, groups);
    let assign = |assigner: &mut Assigner, bank: Bank, budget: &Budget| {
        assigner.assign(bank, budget).map_err(|width| (bank, width))
    };
    assign(&mut assigner, Bank::Scalar, budget)?;
    assign(&mut assigner, Bank::Lane, budget)?;
    let vars = || (0..groups.membership.len()).map(Var::new);
    allocation.spill_lanes = assigner.lanes;

    // The lane registers are set aside at the top, and move down once the others are known.
    let saves = assigner.used.union(allocation.clobbered).intersection(budget.preserved).of_bank(Bank::Scalar).count()
        + func.frame.most_pointer_saves(allocation.clobbered);
    let count = (allocation.spill_lanes + saves).div_ceil(func.target.wave_size.into());
    let unsuitable = allocation.pinned.union(allocation.clobbered).union(budget.reserved);
    let suitable = |index: u16| Some(PhysReg::vector(index)).filter(|&place| !unsuitable.contains(place));
    budget.reserved.extend((0..budget.limit(Bank::Vector)).rev().filter_map(suitable).take(count));
    for bank in [Bank::Vector, Bank::Accum, Bank::Stack] {
        assign(&mut assigner, bank, budget)?;
    }
    allocation.lane_registers = (0..file_size(&func.target, Bank::Vector) as u16)
        .filter_map(suitable)
        .filter(|&place| !assigner.used.contains(place))
        .take(count)
        .collect();
    if allocation.lane_registers.len() < count {
        return Err((Bank::Vector, 1));
    }
    allocation.used = assigner.used;
    allocation.places = vars().map(|var| assigner.place(var)).collect();
    Ok(assigner.cuts)
}

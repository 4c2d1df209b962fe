//! Spills again, and further, each time that assignment fails.

use cranelift_entity::PrimaryMap;

use super::coalesce::WIDE_LOAD;
use super::spill::{Request, spill};
use crate::mir::{Bank, Block, BlockData, Function, Inst, InstId, Var, VarData};
use crate::target::Budget;

/// The pressure that a bank is spilled to.
#[derive(Clone, Copy)]
struct Limit {
    registers: i32,
    failures: u32,
}

impl Limit {
    /// At first it is the registers that there are. But a variable keeps one register and tuples leave holes, so that
    /// may not be low enough. It then goes below the peak that failed, by half of the widest tuple that found no room.
    /// That step doubles at every second failure, which bounds the attempts.
    ///
    /// Where most values must leave the registers, a few more hardly count, and the first attempts are passed over.
    fn after_failure(last: Option<Limit>, available: i32, peak: i32, widest: i32) -> Option<Limit> {
        let first = match peak > 2 * available {
            true => Limit { registers: available, failures: 2 },
            false => Limit { registers: i32::MAX, failures: 0 },
        };
        let Limit { registers, failures } = last.unwrap_or(first);
        let step = (widest / 2).clamp(1, 4) << (failures / 2);
        let lowered = available.min(peak.min(registers) - step).max(0);
        (last.is_none() || registers > 0).then_some(Limit { registers: lowered, failures: failures + 1 })
    }
}

type Snapshot = (PrimaryMap<Var, VarData>, PrimaryMap<InstId, Inst>, PrimaryMap<Block, BlockData>);

/// Takes the snapshot, or if there is one goes back to it.
fn start_from(snapshot: &mut Option<Snapshot>, func: &mut Function) {
    match snapshot {
        Some(snapshot) => {
            // The copy can then take the memory of what it replaces.
            func.insts = PrimaryMap::new();
            (func.vars, func.insts, func.blocks) = snapshot.clone();
        }
        None => *snapshot = Some((func.vars.clone(), func.insts.clone(), func.blocks.clone())),
    }
}

/// The spilling of a bank always starts from the same function, so that no value is stored twice.
#[derive(Default)]
pub struct Spilling {
    limits: [Option<Limit>; 3],
    /// How many values of each bank have a home.
    homes: [u32; 3],
    unspilled: Option<Snapshot>,
    with_scalars_spilled: Option<Snapshot>,
}

impl Spilling {
    /// Nothing if it can go no lower.
    pub fn lower_limit(&mut self, bank: Bank, available: i32, peak: i32, widest: i32) -> Option<()> {
        let limit = self.limits.get_mut(bank as usize)?;
        // Pairs of SGPRs are aligned, and leave as many holes as wide tuples of the others.
        let widest = if bank == Bank::Scalar { widest.max(WIDE_LOAD as i32) } else { widest };
        *limit = Some(Limit::after_failure(*limit, available, peak, widest)?);
        Some(())
    }

    /// Returns how many values of each bank have a home.
    pub fn spill_after_failure_in(&mut self, bank: Bank, func: &mut Function, budget: &Budget) -> [u32; 3] {
        let [scalars, vectors, accumulators] = self.limits.map(|limit| limit.is_some());
        if bank == Bank::Scalar || !scalars {
            start_from(&mut self.unspilled, func);
            self.spill(Bank::Scalar, func, budget);
            self.with_scalars_spilled = None;
        }
        if scalars && (vectors || accumulators) {
            start_from(&mut self.with_scalars_spilled, func);
        }
        self.spill(Bank::Vector, func, budget);
        self.spill(Bank::Accum, func, budget);
        // A value that is made again wherever it is needed may have no use for its first definition.
        crate::opt::remove_dead_code(func);
        self.homes
    }

    fn spill(&mut self, bank: Bank, func: &mut Function, budget: &Budget) {
        let registers = |bank: Bank| self.limits[bank as usize].map(|limit| limit.registers);
        let agpr_limit = registers(Bank::Accum).unwrap_or(budget.available(Bank::Accum));
        if let Some(limit) = registers(bank) {
            self.homes[bank as usize] = spill(func, &Request { bank, budget, limit, agpr_limit }) as u32;
        }
    }
}

//! Where a spilled value is kept, and where it is stored.
//!
//! A value is stored either wherever it is evicted or wherever it is defined, whichever runs less often. One that a
//! single instruction makes from constants is made again instead. The most used homes of VGPRs are AGPRs.

use std::cmp::Reverse;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use gfxc_ir::SharedSort;
use gfxc_isa::Traits;
use smallvec::SmallVec;

use crate::analysis::liveness::Liveness;
use crate::analysis::pressure::{self, Pressure};
use crate::mir::{Bank, Flags, Function, Inst, InstId, Opcode, Reason, Var, Word};

/// An instruction's number, and the variable that holds the value there.
type Site = (u32, Var);

#[derive(Clone, Default)]
struct Value {
    definition_numbers: SmallVec<[u32; 4]>,
    /// Its only definition, if that can be repeated anywhere.
    recipe: Option<InstId>,
    definitions: SmallVec<[Site; 2]>,
    evictions: SmallVec<[Site; 2]>,
    /// It is evicted where a store would miss some of its lanes.
    needs_early_store: bool,
    reloads: SmallVec<[Site; 2]>,
}

pub struct Transfers {
    bank: Bank,
    values: SecondaryMap<Var, Value>,
}

/// Where new instructions go, beside the one whose number they have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    StoreBefore,
    Reload,
    StoreAfter,
}

fn is_repeatable(inst: &Inst) -> bool {
    let state = Traits::READS_SCC
        | Traits::WRITES_SCC
        | Traits::READS_EXEC
        | Traits::READS_DST
        | Traits::READS_M0
        | Traits::READS_VCC;
    let is_pure = match inst.opcode {
        Opcode::Real(op) => (op.format().is_valu() || op.format().is_salu()) && !op.is(state),
        opcode => matches!(opcode, Opcode::Copy | Opcode::Undefined),
    };
    let is_constant = |word: &Word| matches!(word, Word::Const(_) | Word::Symbol(_) | Word::Undef);
    is_pure
        && matches!(inst.defs(), [only] if only.words.len() == 1)
        && !inst.flags.intersects(Flags::EFFECT | Flags::CONVERGENT)
        && inst.uses().iter().all(|source| source.words.iter().all(is_constant))
}

/// About how often these instructions run.
fn frequency(func: &Function, live: &Liveness, sites: &[Site]) -> u64 {
    sites.iter().map(|&(number, _)| 1 << (3 * func.blocks[live.numbered[number as usize].1].loop_depth.min(12))).sum()
}

impl Transfers {
    pub fn new(func: &Function, live: &Liveness, bank: Bank) -> Transfers {
        let mut values: SecondaryMap<Var, Value> = SecondaryMap::new();
        values.resize(func.vars.len());
        for (number, &(id, _)) in live.numbered.iter().enumerate() {
            for var in func.insts[id].def_vars().filter(|&var| func.vars[var].bank == bank) {
                let value = &mut values[var];
                value.recipe = (value.definition_numbers.is_empty() && is_repeatable(&func.insts[id])).then_some(id);
                value.definition_numbers.push(number as u32);
            }
        }
        Transfers { bank, values }
    }

    pub fn is_rematerialised(&self, var: Var) -> bool {
        self.values[var].recipe.is_some()
    }

    pub fn is_defined_in(&self, var: Var, numbers: &Range<usize>) -> bool {
        self.values[var].definition_numbers.iter().any(|&number| numbers.contains(&(number as usize)))
    }

    pub fn note_definition(&mut self, var: Var, name: Var, number: usize) {
        self.values[var].definitions.push((number as u32, name));
    }

    pub fn note_eviction(&mut self, var: Var, name: Var, number: usize, has_other_lanes: bool) {
        self.values[var].evictions.push((number as u32, name));
        self.values[var].needs_early_store |= has_other_lanes;
    }

    pub fn note_reload(&mut self, var: Var, name: Var, number: usize) {
        self.values[var].reloads.push((number as u32, name));
    }

    /// Writes the stores and reloads into the function, and returns how many values got a home.
    pub fn insert(self, func: &mut Function, live: &Liveness, mut agprs: Option<Pressure>, agpr_limit: i32) -> usize {
        let mut reloaded: Vec<(Var, &Value)> =
            self.values.iter().filter(|(_, value)| !value.reloads.is_empty()).collect();
        reloaded.sort_by_cached_key(|(_, value)| Reverse(frequency(func, live, &value.reloads)));
        let mut added: Vec<(u32, Slot, InstId)> = Vec::new();
        let mut add = |func: &mut Function, number: u32, slot: Slot, inst: Inst| {
            let inst = inst.serving(&func.insts[live.numbered[number as usize].0]);
            added.push((number, slot, func.insts.push(inst)));
        };
        for &(var, value) in &reloaded {
            let mut reload = match value.recipe {
                Some(recipe) => Inst { flags: Flags::empty(), ..func.insts[recipe].clone() },
                None => {
                    let fits_agpr = |agprs: &mut Pressure| {
                        agprs.try_add(&pressure::halves(live, var).collect::<Vec<_>>(), agpr_limit)
                    };
                    let bank = match self.bank {
                        Bank::Scalar => Bank::Lane,
                        Bank::Vector if agprs.as_mut().is_some_and(fits_agpr) => Bank::Accum,
                        _ => Bank::Stack,
                    };
                    let home = Word::Var(func.new_var(bank, func.vars[var].origin));
                    for (number, slot, store) in stores(func, live, value, home) {
                        add(func, number, slot, store.because(Reason::Spill));
                    }
                    Inst::copy(Word::Undef, home)
                }
            };
            for &(number, name) in &value.reloads {
                reload.operands[0].words[0] = Word::Var(name);
                add(func, number, Slot::Reload, reload.clone().because(Reason::Reload));
            }
        }
        added.sort_shared();
        let mut added = added.into_iter().peekable();
        func.order.iter().for_each(|&block| func.blocks[block].insts.clear());
        for (&(own, block), number) in live.numbered.iter().zip(0..) {
            let insts = &mut func.blocks[block].insts;
            let mut take_before = |end: (u32, Slot)| added.next_if(|next| (next.0, next.1) < end).map(|next| next.2);
            insts.extend(std::iter::from_fn(|| take_before((number, Slot::StoreAfter))));
            insts.push(own);
            insts.extend(std::iter::from_fn(|| take_before((number + 1, Slot::StoreBefore))));
        }
        reloaded.iter().filter(|(_, value)| value.recipe.is_none()).count()
    }
}

fn stores(func: &Function, live: &Liveness, value: &Value, home: Word) -> Vec<(u32, Slot, Inst)> {
    let is_early =
        value.needs_early_store || frequency(func, live, &value.definitions) <= frequency(func, live, &value.evictions);
    let (sites, slot) =
        if is_early { (&value.definitions, Slot::StoreAfter) } else { (&value.evictions, Slot::StoreBefore) };
    let store = |&(number, name): &Site| match func.insts[live.numbered[number as usize].0].opcode {
        Opcode::Undefined if is_early => (number, slot, Inst::new(Opcode::Undefined, &[home.into()], &[])),
        _ => (number, slot, Inst::copy(home, Word::Var(name))),
    };
    sites.iter().map(store).collect()
}

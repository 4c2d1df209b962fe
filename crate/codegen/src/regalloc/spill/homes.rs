//! Where a spilled value is kept, and where it is stored.
//!
//! A value is stored either wherever it is evicted or wherever it is defined, whichever runs less often. One that a
//! single instruction makes from constants is made again instead. The most used homes of VGPRs are AGPRs.

use std::cmp::Reverse;
use std::ops::Range;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use gfxc_ir::SharedSort;
use gfxc_isa::Traits;

use crate::analysis::liveness::Liveness;
use crate::analysis::pressure::{self, Pressure};
use crate::mir::{Bank, Buckets, Flags, Function, Inst, InstId, Opcode, Reason, Var, Word};

/// An instruction's number, and the variable that holds the value there.
type Site = (u32, Var);

/// What befalls one value.
struct Value<'a> {
    var: Var,
    /// Its only definition, if that can be repeated anywhere.
    recipe: Option<InstId>,
    definitions: &'a [Site],
    evictions: &'a [Site],
    /// It is evicted where a store would miss some of its lanes.
    needs_early_store: bool,
    reloads: &'a [Site],
}

/// The first three are by variable. The sites are in the order in which they were noted, each with its variable.
pub struct Transfers {
    bank: Bank,
    definition_numbers: Buckets<u32>,
    recipes: Vec<PackedOption<InstId>>,
    needs_early_store: Vec<bool>,
    definitions: Vec<(u32, Site)>,
    evictions: Vec<(u32, Site)>,
    reloads: Vec<(u32, Site)>,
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
        && (inst.def_count(), inst.operands.def_words().len()) == (1, 1)
        && !inst.flags.intersects(Flags::EFFECT | Flags::CONVERGENT)
        && inst.operands.use_words().iter().all(is_constant)
}

/// About how often these instructions run.
fn frequency(func: &Function, live: &Liveness, sites: &[Site]) -> u64 {
    sites.iter().map(|&(number, _)| 1 << (3 * func.blocks[live.numbered[number as usize].1].loop_depth.min(12))).sum()
}

impl Transfers {
    pub fn new(func: &Function, live: &Liveness, bank: Bank) -> Transfers {
        let (count, mut numbers) = (func.vars.len(), Vec::with_capacity(live.numbered.len()));
        for (&(id, _), number) in live.numbered.iter().zip(0..) {
            let own = func.insts[id].def_vars().filter(|&var| func.vars[var].bank == bank);
            own.for_each(|var| numbers.push((var.as_u32(), number)));
        }
        let definition_numbers = Buckets::new(count, &numbers);
        let recipe = |var: usize| match *definition_numbers.of(var) {
            [only] => Some(live.numbered[only as usize].0).filter(|&id| is_repeatable(&func.insts[id])).into(),
            _ => None.into(),
        };
        Transfers {
            bank,
            recipes: (0..count).map(recipe).collect(),
            definition_numbers,
            needs_early_store: vec![false; count],
            definitions: Vec::with_capacity(numbers.len()),
            evictions: Vec::new(),
            reloads: Vec::new(),
        }
    }

    pub fn is_rematerialised(&self, var: Var) -> bool {
        self.recipes[var.index()].is_some()
    }

    pub fn is_defined_in(&self, var: Var, numbers: &Range<usize>) -> bool {
        self.definition_numbers.of(var.index()).iter().any(|&number| numbers.contains(&(number as usize)))
    }

    pub fn note_definition(&mut self, var: Var, name: Var, number: usize) {
        self.definitions.push((var.as_u32(), (number as u32, name)));
    }

    pub fn note_eviction(&mut self, var: Var, name: Var, number: usize, has_other_lanes: bool) {
        self.evictions.push((var.as_u32(), (number as u32, name)));
        self.needs_early_store[var.index()] |= has_other_lanes;
    }

    pub fn note_reload(&mut self, var: Var, name: Var, number: usize) {
        self.reloads.push((var.as_u32(), (number as u32, name)));
    }

    /// Writes the stores and reloads into the function, and returns how many values got a home.
    pub fn insert(self, func: &mut Function, live: &Liveness, mut agprs: Option<Pressure>, agpr_limit: i32) -> usize {
        let count = self.recipes.len();
        let [definitions, evictions, reloads] =
            [&self.definitions, &self.evictions, &self.reloads].map(|sites| Buckets::new(count, sites));
        let value = |var: usize| Value {
            var: Var::new(var),
            recipe: self.recipes[var].expand(),
            definitions: definitions.of(var),
            evictions: evictions.of(var),
            needs_early_store: self.needs_early_store[var],
            reloads: reloads.of(var),
        };
        let with_frequency = |var: usize| (Reverse(frequency(func, live, reloads.of(var))), value(var));
        let mut reloaded: Vec<(Reverse<u64>, Value)> =
            (0..count).filter(|&var| !reloads.of(var).is_empty()).map(with_frequency).collect();
        reloaded.sort_shared_by_key(|reloaded| reloaded.0);
        let mut added: Vec<(u32, Slot, InstId)> = Vec::new();
        let mut add = |func: &mut Function, number: u32, slot: Slot, inst: Inst| {
            let inst = inst.serving(&func.insts[live.numbered[number as usize].0]);
            added.push((number, slot, func.insts.push(inst)));
        };
        for (_, value) in &reloaded {
            let var = value.var;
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
            for &(number, name) in value.reloads {
                reload.operands.words_mut()[0] = Word::Var(name);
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
        value.needs_early_store || frequency(func, live, value.definitions) <= frequency(func, live, value.evictions);
    let (sites, slot) =
        if is_early { (value.definitions, Slot::StoreAfter) } else { (value.evictions, Slot::StoreBefore) };
    let store = |&(number, name): &Site| match func.insts[live.numbered[number as usize].0].opcode {
        Opcode::Undefined if is_early => (number, slot, Inst::new(Opcode::Undefined, &[home.into()], &[])),
        _ => (number, slot, Inst::copy(home, Word::Var(name))),
    };
    sites.iter().map(store).collect()
}

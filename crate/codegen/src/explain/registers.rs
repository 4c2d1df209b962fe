//! Register pressure, the values at its peak, and what forced each spill.
//!
//! All is measured on the allocated function. Time is counted in halves of machine instructions: the first half reads
//! the sources, and the second writes the results.

use std::ops::Range;

use cranelift_entity::EntityRef;
use gfxc_ir::{SharedSort, Span, Value};
use gfxc_isa::{Features, print_register};
use rustc_hash::FxHashMap;

use super::listing::Listing;
use super::reasons::transfer;
use super::residence::{Resident, Residents, Stay, without};
use super::{Named, Study, named};
use crate::analysis::liveness::POINTS;
use crate::analysis::pressure::{self, Pressure};
use crate::mir::{Bank, PhysReg, Var, Word};

#[derive(Clone, Debug)]
pub struct RegisterFile {
    /// How many registers the function may use, and a sentence on what sets that.
    pub limit: u32,
    pub why_limit: String,
    /// For each instruction: the registers that hold a value, and the dwords that are spilled.
    pub live: Vec<u16>,
    pub spilled: Vec<u16>,
    /// The first instruction at which the most are live.
    pub peak: usize,
    pub live_at_peak: Vec<Live>,
    /// For each instruction: the half that its counts are those of.
    pub halves: Vec<usize>,
    pub residents: Vec<Resident>,
}

#[derive(Clone, Debug)]
pub struct Live {
    pub value: Named,
    /// Such as `v[0:3], v7`.
    pub registers: String,
    pub count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Scratch,
    Agpr,
    VgprLane,
}

/// The dwords of one IR value that went to one kind of home.
#[derive(Clone, Debug)]
pub struct Spill {
    pub value: Named,
    /// An index into `Explanation::files`.
    pub file: usize,
    pub home: Home,
    pub dwords: u32,
    /// The offsets of its slots in the frame.
    pub offsets: Vec<u32>,
    /// The instruction of its life at which the most registers are wanted.
    pub forced_at: usize,
    /// For values, spilled ones included.
    pub wanted: u32,
    /// By that instruction, if it is a call or inline assembly.
    pub destroyed: u32,
    /// The limit, less the registers that are set aside.
    pub available: u32,
}

/// One file's counts in each half.
struct Levels {
    live: Vec<i32>,
    /// As if nothing had been spilled.
    wanted: Vec<i32>,
}

struct Registers<'a> {
    study: &'a Study<'a>,
    listing: &'a Listing<'a>,
    /// For a register that is spilled or reloaded: its home.
    home_of: Vec<Option<Var>>,
    /// For a home: the file that its value was spilled from.
    spilled_from: Vec<Option<Bank>>,
    /// For a copy that is no phi: what it copies.
    copy_of: Vec<Option<Word>>,
}

pub fn explain(study: &Study, listing: &Listing) -> (Vec<RegisterFile>, Vec<Spill>) {
    let count = study.func.vars.len();
    let (home_of, spilled_from, copy_of) = (vec![None; count], vec![None; count], vec![None; count]);
    let mut registers = Registers { study, listing, home_of, spilled_from, copy_of };
    let is_redefined = study.func.redefined_vars();
    for inst in (0..listing.line_of.len()).map(|number| study.inst(number)).filter(|inst| transfer(inst).is_none()) {
        if let Some((Word::Var(to), from)) = inst.as_copy()
            && !is_redefined[to.index()]
        {
            registers.copy_of[to.index()] = Some(from);
        }
    }
    for (home, holder) in (0..listing.line_of.len()).filter_map(|number| transfer(study.inst(number))) {
        registers.home_of[holder.index()] = Some(home);
        registers.spilled_from[home.index()] = Some(study.func.vars[holder].bank);
    }
    let (mut files, mut spills) = (Vec::new(), Vec::new());
    for bank in Bank::REGISTERS {
        let levels = registers.levels(bank);
        files.push(registers.file(bank, &levels));
        registers.add_spills(bank, &levels, &mut spills);
    }
    (files, spills)
}

impl Registers<'_> {
    fn vars(&self) -> impl Iterator<Item = Var> + use<> {
        (0..self.study.func.vars.len()).map(Var::new)
    }

    fn halves(&self, var: Var) -> impl Iterator<Item = Range<usize>> + '_ {
        pressure::halves(&self.study.tags.live, var)
    }

    /// A variable's register, if it is one of the numbered ones of this file.
    fn register(&self, var: Var, bank: Bank) -> Option<usize> {
        let place = self.study.frame.allocation.places[var.index()].filter(|place| place.bank == bank)?;
        (bank != Bank::Scalar || place.index < PhysReg::VCC.index).then_some(place.index.into())
    }

    fn name_of(&self, var: Var) -> Named {
        let data = &self.study.func.vars[var];
        let mut value = named(self.study.body, data.origin);
        if let (None, Some(place)) = (data.origin, data.pinned) {
            let is_callable = !self.study.cx.function.conv.is_entry();
            let is_return_address = is_callable && PhysReg::RETURN_ADDRESS.run(2).any(|half| half == place);
            value.name = if is_return_address { "the return address" } else { "implicit inputs" }.into();
        }
        value
    }

    fn instruction_at(&self, half: usize) -> usize {
        let last = self.listing.instructions[self.listing.lines.len()].saturating_sub(1);
        self.listing.instructions[self.listing.line_of[half / 2]].min(last)
    }

    fn levels(&self, bank: Bank) -> Levels {
        const FILE_SIZE: usize = 1024;
        let live = self.count_distinct(&|var| self.register(var, bank));
        // A value counts once, although it may be in its home and in a register at the same time.
        let wanted = self.count_distinct(&|var| match self.register(var, bank) {
            Some(register) => Some(self.home_of[var.index()].map_or(register, |home| FILE_SIZE + home.index())),
            None => (self.spilled_from[var.index()] == Some(bank)).then_some(FILE_SIZE + var.index()),
        });
        Levels { live, wanted }
    }

    /// How many different keys the live variables have in each half.
    fn count_distinct(&self, key_of: &dyn Fn(Var) -> Option<usize>) -> Vec<i32> {
        let mut changes: Vec<Vec<(usize, i32)>> = vec![Vec::new(); 2 * self.listing.line_of.len() + 1];
        let mut holders: Vec<i32> = Vec::new();
        for (var, key) in self.vars().filter_map(|var| Some((var, key_of(var)?))) {
            holders.resize(holders.len().max(key + 1), 0);
            for halves in self.halves(var) {
                changes[halves.start].push((key, 1));
                changes[halves.end].push((key, -1));
            }
        }
        let (mut levels, mut level) = (Vec::new(), 0);
        for changes in &changes[..changes.len() - 1] {
            for &(key, change) in changes {
                level -= i32::from(holders[key] > 0);
                holders[key] += change;
                level += i32::from(holders[key] > 0);
            }
            levels.push(level);
        }
        levels
    }

    fn file(&self, bank: Bank, levels: &Levels) -> RegisterFile {
        let (listing, residents) = (self.listing, self.residents(bank));
        let in_homes = residents.spilled(levels.live.len());
        let fullness = |half: usize| (levels.live[half], in_homes[half]);
        // Each line shows its fullest half, and stands in for the instructions before it that left no line.
        let mut fullest: Vec<Option<usize>> = vec![None; listing.lines.len() + 1];
        let mut peak = 0;
        for (half, &level) in levels.live.iter().enumerate() {
            let best = &mut fullest[listing.line_of[half / 2]];
            *best = best.filter(|&best| fullness(best) >= fullness(half)).or(Some(half));
            peak = if level > levels.live[peak] { half } else { peak };
        }
        // The prologue shows the inputs, which are live once the first instruction has defined them.
        let (mut live, mut spilled, mut half) = (Vec::new(), Vec::new(), levels.live.len().saturating_sub(1).min(2));
        let mut halves = Vec::new();
        for (at, line) in listing.lines.iter().enumerate() {
            half = fullest[at].or(self.study.number_of(line).map(|number| 2 * number)).unwrap_or(half);
            live.resize(listing.instructions[at + 1], levels.live[half] as u16);
            spilled.resize(live.len(), in_homes[half].try_into().unwrap_or(u16::MAX));
            halves.resize(live.len(), half);
        }
        RegisterFile {
            limit: self.study.budget.limits[bank as usize].into(),
            why_limit: why_limit(self.study, bank),
            peak: self.instruction_at(peak),
            live_at_peak: if live.is_empty() { Vec::new() } else { self.values_at(bank, peak) },
            live,
            spilled,
            halves,
            residents: residents.list,
        }
    }

    /// The value that a variable holds. A copy has the origin of its user, and a reload that of whichever part of its web
    /// it stands for.
    fn value_of(&self, original: Var) -> Named {
        let original = match self.copy_of[original.index()] {
            Some(Word::Var(source)) => source,
            Some(Word::Const(_)) => return Named { name: "a constant".into(), span: Span::NONE },
            _ => original,
        };
        self.name_of(self.home_of[original.index()].unwrap_or(original))
    }

    fn residents(&self, bank: Bank) -> Residents {
        let mut residents = Residents::default();
        let mut reloaded: FxHashMap<Var, Vec<Range<usize>>> = FxHashMap::default();
        for (var, register) in self.vars().filter_map(|var| Some((var, self.register(var, bank)?))) {
            for (halves, segment) in self.halves(var).zip(&self.study.tags.live.ranges[var.index()]) {
                if let Some(home) = self.home_of[var.index()] {
                    reloaded.entry(home).or_default().push(halves.clone());
                }
                residents.add(self.value_of(segment.value), Stay { halves, register: Some(register as u16) });
            }
        }
        for home in self.vars().filter(|var| self.spilled_from[var.index()] == Some(bank)) {
            let mut holes = reloaded.remove(&home).unwrap_or_default();
            holes.sort_shared_by_key(|hole| hole.start);
            for halves in without(self.halves(home), &holes) {
                residents.add(self.name_of(home), Stay { halves, register: None });
            }
        }
        residents
    }

    /// In the order of their registers.
    fn values_at(&self, bank: Bank, half: usize) -> Vec<Live> {
        let live = &self.study.tags.live;
        let point = half as u32 * (POINTS / 2) + u32::from(half.is_multiple_of(2));
        let mut holds: Vec<Option<Named>> = vec![None; usize::from(self.study.func.target.nameable_vgprs()) + 1];
        for var in self.vars().filter(|&var| live.is_live_at(var, point)) {
            if let Some(register) = self.register(var, bank) {
                holds[register].get_or_insert_with(|| self.value_of(live.value_at(var, point)));
            }
        }
        let (mut values, mut first): (Vec<Live>, _) = (Vec::new(), 0);
        for run in holds.chunk_by(|a, b| a == b) {
            if let Some(value) = &run[0] {
                let at = values.iter().position(|known| known.value == *value).unwrap_or(values.len());
                match values.get_mut(at) {
                    Some(known) => known.registers.push_str(", "),
                    None => values.push(Live { value: value.clone(), registers: String::new(), count: 0 }),
                }
                // A tuple's count has eight bits.
                for (index, part) in run.chunks(128).enumerate() {
                    values[at].registers.push_str(if index > 0 { ", " } else { "" });
                    let start = PhysReg { bank, index: (first + 128 * index) as u16 };
                    print_register(start.register(part.len()), &mut values[at].registers);
                }
                values[at].count += run.len() as u32;
            }
            first += run.len();
        }
        values
    }

    /// The registers within the limit that a call or inline assembly destroys in this half, but for its results.
    fn destroyed(&self, bank: Bank, half: usize) -> u32 {
        let (inst, allocation) = (self.study.inst(half / 2), self.study.frame.allocation);
        let Some(clobbers) = self.study.func.clobbers(inst).filter(|_| half % 2 == 1) else { return 0 };
        let results = inst.def_vars().filter_map(|var| allocation.places[var.index()]).collect();
        let lost = clobbers.without(results).without(allocation.reserved);
        lost.of_bank(bank).filter(|place| place.index < self.study.budget.limits[bank as usize]).count() as u32
    }

    fn add_spills(&self, bank: Bank, levels: &Levels, spills: &mut Vec<Spill>) {
        let (study, frame) = (self.study, self.study.frame);
        let demands = levels.wanted.iter().enumerate().map(|(half, wanted)| wanted + self.destroyed(bank, half) as i32);
        let demand = Pressure::new(&demands.collect::<Vec<_>>());
        let limit = study.budget.limits[bank as usize];
        let reserved = frame.allocation.reserved.of_bank(bank).filter(|place| place.index < limit).count();
        let mut indices: FxHashMap<(Option<Value>, Bank), usize> = FxHashMap::default();
        for var in self.vars().filter(|var| self.spilled_from[var.index()] == Some(bank)) {
            let (data, place) = (&study.func.vars[var], frame.allocation.places[var.index()]);
            let index = *indices.entry((data.origin, data.bank)).or_insert(spills.len());
            if index == spills.len() {
                spills.push(Spill {
                    value: self.name_of(var),
                    file: bank as usize,
                    home: match data.bank {
                        Bank::Lane => Home::VgprLane,
                        Bank::Accum => Home::Agpr,
                        _ => Home::Scratch,
                    },
                    dwords: 0,
                    offsets: Vec::new(),
                    forced_at: 0,
                    wanted: 0,
                    destroyed: 0,
                    available: u32::from(limit) - reserved as u32,
                });
            }
            let spill = &mut spills[index];
            spill.dwords += 1;
            if let Some(PhysReg { bank: Bank::Stack, index }) = place {
                let offset = study.func.frame.objects[frame.layout.spill_slots[usize::from(index)]].offset;
                if let Err(at) = spill.offsets.binary_search(&offset) {
                    spill.offsets.insert(at, offset);
                }
            }
            for half in self.halves(var).map(|halves| demand.first_max(halves.start, halves.end)) {
                let (wanted, destroyed) = (levels.wanted[half] as u32, self.destroyed(bank, half));
                if wanted + destroyed > spill.wanted + spill.destroyed {
                    (spill.forced_at, spill.wanted, spill.destroyed) = (self.instruction_at(half), wanted, destroyed);
                }
            }
        }
    }
}

/// Tries the budget without each thing that can lower it.
fn why_limit(study: &Study, bank: Bank) -> String {
    let (settings, function, target) = (study.cx.settings, study.cx.function, &study.func.target);
    let limits = study.budget.limits;
    let is_split = target.has(Features::UNIFIED_VGPRS) && limits[2] > 0 && limits[1] < 256 && bank != Bank::Scalar;
    let limit_of = |settings: &crate::target::Settings, obeys_requests: bool| {
        settings.budget(function.conv, is_split, obeys_requests).limits[bank as usize]
    };
    let limit = limits[bank as usize];
    let (mut smallest_group, mut default_waves) = (settings.clone(), settings.clone());
    smallest_group.group_size = (1, 1);
    default_waves.waves.0 = target.min_waves_for_group(settings.group_size.1);
    let (size, waves) = (settings.group_size.1, settings.waves.0);
    let mut why = if limit < limit_of(&default_waves, true) {
        format!("\"amdgpu-waves-per-eu\" asks for room for {waves} waves on a SIMD.")
    } else if limit < limit_of(settings, false) {
        format!("\"amdgpu-num-{}gpr\" asks for it.", if bank == Bank::Scalar { "s" } else { "v" })
    } else if limit < limit_of(&smallest_group, false) {
        let is_stated = function.attrs.string("amdgpu-flat-work-group-size").is_some();
        format!(
            "A group of {size} work-items{} puts {} waves on one SIMD. A smaller \"amdgpu-flat-work-group-size\" \
             leaves each wave more.",
            if is_stated { "" } else { ", the default," },
            default_waves.waves.0
        )
    } else {
        "It is all that the processor can give a wave.".into()
    };
    why.push_str(if is_split { " VGPRs and AGPRs each get half of one file." } else { "" });
    why
}

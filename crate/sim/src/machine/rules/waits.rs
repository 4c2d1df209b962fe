//! Which registers memory instructions have yet to fill or read, and what each wait proves.

use gfxc_isa::{Features, Format, Generation, Reg, Target, Traits, op};
use smallvec::SmallVec;

use crate::Stop;
use crate::machine::memory::Place;
use crate::machine::step::Step;

/// Before gfx12, `SCALAR` is the same counter as `LDS`. Before gfx10, stores count on `LOAD`.
const LOAD: u8 = 1;
const LDS: u8 = 2;
const SCALAR: u8 = 4;
const EXPORT: u8 = 8;
const STORE: u8 = 16;

/// The hardware stalls rather than let a counter overflow.
const MOST_IN_FLIGHT: usize = 64;
const MOST_EXPORTS_IN_FLIGHT: usize = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Vector,
    /// It counts as LDS wherever it lands, but only waiting for where it did land is needed.
    Flat {
        touched_lds: bool,
    },
    Lds,
    Scalar,
    Export,
    /// Left by a caller.
    Unknown,
}

struct InFlight {
    class: Class,
    /// The counters that must still prove it done.
    counters: u8,
    fills: Option<Reg>,
    /// Set if it fills only that half of the register.
    half: Option<bool>,
    /// Registers that it has yet to read.
    holds: SmallVec<[Reg; 1]>,
    /// The places that other waves may not see it write yet.
    written: Vec<Place>,
}

#[derive(Default)]
pub(crate) struct Waits {
    /// Oldest first.
    in_flight: Vec<InFlight>,
}

impl Waits {
    /// Call before `step` is executed.
    pub fn observe(&mut self, step: &Step, target: &Target) -> Result<(), Stop> {
        if step.format == Format::Vinterp {
            self.keep_newest(EXPORT, step.inst.mods.wait_exp.into());
        }
        if !self.in_flight.is_empty() {
            self.check(step, target)?;
            if matches!(step.format, Format::Sopp | Format::Sopk) {
                waited_counts(step, target)
                    .into_iter()
                    .for_each(|(counter, count)| self.retire(counter, count, target));
            }
        }
        Ok(())
    }

    /// A caller may still be loading `register`, by any kind of load.
    pub fn assume_loading(&mut self, register: Reg, target: &Target) {
        let counters = LOAD | LDS | scalar_counter(target);
        self.in_flight.push(InFlight {
            class: Class::Unknown,
            counters,
            fills: Some(register),
            half: None,
            holds: SmallVec::new(),
            written: Vec::new(),
        });
    }

    /// What the wave has written without waiting for it.
    pub fn unfinished_writes(&self) -> impl Iterator<Item = Place> {
        self.in_flight.iter().flat_map(|access| access.written.iter().copied())
    }

    /// The registers that the wave's own loads have yet to fill.
    pub fn being_loaded(&self) -> impl Iterator<Item = Reg> {
        self.in_flight.iter().filter(|access| access.class != Class::Unknown).filter_map(|access| access.fills)
    }

    pub fn check_return(&self) -> Result<(), Stop> {
        match self.being_loaded().next() {
            Some(register) => Err(Stop::Fault(format!("it returns while {} is still being loaded", spell(register)))),
            None => Ok(()),
        }
    }

    fn check(&self, step: &Step, target: &Target) -> Result<(), Stop> {
        let is_done =
            |access: &InFlight| access.class == (Class::Flat { touched_lds: false }) && access.counters == LDS;
        if step.inst.op == op::S_BARRIER
            && !target.has(Features::BACK_OFF_BARRIER)
            && !self.in_flight.iter().all(is_done)
        {
            return Err(Stop::Fault("this processor needs a wait for all memory accesses before a barrier".into()));
        }
        for access in &self.in_flight {
            let problem = match access.fills {
                Some(_) if access.half.is_some_and(|high| half_used(step) == Some(!high)) => None,
                Some(register) if step.reads_any(&[register]) => Some(("reads", register, "loaded")),
                Some(register) if step.writes_any(&[register]) && !loads_in_order(access, step, target) => {
                    Some(("writes", register, "loaded"))
                }
                _ => access.holds.iter().find(|&&held| step.writes_any(&[held])).map(|&held| ("writes", held, "read")),
            };
            if let Some((verb, register, state)) = problem {
                return Err(Stop::Fault(format!(
                    "it {verb} {}, which is still being {state}: a wait is missing",
                    spell(register)
                )));
            }
        }
        Ok(())
    }

    /// Call after `step` is executed.
    pub fn issue(&mut self, step: &Step, touched_lds: bool, written: Vec<Place>, target: &Target) {
        let fills = step.writes.first().copied();
        let counts_as_load = step.is(Traits::LOAD) || fills.is_some() || !target.has(Features::STORE_COUNTER);
        let vector = match counts_as_load {
            _ if !step.is(Traits::LOAD | Traits::STORE | Traits::ATOMIC) => 0,
            true => LOAD,
            false => STORE,
        };
        let (class, counters) = match step.format {
            Format::Flat => (Class::Flat { touched_lds }, vector | LDS),
            format if format.is_vmem() => (Class::Vector, vector),
            Format::Ds => (Class::Lds, LDS),
            Format::Smem => (Class::Scalar, scalar_counter(target)),
            _ if matches!(step.inst.op, op::S_SENDMSG_RTN_B32 | op::S_SENDMSG_RTN_B64) => {
                (Class::Scalar, scalar_counter(target))
            }
            Format::Exp | Format::Ldsdir => (Class::Export, EXPORT),
            _ => return,
        };
        let mut holds = SmallVec::new();
        if step.format == Format::Exp {
            holds.extend(step.reads.iter().copied().chain([Reg::EXEC]));
        }
        let half = half_used(step).filter(|_| fills.is_some() && !target.sramecc.may_be_on());
        // A store that nobody can be waiting for is left out, unless it takes a place in a counter's queue.
        let is_followed = counters != STORE
            || !written.is_empty()
            || self.in_flight.iter().any(|access| access.counters & STORE != 0);
        self.in_flight.extend((counters != 0 && is_followed).then_some(InFlight {
            class,
            counters,
            fills,
            half,
            holds,
            written,
        }));

        if target.generation() == Generation::Gfx6 && class == Class::Vector && step.is(Traits::STORE | Traits::ATOMIC)
        {
            let holds = step.reads.iter().copied().take(1).collect();
            self.in_flight.push(InFlight {
                class,
                counters: EXPORT,
                fills: None,
                half: None,
                holds,
                written: Vec::new(),
            });
        }
        if self.in_flight.last().is_some_and(|access| access.counters == EXPORT) {
            self.keep_newest(EXPORT, MOST_EXPORTS_IN_FLIGHT);
        }
        if self.in_flight.len() > 4 * MOST_IN_FLIGHT {
            [LOAD, STORE, LDS, SCALAR].into_iter().for_each(|counter| self.keep_newest(counter, MOST_IN_FLIGHT));
        }
    }

    fn retire(&mut self, counter: u8, count: usize, target: &Target) {
        let mut classes =
            self.in_flight.iter().filter(|access| access.counters & counter != 0).map(|access| access.class);
        let is_unordered = |class| match class {
            Class::Scalar | Class::Unknown => true,
            Class::Flat { touched_lds } => touched_lds && target.generation() < Generation::Gfx10,
            _ => false,
        };
        if count == 0 || !classes.any(is_unordered) {
            self.keep_newest(counter, count);
        }
    }

    fn keep_newest(&mut self, counter: u8, count: usize) {
        for access in self.in_flight.iter_mut().rev().filter(|access| access.counters & counter != 0).skip(count) {
            access.counters &= !counter;
            if counter != LDS && access.class == (Class::Flat { touched_lds: false }) {
                access.fills = None;
            }
            let is_flat = matches!(access.class, Class::Flat { .. });
            access.written.retain(|place| is_flat && matches!(place, Place::Lds(_)) != (counter == LDS));
        }
        self.in_flight.retain(|access| access.counters != 0);
    }
}

fn scalar_counter(target: &Target) -> u8 {
    if target.generation() < Generation::Gfx12 { LDS } else { SCALAR }
}

/// Before gfx12, one vector load may overwrite the result of another.
fn loads_in_order(earlier: &InFlight, step: &Step, target: &Target) -> bool {
    let is_vector = step.format.is_vmem() && step.format != Format::Flat;
    earlier.class == Class::Vector && is_vector && target.generation() < Generation::Gfx12
}

/// Whether a memory instruction that touches only half of its data register touches the high one.
fn half_used(step: &Step) -> Option<bool> {
    let is_memory = step.format.is_vmem() || step.format == Format::Ds;
    let name = is_memory.then(|| step.inst.op.name())?;
    let is_low = name.ends_with("_d16")
        || ["store_short", "store_byte", "write_b16", "write_b8"].iter().any(|end| name.ends_with(end));
    if name.ends_with("_d16_hi") { Some(true) } else { is_low.then_some(false) }
}

/// The counts that a wait instruction asks for. A field of all ones asks for nothing.
fn waited_counts(step: &Step, target: &Target) -> SmallVec<[(u8, usize); 4]> {
    let bits = step.immediate() as usize;
    let field = |offset: u32, width: u32| (bits >> offset & ((1 << width) - 1), width);
    let fields: &[(u8, (usize, u32))] = match (step.inst.op, target.generation()) {
        (op::S_WAITCNT, Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8) => {
            &[(LOAD, field(0, 4)), (EXPORT, field(4, 3)), (LDS, field(8, 4))]
        }
        (op::S_WAITCNT, generation @ (Generation::Gfx9 | Generation::Gfx10)) => {
            let load = (field(0, 4).0 | field(14, 2).0 << 4, 6);
            &[(LOAD, load), (EXPORT, field(4, 3)), (LDS, field(8, if generation == Generation::Gfx9 { 4 } else { 6 }))]
        }
        (op::S_WAITCNT, _) => &[(EXPORT, field(0, 3)), (LDS, field(4, 6)), (SCALAR, field(4, 6)), (LOAD, field(10, 6))],
        (op::S_WAITCNT_VMCNT | op::S_WAIT_LOADCNT, _) => &[(LOAD, field(0, 6))],
        (op::S_WAITCNT_LGKMCNT | op::S_WAIT_DSCNT, _) => &[(LDS, field(0, 6))],
        (op::S_WAITCNT_VSCNT | op::S_WAIT_STORECNT, _) => &[(STORE, field(0, 6))],
        (op::S_WAIT_STORECNT_DSCNT, _) => &[(STORE, field(8, 6)), (LDS, field(0, 6))],
        (op::S_WAITCNT_EXPCNT | op::S_WAIT_EXPCNT, _) => &[(EXPORT, field(0, 3))],
        (op::S_WAIT_KMCNT, _) => &[(SCALAR, field(0, 5))],
        (op::S_WAIT_LOADCNT_DSCNT, _) => &[(LOAD, field(8, 6)), (LDS, field(0, 6))],
        (op::S_WAIT_IDLE, _) => &[(LOAD, (0, 1)), (STORE, (0, 1)), (LDS, (0, 1)), (SCALAR, (0, 1)), (EXPORT, (0, 1))],
        _ => &[],
    };
    let asks =
        |&(counter, (count, width)): &(u8, (usize, u32))| (count != (1 << width) - 1).then_some((counter, count));
    fields.iter().filter_map(asks).collect()
}

pub(crate) fn spell(register: Reg) -> String {
    let mut name = String::new();
    gfxc_isa::print_register(register, &mut name);
    name
}

//! Which memory instructions are in flight, what must not happen until they end, and what each wait proves.

use std::ops::Range;
use std::rc::Rc;

use gfxc_isa::{Format, ImageAddress, Reg, Role, Traits, op};

use super::catalogue::*;
use super::counters::{Counter, Queue, export_queue, vector_unit, waited_counts};
use super::{Breach, Chip, spell, unite};
use crate::machine::memory::Place;
use crate::machine::step::Step;

/// Where an instruction went in memory, which only a run can tell.
#[derive(Default)]
pub(crate) struct Footprint {
    pub touches_lds: bool,
    /// What it wrote that must be waited for.
    pub written: Vec<Place>,
    pub scalar_read: Range<u64>,
}

/// What an instruction in flight has yet to do.
#[derive(Clone, PartialEq)]
enum Claim {
    /// It only keeps its counter up.
    Nothing,
    Fills(Reg),
    Reads(Reg),
    Invalidates,
    WritesBack,
    /// Sorted.
    Writes(Rc<[Place]>),
    ReadsMemory(Range<u64>),
}

#[derive(Clone)]
struct InFlight {
    /// `None` for what a caller left.
    step: Option<Rc<Step>>,
    counter: Counter,
    queue: Queue,
    /// How many have joined its queue since. A wait for this count or less proves it done.
    followers: u8,
    claim: Claim,
}

#[derive(Clone, Default)]
pub(crate) struct Waits {
    in_flight: Vec<InFlight>,
    /// The instruction that left vccz stale.
    stale_vccz: Option<u64>,
}

impl InFlight {
    fn address(&self) -> Option<u64> {
        self.step.as_ref().map(|step| step.address)
    }

    fn covers(&self, other: &Self) -> bool {
        (self.counter, self.queue, &self.claim) == (other.counter, other.queue, &other.claim)
            && self.followers <= other.followers
            && (self.claim == Claim::Nothing || self.address() == other.address())
    }

    /// The rule that `step` breaks while this is in flight, and how.
    fn conflict(&self, step: &Step, chip: &Chip) -> Option<(&'static Rule, String)> {
        let clash = |rule, verb: &str, register: Reg, state: &str| {
            let (register, counter) = (spell(register), self.counter.name(chip));
            Some((rule, format!("it {verb} {register}, which is still being {state}: a wait on {counter} is missing")))
        };
        match self.claim {
            Claim::Fills(Reg::SCC) if step.is(Traits::READS_SCC | Traits::WRITES_SCC) => {
                clash(&MISSING_WAIT, "uses", Reg::SCC, "loaded")
            }
            Claim::Fills(register) if step.reads_any(&[register]) && !self.leaves_half_to(step, chip) => {
                clash(&MISSING_WAIT, "reads", register, "loaded")
            }
            Claim::Fills(register) if step.writes_any(&[register]) && !self.leaves_half_to(step, chip) => {
                clash(self.overwrite_rule(step, chip)?, "writes", register, "loaded")
            }
            Claim::Reads(register) if step.writes_any(&[register]) => clash(&MISSING_WAIT, "writes", register, "read"),
            Claim::Invalidates if step.inst.op == op::S_BARRIER_SIGNAL => {
                Some((&INVALIDATE, "other waves may pass the barrier before the cache is invalidated".into()))
            }
            Claim::WritesBack if step.format.is_vmem() && step.is(Traits::ATOMIC) => {
                Some((&WRITE_BACK, "it may be seen before the cache is written back".into()))
            }
            _ => None,
        }
    }

    /// A `d16` load and a memory instruction may each use one half of a register.
    fn leaves_half_to(&self, step: &Step, chip: &Chip) -> bool {
        let own = self.step.as_deref().and_then(half_used).filter(|_| !chip.sramecc);
        own.is_some_and(|high| half_used(step) == Some(!high))
    }

    /// Before gfx12, a vector load may overwrite the result of another from the same unit.
    fn overwrite_rule(&self, step: &Step, chip: &Chip) -> Option<&'static Rule> {
        let unit = |step: &Step| (step.format.is_vmem() && step.format != Format::Flat).then(|| vector_unit(step));
        let earlier = self.step.as_deref().and_then(unit);
        if earlier.is_none() || earlier != unit(step) || chip.gfx() >= 12 {
            return Some(&MISSING_WAIT);
        }
        let address = ImageAddress::of(step.inst.op);
        let may_be_point_sample =
            step.inst.op.name().starts_with("image_sample") && !address.compare && !address.offset;
        (chip.has_point_sampler && may_be_point_sample).then_some(&POINT_SAMPLE)
    }
}

impl Waits {
    /// Call before `step` is executed.
    pub fn observe(&mut self, step: &Step, chip: &Chip, out: &mut Vec<Breach>) {
        if chip.gfx() <= 9 {
            self.follow_vccz(step, chip, out);
        }
        if self.in_flight.is_empty() {
            return;
        }
        if matches!(step.format, Format::Sopp | Format::Sopk | Format::Vinterp) {
            for (counter, count) in waited_counts(step, chip) {
                self.in_flight.retain(|access| access.counter != counter || access.followers < count);
            }
        }
        if step.inst.op == op::S_BARRIER_WAIT {
            // The answer to a signal has come by the time that its barrier completes.
            let is_answer = |signal: &Rc<Step>| {
                signal.inst.op == op::S_BARRIER_SIGNAL_ISFIRST && signal.immediate() == step.immediate()
            };
            self.in_flight.retain(|access| !access.step.as_ref().is_some_and(is_answer));
        }
        for access in &self.in_flight {
            if let Some((rule, what)) = access.conflict(step, chip) {
                out.push(Breach::new(rule, access.address(), step, what));
            }
        }
        if step.inst.op == op::S_BARRIER && chip.gfx() <= 9 && !chip.from_90a {
            let what = "this processor needs a wait for all memory accesses before a barrier";
            let first = self.in_flight.first();
            out.extend(first.map(|access| Breach::new(&WAIT_BEFORE_BARRIER, access.address(), step, what)));
        }
    }

    fn follow_vccz(&mut self, step: &Step, chip: &Chip, out: &mut Vec<Breach>) {
        if matches!(step.inst.op, op::S_CBRANCH_VCCZ | op::S_CBRANCH_VCCNZ) && self.stale_vccz.is_some() {
            out.push(Breach::new(&STALE_VCCZ, self.stale_vccz, step, "it branches on a vccz that may be stale"));
        } else if step.format == Format::Smem && chip.gfx() <= 7 {
            self.stale_vccz = Some(step.address);
        } else if let Some(written) = step.writes.iter().find(|written| written.overlaps(Reg::VCC)) {
            let is_scalar = |step: &Rc<Step>| step.format == Format::Smem;
            let mut steps = self.in_flight.iter().filter_map(|access| access.step.as_ref());
            let is_spoiled = written.count == 1 || (chip.gfx() <= 7 && steps.any(is_scalar));
            self.stale_vccz = is_spoiled.then_some(step.address);
        }
    }

    /// Call after `step` is executed.
    pub fn issue(&mut self, step: &Rc<Step>, mut footprint: Footprint, chip: &Chip) {
        footprint.written.sort_unstable();
        let (in_memory, in_lds) = footprint.written.split_at(footprint.written.partition_point(Place::is_global));
        let writes = |places: &[Place]| (!places.is_empty()).then(|| Claim::Writes(places.into()));
        let fills = || step.writes.iter().copied().map(Claim::Fills);
        let mut start = |counter: Counter, queue, claims: &mut dyn Iterator<Item = Claim>| {
            self.start(step, counter.on(chip), queue, claims, chip)
        };
        match step.format {
            _ if step.inst.op == op::GLOBAL_INV => {
                // The scopes below the device's are served by the work-group's own barrier.
                let is_for_others = step.inst.mods.cache.scope() >= 2;
                start(Counter::Load, Queue::Main, &mut is_for_others.then_some(Claim::Invalidates).into_iter());
            }
            _ if matches!(step.inst.op, op::GLOBAL_WB | op::GLOBAL_WBINV) => {
                start(Counter::Store, Queue::Main, &mut [Claim::WritesBack].into_iter());
            }
            _ if step.is_prefetch() => {}
            _ if step.is_tensor() => start(Counter::Tensor, Queue::Main, &mut writes(&footprint.written).into_iter()),
            Format::Ds if step.is_async() => {
                start(Counter::Async, Queue::Main, &mut std::iter::empty());
                // Waves may wait at that barrier for the loads before it, rather than on the counter.
                self.in_flight.retain(|access| access.counter != Counter::Async || access.queue != Queue::Main);
            }
            _ if step.is_async() => {
                let queue = if step.inst.op.name().contains("from_lds") { Queue::FromLds } else { Queue::Main };
                start(Counter::Async, queue, &mut writes(&footprint.written).into_iter());
            }
            Format::Flat => {
                let queue = if chip.gfx() < 10 && footprint.touches_lds { Queue::Unordered } else { Queue::Main };
                start(vector_unit(step), queue, &mut fills().chain(writes(in_memory)));
                if footprint.touches_lds {
                    start(Counter::Lds, queue, &mut fills().chain(writes(in_lds)));
                } else if chip.gfx() >= 10 {
                    start(Counter::Lds, queue, &mut std::iter::empty());
                }
            }
            format if format.is_vmem() && step.is(Traits::LOAD | Traits::STORE | Traits::ATOMIC) => {
                start(vector_unit(step), Queue::Main, &mut fills().chain(writes(&footprint.written)));
                if let Some(data) = step.inst.operand(Role::Data).filter(|_| chip.gfx() == 6) {
                    start(Counter::Export, Queue::StoreData, &mut data.reg().map(Claim::Reads).into_iter());
                }
            }
            Format::Ds if step.inst.mods.gds => {
                start(Counter::Lds, Queue::Gds, &mut fills());
                let operands = step.reads.iter().copied().filter(|register| register.is_vector());
                start(Counter::Export, Queue::Gds, &mut operands.chain([Reg::EXEC]).map(Claim::Reads));
            }
            Format::Ds => start(Counter::Lds, Queue::Main, &mut fills().chain(writes(in_lds))),
            Format::Smem if step.is(Traits::LOAD | Traits::STORE | Traits::ATOMIC) || !step.writes.is_empty() => {
                let read = Some(footprint.scalar_read).filter(|read| !read.is_empty()).map(Claim::ReadsMemory);
                start(Counter::Scalar, Queue::Unordered, &mut fills().chain(read));
            }
            Format::Exp => {
                let operands = step.reads.iter().copied().chain([Reg::EXEC]);
                start(Counter::Export, export_queue(step), &mut operands.map(Claim::Reads));
            }
            Format::Ldsdir => start(Counter::Export, export_queue(step), &mut fills()),
            _ => match step.inst.op {
                op::S_SENDMSG_RTN_B32 | op::S_SENDMSG_RTN_B64 | op::S_GET_BARRIER_STATE => {
                    start(Counter::Scalar, Queue::Unordered, &mut fills())
                }
                op::S_BARRIER_SIGNAL_ISFIRST | op::S_BARRIER_LEAVE => {
                    start(Counter::Scalar, Queue::Unordered, &mut [Claim::Fills(Reg::SCC)].into_iter())
                }
                _ => {}
            },
        }
    }

    fn start(
        &mut self,
        step: &Rc<Step>,
        counter: Counter,
        queue: Queue,
        claims: &mut dyn Iterator<Item = Claim>,
        chip: &Chip,
    ) {
        self.in_flight.retain_mut(|access| {
            if (access.counter, access.queue) != (counter, queue) {
                return true;
            }
            access.followers += u8::from(queue != Queue::Unordered);
            // The newcomer ends later, and so stands for one that claims nothing, or for its own last turn.
            let is_repeated = queue == Queue::Unordered && access.address() == Some(step.address);
            access.claim != Claim::Nothing && access.followers < counter.capacity(chip) && !is_repeated
        });
        let access = |claim| InFlight { step: Some(step.clone()), counter, queue, followers: 0, claim };
        let before = self.in_flight.len();
        self.in_flight.extend(claims.map(access));
        if self.in_flight.len() == before {
            self.in_flight.push(access(Claim::Nothing));
        }
    }

    /// A caller may still be loading `register`, by any kind of load.
    pub fn assume_loading(&mut self, register: Reg, chip: &Chip) {
        let claim = Claim::Fills(register);
        self.in_flight.extend([Counter::Load, Counter::Lds, Counter::Scalar].map(|counter| InFlight {
            step: None,
            counter: counter.on(chip),
            queue: Queue::Unordered,
            followers: 0,
            claim: claim.clone(),
        }));
    }

    /// What the wave has written without waiting for it.
    pub fn unfinished_writes(&self) -> impl Iterator<Item = Place> {
        self.in_flight
            .iter()
            .flat_map(|access| match &access.claim {
                Claim::Writes(places) => &places[..],
                _ => &[],
            })
            .copied()
    }

    /// The load into LDS that has yet to fill `place`.
    pub fn load_filling(&self, place: Place) -> Option<u64> {
        let fills = |access: &&InFlight| {
            matches!(access.counter, Counter::Load | Counter::Async | Counter::Tensor)
                && matches!(&access.claim, Claim::Writes(places) if places.binary_search(&place).is_ok())
        };
        self.in_flight.iter().find(fills)?.address()
    }

    /// The memory that scalar loads have yet to read, and the address of each.
    pub fn unfinished_scalar_reads(&self) -> impl Iterator<Item = (Range<u64>, u64)> {
        self.in_flight.iter().filter_map(|access| match &access.claim {
            Claim::ReadsMemory(range) => Some((range.clone(), access.address()?)),
            _ => None,
        })
    }

    pub fn is_invalidating(&self) -> bool {
        self.in_flight.iter().any(|access| access.claim == Claim::Invalidates)
    }

    /// The registers that the wave's own loads have yet to fill, and the address of each load.
    pub fn being_loaded(&self) -> impl Iterator<Item = (Reg, u64)> {
        self.in_flight.iter().filter_map(|access| match access.claim {
            Claim::Fills(register) => Some((register, access.address()?)),
            _ => None,
        })
    }

    /// `at` is the address of the return.
    pub fn check_return(&self, at: u64) -> Option<Breach> {
        let (register, load) = self.being_loaded().next()?;
        let what = format!("it returns while {} is still being loaded", spell(register));
        Some(Breach { rule: &WAIT_BEFORE_RETURN, first: Some(load), at, what })
    }

    pub fn unite(&mut self, other: &Self) -> bool {
        let becomes_stale = self.stale_vccz.is_none() && other.stale_vccz.is_some();
        self.stale_vccz = self.stale_vccz.or(other.stale_vccz);
        unite(&mut self.in_flight, &other.in_flight, InFlight::covers) | becomes_stale
    }
}

/// Whether a memory instruction that touches only half of its data register touches the high one.
fn half_used(step: &Step) -> Option<bool> {
    let is_memory = step.format.is_vmem() || step.format == Format::Ds;
    let name = is_memory.then(|| step.inst.op.name())?;
    let is_low = name.ends_with("_d16")
        || ["store_short", "store_byte", "write_b16", "write_b8"].iter().any(|end| name.ends_with(end));
    if name.ends_with("_d16_hi") { Some(true) } else { is_low.then_some(false) }
}

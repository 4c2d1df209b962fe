//! Waits for each memory result just before its first use.
//!
//! The hardware does not stall on a register that a load has yet to fill. We track what is in flight along the
//! linear graph, and wait for the largest count that is safe. Operations of one kind on one counter finish in order;
//! with scalar loads, or a mix of kinds, only a count of zero proves anything.

mod loops;
mod merge;
mod translations;

use gfxc_isa::waitcnt::{Waitcnt, pack_with_ds, unpack_with_ds};
use gfxc_isa::{Cache, Features, Format, Generation, Op, Operand, Reg, Role as Field, Target, Traits, op, sendmsg};

use super::filler::Filler;
use super::scan::{self, Scan};
use super::{Code, Demand, Line, Options, Reach, Role, imm};
use crate::mir::{Pending, Reason, RegisterSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Counter {
    Load,
    Store,
    Sample,
    Bvh,
    Ds,
    Scalar,
    Export,
    Async,
    Tensor,
}

const COUNTERS: usize = 9;
/// Marks are counted up to here. To wait for older ones is to wait for these too.
const MOST_MARKS: u8 = 16;
/// For each counter, how many operations may stay in flight.
type Wait = [Option<u8>; COUNTERS];

/// gfx12's instruction for each counter, and the largest count that still waits.
const SPLIT_WAITS: [(Op, u8); COUNTERS] = [
    (op::S_WAIT_LOADCNT, 62),
    (op::S_WAIT_STORECNT, 62),
    (op::S_WAIT_SAMPLECNT, 62),
    (op::S_WAIT_BVHCNT, 6),
    (op::S_WAIT_DSCNT, 62),
    (op::S_WAIT_KMCNT, 30),
    (op::S_WAIT_EXPCNT, 6),
    (op::S_WAIT_ASYNCCNT, 62),
    (op::S_WAIT_TENSORCNT, 62),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Event {
    Load,
    FlatLoad,
    LoadToLds,
    /// A transfer that only the author waits for, with how many marks have been set since.
    Async(Transfer, u8),
    /// gfx12's `global_inv`.
    Invalidate,
    Sample,
    Bvh,
    Store,
    FlatStore,
    Lds,
    /// The half of a flat access that may go to LDS.
    FlatLds,
    Gds,
    ScalarLoad,
    Message,
    ParameterLoad,
    /// This and the next have yet to read their registers, so only writing those must wait.
    Export,
    DataRead,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Transfer {
    /// Up to gfx10, it counts as any other load.
    CountedLoad,
    Load,
    Store,
    Tensor,
}

impl Event {
    fn counter(self, target: &Target) -> Counter {
        let is_split = target.generation() >= Generation::Gfx12;
        match self {
            Event::Async(Transfer::Load | Transfer::Store, _) => Counter::Async,
            Event::Async(Transfer::Tensor, _) => Counter::Tensor,
            Event::Sample if is_split => Counter::Sample,
            Event::Bvh if is_split => Counter::Bvh,
            Event::Store | Event::FlatStore if target.has(Features::STORE_COUNTER) => Counter::Store,
            Event::ScalarLoad | Event::Message if is_split => Counter::Scalar,
            Event::Lds | Event::FlatLds | Event::Gds | Event::ScalarLoad | Event::Message => Counter::Ds,
            Event::ParameterLoad | Event::Export | Event::DataRead => Counter::Export,
            _ => Counter::Load,
        }
    }

    fn class(self) -> Pending {
        match self {
            Event::LoadToLds => Pending::LOADS | Pending::LDS,
            Event::Async(Transfer::CountedLoad, _) => Pending::LOADS | Pending::TRANSFERS,
            Event::Async(..) => Pending::TRANSFERS,
            Event::Load | Event::FlatLoad | Event::Invalidate | Event::Sample | Event::Bvh => Pending::LOADS,
            Event::Store | Event::FlatStore => Pending::STORES,
            Event::Lds | Event::FlatLds | Event::Gds => Pending::LDS,
            Event::ScalarLoad | Event::Message => Pending::SCALAR_LOADS,
            _ => Pending::EXPORTS,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct InFlight {
    event: Event,
    counter: Counter,
    register: Option<Reg>,
    /// How many operations were issued on its counter after it.
    younger: u8,
    /// What a scalar load has yet to read, or a load to LDS to write.
    reach: Reach,
}

impl InFlight {
    /// Whether the younger of the two can stand for both.
    fn is_like(&self, other: &InFlight) -> bool {
        (self.event, self.register) == (other.event, other.register)
            && (self.event != Event::LoadToLds || self.reach == other.reach)
    }

    fn class(&self) -> Pending {
        let is_of_variable = self.event == Event::ScalarLoad && self.reach != Reach::Nothing;
        let of_variable = if is_of_variable { Pending::SCALAR_LOADS_OF_VARIABLES } else { Pending::empty() };
        self.event.class() | of_variable
    }
}

#[derive(Clone)]
struct State<'a> {
    target: &'a Target,
    in_flight: Vec<InFlight>,
    /// At least the registers of those, so that most instructions need not look at each.
    registers: RegisterSet,
}

pub fn insert(code: &mut Code, options: &Options) {
    let mut start = State { target: options.target, in_flight: Vec::new(), registers: RegisterSet::default() };
    if !options.is_entry {
        start.assume_stores();
    }
    if options.optimize {
        loops::wait_ahead(code);
    }
    scan::run(code, start);
    code.blocks.iter_mut().for_each(|lines| lines.retain(|line| !matches!(line.role, Role::Wait(_))));
    if options.optimize {
        code.blocks.iter_mut().for_each(|lines| merge::merge_waits(lines, options.target));
    }
    if !options.is_entry {
        // A caller leaves its loads in flight.
        let is_split = options.target.generation() >= Generation::Gfx12;
        let mut wait = SPLIT_WAITS.map(|(op, _)| (!is_split || op.exists(options.target)).then_some(0));
        for counter in [Counter::Store, Counter::Async, Counter::Tensor] {
            wait[counter as usize] = None;
        }
        let mut fillers = Vec::new();
        write(wait, None, options.target, &mut fillers);
        code.blocks[0].splice(..0, fillers.iter().map(Filler::line));
    }
    if options.target.has(Features::XCNT) && options.target.xnack.may_be_on() {
        translations::await_translations(code, options.target);
    }
}

impl Scan for State<'_> {
    fn merge(&mut self, other: &Self) -> bool {
        let mut changed = false;
        self.registers = self.registers.union(other.registers);
        for theirs in &other.in_flight {
            match self.in_flight.iter_mut().find(|ours| ours.is_like(theirs)) {
                Some(ours) => {
                    let reach = if ours.reach == theirs.reach { ours.reach } else { Reach::Anything };
                    let merged = InFlight { younger: ours.younger.min(theirs.younger), reach, ..*ours };
                    if std::mem::replace(ours, merged) == merged {
                        continue;
                    }
                }
                None => self.in_flight.push(*theirs),
            }
            changed = true;
        }
        changed
    }

    fn step(&mut self, line: &Line, before: &mut Vec<Filler>) {
        if self.is_unconcerned_with(line) {
            return;
        }
        let events = if line.is_instruction() { events_of(line, self.target) } else { [None; 2] };
        if !self.in_flight.is_empty()
            && let Some(wait) = self.needed(line, events[0])
        {
            write(wait, line.origin, self.target, before);
            self.retire(wait);
        }
        if line.role == Role::Call {
            self.in_flight.clear();
            self.assume_stores();
        } else if line.role == Role::Wait(Demand::Mark) {
            self.set_mark();
        } else if let (op::S_WAITCNT, Some(bits)) =
            (line.inst.op, line.inst.operands.first().and_then(|bits| bits.imm()))
        {
            let (counts, mut wait) = (Waitcnt::unpack(bits as u16, self.target), [None; COUNTERS]);
            for (counter, count) in
                [(Counter::Load, counts.vm), (Counter::Ds, counts.lgkm), (Counter::Export, counts.exp)]
            {
                wait[counter as usize] = (count == 0 && self.target.generation() < Generation::Gfx12).then_some(0);
            }
            self.retire(wait);
        }
        events.into_iter().flatten().for_each(|event| self.issue(event, line));
    }
}

/// Such a line raises no counter, and waits only for its registers.
fn is_arithmetic(line: &Line) -> bool {
    let format = line.inst.op.format();
    (format.is_valu() || matches!(format, Format::Sop2 | Format::Sopc)) && matches!(line.role, Role::Plain)
}

fn counters_raised_by(line: &Line, target: &Target) -> [bool; COUNTERS] {
    let mut raised = [false; COUNTERS];
    for event in events_of(line, target).into_iter().flatten().filter(|_| line.is_instruction()) {
        raised[event.counter(target) as usize] = true;
    }
    raised
}

/// Reads back what [`write`] writes.
fn counts_awaited_by(line: &Line, target: &Target) -> Wait {
    let mut wait = [None; COUNTERS];
    let bits = line.inst.operands.last().and_then(|bits| bits.imm()).unwrap_or(0) as u16;
    let mut set = |counter: Counter, count: u8, none: u8| wait[counter as usize] = (count < none).then_some(count);
    match line.inst.op {
        op::S_WAITCNT => {
            let (counts, none) = (Waitcnt::unpack(bits, target), Waitcnt::none(target));
            set(Counter::Load, counts.vm, none.vm);
            set(Counter::Ds, counts.lgkm, none.lgkm);
            set(Counter::Export, counts.exp, none.exp);
        }
        op::S_WAITCNT_VSCNT => set(Counter::Store, bits as u8, 63),
        op::S_WAITCNT_EXPCNT => set(Counter::Export, bits as u8, 7),
        both @ (op::S_WAIT_LOADCNT_DSCNT | op::S_WAIT_STORECNT_DSCNT) => {
            let (memory, ds) = unpack_with_ds(bits);
            set(if both == op::S_WAIT_LOADCNT_DSCNT { Counter::Load } else { Counter::Store }, memory, 63);
            set(Counter::Ds, ds, 63);
        }
        other => wait = SPLIT_WAITS.map(|(op, largest)| (op == other && bits <= largest.into()).then_some(bits as u8)),
    }
    wait
}

fn is_write_back(op: Op) -> bool {
    matches!(op, op::BUFFER_WBL2 | op::GLOBAL_WB)
}

fn sets_scc_late(op: Op) -> bool {
    matches!(op, op::S_BARRIER_SIGNAL_ISFIRST | op::S_BARRIER_LEAVE)
}

/// What gfx12.5 counts apart from its other accesses.
fn transfer_of(op: Op) -> Option<Transfer> {
    match () {
        _ if op.format() == Format::Tensor => Some(Transfer::Tensor),
        _ if op.is(Traits::ASYNC) && !op.is(Traits::STORE) => Some(Transfer::Load),
        _ => op.is(Traits::ASYNC).then_some(Transfer::Store),
    }
}

fn events_of(line: &Line, target: &Target) -> [Option<Event>; 2] {
    let inst = &line.inst;
    let (op, format) = (inst.op, inst.op.format());
    let returns = op.is(Traits::LOAD) || inst.is_returning_atomic();
    let reads_late =
        (target.generation() == Generation::Gfx6 && op.is(Traits::STORE | Traits::ATOMIC)).then_some(Event::DataRead);
    if let Some(transfer) = transfer_of(op) {
        return [Some(Event::Async(transfer, 0)), None];
    }
    match format {
        _ if matches!(op, op::FLAT_PREFETCH_B8 | op::GLOBAL_PREFETCH_B8) => [None; 2],
        Format::Smem => [Some(Event::ScalarLoad), None],
        Format::Exp => [Some(Event::Export), None],
        Format::Ldsdir => [Some(Event::ParameterLoad), None],
        Format::Ds if inst.mods.gds => [Some(Event::Gds), Some(Event::DataRead)],
        Format::Ds => [Some(Event::Lds), None],
        Format::Flat => [Some(if returns { Event::FlatLoad } else { Event::FlatStore }), Some(Event::FlatLds)],
        _ if matches!(
            op,
            op::S_SENDMSG | op::S_SENDMSGHALT | op::S_SENDMSG_RTN_B32 | op::S_SENDMSG_RTN_B64 | op::S_GET_BARRIER_STATE
        ) =>
        {
            [Some(Event::Message), None]
        }
        _ if sets_scc_late(op) => [Some(Event::Message), None],
        _ if is_write_back(op) => [Some(Event::Store), None],
        _ if op == op::GLOBAL_INV => [Some(Event::Invalidate), None],
        _ if !format.is_vmem() || !op.is(Traits::LOAD | Traits::STORE | Traits::ATOMIC) => [None; 2],
        _ if op.is(Traits::LOAD) && line.writes().next().is_none() => {
            let is_async = line.lds_reach == Reach::Nothing;
            [Some(if is_async { Event::Async(Transfer::CountedLoad, 0) } else { Event::LoadToLds }), None]
        }
        _ if op.is(Traits::BVH) => [Some(Event::Bvh), None],
        _ if op.is(Traits::SAMPLER) || op == op::IMAGE_MSAA_LOAD => [Some(Event::Sample), None],
        _ => [Some(if returns { Event::Load } else { Event::Store }), reads_late],
    }
}

impl State<'_> {
    /// Most lines are arithmetic on registers that nothing is on its way to or from.
    fn is_unconcerned_with(&self, line: &Line) -> bool {
        if !is_arithmetic(line) {
            return false;
        }
        let has_more = !line.implicit.is_empty()
            || line.inst.op.is(Traits::READS_EXEC | Traits::WRITES_EXEC)
            || self.target.has(Features::PRECISE_MEMORY);
        let is_in_flight = |reg: Reg| self.registers.overlaps(reg);
        self.in_flight.is_empty()
            || !(has_more
                || is_in_flight(Reg::SCC)
                || line.inst.operands.iter().filter_map(|operand| operand.reg()).any(is_in_flight))
    }

    /// A callee does not wait for stores where they have a counter of their own.
    fn assume_stores(&mut self) {
        if self.target.has(Features::STORE_COUNTER) {
            let (event, counter, reach) = (Event::Store, Counter::Store, Reach::Nothing);
            self.in_flight.push(InFlight { event, counter, register: None, younger: 0, reach });
        }
    }

    fn set_mark(&mut self) {
        for pending in &mut self.in_flight {
            if let Event::Async(_, marks) = &mut pending.event {
                *marks = (*marks + 1).min(MOST_MARKS);
            }
        }
        let all = State { in_flight: std::mem::take(&mut self.in_flight), ..*self };
        self.merge(&all);
    }

    /// Kinds of operation that must be over before a line, whatever their registers.
    fn drained_by(&self, line: &Line) -> Pending {
        let (inst, target) = (&line.inst, self.target);
        let is_system_store =
            inst.op.format().is_vmem() && inst.op.is(Traits::STORE) && inst.mods.cache.contains(Cache::SCOPE_SYS);
        let needed = match line.role {
            Role::Wait(Demand::Drain(pending)) => pending,
            Role::Return if target.has(Features::STORE_COUNTER) => !(Pending::STORES | Pending::TRANSFERS),
            Role::Return | Role::ReturnToEpilog => Pending::all(),
            _ if inst.op == op::S_BARRIER && !target.has(Features::BACK_OFF_BARRIER) => Pending::all(),
            _ if is_system_store && target.has(Features::WAITS_BEFORE_SYSTEM_SCOPE_STORES) => {
                !(Pending::LDS | Pending::EXPORTS)
            }
            // A geometry shader's vertices need not have arrived before it is done.
            _ if inst.op == op::S_SENDMSG && target.generation() < Generation::Gfx10 => {
                let message = inst.operands[0].imm().map(|bits| sendmsg::unpack(bits as u16, target).0);
                if message == Some(sendmsg::GS) { Pending::empty() } else { Pending::STORES }
            }
            // Inline assembly may store, and after a barrier other waves may.
            Role::Asm(_) => Pending::SCALAR_LOADS_OF_VARIABLES,
            _ if matches!(inst.op, op::S_BARRIER | op::S_BARRIER_SIGNAL | op::S_BARRIER_SIGNAL_ISFIRST) => {
                Pending::SCALAR_LOADS_OF_VARIABLES
            }
            _ => Pending::empty(),
        };
        if target.has(Features::PRECISE_MEMORY) { needed | !Pending::EXPORTS } else { needed }
    }

    fn needed(&self, line: &Line, own_event: Option<Event>) -> Option<Wait> {
        let (drained, reads) = (self.drained_by(line), line.reads());
        let mut writes: smallvec::SmallVec<[Reg; 3]> = smallvec::SmallVec::new();
        line.writes().for_each(|reg| writes.push(reg));
        if !line.is_instruction() {
            writes.extend_from_slice(&line.implicit);
        }
        let touches_lds =
            matches!(own_event, Some(Event::Lds | Event::FlatLoad | Event::FlatStore)) || line.role == Role::Call;
        // Before gfx12, loads of one kind write their registers in order, except that a point sample may overtake.
        let overwrites_in_order = |event| {
            let is_orderly = matches!(event, Event::Load | Event::Bvh)
                || (event == Event::Sample && !self.target.has(Features::POINT_SAMPLE_ACCELERATION));
            own_event == Some(event) && is_orderly && self.target.generation() < Generation::Gfx12
        };
        let sources = || line.inst.sources().iter().filter_map(|source| source.reg()).collect::<Vec<_>>();
        // Scalar and vector memory are not ordered with each other.
        let stored = if line.inst.op.is(Traits::STORE | Traits::ATOMIC) { line.reach } else { Reach::Nothing };
        let mut wait = None;
        for pending in &self.in_flight {
            let is_among = |registers: &[Reg]| {
                pending.register.is_some_and(|own| registers.iter().any(|other| other.overlaps(own)))
            };
            let conflicts = match pending.event {
                Event::Export | Event::DataRead => is_among(&writes),
                Event::LoadToLds => touches_lds && pending.reach.meets(line.lds_reach),
                Event::Async(_, marks) => {
                    matches!(line.role, Role::Wait(Demand::AllButMarks(open)) if marks > open.min(MOST_MARKS - 1))
                }
                _ if pending.register == Some(Reg::SCC) => line.inst.op.is(Traits::READS_SCC | Traits::WRITES_SCC),
                // A load into one half keeps the other without reading it.
                event
                    if overwrites_in_order(event)
                        && line.inst.op.traits().contains(Traits::LOAD | Traits::READS_DST) =>
                {
                    is_among(&sources())
                }
                event => is_among(&reads) || (is_among(&writes) && !overwrites_in_order(event)),
            };
            // The other waves of the group count on an acquire that one of them made before a barrier.
            let is_passed_on = pending.event == Event::Invalidate
                && matches!(line.inst.op, op::S_BARRIER_SIGNAL | op::S_BARRIER_SIGNAL_ISFIRST);
            if conflicts
                || is_passed_on
                || (pending.event == Event::ScalarLoad && pending.reach.meets(stored))
                || (!drained.is_empty() && drained.intersects(pending.class()))
            {
                let count = wait.get_or_insert([None; COUNTERS])[pending.counter as usize].get_or_insert(u8::MAX);
                // Later loads may overtake an invalidation, so they are no proof of it.
                *count = if pending.event == Event::Invalidate { 0 } else { pending.younger.min(*count) };
            }
        }
        for (counter, count) in wait.as_mut()?.iter_mut().enumerate() {
            *count =
                count.map(|count| if self.is_in_order(counter) { count.min(self.largest_count(counter)) } else { 0 });
        }
        wait
    }

    fn is_in_order(&self, counter: usize) -> bool {
        let is_flat = |event| matches!(event, Event::FlatLoad | Event::FlatStore | Event::FlatLds);
        let mut events =
            self.in_flight.iter().filter(|pending| pending.counter as usize == counter).map(|pending| pending.event);
        events.all(|event| match event {
            _ if is_flat(event) => self.target.generation() >= Generation::Gfx10,
            Event::Gds | Event::ScalarLoad | Event::Message | Event::Export | Event::DataRead => false,
            // Asynchronous loads and stores are each in order, but not with one another.
            Event::Async(Transfer::Store, _) => {
                !self.in_flight.iter().any(|other| matches!(other.event, Event::Async(Transfer::Load, _)))
            }
            _ => true,
        })
    }

    fn largest_count(&self, counter: usize) -> u8 {
        let none = Waitcnt::none(self.target);
        match counter {
            _ if self.target.generation() >= Generation::Gfx12 => SPLIT_WAITS[counter].1,
            _ if counter == Counter::Ds as usize => none.lgkm - 1,
            _ if counter == Counter::Export as usize => none.exp - 1,
            _ => none.vm - 1,
        }
    }

    fn retire(&mut self, wait: Wait) {
        let stays = |pending: &InFlight, count: u8| {
            pending.younger < count || (count > 0 && pending.event == Event::Invalidate)
        };
        self.in_flight.retain(|pending| wait[pending.counter as usize].is_none_or(|count| stays(pending, count)));
        self.registers = RegisterSet::default();
        self.in_flight.iter().filter_map(|pending| pending.register).for_each(|reg| self.registers.insert_tuple(reg));
    }

    fn issue(&mut self, event: Event, line: &Line) {
        let counter = event.counter(self.target);
        // A write-back or an invalidation may finish before earlier loads, so it is no proof of them.
        let keeps_order = !is_write_back(line.inst.op) && event != Event::Invalidate;
        let reach = match event {
            Event::ScalarLoad => line.reach,
            Event::LoadToLds => line.lds_reach,
            _ => Reach::Nothing,
        };
        for pending in self.in_flight.iter_mut().filter(|pending| pending.counter == counter && keeps_order) {
            pending.younger = (pending.younger + 1).min(63);
        }
        let inst = &line.inst;
        let mut registers = smallvec::SmallVec::<[Reg; 5]>::new();
        match event {
            Event::Export | Event::DataRead => {
                let is_read_late =
                    |info: &&gfxc_isa::OperandInfo| !inst.op.format().is_vmem() || info.role == Field::Data;
                let sources = inst.sources().iter().zip(inst.op.sources()).filter(|(_, info)| is_read_late(info));
                registers.extend(sources.filter_map(|(source, _)| source.reg()));
                registers.extend((!inst.op.format().is_vmem()).then_some(Reg::EXEC));
            }
            _ if sets_scc_late(inst.op) => registers.push(Reg::SCC),
            _ => line.writes().for_each(|reg| registers.push(reg)),
        }
        let new = InFlight { event, counter, register: None, younger: 0, reach };
        if registers.is_empty() {
            self.add(new);
        }
        registers.iter().for_each(|&reg| self.add(InFlight { register: Some(reg), ..new }));
    }

    fn add(&mut self, new: InFlight) {
        if new.register.is_none_or(|reg| self.registers.overlaps(reg)) {
            self.in_flight.retain(|pending| !pending.is_like(&new));
        }
        new.register.inspect(|&reg| self.registers.insert_tuple(reg));
        self.in_flight.push(new);
    }
}

fn write(mut wait: Wait, origin: Option<gfxc_ir::Value>, target: &Target, out: &mut Vec<Filler>) {
    let mut emit = |op: Op, operands: &[Operand]| out.push(Filler::new(op, operands, Reason::Wait, origin));
    let [load, store, _, _, ds, _, export, ..] = wait;
    if target.generation() < Generation::Gfx12 {
        if load.or(ds).or(export).is_some() {
            let [vm, lgkm, exp] = [load, ds, export].map(|count| count.unwrap_or(u8::MAX));
            emit(op::S_WAITCNT, &[imm(Waitcnt { vm, exp, lgkm }.pack(target).into())]);
        }
        store.inspect(|&count| emit(op::S_WAITCNT_VSCNT, &[Reg::NULL.into(), imm(count.into())]));
        return;
    }
    for (memory, both) in [(Counter::Load, op::S_WAIT_LOADCNT_DSCNT), (Counter::Store, op::S_WAIT_STORECNT_DSCNT)] {
        if let (Some(count), Some(ds)) = (wait[memory as usize], wait[Counter::Ds as usize]) {
            emit(both, &[imm(pack_with_ds(count, ds).into())]);
            (wait[memory as usize], wait[Counter::Ds as usize]) = (None, None);
        }
    }
    for (count, (op, _)) in wait.into_iter().zip(SPLIT_WAITS) {
        count.inspect(|&count| emit(op, &[imm(count.into())]));
    }
}

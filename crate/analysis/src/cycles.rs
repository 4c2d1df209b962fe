//! A model of the time that one wave takes for one turn of a loop, on the figures of [`Timing`].
//!
//! The wave issues in order. An instruction stalls until its unit is free and its sources are ready, and a wait until
//! enough accesses are over. Other waves, cache misses, bank conflicts and the time at a barrier are left out.

use std::collections::VecDeque;

use gfxc_isa::{Generation, Target, Timing, Traits, Unit, op};
use serde::Serialize;

use crate::instruction::{DWORDS, Instruction, dwords};
use crate::waits::{COUNTERS, counters_raised_by, counts_awaited_by};

/// The last is measured, so that it meets the loads that earlier turns have started.
const TURNS: usize = 3;
const UNITS: usize = Unit::Export as usize + 1;

/// Cycles are clocks of the processor.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Turn {
    pub cycles: u32,
    /// The first of `shares`.
    pub bound: Share,
    /// How long each unit is busy, and how long the wave stalls for each reason; the longest first. They overlap.
    pub shares: Vec<Share>,
    /// In the order of the turn, as is the next.
    pub stalls: Vec<Stall>,
    pub timeline: Vec<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Activity {
    ScalarAlu,
    VectorAlu,
    Transcendental,
    Matrix,
    ScalarMemory,
    Lds,
    VectorMemory,
    Export,
    /// The branch back to the header.
    Branch,
    /// Waiting for memory.
    Wait,
    /// Waiting for the result of arithmetic, in an `s_nop` too.
    Dependency,
    Barrier,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Share {
    pub activity: Activity,
    pub cycles: u32,
    /// The line that stalls longest for it.
    pub line: Option<u32>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Stall {
    pub line: u32,
    pub cycles: u32,
    /// A unit that is busy, or one of the kinds of waiting.
    pub activity: Activity,
    /// The line that it waits for.
    pub cause: u32,
}

/// From the start of the turn. An access lasts until it is over, which may be in a later turn.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Span {
    pub activity: Activity,
    /// Of its first instruction. Arithmetic without a gap is one span.
    pub line: u32,
    pub start: u32,
    pub end: u32,
}

impl std::fmt::Display for Activity {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(match self {
            Activity::ScalarAlu => "scalar ALU",
            Activity::VectorAlu => "vector ALU",
            Activity::Transcendental => "transcendental unit",
            Activity::Matrix => "matrix unit",
            Activity::ScalarMemory => "scalar memory",
            Activity::Lds => "LDS",
            Activity::VectorMemory => "vector memory",
            Activity::Export => "exports",
            Activity::Branch => "its branch",
            Activity::Wait => "waits",
            Activity::Dependency => "dependencies",
            Activity::Barrier => "barriers",
        })
    }
}

impl Activity {
    fn of(unit: Unit) -> Activity {
        match unit {
            Unit::Scalar | Unit::Branch => Activity::ScalarAlu,
            Unit::Vector => Activity::VectorAlu,
            Unit::Transcendental => Activity::Transcendental,
            Unit::Matrix => Activity::Matrix,
            Unit::ScalarMemory => Activity::ScalarMemory,
            Unit::Lds => Activity::Lds,
            Unit::VectorMemory => Activity::VectorMemory,
            Unit::Export => Activity::Export,
        }
    }
}

/// A time, and the line that sets it.
type Due = (u32, u32);

struct Wave<'a> {
    target: &'a Target,
    now: u32,
    unit_free: [Due; UNITS],
    ready: Vec<Due>,
    /// When a matrix instruction may add to each register, which is sooner than others may read it.
    accumulable: Vec<Due>,
    in_flight: [VecDeque<Due>; COUNTERS],
    /// What follows is about the current turn, which began at `start`.
    start: u32,
    shares: Vec<Share>,
    stalls: Vec<Stall>,
    timeline: Vec<Span>,
}

/// `body` is not empty, and starts at the loop's header.
pub(crate) fn turn(body: &[&Instruction], target: &Target) -> Turn {
    let (unit_free, in_flight, shares, stalls, timeline) = Default::default();
    let (ready, accumulable) = (vec![(0, 0); DWORDS], vec![(0, 0); DWORDS]);
    let mut wave =
        Wave { target, now: 0, unit_free, ready, accumulable, in_flight, start: 0, shares, stalls, timeline };
    let branch = wave.clocks(Timing::of(op::S_BRANCH, &Default::default(), target).latency - 1);
    let last_line = body[body.len() - 1].line;
    for _ in 0..TURNS {
        wave.start = wave.now;
        (wave.shares, wave.stalls, wave.timeline) = Default::default();
        body.iter().for_each(|own| wave.execute(own));
        wave.stall(last_line, (wave.now + branch, body[0].line), Activity::Branch);
    }
    let Wave { mut shares, stalls, timeline, .. } = wave;
    for share in &mut shares {
        let own = stalls.iter().rev().filter(|stall| stall.activity == share.activity);
        share.line = own.max_by_key(|stall| stall.cycles).map(|stall| stall.line);
    }
    shares.sort_by_key(|share| std::cmp::Reverse(share.cycles));
    Turn { cycles: wave.now - wave.start, bound: shares[0], shares, stalls, timeline }
}

impl Wave<'_> {
    fn clocks(&self, cycles: u16) -> u32 {
        u32::from(cycles) * self.target.clocks_per_cycle()
    }

    fn execute(&mut self, own: &Instruction) {
        let (inst, line) = (&own.inst, own.line);
        match inst.op {
            op::S_DELAY_ALU | op::S_CLAUSE => return,
            op::S_NOP => {
                let length = self.clocks(own.constant().unwrap_or(0) as u16 % 16 + 1);
                // While the matrix unit is at work, it is what the wave waits for.
                let (free, cause) = self.unit_free[Unit::Matrix as usize];
                let end = self.now + length;
                self.stall(line, (free.min(end), cause), Activity::Matrix);
                return self.stall(line, (end, line), Activity::Dependency);
            }
            op::S_BARRIER | op::S_BARRIER_WAIT => self.record(Activity::Barrier, line, self.clocks(1)),
            _ => {}
        }
        for (counter, count) in counts_awaited_by(inst, self.target).into_iter().enumerate() {
            let over = count.map_or(0, |count| self.in_flight[counter].len().saturating_sub(count.into()));
            let last = self.in_flight[counter].drain(..over).max();
            self.stall(line, last.unwrap_or_default(), Activity::Wait);
        }

        let timing = Timing::of(inst.op, &inst.mods, self.target);
        let (unit, is_matrix) = (timing.unit as usize, timing.unit == Unit::Matrix);
        // RDNA runs the two halves of a wave64 one after the other.
        let has_halves = self.target.generation() >= Generation::Gfx10 && self.target.wave_size == 64 && !is_matrix;
        let second_half = if has_halves && inst.op.format().is_valu() { timing.busy } else { 0 };
        let [busy, latency] = [timing.busy, timing.latency].map(|cycles| self.clocks(cycles + second_half));
        let activity = Activity::of(timing.unit);
        self.stall(line, self.unit_free[unit], activity);
        let sources = if is_matrix { &self.accumulable } else { &self.ready };
        self.stall(
            line,
            dwords(&own.reads).map(|dword| sources[dword]).max().unwrap_or_default(),
            Activity::Dependency,
        );

        let raised = counters_raised_by(inst, self.target);
        let is_access = raised.contains(&true);
        for (queue, _) in self.in_flight.iter_mut().zip(raised).filter(|(_, is_raised)| *is_raised) {
            queue.push_back((self.now + latency, line));
        }
        // The hardware does not stall on a register that a load will fill: the waits do.
        let ready = if is_access || inst.op.is(Traits::BRANCH) { self.now } else { self.now + latency };
        for dword in dwords(&own.writes) {
            self.ready[dword] = (ready, line);
            self.accumulable[dword] = (if is_matrix { self.now + busy } else { ready }, line);
        }
        self.unit_free[unit] = (self.now + busy, line);
        self.add_share(activity, busy);
        if activity != Activity::ScalarAlu {
            self.record(activity, line, if is_access { latency } else { busy });
        }
        self.now += self.clocks(1);
    }

    fn stall(&mut self, line: u32, (until, cause): Due, activity: Activity) {
        let Some(cycles @ 1..) = until.checked_sub(self.now) else { return };
        self.stalls.push(Stall { line, cycles, activity, cause });
        // A stall on a unit lies within the time for which that is busy.
        if matches!(activity, Activity::Wait | Activity::Dependency | Activity::Branch) {
            self.add_share(activity, cycles);
            self.record(activity, line, cycles);
        }
        self.now = until;
    }

    fn add_share(&mut self, activity: Activity, cycles: u32) {
        match self.shares.iter_mut().find(|share| share.activity == activity) {
            Some(share) => share.cycles += cycles,
            None => self.shares.push(Share { activity, cycles, line: None }),
        }
    }

    fn record(&mut self, activity: Activity, line: u32, length: u32) {
        let start = self.now - self.start;
        match self.timeline.last_mut() {
            Some(last) if (last.activity, last.end, activity) == (activity, start, Activity::VectorAlu) => {
                last.end += length
            }
            _ => self.timeline.push(Span { activity, line, start, end: start + length }),
        }
    }
}

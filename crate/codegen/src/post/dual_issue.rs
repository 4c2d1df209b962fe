//! Pairs independent vector instructions into VOPD, on gfx11 and later in wave32.

use gfxc_isa::{Features, Form, Inst, Reg, Target, Timing, Traits, vopd};
use smallvec::SmallVec;

use super::{Code, Line, Role, overlap};
use crate::target::register::{Bank, file_size};

/// How far ahead a partner is looked for.
const WINDOW: usize = 12;
/// A pair saves a cycle, and an instruction to fetch.
const TOLERATED_STALL: u32 = 2;

pub fn pair(code: &mut Code, target: &Target) {
    if !target.has(Features::VOPD) || !target.is_wave32() {
        return;
    }
    let (mut clock, mut footprints) = (Clock::new(target), Vec::new());
    for lines in &mut code.blocks {
        let Some(last) = last_possible_partner(lines, target) else { continue };
        footprints.clear();
        footprints.extend(lines[..=last].iter().map(|line| Footprint::of(line, target)));
        clock.now = clock.all_done;
        let mut has_pair = false;
        for index in 0..last {
            if footprints[index].is_taken {
                continue;
            }
            clock.now = clock.now.max(clock.ready_at(&footprints[index].reads));
            if footprints[index].is_candidate
                && let Some((partner, both)) = find_partner(&lines[index..], &footprints[index..], &clock, target)
            {
                lines[index].inst = both;
                lines[index].second_origin = lines[index + partner].origin.into();
                (footprints[index + partner].is_taken, has_pair) = (true, true);
            }
            clock.issue(&lines[index], target);
        }
        if has_pair {
            let mut footprints = footprints.iter();
            lines.retain(|_| footprints.next().is_none_or(|footprint| !footprint.is_taken));
        }
    }
}

/// The last candidate that has another within reach.
fn last_possible_partner(lines: &[Line], target: &Target) -> Option<usize> {
    let mut candidates = (0..lines.len()).rev().filter(|&at| is_candidate(&lines[at], target));
    let mut later = candidates.next()?;
    candidates
        .find_map(|earlier| Some(std::mem::replace(&mut later, earlier)).filter(|later| later - earlier <= WINDOW))
}

/// What the search asks of a line, again and again.
struct Footprint {
    reads: SmallVec<[Reg; 6]>,
    writes: SmallVec<[Reg; 2]>,
    is_candidate: bool,
    /// Modes, exec and explicit waits apply to whatever follows them.
    is_barrier: bool,
    /// It has joined an earlier line.
    is_taken: bool,
}

impl Footprint {
    fn of(line: &Line, target: &Target) -> Footprint {
        let (op, mut writes) = (line.inst.op, SmallVec::<[Reg; 2]>::new());
        line.writes().for_each(|reg| writes.push(reg));
        let is_barrier = !matches!(line.role, Role::Plain)
            || (op.format().is_salu() && writes.is_empty() && !op.is(Traits::WRITES_SCC))
            || overlap(&writes, &[Reg::EXEC]);
        Footprint { reads: line.reads(), writes, is_candidate: is_candidate(line, target), is_barrier, is_taken: false }
    }

    fn is_independent_of(&self, earlier: &Footprint) -> bool {
        !overlap(&self.reads, &earlier.writes) && !overlap(&self.writes, &earlier.writes)
    }
}

/// When results arrive, since a partner whose sources are late would hold up both halves.
struct Clock {
    now: u32,
    all_done: u32,
    /// By file and register.
    ready: [Vec<u32>; 2],
}

impl Clock {
    fn new(target: &Target) -> Clock {
        Clock { now: 0, all_done: 0, ready: [Bank::Scalar, Bank::Vector].map(|bank| vec![0; file_size(target, bank)]) }
    }

    fn ready_at(&self, registers: &[Reg]) -> u32 {
        let times = |reg: &Reg| {
            self.ready[usize::from(reg.is_vector())].get(reg.index.into()..reg.end().into()).unwrap_or_default()
        };
        registers.iter().fold(0, |latest, reg| times(reg).iter().fold(latest, |latest, &time| latest.max(time)))
    }

    fn issue(&mut self, line: &Line, target: &Target) {
        let done = self.now + u32::from(Timing::of(line.inst.op, &line.inst.mods, target).latency);
        for reg in line.writes() {
            let times = self.ready[usize::from(reg.is_vector())].get_mut(reg.index.into()..reg.end().into());
            times.unwrap_or_default().fill(done);
        }
        self.now += 1;
        self.all_done = self.all_done.max(done);
    }
}

fn is_candidate(line: &Line, target: &Target) -> bool {
    let has_form = line.inst.form == Form::E32 || (line.inst.form == Form::Plain && target.has(Features::VOPD3));
    has_form && line.role == Role::Plain && vopd::can_pair(line.inst.op, target)
}

/// A later instruction that can move up beside the first, and the two together.
fn find_partner(lines: &[Line], footprints: &[Footprint], clock: &Clock, target: &Target) -> Option<(usize, Inst)> {
    let untaken = || footprints.iter().enumerate().skip(1).filter(|(_, footprint)| !footprint.is_taken);
    for (passed, (distance, own)) in untaken().take(WINDOW).enumerate() {
        // Both halves read before either writes, so it may overwrite a source of the first.
        let may_pass =
            |(_, other): (usize, &Footprint)| own.is_independent_of(other) && !overlap(&own.writes, &other.reads);
        if own.is_candidate
            && own.is_independent_of(&footprints[0])
            && clock.ready_at(&own.reads) <= clock.now + TOLERATED_STALL
            && untaken().take(passed).all(may_pass)
            && let Some(both) = vopd::pair(&lines[0].inst, &lines[distance].inst, target)
        {
            return Some((distance, both));
        }
        if own.is_barrier {
            return None;
        }
    }
    None
}

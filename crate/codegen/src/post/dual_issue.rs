//! Pairs independent vector instructions into VOPD, on gfx11 and later in wave32.

use gfxc_isa::{Features, Form, Reg, Target, Timing, Traits, vopd};
use smallvec::SmallVec;

use super::{Code, Line, Role};
use crate::target::register::{Bank, file_size};

/// How far ahead a partner is looked for.
const WINDOW: usize = 12;
/// A pair saves a cycle, and an instruction to fetch.
const TOLERATED_STALL: u32 = 2;

pub fn pair(code: &mut Code, target: &Target) {
    if !target.has(Features::VOPD) || !target.is_wave32() {
        return;
    }
    let mut clock = Clock::new(target);
    for lines in &mut code.blocks {
        let mut candidates = lines.iter().enumerate().filter(|(_, line)| is_candidate(line, target));
        let Some((last, _)) = candidates.next_back() else { continue };
        let mut is_taken = vec![false; lines.len()];
        clock.now = clock.all_done;
        for index in 0..last {
            if is_taken[index] {
                continue;
            }
            clock.await_sources(&lines[index]);
            if is_candidate(&lines[index], target)
                && let Some((partner, both)) = find_partner(&lines[index..=last], &is_taken[index..], &clock, target)
            {
                lines[index].inst = both;
                lines[index].second_origin = lines[index + partner].origin.into();
                is_taken[index + partner] = true;
            }
            clock.issue(&lines[index], target);
        }
        let mut is_taken = is_taken.into_iter();
        lines.retain(|_| is_taken.next() == Some(false));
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
        let times =
            |reg: &Reg| self.ready[usize::from(reg.is_vector())].iter().skip(reg.index.into()).take(reg.count.into());
        registers.iter().flat_map(times).copied().max().unwrap_or(0)
    }

    fn await_sources(&mut self, line: &Line) {
        self.now = self.now.max(self.ready_at(&line.reads()));
    }

    fn issue(&mut self, line: &Line, target: &Target) {
        let done = self.now + u32::from(Timing::of(line.inst.op, &line.inst.mods, target).latency);
        for reg in line.writes() {
            self.ready[usize::from(reg.is_vector())]
                .iter_mut()
                .skip(reg.index.into())
                .take(reg.count.into())
                .for_each(|time| *time = done);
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
fn find_partner(lines: &[Line], is_taken: &[bool], clock: &Clock, target: &Target) -> Option<(usize, gfxc_isa::Inst)> {
    let mut written: SmallVec<[Reg; 16]> = lines[0].writes().collect();
    let mut read: SmallVec<[Reg; 32]> = SmallVec::new();
    let touches = |set: &[Reg], register: Reg| set.iter().any(|other| other.overlaps(register));
    for (distance, line) in lines.iter().enumerate().skip(1).filter(|&(at, _)| !is_taken[at]).take(WINDOW) {
        let reads = line.reads();
        let is_independent = || {
            !reads.iter().any(|&source| touches(&written, source))
                && !line.writes().any(|result| touches(&written, result) || touches(&read, result))
        };
        if is_candidate(line, target)
            && is_independent()
            && clock.ready_at(&reads) <= clock.now + TOLERATED_STALL
            && let Some(both) = vopd::pair(&lines[0].inst, &line.inst, target)
        {
            return Some((distance, both));
        }
        // Modes, exec and explicit waits apply to whatever follows them.
        let is_barrier = line.role != Role::Plain
            || (line.inst.op.format().is_salu()
                && line.writes().next().is_none()
                && !line.inst.op.is(Traits::WRITES_SCC));
        if is_barrier || line.writes().any(|result| result.overlaps(Reg::EXEC)) {
            return None;
        }
        line.writes().for_each(|result| written.push(result));
        reads.iter().for_each(|&source| read.push(source));
    }
    None
}

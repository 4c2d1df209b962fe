//! Keeps the sources of each memory access intact until its address has been translated, on gfx12.5.
//!
//! An access that meets a page fault is replayed from its registers. `xcnt` counts those that still might be: scalar
//! or vector ones, never both, and the vector ones in order.
//!
//! Needs: all other waits in place, since data that has arrived has been translated.

use gfxc_isa::{Format, Op, Reg, Target, Traits, op};

use super::{Counter, counts_awaited_by};
use crate::mir::Reason;
use crate::post::filler::Filler;
use crate::post::scan::{self, Scan};
use crate::post::{Code, Line, Role, imm};

const LARGEST_COUNT: u8 = 62;

/// The hardware waits for all translations before these, as it does before a branch.
const DRAINING: [Op; 9] = [
    op::S_GETREG_B32,
    op::S_SETREG_B32,
    op::S_SETREG_IMM32_B32,
    op::S_SENDMSG,
    op::S_SENDMSGHALT,
    op::S_BARRIER_SIGNAL,
    op::S_BARRIER_SIGNAL_ISFIRST,
    op::S_BARRIER_WAIT,
    op::S_TRAP,
];

/// A register that an access may read again.
#[derive(Clone, Copy, PartialEq)]
struct Held {
    register: Reg,
    by_scalar_load: bool,
    /// How many vector accesses came after that one.
    younger: u8,
    /// How many vector loads came from that one on. When one of them is over, it has been translated.
    loads_since: u8,
}

#[derive(Clone)]
struct State<'a> {
    target: &'a Target,
    held: Vec<Held>,
}

pub fn await_translations(code: &mut Code, target: &Target) {
    scan::run(code, State { target, held: Vec::new() });
}

/// Whether it is a scalar load, for an instruction that translates an address.
fn translation_of(line: &Line) -> Option<bool> {
    let (op, format) = (line.inst.op, line.inst.op.format());
    let has_address = op.is(Traits::LOAD | Traits::STORE | Traits::ATOMIC);
    ((format == Format::Smem || format.is_vmem()) && has_address).then_some(format == Format::Smem)
}

impl State<'_> {
    /// How many translations may still be open when a line issues.
    fn needed(&self, line: &Line) -> Option<u8> {
        let (op, is_vector_access) = (line.inst.op, translation_of(line) == Some(false));
        // What a replay would repeat must not include an atomic or a volatile access.
        let stands_alone = (is_vector_access && (line.is_ordered || op.is(Traits::ATOMIC)))
            || matches!(op, op::S_PREFETCH_DATA | op::S_BUFFER_PREFETCH_DATA | op::S_SLEEP | op::S_MONITOR_SLEEP);
        let is_overwritten = |held: &&Held| match line.role {
            Role::Asm(_) => true,
            _ if is_vector_access => false,
            _ => line.writes().any(|written| written.overlaps(held.register)),
        };
        match stands_alone {
            true => (!self.held.is_empty()).then_some(0),
            false => self.held.iter().filter(is_overwritten).map(|held| held.younger).min(),
        }
    }

    fn issue(&mut self, line: &Line, by_scalar_load: bool) {
        let is_counted_load = line.writes().next().is_some() && !by_scalar_load;
        let mut sources: Vec<Reg> = line.inst.sources().iter().filter_map(|source| source.reg()).collect();
        sources.extend(line.implicit.iter().copied().chain((!by_scalar_load).then_some(Reg::EXEC)));
        self.held.retain(|held| held.by_scalar_load == by_scalar_load && !sources.contains(&held.register));
        for held in self.held.iter_mut().filter(|_| !by_scalar_load) {
            held.younger = (held.younger + 1).min(LARGEST_COUNT);
            held.loads_since = (held.loads_since + u8::from(is_counted_load)).min(LARGEST_COUNT);
        }
        let hold = |register| Held { register, by_scalar_load, younger: 0, loads_since: is_counted_load.into() };
        self.held.extend(sources.into_iter().filter(|register| !register.fits_any_width()).map(hold));
    }

    fn pass_wait(&mut self, line: &Line) {
        let wait = counts_awaited_by(line, self.target);
        let is_over = |counter: Counter, issued: u8| wait[counter as usize].is_some_and(|left| left < issued);
        self.held.retain(|held| match held.by_scalar_load {
            true => !is_over(Counter::Scalar, 1),
            false => !is_over(Counter::Load, held.loads_since),
        });
    }
}

impl Scan for State<'_> {
    fn merge(&mut self, other: &Self) -> bool {
        let before = self.held.clone();
        for theirs in &other.held {
            let is_same =
                |ours: &&mut Held| (ours.register, ours.by_scalar_load) == (theirs.register, theirs.by_scalar_load);
            match self.held.iter_mut().find(is_same) {
                Some(ours) => {
                    ours.younger = ours.younger.min(theirs.younger);
                    ours.loads_since = ours.loads_since.min(theirs.loads_since);
                }
                None => self.held.push(*theirs),
            }
        }
        self.held != before
    }

    fn step(&mut self, line: &Line, before: &mut Vec<Filler>) {
        let leaves = matches!(line.role, Role::Call | Role::Return | Role::Jump | Role::FarBranch(_));
        if leaves || line.inst.op.is(Traits::BRANCH) || DRAINING.contains(&line.inst.op) {
            return self.held.clear();
        }
        if let Some(count) = self.needed(line) {
            before.push(Filler::new(op::S_WAIT_XCNT, &[imm(count.into())], Reason::Wait, line.origin));
            self.held.retain(|held| held.younger < count);
        }
        match translation_of(line) {
            Some(by_scalar_load) => self.issue(line, by_scalar_load),
            None if line.reason == Reason::Wait => self.pass_wait(line),
            None => {}
        }
    }
}

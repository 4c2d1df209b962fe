//! Follows one wave through a run, for a stepper, or all waves, for a profile.
//!
//! Runs repeat exactly, so a stepper keeps no machine: it runs again and pauses at the step that it wants.

use gfxc_isa::{File, Reg, Traits};

use super::Machine;
use super::dispatch::entry::Entry;
use super::memory::{Byte, Place, join, swizzle};
use super::step::Code;
use super::wave::{Wave, Word};
use crate::Stop;
use crate::hardware::alu::Mode;
use crate::profile::Profile;

/// How many steps of the wave a trace holds.
const LONGEST_TRACE: usize = 1 << 18;
/// How much of a frame a snapshot holds, in bytes.
const LARGEST_FRAME: u32 = 16 << 10;

/// The time just before one wave executes an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moment {
    pub group: u32,
    /// Within its group.
    pub wave: u32,
    /// How many instructions the wave has executed.
    pub step: u32,
}

/// A function that the wave is in.
pub struct Activation {
    /// Its next instruction, or the call that it waits in.
    pub address: u64,
    /// Where its frame starts in a lane's scratch memory.
    pub frame_start: u32,
    /// One lane's scratch memory from there, as far as any lane has used it.
    pub frame: Vec<Word>,
}

pub struct Snapshot {
    pub lanes: usize,
    pub exec: u64,
    pub scc: Option<bool>,
    /// By dword: numbered registers as far as the wave has named them, then `vcc` and `m0`. An SGPR has one word.
    pub registers: Vec<(Reg, Vec<Word>)>,
    /// By the last instruction.
    pub written: Vec<Reg>,
    /// By the next instruction.
    pub read: Vec<Reg>,
    /// They hold their new values here, though on hardware they may not yet.
    pub being_loaded: Vec<Reg>,
    pub lds: Vec<Word>,
    /// Outermost first.
    pub calls: Vec<Activation>,
}

struct Call {
    site: u64,
    returns_to: u64,
    frame_start: u32,
}

#[derive(Default)]
pub struct Watcher {
    /// The wave to follow, and the step to pause at.
    wanted: Moment,
    pauses: bool,
    lane: usize,
    /// The address of each instruction that the wave executes, and how many calls deep it is.
    pub trace: Vec<(u64, u32)>,
    /// The last that any wave reached, with its address. A run that stops does so there.
    pub last: Option<(Moment, u64)>,
    pub snapshot: Option<Snapshot>,
    pub profile: Option<Profile>,
    /// A byte of global memory, and the last time that it was written.
    sought: Option<u64>,
    pub(crate) last_store: Option<Moment>,
    /// How many waves a group has.
    pub waves: u32,
    group: u32,
    steps: Vec<u32>,
    is_entry: bool,
    /// What `s32` counts for one byte of a lane.
    stack_unit: u32,
    outermost_frame: u32,
    previous: u64,
    /// MODE, as the previous instruction found it.
    previous_mode: u32,
    calls: Vec<Call>,
    named_sgprs: u16,
}

impl Watcher {
    /// Traces one wave, and lets the run finish.
    pub fn tracing(group: u32, wave: u32) -> Self {
        Self { wanted: Moment { group, wave, step: 0 }, ..Self::default() }
    }

    /// Stops the run at `moment`, with a snapshot that holds the stack of `lane`.
    pub fn pausing(moment: Moment, lane: usize) -> Self {
        Self { wanted: moment, pauses: true, lane, ..Self::default() }
    }

    /// Lets the run finish, and leaves its `profile`.
    pub fn profiling() -> Self {
        Self { profile: Some(Profile::default()), ..Self::default() }
    }

    pub(crate) fn seeking_store(address: u64) -> Self {
        Self { sought: Some(address), ..Self::default() }
    }

    pub(crate) fn start(&mut self, entry: &Entry) {
        self.is_entry = entry.conv.is_entry();
        self.stack_unit = if entry.uses_flat_scratch() { 1 } else { entry.target.wave_size.into() };
    }

    pub(crate) fn start_group(&mut self, group: u32, waves: usize) {
        (self.group, self.waves, self.steps) = (group, waves as u32, vec![0; waves]);
    }

    pub(crate) fn before_step(
        &mut self,
        machine: &Machine,
        code: &mut Code,
        index: usize,
        wave: &mut Wave,
    ) -> Result<(), Stop> {
        let now = Moment { group: self.group, wave: index as u32, step: self.steps[index] };
        self.steps[index] += 1;
        self.last = Some((now, wave.pc));
        if (self.profile.is_some() || self.sought.is_some()) && wave.pc != machine.exit {
            self.watch_memory(machine, code, wave, now);
        }
        if (now.group, now.wave) != (self.wanted.group, self.wanted.wave) {
            return Ok(());
        }
        self.follow_calls(code, wave, now.step);
        if self.pauses {
            let named = code.at(wave.pc).map_or(0, |step| step.register_ends[0]);
            self.named_sgprs = self.named_sgprs.max(named);
            if now == self.wanted {
                self.snapshot = Some(self.take_snapshot(machine, code, wave));
                return Err(Stop::NotModelled("the run was paused".into()));
            }
        } else if self.trace.len() < LONGEST_TRACE {
            self.trace.push((wave.pc, self.calls.len() as u32));
        }
        (self.previous, self.previous_mode) = (wave.pc, wave.mode.0);
        Ok(())
    }

    fn watch_memory(&mut self, machine: &Machine, code: &mut Code, wave: &mut Wave, now: Moment) {
        let Ok(step) = code.in_mode(wave.pc, wave.mode) else { return };
        let reaches = machine.reaches_of(wave, &step);
        self.profile.iter_mut().for_each(|profile| profile.observe(&step, &reaches, &machine.target));
        let Some(sought) = self.sought.filter(|_| step.is(Traits::STORE | Traits::ATOMIC)) else { return };
        for reach in &reaches {
            let holds = |place: Place| matches!(place, Place::Global(start) if sought.wrapping_sub(start) < reach.bytes_per_lane.min(4) as u64);
            if reach.places.iter().any(|&(_, place)| holds(place)) {
                self.last_store = Some(now);
            }
        }
    }

    fn follow_calls(&mut self, code: &mut Code, wave: &Wave, step: u32) {
        let stack_pointer = wave.scalar(Reg::sgpr(32, 1)).defined().map_or(0, |value| value as u32 / self.stack_unit);
        if step == 0 {
            self.outermost_frame = if self.is_entry { 0 } else { stack_pointer };
        } else if wave.is_calling {
            let returns_to = self.previous + code.at(self.previous).map_or(0, |call| call.size);
            self.calls.push(Call { site: self.previous, returns_to, frame_start: stack_pointer });
        } else {
            // A branch within a recursive function can reach the same address.
            let jumped = code.at(self.previous).is_ok_and(|last| last.inst.op == gfxc_isa::op::S_SETPC_B64);
            self.calls.pop_if(|call| jumped && call.returns_to == wave.pc);
        }
    }

    fn take_snapshot(&self, machine: &Machine, code: &mut Code, wave: &Wave) -> Snapshot {
        let written =
            code.in_mode(self.previous, Mode(self.previous_mode)).map_or(Vec::new(), |step| step.writes.to_vec());
        Snapshot {
            lanes: wave.lanes,
            exec: wave.exec(),
            scc: wave.scc().defined().map(|bit| bit == 1),
            registers: self.registers(wave),
            written,
            read: code.in_mode(wave.pc, wave.mode).map_or(Vec::new(), |step| step.reads.to_vec()),
            being_loaded: wave.rules.waits.being_loaded().map(|(register, _)| register).collect(),
            lds: machine.lds.chunks(4).map(|bytes| Word::from_bits(join(bytes))).collect(),
            calls: self.activations(machine, wave),
        }
    }

    fn registers(&self, wave: &Wave) -> Vec<(Reg, Vec<Word>)> {
        let [sgprs, vgprs, agprs] = wave.register_counts();
        let numbered = |file, count| (0..count).map(move |index| Reg { file, index, count: 1 });
        // Inputs arrive in SGPRs that no instruction has named yet.
        let is_set = |register: &Reg| wave.scalar(*register).low(32).defined().is_some();
        let set_sgprs = numbered(File::Sgpr, sgprs).rfind(is_set).map_or(0, Reg::end);
        let scalars = numbered(File::Sgpr, set_sgprs.max(self.named_sgprs))
            .chain((0..wave.lanes as u8 / 32).map(|half| Reg::VCC.part(half, 1)))
            .chain([Reg::M0])
            .map(|register| (register, vec![Word::from_bits(wave.scalar(register))]));
        let vectors = numbered(File::Vgpr, vgprs).chain(numbered(File::Agpr, agprs)).map(|register| {
            (register, (0..wave.lanes).map(|lane| Word::from_bits(wave.vector(register, lane))).collect())
        });
        scalars.chain(vectors).collect()
    }

    fn activations(&self, machine: &Machine, wave: &Wave) -> Vec<Activation> {
        /// Deep recursion shows its innermost calls.
        const MOST_CALLS: usize = 32;
        let lane = self.lane.min(wave.lanes - 1);
        let starts: Vec<u32> =
            [self.outermost_frame].into_iter().chain(self.calls.iter().map(|call| call.frame_start)).collect();
        let activation = |depth: usize| {
            let frame_start = starts[depth];
            let end = starts.get(depth + 1).copied().unwrap_or(machine.deepest_stack);
            let byte = |offset: u32| -> Byte { wave.scratch.get(swizzle(offset.into(), lane, wave.lanes)) };
            let offsets = (frame_start..end.min(frame_start.saturating_add(LARGEST_FRAME))).step_by(4);
            Activation {
                address: self.calls.get(depth).map_or(wave.pc, |call| call.site),
                frame_start,
                frame: offsets
                    .map(|offset| Word::from_bits(join(&[0, 1, 2, 3].map(|at| byte(offset.wrapping_add(at))))))
                    .collect(),
            }
        };
        (starts.len().saturating_sub(MOST_CALLS)..starts.len()).map(activation).collect()
    }
}

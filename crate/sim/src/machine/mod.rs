//! The machine simulator. It runs machine code as the hardware would, and stops at anything that would make the result
//! depend on luck.

mod caches;
pub(crate) mod dispatch;
mod execute;
pub(crate) mod memory;

pub(crate) mod step;
pub(crate) mod watch;
pub(crate) mod wave;

use std::ops::Range;
use std::rc::Rc;

use gfxc_isa::{File, Format, Generation, Reg, Target, op};
use rustc_hash::FxHashMap;

use crate::Stop;
use crate::hardware::barrier::Barriers;
use crate::hardware::bits::Bits;
use crate::lint::{Finding, Site};
use crate::pages::PAGE;
use crate::program::Program;
use crate::rules::{self, Breach, Chip, Footprint};
use crate::runtime::DynamicVgprs;
use caches::Caches;
use dispatch::entry::Entry;
use memory::{Byte, GlobalMemory, Place};
use step::{Code, Step};
use watch::Watcher;
use wave::{State, Wave};

/// How much of its scratch memory a wave may touch: 128 KiB for each of 64 lanes.
const MOST_SCRATCH_BYTES: usize = 8 << 20;

/// What the program declared that it needs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// SGPRs, VGPRs and AGPRs.
    pub registers: [u16; 3],
    pub lds: u32,
    /// In bytes for each lane.
    pub scratch: u32,
    pub may_chain: bool,
    pub dynamic_vgprs: Option<DynamicVgprs>,
    /// The bytes below `scratch` that belong to the trap handler. Compute work runs on a compute queue.
    pub trap_save: u32,
    pub named_barriers: u32,
}

/// What was last exported, by target, channel and lane.
pub(crate) type Exports = FxHashMap<(u8, u8, usize), Bits>;

/// What a run tells, whether or not it ends well.
#[derive(Default)]
pub(crate) struct Log {
    /// The breaches that did not stop it: errata, and loads that got an old value from a cache.
    pub breaches: Vec<Breach>,
    /// The addresses of the instructions that ran, those of the vector units with a lane on.
    pub executed: Vec<u64>,
    pub has_trapped: bool,
}

pub(crate) struct Machine<'a> {
    pub program: &'a Program,
    pub target: Target,
    pub chip: Chip,
    pub limits: Limits,
    /// Whether the driver lets accesses be unaligned, where the processor can.
    pub unaligned_access: bool,
    pub memory: &'a mut GlobalMemory,
    pub lds: Vec<Byte>,
    pub barriers: Barriers,
    pub exports: Exports,
    /// A wave that reaches this address has returned.
    pub exit: u64,
    pub has_several_waves: bool,
    pub is_pixel_shader: bool,
    pub callees: Option<&'a mut dyn dispatch::foreign::Callees>,
    /// The address of the current instruction, and where it has gone in memory.
    pub current: u64,
    pub footprint: Footprint,
    /// What was still being written at the last barrier, and by which wave.
    pub unpublished: FxHashMap<Place, u32>,
    /// What scalar loads may still be reading, and the address of each: the other waves' at the last barrier, and
    /// during a store the wave's own.
    pub scalar_reads: Vec<(Range<u64>, u64)>,
    /// Absent if the program does not order its accesses well enough for caches to be held against the code.
    pub caches: Option<Caches>,
    /// The rules that the current instruction breaks.
    pub breaches: Vec<Breach>,
    pub log: &'a mut Log,
    pub steps_left: u64,
    pub deepest_stack: u32,
    pub instructions: u64,
}

impl Machine<'_> {
    /// Runs the waves of one work-group to their ends. Each runs until it meets a barrier or sleeps.
    pub fn run_group(
        &mut self,
        code: &mut Code,
        entry: &Entry,
        waves: &mut [Wave],
        mut watcher: Option<&mut Watcher>,
    ) -> Result<(), Stop> {
        while waves.iter().any(|wave| wave.state != State::Finished) {
            let resumes =
                if waves.iter().any(|wave| wave.state == State::Sleeping) { State::Sleeping } else { State::AtBarrier };
            if resumes == State::AtBarrier {
                self.pass_barrier(waves);
            }
            let has_turn = |(_, wave): &(usize, &mut Wave)| wave.state == resumes || wave.state == State::Running;
            for (index, wave) in waves.iter_mut().enumerate().filter(has_turn) {
                wave.state = State::Running;
                while wave.state == State::Running {
                    if let Some(watcher) = &mut watcher {
                        watcher.before_step(self, code, index, wave)?;
                    }
                    let (address, call) = (wave.pc, self.current);
                    if self.callees.is_some()
                        && self.program.code_at(address).is_none()
                        && self.play_callee(entry, wave).map_err(|stop| stop.at(&Site::new(code, call)))?
                    {
                        continue;
                    }
                    let outcome = self.advance(code, wave);
                    self.settle_breaches(code)?;
                    outcome.map_err(|stop| stop.at(&Site::new(code, address)))?;
                }
            }
        }
        Ok(())
    }

    fn pass_barrier(&mut self, waves: &mut [Wave]) {
        self.barriers.is_signalled = false;
        let waiting = || waves.iter().filter(|wave| wave.state == State::AtBarrier);
        self.unpublished =
            waiting().flat_map(|wave| wave.rules.waits.unfinished_writes().map(|place| (place, wave.index))).collect();
        self.scalar_reads = waiting().flat_map(|wave| wave.rules.waits.unfinished_scalar_reads()).collect();
        self.caches.iter().for_each(|caches| caches.meet(waves));
    }

    /// Stops at a breach, unless it is of an erratum.
    #[inline]
    fn settle_breaches(&mut self, code: &mut Code) -> Result<(), Stop> {
        if let Some(breach) = self.breaches.iter().find(|breach| !breach.rule.is_erratum) {
            return Err(Stop::Fault(Finding::new(code, breach.clone()).to_string()));
        }
        rules::collect(&mut self.log.breaches, self.breaches.drain(..));
        Ok(())
    }

    fn advance(&mut self, code: &mut Code, wave: &mut Wave) -> Result<(), Stop> {
        // A function may start just where a shader ends.
        if wave.pc == self.exit && !wave.is_calling {
            wave.state = State::Finished;
            self.breaches.extend(wave.rules.waits.check_return(self.current));
            return Ok(());
        }
        self.steps_left = self
            .steps_left
            .checked_sub(1)
            .ok_or_else(|| Stop::Fault("the run passes the limit on instructions, so it may be endless".into()))?;
        if wave.scratch.page_count() > MOST_SCRATCH_BYTES / PAGE {
            let limit = MOST_SCRATCH_BYTES >> 20;
            return Err(Stop::NotModelled(format!("one wave's scratch memory passes the limit of {limit} MiB")));
        }
        let step = code.in_mode(wave.pc, wave.mode)?;
        wave.pc += step.size;
        self.instructions += u64::from(step.does_work);
        let is_chain = step.inst.op == op::S_SETPC_B64 && self.limits.may_chain;
        wave.is_calling = is_chain || matches!(step.inst.op, op::S_SWAPPC_B64 | op::S_CALL_B64);
        self.current = step.address;
        if step.last_run.get() != code.runs && (step.is_scalar() || wave.exec() != 0) {
            step.last_run.set(code.runs);
            self.log.executed.push(step.address);
            rules::check_instruction(&step, &self.chip, self.limits.registers[1], &mut self.breaches);
        }
        wave.rules.observe_hazards(&step, &self.chip, &mut self.breaches);
        match self.make_absolute(wave, &step)? {
            Some(absolute) => self.issue(wave, &Rc::new(absolute)),
            None => self.issue(wave, &step),
        }
    }

    fn issue(&mut self, wave: &mut Wave, step: &Rc<Step>) -> Result<(), Stop> {
        for (index, name) in ["SGPRs", "VGPRs", "AGPRs"].into_iter().enumerate() {
            let (used, declared) = (step.register_ends[index], self.limits.registers[index]);
            let declared = wave.granted_vgprs.filter(|_| index == 1).unwrap_or(declared);
            if used > declared {
                return Err(Stop::Fault(format!("it needs {used} {name}, but only {declared} are declared")));
            }
        }
        wave.provide(File::Vgpr, step.register_ends[1]);
        wave.provide(File::Agpr, step.register_ends[2]);
        wave.rules.waits.observe(step, &self.chip, &mut self.breaches);
        if self.breaches.iter().any(|breach| !breach.rule.is_erratum) {
            return Ok(());
        }
        let shared_reads = self.scalar_reads.len();
        if step.format.is_vmem() || step.format == Format::Smem {
            self.scalar_reads.extend(wave.rules.waits.unfinished_scalar_reads());
            self.caches.iter_mut().for_each(|caches| caches.observe(step, wave));
        }
        self.execute(wave, step)?;
        self.scalar_reads.truncate(shared_reads);
        if !step.format.is_valu() {
            wave.rules.waits.issue(step, std::mem::take(&mut self.footprint), &self.chip);
        }
        match wave.mask(Reg::EXEC).undefined {
            0 => Ok(()),
            lanes => Err(Stop::Fault(format!("exec becomes undefined in lane {}", lanes.trailing_zeros()))),
        }
    }

    fn generation(&self) -> Generation {
        self.target.generation()
    }
}

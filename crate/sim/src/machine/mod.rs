//! The machine simulator. It runs machine code as the hardware would, and stops at anything that would make the result
//! depend on luck.

pub(crate) mod dispatch;
mod execute;
pub(crate) mod memory;
mod rules;
pub(crate) mod step;
pub(crate) mod watch;
pub(crate) mod wave;

use gfxc_isa::{File, Generation, Reg, Target, op};
use rustc_hash::FxHashMap;

use crate::Stop;
use crate::hardware::bits::Bits;
use crate::pages::PAGE;
use crate::program::Program;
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
}

/// What was last exported, by target, channel and lane.
pub(crate) type Exports = FxHashMap<(u8, u8, usize), Bits>;

pub(crate) struct Machine<'a> {
    pub program: &'a Program,
    pub target: Target,
    pub limits: Limits,
    /// Whether the driver lets accesses be unaligned, where the processor can.
    pub unaligned_access: bool,
    pub memory: &'a mut GlobalMemory,
    pub lds: Vec<Byte>,
    pub exports: Exports,
    /// A wave that reaches this address has returned.
    pub exit: u64,
    /// Whether the current instruction has reached LDS.
    pub touched_lds: bool,
    pub has_several_waves: bool,
    /// The places that the current instruction has written for other waves to see.
    pub written: Vec<Place>,
    /// Those that were still being written at the last barrier, and the writer's scratch offset to tell it by.
    pub unpublished: FxHashMap<Place, u64>,
    pub steps_left: u64,
    pub deepest_stack: u32,
    pub instructions: u64,
}

impl Machine<'_> {
    /// Runs the waves of one work-group to their ends. Each runs until it meets a barrier or sleeps.
    pub fn run_group(
        &mut self,
        code: &mut Code,
        waves: &mut [Wave],
        mut watcher: Option<&mut Watcher>,
    ) -> Result<(), Stop> {
        while waves.iter().any(|wave| wave.state != State::Finished) {
            let resumes =
                if waves.iter().any(|wave| wave.state == State::Sleeping) { State::Sleeping } else { State::AtBarrier };
            if resumes == State::AtBarrier {
                let waiting = waves.iter().filter(|wave| wave.state == State::AtBarrier);
                self.unpublished = waiting
                    .flat_map(|wave| wave.waits.unfinished_writes().map(|place| (place, wave.scratch_offset)))
                    .collect();
            }
            let has_turn = |(_, wave): &(usize, &mut Wave)| wave.state == resumes || wave.state == State::Running;
            for (index, wave) in waves.iter_mut().enumerate().filter(has_turn) {
                wave.state = State::Running;
                while wave.state == State::Running {
                    let address = wave.pc;
                    if let Some(watcher) = &mut watcher {
                        watcher.before_step(self, code, index, wave)?;
                    }
                    self.advance(code, wave).map_err(|stop| stop.at(&describe(code, address)))?;
                }
            }
        }
        Ok(())
    }

    fn advance(&mut self, code: &mut Code, wave: &mut Wave) -> Result<(), Stop> {
        // A function may start just where a shader ends.
        if wave.pc == self.exit && !wave.is_calling {
            wave.state = State::Finished;
            return wave.waits.check_return();
        }
        self.steps_left = self
            .steps_left
            .checked_sub(1)
            .ok_or_else(|| Stop::Fault("the run passes the limit on instructions, so it may be endless".into()))?;
        if wave.scratch.page_count() > MOST_SCRATCH_BYTES / PAGE {
            let limit = MOST_SCRATCH_BYTES >> 20;
            return Err(Stop::NotModelled(format!("one wave's scratch memory passes the limit of {limit} MiB")));
        }
        let step = code.at(wave.pc)?;
        wave.pc += step.size;
        self.instructions += u64::from(step.does_work);
        wave.is_calling = matches!(step.inst.op, op::S_SWAPPC_B64 | op::S_CALL_B64);
        wave.hazards.observe(&step, &self.target)?;
        match self.make_absolute(wave, &step)? {
            Some(absolute) => self.issue(wave, &absolute),
            None => self.issue(wave, &step),
        }
    }

    fn issue(&mut self, wave: &mut Wave, step: &Step) -> Result<(), Stop> {
        for (index, name) in ["SGPRs", "VGPRs", "AGPRs"].into_iter().enumerate() {
            let (used, declared) = (step.register_ends[index], self.limits.registers[index]);
            if used > declared {
                return Err(Stop::Fault(format!("it needs {used} {name}, but only {declared} are declared")));
            }
        }
        wave.provide(File::Vgpr, step.register_ends[1]);
        wave.provide(File::Agpr, step.register_ends[2]);
        wave.waits.observe(step, &self.target)?;
        self.execute(wave, step)?;
        if !step.format.is_valu() {
            wave.waits.issue(
                step,
                std::mem::take(&mut self.touched_lds),
                std::mem::take(&mut self.written),
                &self.target,
            );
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

/// An instruction and its place, such as "`s_nop 0` at main+0x1c".
fn describe(code: &mut Code, address: u64) -> String {
    let place = code.program.describe(address);
    match code.at(address) {
        Ok(step) => {
            let mut text = String::new();
            gfxc_isa::print(&step.inst, &code.target, &|_, _| {}, &mut text);
            format!("`{text}` at {place}")
        }
        Err(_) => place,
    }
}

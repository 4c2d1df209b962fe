//! The IR interpreter. It runs whole waves, so that cross-lane operations mean something, and stops at undefined
//! behaviour, so that such a run is set aside rather than blamed on the compiler.

pub(crate) mod arithmetic;
mod control;
pub(crate) mod invent;
pub(crate) mod memory;
pub(crate) mod symbols;
mod target;
pub(crate) mod value;

use std::rc::Rc;

use gfxc_ir::{Block, CallConv, FuncId, Module, Symbol};
use gfxc_isa::{Features, Target};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Stop;
use crate::hardware::bits::ones;
use crate::launch::Launch;
use crate::layout;
use crate::program::{Os, Program};
use control::frame::{Frame, Plan};
use invent::Inventor;
use memory::{Accessor, Circle, Memory};
use value::Scalar;

/// The function under test, and what the interpreter must know of its surroundings.
#[derive(Clone)]
pub(crate) struct Subject<'a> {
    pub module: &'a Module,
    pub function: FuncId,
    pub target: Target,
    pub os: Os,
    /// Asked only where the module's global variables lie.
    pub program: &'a Program,
    /// The LDS that the compiled variables take, and what they leave free.
    pub declared_lds: u64,
    pub free_lds: std::ops::Range<u64>,
}

pub(crate) struct Interpreter<'a> {
    subject: &'a Subject<'a>,
    launch: &'a Launch,
    inventor: &'a mut Inventor,
    plans: FxHashMap<FuncId, Rc<Plan>>,
    symbols: FxHashMap<Symbol, Scalar>,
    /// The areas that the runtime fills, by their address.
    runtime_areas: FxHashMap<u64, Scalar>,
    /// For each address, the wave and lanes of the last atomic on it, and its operation if that commutes.
    last_atomics: FxHashMap<u64, (u16, u64, Option<gfxc_ir::RmwOp>)>,
    next_variable: u64,
    dynamic_lds: Option<Scalar>,
    clock: u32,
    /// The current instruction has written memory that other waves can reach.
    has_written_shared: bool,
    pub steps_left: u64,
    pub outcome: Outcome,
}

pub(crate) struct Outcome {
    pub memory: Memory,
    /// For each lane that returned, what it returned.
    pub results: Vec<(usize, Vec<Scalar>)>,
    /// By target, channel and lane, each with its width.
    pub exports: FxHashMap<(u8, u8, usize), (Scalar, u32)>,
    pub edges: FxHashSet<(FuncId, Block, Block)>,
    pub uses_free_lds: bool,
    /// A wave read what another wrote, without the acquire or the scope that makes caches show it.
    pub is_loosely_ordered: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Running,
    Sleeping,
    AtBarrier,
    Finished,
}

pub(crate) struct Wave {
    frames: Vec<Frame>,
    state: State,
    group: [u32; 3],
    /// The position in the group of this wave's first lane.
    first_item: u32,
    /// For lane 0.
    accessor: Accessor,
    /// Lanes that have been neither killed nor demoted to helpers.
    live: u64,
    stack_top: u64,
    has_unreleased_writes: bool,
}

impl Wave {
    fn frame(&self) -> &Frame {
        self.frames.last().expect("a running wave has a frame")
    }

    fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a running wave has a frame")
    }
}

impl<'a> Interpreter<'a> {
    pub fn new(subject: &'a Subject<'a>, launch: &'a Launch, inventor: &'a mut Inventor, steps: u64) -> Self {
        let (results, exports, edges) = Default::default();
        Self {
            subject,
            launch,
            inventor,
            plans: FxHashMap::default(),
            symbols: FxHashMap::default(),
            runtime_areas: FxHashMap::default(),
            last_atomics: FxHashMap::default(),
            next_variable: symbols::UNPLACED_VARIABLES,
            dynamic_lds: None,
            clock: 1,
            has_written_shared: false,
            steps_left: steps,
            outcome: Outcome {
                memory: Memory::new(),
                results,
                exports,
                edges,
                uses_free_lds: false,
                is_loosely_ordered: false,
            },
        }
    }

    fn is_kernel(&self) -> bool {
        self.subject.module.functions[self.subject.function].conv == CallConv::Kernel
    }

    pub fn run(&mut self) -> Result<(), Stop> {
        self.preset_inputs();
        let (lanes, items) = (u32::from(self.subject.target.wave_size), self.launch.group_size.iter().product::<u32>());
        let threads = items.next_multiple_of(lanes);
        for (index, group) in self.launch.group_ids().enumerate() {
            let first_thread = u16::try_from((index as u32 + 1) * threads).map(|end| end - threads as u16);
            let first_thread = first_thread.map_err(|_| Stop::NotModelled("the launch has too many lanes".into()))?;
            let mut waves = Vec::new();
            for first_item in (0..items).step_by(lanes as usize) {
                let thread = first_thread + first_item as u16;
                let accessor = Accessor {
                    thread,
                    wave: Circle { first_thread: thread, threads: lanes as u16, synchronised_at: 0 },
                    group: Circle { first_thread, threads: threads as u16, synchronised_at: 0 },
                    now: 0,
                    is_atomic: false,
                    acquired_at: 0,
                    agent_acquired_at: 0,
                };
                let mut wave = Wave {
                    frames: Vec::new(),
                    state: State::Running,
                    group,
                    first_item,
                    accessor,
                    live: ones((items - first_item).min(lanes)) & self.launch.exec.unwrap_or(u64::MAX),
                    stack_top: 2 * layout::CALLER_STACK,
                    has_unreleased_writes: false,
                };
                self.enter_subject(&mut wave)?;
                waves.push(wave);
            }
            self.run_group(&mut waves)?;
        }
        self.outcome.is_loosely_ordered |= self.outcome.memory.has_unacquired_read;
        Ok(())
    }

    /// Waves take turns exactly as in the simulator, so that atomics happen in the same order.
    fn run_group(&mut self, waves: &mut [Wave]) -> Result<(), Stop> {
        while waves.iter().any(|wave| wave.state != State::Finished) {
            let resumes =
                if waves.iter().any(|wave| wave.state == State::Sleeping) { State::Sleeping } else { State::AtBarrier };
            self.clock += 1;
            let barrier_time = self.clock;
            // Where a barrier does not itself wait for memory, it orders only what a fence has released.
            let is_fenced = !self.subject.target.has(Features::BACK_OFF_BARRIER)
                || waves.iter().all(|wave| !wave.has_unreleased_writes);
            let agent_acquired_at = waves.iter().map(|wave| wave.accessor.agent_acquired_at).max().unwrap_or(0);
            for wave in waves.iter_mut().filter(|wave| wave.state == resumes || wave.state == State::Running) {
                if std::mem::replace(&mut wave.state, State::Running) == State::AtBarrier {
                    if is_fenced {
                        wave.accessor.group.synchronised_at = barrier_time;
                    }
                    wave.accessor.wave.synchronised_at = barrier_time;
                    wave.accessor.agent_acquired_at = agent_acquired_at;
                }
                while wave.state == State::Running {
                    self.step(wave)?;
                    wave.has_unreleased_writes |= std::mem::take(&mut self.has_written_shared);
                }
            }
        }
        Ok(())
    }

    /// Orders the wave's earlier accesses before its later ones, whichever lanes make them.
    fn synchronise_wave(&mut self, wave: &mut Wave) {
        self.clock += 1;
        wave.accessor.wave.synchronised_at = self.clock;
    }
}

fn not_modelled(what: &str) -> Stop {
    Stop::NotModelled(format!("the interpreter does not model {what}"))
}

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

use gfxc_ir::{Block, CallConv, FuncId, Module, Symbol, Value};
use gfxc_isa::{Features, Target};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Stop;
use crate::hardware::barrier::{Barriers, Membership};
use crate::hardware::bits::ones;
use crate::hardware::lanes::whole_quads;
use crate::launch::Launch;
use crate::layout;
use crate::program::{Os, Program};
pub(crate) use control::foreign::ForeignCall;
use control::frame::Frame;
use control::plan::Plan;
pub(crate) use control::plan::needs_helper_lanes;
use invent::Inventor;
use memory::{Accessor, Circle, Memory};
pub(crate) use target::{is_matrix_intrinsic, only_takes_time};
use value::Scalar;

pub(crate) const TOO_MUCH_WORK: &str = "the run takes too many steps";

/// The function under test, and what the interpreter must know of its surroundings.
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
    /// They serve all runs.
    pub plans: std::cell::RefCell<FxHashMap<FuncId, Rc<Plan>>>,
    pub arguments: std::cell::OnceCell<crate::runtime::ArgumentLayout>,
}

pub(crate) struct Interpreter<'a> {
    subject: &'a Subject<'a>,
    launch: &'a Launch,
    inventor: &'a mut Inventor,

    symbols: FxHashMap<Symbol, Scalar>,
    /// The areas that the runtime fills, by their address.
    runtime_areas: FxHashMap<u64, Scalar>,
    /// For each address, the wave and lanes of the last atomic on it, and its operation if that commutes.
    last_atomics: FxHashMap<u64, (u16, u64, Option<gfxc_ir::RmwOp>)>,
    next_variable: u64,
    dynamic_lds: Option<Scalar>,
    clock: u32,
    /// Of the wave that is running.
    first_thread: u32,
    barriers: Barriers,
    /// The type to invent for what the current instruction loads, if not its own.
    invented_type: Option<gfxc_ir::Type>,
    /// The current instruction has written memory that other waves can reach.
    has_written_shared: bool,
    /// In scalars computed, roughly.
    pub work_left: u64,
    pub outcome: Outcome,
}

/// What was seen of one comparison.
#[derive(Clone, Copy)]
pub(crate) struct Comparison {
    /// Of the last lane to make it.
    pub operands: [u64; 2],
    /// Bit 0 is set if it was ever false, and bit 1 if true.
    pub outcomes: u8,
}

impl Comparison {
    pub fn is_one_sided(&self) -> bool {
        self.outcomes != 3
    }
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub memory: Memory,
    /// For each lane that returned, what it returned.
    pub results: Vec<(usize, Vec<Scalar>)>,
    /// By target, channel and lane, each with its width.
    pub exports: FxHashMap<(u8, u8, usize), (Scalar, u32)>,
    pub edges: FxHashSet<(FuncId, Block, Block)>,
    pub comparisons: FxHashMap<(FuncId, Value), Comparison>,
    /// By thread, in order.
    pub calls: FxHashMap<u16, Vec<ForeignCall>>,
    /// The run ended at a trap.
    pub has_trapped: bool,
    /// It wrote memory other than its stack.
    pub has_effects: bool,
    /// Float arithmetic gave a NaN or an undefined result, perhaps only because the IR allows too many.
    pub has_lost_floats: bool,
    pub uses_free_lds: bool,
    /// A wave read what another wrote, without the acquire or the scope that makes caches show it.
    pub is_loosely_ordered: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Running,
    Sleeping,
    /// It sleeps, and then runs the same instruction again.
    Polling,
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
    joined: Option<Membership>,
    copies: target::Copies,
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
    pub fn new(subject: &'a Subject<'a>, launch: &'a Launch, inventor: &'a mut Inventor, most_work: u64) -> Self {
        Self {
            subject,
            launch,
            inventor,

            symbols: FxHashMap::default(),
            runtime_areas: FxHashMap::default(),
            last_atomics: FxHashMap::default(),
            next_variable: symbols::UNPLACED_VARIABLES,
            dynamic_lds: None,
            clock: 1,
            first_thread: 0,
            barriers: Barriers::default(),
            invented_type: None,
            has_written_shared: false,
            work_left: most_work,
            outcome: Outcome::default(),
        }
    }

    fn is_kernel(&self) -> bool {
        self.subject.module.functions[self.subject.function].conv == CallConv::Kernel
    }

    fn spend(&mut self, work: usize) -> Result<(), Stop> {
        self.work_left = self.work_left.saturating_sub(work as u64);
        if self.work_left == 0 { Err(Stop::NotModelled(TOO_MUCH_WORK.into())) } else { Ok(()) }
    }

    pub fn run(&mut self) -> Result<(), Stop> {
        self.run_launch().or_else(|stop| if self.outcome.has_trapped { Ok(()) } else { Err(stop) })
    }

    fn run_launch(&mut self) -> Result<(), Stop> {
        self.preset_inputs();
        let has_helpers = needs_helper_lanes(&self.subject.module.functions[self.subject.function]);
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
                    joined: None,
                    copies: Default::default(),
                };
                let running = if has_helpers { whole_quads(wave.live) } else { wave.live };
                self.enter_subject(&mut wave, running)?;
                waves.push(wave);
            }
            self.barriers = Barriers::default();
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
            self.barriers.is_signalled &= resumes != State::AtBarrier;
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
                    self.outcome.has_effects |= self.has_written_shared;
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

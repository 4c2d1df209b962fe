//! What the scheduler takes an instruction to cost, and a clock that adds the costs up.

use bitflags::bitflags;
use cranelift_entity::EntityRef;
use gfxc_isa::{Features, Generation, Op, Target, Timing, Traits, Unit, op};

use crate::mir::{Bank, Flags, Function, Inst, Opcode, Pending, PhysReg, Word};

/// Each variable's register, once there is one.
pub type Places<'a> = Option<&'a [Option<PhysReg>]>;

/// LDS and the scalar cache seldom answer as soon as they can, so their loads are given this many times as long.
const QUEUEING: u16 = 2;

bitflags! {
    /// Kinds of instruction, with the bits that `llvm.amdgcn.sched.barrier` gives them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Kinds: u16 {
        const ALU = 0x1;
        const VALU = 0x2;
        const SALU = 0x4;
        const MATRIX = 0x8;
        const MEMORY = 0x10;
        const MEMORY_READ = 0x20;
        const MEMORY_WRITE = 0x40;
        const LDS = 0x80;
        const LDS_READ = 0x100;
        const LDS_WRITE = 0x200;
        const TRANSCENDENTAL = 0x400;
    }
}

#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// Nothing if it emits nothing.
    pub unit: Option<Unit>,
    pub kinds: Kinds,
    /// Until its result can be read.
    pub latency: u16,
    /// How long it keeps the matrix unit, which works beside the others.
    pub passes: u16,
}

impl Cost {
    pub fn of(func: &Function, inst: &Inst, places: Places) -> Cost {
        let Some(op) = stand_in(func, inst, places) else { return Cost::default() };
        let Timing { unit, busy, latency } = Timing::of(op, &inst.mods, &func.target);
        let by_direction = |read: Kinds, write: Kinds| match () {
            _ if op.is(Traits::ATOMIC) => read | write,
            _ if op.is(Traits::STORE) => write,
            _ => read,
        };
        let kinds = match unit {
            Unit::Scalar | Unit::Branch => Kinds::ALU | Kinds::SALU,
            Unit::Vector => Kinds::ALU | Kinds::VALU,
            Unit::Transcendental => Kinds::ALU | Kinds::TRANSCENDENTAL,
            Unit::Matrix => Kinds::ALU | Kinds::MATRIX,
            Unit::VectorMemory => Kinds::MEMORY | by_direction(Kinds::MEMORY_READ, Kinds::MEMORY_WRITE),
            Unit::Lds => Kinds::LDS | by_direction(Kinds::LDS_READ, Kinds::LDS_WRITE),
            Unit::ScalarMemory | Unit::Export => Kinds::empty(),
        };
        let (latency, passes) = match unit {
            // Before gfx12.5, WMMA runs on the vector unit, so nothing hides behind its passes.
            Unit::Matrix if op.is(Traits::WMMA) && !func.target.has(Features::GFX1250_INSTS) => (latency - busy + 1, 0),
            Unit::Matrix => (latency, busy),
            Unit::Lds | Unit::ScalarMemory => (latency * QUEUEING, 0),
            _ => (latency, 0),
        };
        Cost { unit: Some(unit), kinds, latency, passes }
    }

    fn is_vector_alu(&self) -> bool {
        matches!(self.unit, Some(Unit::Vector | Unit::Transcendental))
    }
}

/// A copy that is expected to find both of its ends in one register.
pub fn is_idle_copy(func: &Function, inst: &Inst, places: Places) -> bool {
    match (inst.as_copy(), places) {
        (Some((Word::Var(to), Word::Var(from))), Some(places)) => places[to.index()] == places[from.index()],
        (Some((Word::Var(to), Word::Var(from))), None) => {
            func.vars[to].bank == func.vars[from].bank && !inst.flags.contains(Flags::FOR_TUPLE)
        }
        _ => false,
    }
}

/// The instruction that this one is, or costs as much as.
fn stand_in(func: &Function, inst: &Inst, places: Places) -> Option<Op> {
    match inst.opcode {
        Opcode::Real(op) => Some(op),
        Opcode::Copy if is_idle_copy(func, inst, places) => None,
        Opcode::Copy => Some(match (func.bank(inst.result()), func.bank(inst.source(0))) {
            (Some(Bank::Stack), _) => op::BUFFER_STORE_DWORD,
            (_, Some(Bank::Stack)) => op::BUFFER_LOAD_DWORD,
            (Some(Bank::Scalar), source) if source != Some(Bank::Lane) => op::S_MOV_B32,
            _ => op::V_MOV_B32,
        }),
        Opcode::Address => Some(op::S_ADD_U32),
        Opcode::InlineAsm(_) | Opcode::ReadIndexed | Opcode::WriteIndexed => Some(op::V_MOV_B32),
        _ => None,
    }
}

#[derive(Clone, Copy, Default)]
struct Produced {
    at: i32,
    by: Cost,
}

/// One wave's time, as it runs the layout from top to bottom.
#[derive(Clone, Default)]
pub struct Clock {
    pub now: i32,
    matrix_free: i32,
    /// Up to gfx9, a load to LDS cannot come straight after a write of m0.
    m0_ready: i32,
    scalar_loads_done: i32,
    lds_done: i32,
    memory_done: i32,
}

/// When each variable was made, and by what.
pub struct Results(Vec<Produced>);

impl Results {
    pub fn new(func: &Function) -> Results {
        Results(vec![Produced::default(); func.vars.len()])
    }
}

/// What an instruction waits for, as far as that cannot change once its sources have issued.
#[derive(Clone, Copy, Default)]
pub struct Readiness {
    at: i32,
    /// When the last scalar load that it reads would be done, were it alone.
    scalar_load: i32,
}

impl Clock {
    /// Lets all that is in flight arrive.
    pub fn settle(&mut self) {
        self.now = self.now.max(self.memory_done).max(self.lds_done).max(self.scalar_loads_done);
    }

    pub fn add_needs(&self, needs: &mut Readiness, func: &Function, inst: &Inst, cost: &Cost, results: &Results) {
        if let Opcode::Wait(pending) = inst.opcode {
            let memory = pending.intersects(Pending::LOADS | Pending::STORES).then_some(self.memory_done);
            let lds = pending.contains(Pending::LDS).then_some(self.lds_done);
            needs.at = needs.at.max(memory.max(lds).unwrap_or(0));
        }
        if cost.unit == Some(Unit::VectorMemory) && inst.access.as_ref().is_some_and(|access| access.fill.is_some()) {
            needs.at = needs.at.max(self.m0_ready);
        }
        if cost.unit.is_none() {
            return;
        }
        let has_hazards = func.target.generation() < Generation::Gfx10;
        for var in inst.use_vars() {
            let Produced { at, by } = results.0[var.index()];
            let hazard = (has_hazards && by.is_vector_alu())
                .then(|| hazard_distance(&func.target, func.vars[var].bank, inst, cost));
            let ready = at + i32::from(by.latency.max(hazard.unwrap_or(0)));
            needs.at = needs.at.max(ready);
            if by.unit == Some(Unit::ScalarMemory) {
                needs.scalar_load = needs.scalar_load.max(ready);
            }
        }
    }

    pub fn earliest(&self, needs: Readiness, cost: &Cost) -> i32 {
        // Scalar loads end in any order, so to wait for one is to wait for all.
        let scalar_loads = if needs.scalar_load > self.now { self.scalar_loads_done } else { 0 };
        let matrix_unit = if cost.passes > 0 { self.matrix_free } else { 0 };
        self.now.max(needs.at).max(scalar_loads).max(matrix_unit)
    }

    pub fn run(&mut self, func: &Function, inst: &Inst, cost: &Cost, results: &mut Results) {
        let mut needs = Readiness::default();
        self.add_needs(&mut needs, func, inst, cost, results);
        self.issue(needs, inst, cost, results);
    }

    pub fn issue(&mut self, needs: Readiness, inst: &Inst, cost: &Cost, results: &mut Results) {
        self.now = self.earliest(needs, cost);
        let copied = inst.as_copy().and_then(|(_, from)| from.var()).filter(|_| cost.unit.is_none());
        let produced = copied.map_or(Produced { at: self.now, by: *cost }, |from| results.0[from.index()]);
        inst.def_vars().for_each(|var| results.0[var.index()] = produced);
        if matches!(inst.operands.def_words(), [Word::Fixed(PhysReg::M0), ..]) {
            self.m0_ready = self.now + 2;
        }
        let done = self.now + i32::from(cost.latency);
        match cost.unit {
            None => return,
            Some(Unit::Matrix) => self.matrix_free = self.now + i32::from(cost.passes),
            Some(Unit::ScalarMemory) => self.scalar_loads_done = done,
            Some(Unit::Lds) => self.lds_done = done,
            Some(Unit::VectorMemory) => self.memory_done = done,
            _ => {}
        }
        self.now += 1;
    }
}

/// The commonest distances from a vector instruction that `post::hazards` would fill with `s_nop`. Work fills them better.
fn hazard_distance(target: &Target, bank: Bank, user: &Inst, cost: &Cost) -> u16 {
    let is_942 = target.has(Features::GFX942_INSTS);
    let reads_lane = matches!(user.op(), Some(op::V_READLANE_B32 | op::V_READFIRSTLANE_B32));
    match bank {
        Bank::Scalar if cost.unit == Some(Unit::VectorMemory) => 6,
        Bank::Scalar if user.op().is_some_and(|op| op.is(Traits::READS_VCC)) => 5,
        Bank::Scalar if is_942 && cost.is_vector_alu() => 3,
        Bank::Scalar => 0,
        _ if cost.passes > 0 || user.form.is_dpp() => 3,
        _ if is_942 && reads_lane => 2,
        _ => 0,
    }
}

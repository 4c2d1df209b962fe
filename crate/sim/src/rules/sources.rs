//! Registers that an instruction goes on using after it has issued, where the hardware does not guard them.
//!
//! On gfx12.5 with xnack, a memory instruction may be replayed until its address is translated, which `xcnt` counts. In
//! gfx12's expert scheduling mode, the vector ALU and memory no longer wait for each other's use of VGPRs.

use std::rc::Rc;

use gfxc_isa::{Format, Reg, Traits, hwreg, op};
use smallvec::SmallVec;

use super::catalogue::*;
use super::counters::{Counter, vector_unit, waited_counts};
use super::dependencies::{VA_VDST, VM_VSRC};
use super::{Breach, Chip, Rule, spell, unite};
use crate::machine::step::Step;

const HW_REG_SCHED_MODE: u8 = 26;
const EXPERT: u64 = 2;
/// The bit of MODE that lets a vector memory instruction overwrite the sources of those before it.
const REPLAYS_GROUPS: u32 = 25;
/// The counters whose waits prove that an access has finished with its sources.
const COUNTERS: [Counter; 4] = [Counter::Load, Counter::Store, Counter::Lds, Counter::Async];

/// The instructions in one queue finish with their registers in order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Queue {
    /// This one alone is in no order.
    ScalarTranslation,
    VectorTranslation,
    LdsReads,
    FlatReads,
    BufferReads,
    PlainAlu,
    DoubleAlu,
    TranscendentalAlu,
    MatrixAlu,
}

#[derive(Clone)]
struct User {
    step: Rc<Step>,
    queue: Queue,
    /// How many have joined its queue since.
    followers: u8,
    /// For each of [`COUNTERS`], how many of those count on it, with the instruction itself.
    counted: [u8; 4],
    /// The VGPRs that the vector ALU writes for it, and for no later instruction.
    results: SmallVec<[Reg; 2]>,
}

#[derive(Clone, Default)]
pub(super) struct InUse {
    users: Vec<User>,
    is_expert: bool,
    lacks_replay_mode: bool,
}

impl Queue {
    fn of_translation(step: &Step) -> Option<Self> {
        let accesses = step.is(Traits::LOAD | Traits::STORE | Traits::ATOMIC) || step.is_async();
        match step.format {
            Format::Smem if accesses => Some(Self::ScalarTranslation),
            format => (format.is_vmem() && accesses && !step.is_tensor() && !step.is_prefetch())
                .then_some(Self::VectorTranslation),
        }
    }

    fn in_expert_mode(step: &Step) -> Option<Self> {
        Some(match step.format {
            Format::Ds => Self::LdsReads,
            Format::Flat | Format::Global | Format::Scratch => Self::FlatReads,
            format if format.is_vmem() => Self::BufferReads,
            format if !format.is_valu() => return None,
            _ if step.is(Traits::WMMA) => Self::MatrixAlu,
            _ if step.is(Traits::TRANS) => Self::TranscendentalAlu,
            _ if step.inst.op.name().contains("f64") => Self::DoubleAlu,
            _ => Self::PlainAlu,
        })
    }

    fn is_translation(self) -> bool {
        matches!(self, Self::ScalarTranslation | Self::VectorTranslation)
    }

    /// The field of `s_wait_alu` that counts it.
    fn field(self) -> Option<u32> {
        match self {
            Self::ScalarTranslation | Self::VectorTranslation => None,
            Self::LdsReads | Self::FlatReads | Self::BufferReads => Some(VM_VSRC),
            _ => Some(VA_VDST),
        }
    }

    /// The hardware stalls rather than let more than this many be in flight.
    fn capacity(self) -> u8 {
        self.field().map_or(63, |field| (field >> field.trailing_zeros()) as u8)
    }
}

/// Whether the hardware lets all translations end before it.
fn drains_translations(step: &Step) -> bool {
    let starts =
        ["s_getreg", "s_setreg", "s_sendmsg", "s_barrier_signal", "s_barrier_wait", "s_trap", "s_set_vgpr_msb"];
    let jumps = matches!(step.inst.op, op::S_SWAPPC_B64 | op::S_SETPC_B64 | op::S_CALL_B64 | op::S_ADD_PC_I64);
    jumps || step.is(Traits::BRANCH) || starts.iter().any(|start| step.inst.op.name().starts_with(start))
}

/// The constant that `step` gives to a bit of a hardware register.
fn bit_set_by(step: &Step, register: u8, bit: u32) -> Option<u64> {
    let field = hwreg::Hwreg::unpack(step.immediate() as u16);
    let place =
        bit.checked_sub(field.offset.into()).filter(|&place| place < field.width.into() && field.id == register)?;
    Some(step.inst.sources().get(1)?.imm()? >> place & 1)
}

impl User {
    /// Whether the scalar instruction `step` waits for it.
    fn is_awaited(&self, step: &Step, counts: &[(Counter, u8)]) -> bool {
        let completes = |&(counter, count): &(Counter, u8)| match COUNTERS.iter().position(|&own| own == counter) {
            Some(index) => self.counted[index] > count,
            None => self.queue == Queue::ScalarTranslation && counter == Counter::Scalar && count == 0,
        };
        counts.iter().any(completes)
            || match (step.inst.op, self.queue.field()) {
                (op::S_WAIT_IDLE, _) => true,
                (op::S_WAITCNT_DEPCTR, Some(field)) => {
                    (step.immediate() & field) >> field.trailing_zeros() <= self.followers.into()
                }
                (op::S_WAIT_XCNT, None) => step.immediate() & 63 <= self.followers.into(),
                (_, None) => drains_translations(step),
                _ => false,
            }
    }

    /// The source of its own that `step` overwrites.
    fn source_written_by(&self, step: &Step) -> Option<Reg> {
        let exec = (self.queue == Queue::VectorTranslation).then_some(Reg::EXEC_LO);
        let is_held = |source: &Reg| self.queue.is_translation() || source.is_vector();
        self.step.reads.iter().copied().chain(exec).filter(is_held).find(|&source| step.writes_any(&[source]))
    }

    fn conflict(&self, step: &Step) -> Option<(&'static Rule, String)> {
        let overwrites = |rule, user: &str| {
            self.source_written_by(step).map(|source| (rule, format!("it writes {}, which {user}", spell(source))))
        };
        let expert = if step.is_async() || self.step.is_async() { &EXPERT_MODE_LATER } else { &EXPERT_MODE };
        match self.queue.field() {
            None if Queue::of_translation(step) == Some(Queue::VectorTranslation) => None,
            // LLVM lets an asynchronous copy's sources be overwritten at once.
            None if self.step.is_async() => None,
            None => overwrites(&XCNT, "a memory access needs again if it is replayed"),
            Some(VM_VSRC) => overwrites(expert, "a memory instruction may not have read yet"),
            Some(_) if step.format.is_valu() => None,
            Some(_) => {
                match self
                    .results
                    .iter()
                    .copied()
                    .find(|&result| step.reads_any(&[result]) || step.writes_any(&[result]))
                {
                    Some(result) => Some((expert, format!("it uses {}, which may not be written yet", spell(result)))),
                    None => overwrites(&EXPERT_MODE_LATER, "the vector ALU may not have read yet"),
                }
            }
        }
    }
}

impl InUse {
    pub fn start_wave(&mut self, chip: &Chip) {
        self.lacks_replay_mode = chip.is_12_5 && chip.xnack;
    }

    pub fn observe(&mut self, step: &Rc<Step>, chip: &Chip, out: &mut Vec<Breach>) {
        if step.format.is_salu() && !self.users.is_empty() {
            let counts = waited_counts(step, chip);
            self.users.retain(|user| !user.is_awaited(step, &counts));
        }
        if step.inst.op == op::S_SETREG_IMM32_B32 {
            self.lacks_replay_mode &= bit_set_by(step, hwreg::MODE, REPLAYS_GROUPS) != Some(1);
            self.is_expert = bit_set_by(step, HW_REG_SCHED_MODE, EXPERT.ilog2()).map_or(self.is_expert, |bit| bit == 1);
            self.users.retain(|user| self.is_expert || user.queue.is_translation());
        }
        let translation = Queue::of_translation(step).filter(|_| chip.is_12_5 && chip.xnack);
        if let Some(queue) = translation {
            // Scalar and vector accesses are never translated at the same time.
            self.users.retain(|user| !user.queue.is_translation() || user.queue == queue);
        }
        for user in &self.users {
            out.extend(user.conflict(step).map(|(rule, what)| Breach::new(rule, Some(user.step.address), step, what)));
        }
        translation.into_iter().for_each(|queue| self.join(step, queue));
        if translation == Some(Queue::VectorTranslation) {
            self.overwrite_in_order(step, out);
        }
        if step.is(Traits::ATOMIC) && matches!(step.format, Format::Flat | Format::Global) {
            let earlier = self.users.iter().filter(|user| user.queue == Queue::VectorTranslation && user.followers > 0);
            let what = "it would be repeated if the earlier access were replayed";
            out.extend(earlier.map(|user| Breach::new(&ATOMIC_REPLAY, Some(user.step.address), step, what)));
        }
        if step.format.is_valu() {
            self.users.iter_mut().for_each(|user| user.results.retain(|result| !step.writes_any(&[*result])));
        }
        Queue::in_expert_mode(step).filter(|_| self.is_expert).into_iter().for_each(|queue| self.join(step, queue));
    }

    /// A load that overwrites an earlier access's source does so only once that one is translated.
    fn overwrite_in_order(&mut self, step: &Step, out: &mut Vec<Breach>) {
        let is_spoiled =
            |user: &&User| user.queue == Queue::VectorTranslation && user.source_written_by(step).is_some();
        if let Some(user) = self.users.iter().find(is_spoiled).filter(|_| self.lacks_replay_mode) {
            let what = "it overwrites a source that is needed again if its group is replayed";
            out.push(Breach::new(
                &REPLAY_MODE,
                Some(user.step.address).filter(|&first| first != step.address),
                step,
                what,
            ));
        }
        let latest = self.users.iter().filter(is_spoiled).map(|user| user.followers).filter(|&count| count > 0).min();
        self.users
            .retain(|user| user.queue != Queue::VectorTranslation || latest.is_none_or(|count| user.followers < count));
    }

    fn join(&mut self, step: &Rc<Step>, queue: Queue) {
        let counter = match step.format {
            Format::Ds => Some(Counter::Lds),
            format => (format.is_vmem() && !step.is_prefetch() && !step.is_tensor()).then(|| vector_unit(step)),
        };
        let counted = COUNTERS.map(|own| u8::from(counter == Some(own)));
        // A scaled product is two instructions in one.
        let count = match queue {
            Queue::ScalarTranslation => 0,
            Queue::MatrixAlu if step.inst.op.name().contains("scale") => 2,
            _ => 1,
        };
        self.users.retain_mut(|user| {
            if user.queue != queue {
                return true;
            }
            user.followers += count;
            user.counted.iter_mut().zip(counted).for_each(|(sum, one)| *sum += one);
            user.followers < queue.capacity() && user.step.address != step.address
        });
        let written = step.writes.iter().filter(|result| result.is_vector() && queue.field() == Some(VA_VDST));
        let results = written.flat_map(|result| (0..result.count).map(|index| result.part(index, 1))).collect();
        self.users.push(User { step: step.clone(), queue, followers: 0, counted, results });
    }

    pub fn unite(&mut self, other: &Self) -> bool {
        let has_changed = other.is_expert && !self.is_expert || other.lacks_replay_mode && !self.lacks_replay_mode;
        self.is_expert |= other.is_expert;
        self.lacks_replay_mode |= other.lacks_replay_mode;
        let covers = |a: &User, b: &User| {
            let is_as_recent = a.followers <= b.followers && a.counted.iter().zip(b.counted).all(|(a, b)| *a <= b);
            let writes_as_much = || b.results.iter().all(|result| a.results.contains(result));
            (a.step.address, a.queue) == (b.step.address, b.queue) && is_as_recent && writes_as_much()
        };
        unite(&mut self.users, &other.users, covers) | has_changed
    }
}

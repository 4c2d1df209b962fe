//! Machine instructions before register allocation.

use bitflags::bitflags;
use gfxc_ir::{AccessFlags, Value};
use gfxc_isa::{Form, Modifiers, Op, op};

use super::modifiers::BoxedModifiers;
use super::operand_list::OperandList;
use super::{Block, Operand, Operands, PhysReg, Var, Word, vars_in};
use crate::mir::frame::Object;

bitflags! {
    /// Kinds of operation that complete some time after they issue.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Pending: u8 {
        const LOADS = 1;
        const STORES = 2;
        const LDS = 4;
        const SCALAR_LOADS = 8;
        const EXPORTS = 16;
        /// Those of the scalar loads whose memory something may write.
        const SCALAR_LOADS_OF_VARIABLES = 32;
        /// Asynchronous transfers between memory and LDS.
        const TRANSFERS = 64;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    Real(Op),
    /// Moves one dword between any two banks.
    Copy,
    /// Each source is a value and the label of the predecessor that it comes from. Phis come first in their block.
    Phi,
    /// Starts the life of a variable without giving it a value.
    Undefined,
    /// Defines the registers that the function is entered with.
    Inputs,
    /// An index into `Function::calls`. The first source is the address.
    Call(u32),
    /// Tears the frame down and jumps to its first source: a return or a tail call.
    Leave,
    /// Ends a shader part, which falls into the next one with its sources in registers.
    ReturnToEpilog,
    /// Forms the address of a symbol from the program counter.
    Address,
    /// Waits for these kinds of operation, if any is in flight.
    Wait(Pending),
    /// Reads the dword of its first source that its second, a scalar, picks. It destroys m0.
    ReadIndexed,
    /// Gives its first source with that dword replaced by the third.
    WriteIndexed,
    /// Closes a batch of asynchronous loads to LDS.
    AsyncMark,
    /// Waits for all such batches but as many of the latest as its source says.
    WaitForMark,
    /// An index into `Function::inline_asm`.
    InlineAsm(u32),
    /// The IR's `fence`, until `lower::memory_model` replaces it.
    Synchronize(gfxc_ir::Access),
    /// Gives the first lane's values of its sources. What follows, up to `EndWaterfall`, runs once for each different
    /// set of values, with the lanes that have them. `lower::waterfall` replaces both.
    Waterfall,
    EndWaterfall,
    /// Names the variable that holds the lanes which are neither helpers nor killed.
    LiveLanes,
    /// Gives the lanes that were on before the switch to its mode. `lower::exec_modes` replaces both.
    OuterLanes,
    /// The author's wishes for the schedule, with the arguments of `sched.barrier`, `sched.group.barrier` and `iglp.opt`.
    ScheduleBarrier,
    ScheduleGroup,
    Interleave,
    /// Emits nothing, but the scheduler moves no memory access across it.
    MemoryFence,
}

/// Why an instruction is in the listing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Selected,
    Copy,
    Spill,
    Reload,
    Wait,
    Hazard,
    /// It only makes other instructions run faster.
    Hint,
    Exec,
    Frame,
}

/// The lanes that an instruction runs for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ExecMode {
    /// Those that control flow has left on, with helper lanes while the shader needs them.
    #[default]
    Current,
    /// Never helper lanes.
    Exact,
    WholeQuad,
    WholeWave,
}

bitflags! {
    /// The memories that an access may touch.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Memories: u8 {
        const GLOBAL = 1;
        const LDS = 2;
        const PRIVATE = 4;
        const GDS = 8;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
    /// An atomic, and whether it returns the old value.
    Update(bool),
}

/// What the IR asks of an access, until `lower::memory_model` has seen to it.
#[derive(Clone, Copy, Debug)]
pub struct Semantics {
    pub direction: Direction,
    pub space: u32,
    pub access: gfxc_ir::Access,
}

impl Semantics {
    /// Nothing for a plain access.
    pub fn of(direction: Direction, space: u32, access: gfxc_ir::Access) -> Option<Semantics> {
        let has_hint = access.flags.intersects(AccessFlags::NONTEMPORAL | AccessFlags::LAST_USE);
        (has_hint || access.is_atomic() || access.is_volatile()).then_some(Semantics { direction, space, access })
    }
}

/// The writing half of a load from memory straight into LDS.
#[derive(Clone, Copy, Debug)]
pub struct Fill {
    /// Only `wait.asyncmark` waits for it.
    pub is_async: bool,
    pub allocation: Option<Value>,
}

/// What the memory model, the scheduler and the frame table need to know of a memory access.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// Empty for memory that nothing writes.
    pub memories: Memories,
    pub writes: bool,
    /// Volatile or atomic: it keeps its place among other such accesses.
    pub ordered: bool,
    /// A load that no earlier store can reach.
    pub unclobbered: bool,
    /// The allocation that it stays inside, where no other allocation's pointer can reach that.
    pub allocation: Option<Value>,
    /// A base pointer, with the bytes touched relative to it.
    pub extent: Option<(Value, i32, u32)>,
    pub frame_object: Option<Object>,
    pub semantics: Option<Semantics>,
    pub fill: Option<Fill>,
    /// Alias scopes say that it touches no LDS that a [`Fill`] of this function writes.
    pub avoids_fills: bool,
}

impl Access {
    pub fn new(memories: Memories, writes: bool) -> Access {
        Access {
            memories,
            writes,
            ordered: false,
            unclobbered: false,
            allocation: None,
            extent: None,
            frame_object: None,
            semantics: None,
            fill: None,
            avoids_fills: false,
        }
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u8 {
        /// It stays even if its results are unused, and keeps its place among others with this flag.
        const EFFECT = 1;
        /// Its result depends on which lanes are on, so it cannot move to other control flow.
        const CONVERGENT = 2;
        /// It turns on the lanes that are to run its block.
        const ENTERS = 4;
        /// It turns off the lanes that go another way from its block.
        const LEAVES = 8;
        /// A copy that stands for one source of a phi, or for its result.
        const PHI_SOURCE = 16;
        const PHI_RESULT = 32;
/// A copy that gives a tuple a dword of its own.
const FOR_TUPLE = 64;
/// A copy that splits a live range.
const MAKES_ROOM = 128;
    }
}

impl ExecMode {
    /// Whether it may write lanes that control flow has turned off.
    pub fn is_strict(self) -> bool {
        matches!(self, ExecMode::WholeQuad | ExecMode::WholeWave)
    }
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub opcode: Opcode,
    pub operands: OperandList,
    pub mods: BoxedModifiers,
    /// DPP or SDWA. Otherwise the shortest encoding is chosen once registers are known.
    pub form: Form,
    pub flags: Flags,
    pub mode: ExecMode,
    pub reason: Reason,
    /// The IR value that it helps to compute.
    pub origin: Option<Value>,
    pub access: Option<Box<Access>>,
}

// Each pass walks them all, and in a large function that costs what it takes to fetch them.
const _: () = assert!(size_of::<Inst>() <= 160);

impl Inst {
    pub fn new(opcode: Opcode, defs: &[Operand], uses: &[Operand]) -> Inst {
        Inst::of(opcode, OperandList::new(defs, uses))
    }

    #[inline]
    fn of(opcode: Opcode, operands: OperandList) -> Inst {
        Inst {
            opcode,
            operands,
            mods: BoxedModifiers::default(),
            form: Form::Plain,
            flags: Flags::empty(),
            mode: ExecMode::Current,
            reason: Reason::Selected,
            origin: None,
            access: None,
        }
    }

    pub fn real(op: Op, defs: &[Operand], uses: &[Operand]) -> Inst {
        Inst::new(Opcode::Real(op), defs, uses)
    }

    pub fn copy(to: Word, from: Word) -> Inst {
        Inst::of(Opcode::Copy, OperandList::of_copy(to, from)).because(Reason::Copy)
    }

    pub fn because(mut self, reason: Reason) -> Inst {
        self.reason = reason;
        self
    }

    pub fn with(mut self, mods: Modifiers) -> Inst {
        self.mods = mods.into();
        self
    }

    pub fn flagged(mut self, flags: Flags) -> Inst {
        self.flags |= flags;
        self
    }

    pub fn accessing(self, access: Access) -> Inst {
        let flags = if access.writes || access.ordered { Flags::EFFECT } else { Flags::empty() };
        Inst { access: Some(Box::new(access)), ..self.flagged(flags) }
    }

    /// Gives it the origin and exec mode of the instruction that it is made for.
    pub fn serving(self, other: &Inst) -> Inst {
        Inst { origin: other.origin, mode: other.mode, ..self }
    }

    /// Swaps the first two sources, with their modifiers, and takes the opcode that makes up for that.
    pub fn commute(&mut self, reversed: Op) {
        self.opcode = Opcode::Real(reversed);
        self.operands.swap_first_sources();
        if self.mods.are_plain() {
            return;
        }
        let mods = &mut *self.mods;
        for mask in
            [&mut mods.neg, &mut mods.abs, &mut mods.neg_hi, &mut mods.op_sel, &mut mods.op_sel_hi, &mut mods.sext]
        {
            *mask = *mask & !3 | (*mask & 1) << 1 | *mask >> 1 & 1;
        }
        mods.src_sel.reverse();
    }

    pub fn op(&self) -> Option<Op> {
        match self.opcode {
            Opcode::Real(op) => Some(op),
            _ => None,
        }
    }

    pub fn def_count(&self) -> usize {
        self.operands.def_count()
    }

    #[inline]
    pub fn defs(&self) -> Operands<'_> {
        self.operands.defs()
    }

    #[inline]
    pub fn uses(&self) -> Operands<'_> {
        self.operands.uses()
    }

    #[inline]
    pub fn def_vars(&self) -> impl Iterator<Item = Var> + '_ {
        vars_in(self.operands.def_words())
    }

    #[inline]
    pub fn use_vars(&self) -> impl Iterator<Item = Var> + '_ {
        vars_in(self.operands.use_words())
    }

    /// The first dword of the first destination.
    pub fn result(&self) -> Word {
        self.operands.def_words()[0]
    }

    /// The first dword of a source.
    pub fn source(&self, index: usize) -> Word {
        self.uses().at(index).words[0]
    }

    /// A source, for another instruction.
    pub fn source_operand(&self, index: usize) -> Operand {
        self.uses().at(index).owned()
    }

    /// The destination and source of a copy.
    #[inline]
    pub fn as_copy(&self) -> Option<(Word, Word)> {
        matches!(self.opcode, Opcode::Copy).then(|| (self.operands.words()[0], self.operands.words()[1]))
    }

    /// A phi's values, each with its predecessor.
    pub fn incoming(&self) -> impl Iterator<Item = (Word, Block)> + '_ {
        self.uses().filter_map(|source| match source.words[..] {
            [value, Word::Label(block)] => Some((value, block)),
            _ => None,
        })
    }

    pub fn branch_target(&self) -> Option<Block> {
        match self.operands.use_words().first()? {
            Word::Label(block) => Some(*block),
            _ => None,
        }
    }

    pub fn changes_float_mode(&self) -> bool {
        matches!(self.op(), Some(op::S_DENORM_MODE | op::S_ROUND_MODE | op::S_SETREG_B32 | op::S_SETREG_IMM32_B32))
    }

    pub fn writes_exec(&self) -> bool {
        self.operands.def_words().iter().any(|word| matches!(*word, Word::Fixed(PhysReg::EXEC)))
    }
}

//! From allocated machine IR to the final instructions: a flat list of passes over physical registers.

mod branches;
mod dual_issue;
mod filler;
pub mod frame;
mod hazards;
mod hints;
mod loops;
mod lower;
mod peephole;
mod scan;
mod vgpr_msb;
mod waits;

use cranelift_entity::packed_option::PackedOption;
use gfxc_ir::Value;
use gfxc_isa::{Features, Inst, Op, Operand, Reg, Reloc, Symbol, Target, Traits, narrowest, op};
use smallvec::SmallVec;

pub use hazards::{Cover, HAZARD_NAMES, Hazard};
pub use loops::CACHE_LINE;
pub use lower::lower;

use crate::mir::frame::Object;
use crate::mir::{Access, Fill, Memories, Pending, PhysReg, Reason};

/// Symbol ids from here on are indices into `Code::symbols`; those below are block numbers.
pub const FIRST_SYMBOL: u32 = 1 << 24;

pub fn imm(bits: u32) -> Operand {
    Operand::Imm(bits.into())
}

fn overlap(a: &[Reg], b: &[Reg]) -> bool {
    a.iter().any(|a| b.iter().any(|b| a.overlaps(*b)))
}

/// An index into `Code::symbols`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Text(u32);

/// What a line does beyond what its instruction says.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Role {
    #[default]
    Plain,
    Call,
    Return,
    /// A tail call or a chain call.
    Jump,
    /// A branch through the program counter, to this block.
    FarBranch(u32),
    /// A move from or to any one of the line's first implicit registers.
    IndexedRead,
    IndexedWrite,
    /// This role and those below have no instruction of their own.
    Wait(Demand),
    Asm(Text),
    Label(Text),
    /// Pads to the next line of the instruction cache.
    Align,
    ReturnToEpilog,
}

/// What a line asks of the pass that inserts waits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Demand {
    /// A wait for these kinds of operation, and for the line's implicit registers.
    Drain(Pending),
    Mark,
    /// A wait for the asynchronous loads before all marks but this many.
    AllButMarks(u8),
}

/// The part of a memory that a line may touch, as far as it matters for waits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// None, or only such as never changes.
    Nothing,
    /// One allocation, by a hash of it: two that share a hash merely cost a wait.
    Allocation(u8),
    Anything,
}

impl Reach {
    fn within(allocation: Option<Value>) -> Reach {
        allocation.map_or(Reach::Anything, |allocation| Reach::Allocation(allocation.as_u32() as u8))
    }

    /// For the order of scalar loads and vector stores.
    pub fn in_global_memory(access: &Access) -> Reach {
        if access.memories.contains(Memories::GLOBAL) { Reach::within(access.allocation) } else { Reach::Nothing }
    }

    /// For the order of loads to LDS and other accesses. An asynchronous load keeps no order with those.
    pub fn in_lds(access: &Access) -> Reach {
        match access.fill {
            Some(Fill { is_async: false, allocation }) => Reach::within(allocation),
            None if !access.avoids_fills && access.memories.contains(Memories::LDS) => Reach::within(access.allocation),
            _ => Reach::Nothing,
        }
    }

    pub fn meets(self, other: Reach) -> bool {
        match (self, other) {
            (Reach::Nothing, _) | (_, Reach::Nothing) => false,
            (Reach::Allocation(ours), Reach::Allocation(theirs)) => ours == theirs,
            _ => true,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Line {
    pub inst: Inst,
    pub role: Role,
    /// Registers that it may read or write without naming them.
    pub implicit: Box<[Reg]>,
    pub reason: Reason,
    pub origin: Option<Value>,
    /// That of the instruction which joined it in a dual-issue pair.
    pub second_origin: PackedOption<Value>,
    pub frame_object: PackedOption<Object>,
    pub reach: Reach,
    pub lds_reach: Reach,
    /// It is a volatile or atomic access.
    pub is_ordered: bool,
    /// What a [`Cover`] calls it. Lines that are added once hazards are being covered have 0.
    pub number: u32,
    pub cover: Option<Box<Cover>>,
}

// Every last pass walks the lines, and in a large function that costs what it takes to fetch them.
const _: () = assert!(size_of::<Line>() <= 224);

impl Line {
    pub fn new(op: Op, operands: &[Operand], reason: Reason, origin: Option<Value>) -> Line {
        Line {
            inst: Inst::new(op, operands),
            role: Role::Plain,
            implicit: Box::default(),
            reason,
            origin,
            second_origin: None.into(),
            frame_object: None.into(),
            reach: Reach::Nothing,
            lds_reach: Reach::Anything,
            is_ordered: false,
            number: 0,
            cover: None,
        }
    }

    pub fn covering(hazard: Hazard, op: Op, operands: &[Operand], origin: Option<Value>) -> Line {
        Line { cover: Some(Box::new(hazard.into())), ..Line::new(op, operands, Reason::Hazard, origin) }
    }

    pub fn is_instruction(&self) -> bool {
        !matches!(self.role, Role::Wait(_) | Role::Asm(_) | Role::Label(_) | Role::Align | Role::ReturnToEpilog)
    }

    pub fn branch_target(&self) -> Option<usize> {
        // For most lines the opcode settles it, and the rest of the line need not be fetched.
        if !self.inst.op.is(Traits::BRANCH) && self.inst.op != op::S_SETPC_B64 {
            return None;
        }
        match (&self.role, self.inst.operands.first()) {
            (Role::FarBranch(block), _) => Some(*block as usize),
            (Role::Plain, Some(Operand::Symbol(label))) => Some(label.id as usize),
            _ => None,
        }
    }

    /// Whether the next line cannot run after this one.
    pub fn ends_flow(&self) -> bool {
        matches!(self.inst.op, op::S_BRANCH | op::S_ENDPGM | op::S_SETPC_B64) || self.role == Role::ReturnToEpilog
    }

    #[inline]
    pub fn writes(&self) -> impl Iterator<Item = Reg> + '_ {
        let inst = &self.inst;
        // A swap writes its source too.
        let is_swap = matches!(inst.op, op::V_SWAP_B32 | op::V_PERMLANE16_SWAP_B32 | op::V_PERMLANE32_SWAP_B32);
        let named = inst.operands.iter().take(inst.destination_count() + usize::from(is_swap));
        let unnamed = match self.role {
            Role::IndexedWrite => self.implicit.first().copied(),
            _ => inst.op.is(Traits::WRITES_EXEC).then_some(Reg::EXEC),
        };
        named.filter_map(|operand| operand.reg()).filter(|&reg| reg != Reg::NULL).chain(unnamed)
    }

    /// All but the exec mask, which every vector instruction reads.
    pub fn reads(&self) -> SmallVec<[Reg; 6]> {
        let inst = &self.inst;
        let mut reads = SmallVec::new();
        for source in inst.sources() {
            match *source {
                Operand::Reg(reg) if reg != Reg::NULL => reads.push(reg),
                _ => {}
            }
        }
        let mut add_accumulator = |op: Op, at: usize| {
            if op.is(Traits::READS_DST) || inst.form.is_dpp() {
                inst.operands[at].reg().inspect(|&reg| reads.push(reg));
            }
        };
        add_accumulator(inst.op, 0);
        if let gfxc_isa::Form::Dual(second) = inst.form {
            add_accumulator(second, 1);
        }
        if inst.op.is(Traits::READS_EXEC) {
            reads.push(Reg::EXEC);
        }
        self.implicit.iter().for_each(|&reg| reads.push(reg));
        reads
    }
}

/// A function's final form. A block falls into the next.
#[derive(Default)]
pub struct Code {
    pub blocks: Vec<Vec<Line>>,
    /// Names, expressions and inline assembly, as assembly spells them.
    pub symbols: Vec<String>,
}

impl Code {
    pub fn text(&self, text: Text) -> &str {
        &self.symbols[text.0 as usize]
    }
}

/// Appends lines that share a reason and an origin.
pub struct Out<'a> {
    pub lines: Vec<Line>,
    pub symbols: &'a mut Vec<String>,
    pub reason: Reason,
    pub origin: Option<Value>,
}

impl Out<'_> {
    pub fn emit(&mut self, op: Op, operands: &[Operand]) {
        self.lines.push(Line::new(op, operands, self.reason, self.origin));
    }

    pub fn emit_role(&mut self, role: Role) {
        self.emit(op::S_NOP, &[imm(0)]);
        self.last().role = role;
    }

    pub fn last(&mut self) -> &mut Line {
        self.lines.last_mut().expect("a line was just emitted")
    }

    pub fn text(&mut self, text: String) -> Text {
        self.symbols.push(text);
        Text(self.symbols.len() as u32 - 1)
    }

    pub fn symbol(&mut self, name: String, reloc: Reloc) -> Operand {
        Operand::Symbol(Symbol { id: FIRST_SYMBOL + self.text(name).0, reloc, addend: 0 })
    }
}

pub struct Options<'a> {
    pub target: &'a Target,
    /// It starts with nothing in flight, and with no caller's hazards.
    pub is_entry: bool,
    /// It has a graphics convention, so that it or what it calls may export.
    pub is_graphics: bool,
    pub optimize: bool,
    pub spare_pair: Option<PhysReg>,
    /// What this function's labels start with.
    pub label_prefix: &'a str,
}

/// Calls `dump` with the name of each pass after it has run.
pub fn finish(code: &mut Code, options: &Options, dump: &mut dyn FnMut(&str, &Code)) {
    dump("lower", code);
    branches::tidy(code, options.optimize);
    dump("tidy-branches", code);
    if options.optimize {
        loops::rotate(code);
        dump("rotate-loops", code);
    }
    for lines in &mut code.blocks {
        if options.optimize {
            peephole::improve(lines, options.target);
        } else {
            lines.iter_mut().for_each(|line| narrowest(&mut line.inst, options.target));
        }
    }
    dump("peephole", code);
    if options.optimize {
        dual_issue::pair(code, options.target);
        dump("dual-issue", code);
    }
    if options.target.has(Features::SHIFT64_HIGH_REGISTER_BUG) {
        hazards::move_high_amounts(code);
    }
    waits::insert(code, options);
    dump("insert-waits", code);
    branches::extend_far_ones(code, options);
    dump("extend-branches", code);
    hazards::cover(code, options);
    dump("cover-hazards", code);
    if options.target.has(Features::VGPR_MSB) {
        vgpr_msb::insert(code, options.target);
        dump("set-vgpr-msb", code);
    }
    if options.optimize {
        hints::insert(code, options.target);
        loops::align(code, options.target);
        dump("add-hints", code);
    }
}

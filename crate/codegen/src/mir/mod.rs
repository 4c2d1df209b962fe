//! Machine IR: instructions on one-dword variables, in blocks that belong to two graphs.
//!
//! The wave follows the *linear* graph, which is given by the branches. A single lane follows the *logical* graph,
//! which is that of the IR. Scalar variables are live along the first and per-lane variables along the second, so the
//! two sides of a divergent branch can share a VGPR.
//!
//! From `lower::construct_ssa` to `regalloc::leave_ssa` the form is SSA: a variable has one definition, and a phi has a
//! source for each predecessor in the graph that its variable follows. Before and after, a variable may have several.

mod buckets;
mod cfg;
mod disjoint_sets;
mod dominators;
pub mod frame;
mod inst;
mod modifiers;
mod operand;
mod operand_list;
mod parse;
mod print;
mod syntax;

pub mod verify;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use gfxc_ir::Value;
use gfxc_isa::Target;
use smallvec::SmallVec;

pub use crate::target::register::{Bank, PhysReg, RegisterSet};
pub use buckets::Buckets;
pub use cfg::{Cfg, Graph};
pub use disjoint_sets::DisjointSets;
pub use dominators::Dominators;
pub use inst::{Access, Direction, ExecMode, Fill, Flags, Inst, Memories, Opcode, Pending, Reason, Semantics};
pub(crate) use operand::operands;
pub use operand::{Operand, OperandRef, Var, Word, Words, copy_words, vars_in};
pub use operand_list::Operands;
pub use parse::parse;

use crate::mir::frame::Frame;

/// A block of one machine function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "bb");

/// An instruction in a function's arena.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstId(u32);
entity_impl!(InstId, "i");

#[derive(Clone, Copy, Debug)]
pub struct VarData {
    pub bank: Bank,
    /// The register that the calling convention or an instruction demands.
    pub pinned: Option<PhysReg>,
    /// Its inactive lanes matter too.
    pub whole_wave: bool,
    pub origin: Option<Value>,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// Branches come last, and nothing falls through.
    pub insts: Vec<InstId>,
    pub logical_successors: SmallVec<[Block; 2]>,
    pub loop_depth: u8,
}

/// A constant that the linker or loader supplies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub relocation: Relocation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relocation {
    AbsoluteLow,
    AbsoluteHigh,
    /// Both halves of the distance from the program counter.
    Relative,
    /// The same for the symbol's entry in the global offset table.
    OffsetTable,
}

#[derive(Clone, Debug)]
pub struct InlineAsm {
    pub text: String,
    pub clobbers: RegisterSet,
}

pub struct Function {
    pub target: Target,
    pub is_ssa: bool,
    pub vars: PrimaryMap<Var, VarData>,
    pub insts: PrimaryMap<InstId, Inst>,
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The layout; the entry block is first.
    pub order: Vec<Block>,
    pub frame: Frame,
    pub symbols: Vec<Symbol>,
    /// What each call destroys. The sets are empty until allocation.
    pub calls: Vec<RegisterSet>,
    pub inline_asm: Vec<InlineAsm>,
}

impl Function {
    pub fn new(target: Target, frame: Frame) -> Function {
        Function {
            target,
            is_ssa: false,
            vars: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            order: Vec::new(),
            frame,
            symbols: Vec::new(),
            calls: Vec::new(),
            inline_asm: Vec::new(),
        }
    }

    pub fn new_var(&mut self, bank: Bank, origin: Option<Value>) -> Var {
        self.vars.push(VarData { bank, pinned: None, whole_wave: false, origin })
    }

    /// A temporary that can stand in for `var` at one instruction.
    pub fn new_var_like(&mut self, var: Var) -> Var {
        self.vars.push(VarData { pinned: None, ..self.vars[var] })
    }

    /// The bank of a register; constants have none.
    pub fn bank(&self, word: Word) -> Option<Bank> {
        match word {
            Word::Var(var) => Some(self.vars[var].bank),
            Word::Fixed(place) => Some(place.bank),
            Word::FrameBase => Some(Bank::Scalar),
            _ => None,
        }
    }

    pub fn is_vector(&self, word: Word) -> bool {
        self.bank(word).is_some_and(Bank::is_per_lane)
    }

    pub fn uses_agprs(&self) -> bool {
        self.vars.values().any(|data| data.bank == Bank::Accum)
    }

    /// How many dwords a lane mask takes.
    pub fn mask_words(&self) -> usize {
        self.target.wave_size as usize / 32
    }

    pub fn insts_of(&self, block: Block) -> impl DoubleEndedIterator<Item = &Inst> {
        self.blocks[block].insts.iter().map(|&id| &self.insts[id])
    }

    pub fn all_insts(&self) -> impl Iterator<Item = &Inst> {
        self.order.iter().flat_map(|&block| self.insts_of(block))
    }

    pub fn linear_successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.insts_of(block).rev().map_while(Inst::branch_target)
    }

    /// If not, no instruction has [`Function::clobbers`], and a walk over them all can be spared.
    pub fn may_clobber(&self) -> bool {
        !self.calls.is_empty() || !self.inline_asm.is_empty()
    }

    /// The registers that any call or inline assembly destroys.
    pub fn all_clobbers(&self) -> RegisterSet {
        if !self.may_clobber() {
            return RegisterSet::default();
        }
        self.all_insts().filter_map(|inst| self.clobbers(inst)).fold(RegisterSet::default(), |all, &set| all.union(set))
    }

    /// The registers that an instruction destroys besides its destinations.
    pub fn clobbers(&self, inst: &Inst) -> Option<&RegisterSet> {
        match inst.opcode {
            Opcode::Call(index) => Some(&self.calls[index as usize]),
            Opcode::InlineAsm(index) => Some(&self.inline_asm[index as usize].clobbers),
            _ => None,
        }
    }

    /// Whether a variable is live along the lanes' graph rather than the wave's.
    pub fn follows_lanes(&self, var: Var) -> bool {
        self.vars[var].bank.is_per_lane() && !self.vars[var].whole_wave
    }

    pub fn graph_of(&self, var: Var) -> Graph {
        if self.follows_lanes(var) { Graph::Logical } else { Graph::Linear }
    }

    /// For each variable, whether it has more than one definition.
    pub fn redefined_vars(&self) -> Vec<bool> {
        let (mut is_defined, mut is_redefined) = (vec![false; self.vars.len()], vec![false; self.vars.len()]);
        if !self.is_ssa {
            self.all_insts().flat_map(Inst::def_vars).for_each(|var| {
                is_redefined[var.index()] = std::mem::replace(&mut is_defined[var.index()], true);
            });
        }
        is_redefined
    }

    pub fn phis_of(&self, block: Block) -> impl Iterator<Item = &Inst> {
        self.insts_of(block).take_while(|inst| inst.opcode == Opcode::Phi)
    }

    /// Where, among a block's instructions, a copy can first run. One of a per-lane value needs the block's lanes on.
    pub fn first_point(&self, block: Block, graph: Graph) -> usize {
        let phis = self.phis_of(block).count();
        let enters = self.insts_of(block).nth(phis).is_some_and(|inst| inst.flags.contains(Flags::ENTERS));
        phis + usize::from(enters && graph == Graph::Logical)
    }

    /// Where it can last run: before the branches, and for a per-lane value also before what prepares them.
    pub fn last_point(&self, block: Block, graph: Graph) -> usize {
        let insts = &self.blocks[block].insts;
        let branches = insts.len() - self.linear_successors(block).count().max(1);
        let before = || insts[..branches].iter().map(|&id| &self.insts[id]);
        let prepares = match graph {
            Graph::Linear => None,
            Graph::Logical if self.reads_condition(&self.insts[insts[branches]]) => {
                before().rposition(|inst| self.sets_condition(inst))
            }
            Graph::Logical => before().rposition(|inst| inst.flags.contains(Flags::LEAVES)),
        };
        prepares.unwrap_or(branches)
    }

    /// Replaces every variable in the layout's instructions.
    pub fn rename_vars(&mut self, mut rename: impl FnMut(Var) -> Var) {
        for &id in self.order.iter().flat_map(|&block| &self.blocks[block].insts) {
            for word in self.insts[id].operands.words_mut() {
                if let Word::Var(var) = word {
                    *var = rename(*var);
                }
            }
        }
    }

    pub fn sets_condition(&self, inst: &Inst) -> bool {
        inst.defs().any(|def| def.hidden && def.single().is_some_and(|word| self.is_condition(word)))
    }

    /// Whether an instruction takes SCC from the one before it, so that nothing may come between them.
    pub fn reads_condition(&self, inst: &Inst) -> bool {
        inst.operands.use_words().last().is_some_and(|&word| self.is_condition(word))
    }

    fn is_condition(&self, word: Word) -> bool {
        word.var().is_some_and(|var| self.vars[var].bank == Bank::Condition)
    }
}

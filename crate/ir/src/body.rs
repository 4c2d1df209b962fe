//! A function's code: one table of values, and blocks that list them.
//!
//! There are no use lists. A pass records what it replaces in [`Replacements`] and applies that in one sweep. Values
//! and blocks are never freed: those that are not reached from `layout` are simply dead.

use std::ops::{Index, IndexMut};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::{Args, AttrFlags, Attributes, CallConv, Const, Effects, FuncId, Inst, Module, Op, Span, Type};

/// An instruction, parameter or constant of one function. It means nothing in any other function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// A basic block of one function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "bb");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallId(u32);
entity_impl!(CallId, "call");

/// What the input called a value or block: see [`Body::name`]. Names need not be unique, and may be numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Name(u32);

impl Name {
    pub const NONE: Name = Name(0);
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BlockData {
    /// Phis first, and the terminator last.
    pub insts: Vec<Value>,
    pub name: Name,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CallSite {
    pub callee: Callee,
    pub conv: CallConv,
    pub tail: Tail,
    /// For a variadic call, how many arguments are fixed.
    pub fixed_args: Option<u32>,
    pub attrs: Attributes,
    pub ret_attrs: Attributes,
    /// One for each argument.
    pub arg_attrs: Vec<Attributes>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Callee {
    /// The call has exactly the function's type. Any other call of a function is indirect.
    Direct(FuncId),
    Indirect,
    Asm(Box<InlineAsm>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    None,
    Tail,
    MustTail,
    NoTail,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlineAsm {
    pub text: String,
    pub constraints: String,
    pub side_effects: bool,
}

impl InlineAsm {
    /// Replaces each `$N`, `${N}` or `${N:c}` for which `replace`, given N and the `:c` if any, has other text.
    pub fn replace_operands(template: &str, replace: &dyn Fn(usize, &str) -> Option<String>) -> String {
        let in_piece = |piece: &str| {
            let mut parts = piece.split('$');
            let mut text = parts.next().unwrap_or_default().to_string();
            for part in parts {
                let digits = |text: &str| text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len());
                let braced = part.strip_prefix('{').and_then(|braced| braced.split_once('}'));
                let (operand, rest) = braced.unwrap_or_else(|| part.split_at(digits(part)));
                let (number, modifier) = operand.split_at(digits(operand));
                match number.parse().ok().and_then(|number| replace(number, modifier)) {
                    Some(new) => text.extend([&new, rest]),
                    None => text.extend(["$", part]),
                }
            }
            text
        };
        template.split("$$").map(in_piece).collect::<Vec<_>>().join("$$")
    }
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    pub values: PrimaryMap<Value, Inst>,
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The live blocks in the order of the text. The first is the entry, which has no predecessor.
    pub layout: Vec<Block>,
    pub params: Vec<Value>,
    pub calls: PrimaryMap<CallId, CallSite>,
    pub(crate) constants: FxHashMap<(Type, Const), Value>,
    pub(crate) aggregates: FxHashMap<(Type, Args), Value>,
    pub(crate) wide_constants: Vec<Vec<u64>>,
    pub(crate) wide_indices: FxHashMap<Vec<u64>, u32>,
    name_text: String,
    name_ends: Vec<u32>,
}

impl Body {
    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    /// Whether two bodies are alike down to their numbering, names and spans.
    pub fn is_same_as(&self, other: &Body) -> bool {
        let Body { values, blocks, layout, params, calls, wide_constants, name_text, name_ends, .. } = self;
        values.values().eq(other.values.values())
            && blocks.values().eq(other.blocks.values())
            && calls.values().eq(other.calls.values())
            && (layout, params, wide_constants) == (&other.layout, &other.params, &other.wide_constants)
            && (name_text, name_ends) == (&other.name_text, &other.name_ends)
    }

    pub fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    pub fn terminator(&self, block: Block) -> Value {
        *self[block].insts.last().expect("a block ends in a terminator")
    }

    /// One for each edge, so a block may be listed twice.
    pub fn successors(&self, block: Block) -> &[Block] {
        &self[self.terminator(block)].blocks
    }

    pub fn phis(&self, block: Block) -> &[Value] {
        let insts = &self[block].insts;
        &insts[..insts.iter().take_while(|&&inst| self[inst].op.is_phi()).count()]
    }

    /// Every live instruction, in layout order.
    pub fn insts(&self) -> impl Iterator<Item = Value> + '_ {
        self.layout.iter().flat_map(|&block| self[block].insts.iter().copied())
    }

    /// The name without its `%`; empty if there is none.
    pub fn name(&self, name: Name) -> &str {
        let end_of = |count: u32| count.checked_sub(1).map_or(0, |index| self.name_ends[index as usize] as usize);
        &self.name_text[end_of(name.0.saturating_sub(1))..end_of(name.0)]
    }

    pub fn add_name(&mut self, text: &str) -> Name {
        if text.is_empty() {
            return Name::NONE;
        }
        self.name_text.push_str(text);
        self.name_ends.push(self.name_text.len() as u32);
        Name(self.name_ends.len() as u32)
    }

    pub fn add_param(&mut self, ty: Type) -> Value {
        let value = self.values.push(Inst::new(Op::Param(self.params.len() as u32), ty, &[]));
        self.params.push(value);
        value
    }

    /// A new, empty block at the end of the layout.
    pub fn add_block(&mut self) -> Block {
        let block = self.blocks.push(BlockData::default());
        self.layout.push(block);
        block
    }

    pub fn call_site(&self, value: Value) -> Option<&CallSite> {
        match self[value].op {
            Op::Call(id) => Some(&self.calls[id]),
            _ => None,
        }
    }

    /// The block of each live instruction.
    pub fn value_blocks(&self) -> SecondaryMap<Value, PackedOption<Block>> {
        let mut blocks = SecondaryMap::new();
        blocks.resize(self.values.len());
        for &block in &self.layout {
            for &inst in &self[block].insts {
                blocks[inst] = block.into();
            }
        }
        blocks
    }

    /// How often live instructions use each value.
    pub fn use_counts(&self) -> SecondaryMap<Value, u32> {
        let mut counts = SecondaryMap::new();
        counts.resize(self.values.len());
        for inst in self.insts() {
            for &arg in &self[inst].args {
                counts[arg] += 1;
            }
        }
        counts
    }

    /// Makes the phis of `block` take from `new` what they took from `old`.
    pub fn rename_predecessor(&mut self, block: Block, old: Block, new: Block) {
        for index in 0..self.phis(block).len() {
            let phi = self[block].insts[index];
            self[phi].blocks.iter_mut().filter(|from| **from == old).for_each(|from| *from = new);
        }
    }

    /// Makes the phis of `block` forget `old`.
    pub fn remove_predecessor(&mut self, block: Block, old: Block) {
        for index in 0..self.phis(block).len() {
            let phi = self[block].insts[index];
            self[phi].remove_incoming(old);
        }
    }

    /// Sends the edges of `block` that went to `old` to `new`. Phis are the caller's to mend.
    pub fn redirect(&mut self, block: Block, old: Block, new: Block) {
        let terminator = self.terminator(block);
        self[terminator].blocks.iter_mut().filter(|to| **to == old).for_each(|to| *to = new);
    }

    /// Puts a new block, last in the layout, on all the edges from `from` to `to`.
    pub fn split_edge(&mut self, from: Block, to: Block) -> Block {
        let middle = self.add_block();
        let origin = self.terminator(from);
        crate::Builder::at_end(self, middle).like(origin).br(to);
        self.redirect(from, to, middle);
        self.rename_predecessor(to, from, middle);
        middle
    }

    /// Rewrites every use, and takes the replaced instructions out of their blocks.
    pub fn apply(&mut self, replacements: &mut Replacements) {
        if replacements.is_empty() {
            return;
        }
        for &block in &self.layout {
            let insts = &mut self.blocks[block].insts;
            insts.retain(|&inst| !replacements.contains(inst));
            for &inst in insts.iter() {
                replacements.rewrite(&mut self.values[inst]);
            }
        }
    }

    /// What an instruction does besides giving its result.
    pub fn effects(&self, module: &Module, value: Value) -> Effects {
        const ANYTHING: Effects = Effects::READS.union(Effects::WRITES).union(Effects::SIDE_EFFECTS);
        match self[value].op {
            Op::Load(access) if access.is_simple() => Effects::READS,
            Op::Load(access) if access.ordering.acquires() => ANYTHING,
            Op::Load(_) => Effects::READS | Effects::SIDE_EFFECTS,
            Op::Store(access) if access.is_simple() => Effects::WRITES,
            Op::Store(_) => Effects::WRITES | Effects::SIDE_EFFECTS,
            Op::AtomicRmw(..) | Op::CmpXchg(..) | Op::Fence(_) | Op::VaArg => ANYTHING,
            Op::Intrinsic(intrinsic) => intrinsic.effects(),
            Op::Target(intrinsic) => intrinsic.effects(),
            Op::Call(id) => {
                let call = &self.calls[id];
                let flags = match call.callee {
                    Callee::Direct(callee) => call.attrs.flags | module.functions[callee].attrs.flags,
                    _ => call.attrs.flags,
                };
                let mut effects = ANYTHING | Effects::CONVERGENT;
                if flags.intersects(AttrFlags::READNONE | AttrFlags::READONLY) {
                    effects -= Effects::WRITES;
                }
                if flags.contains(AttrFlags::READNONE) {
                    effects -= Effects::READS;
                }
                effects
            }
            op if op.is_terminator() => Effects::SIDE_EFFECTS,
            _ => Effects::empty(),
        }
    }
}

impl Index<Value> for Body {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.values[value]
    }
}

impl IndexMut<Value> for Body {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value]
    }
}

impl Index<Block> for Body {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Body {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}

/// Values that stand for others, until [`Body::apply`] rewrites their uses. Replacements may form chains.
#[derive(Default)]
pub struct Replacements {
    map: SecondaryMap<Value, PackedOption<Value>>,
}

impl Replacements {
    pub fn insert(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old != new {
            self.map[old] = new.into();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.map.is_empty()
    }

    pub fn contains(&self, value: Value) -> bool {
        self.map[value].is_some()
    }

    /// What `value` stands for in the end.
    pub fn resolve(&mut self, mut value: Value) -> Value {
        while let Some(next) = self.map[value].expand() {
            // Halving the path keeps long chains cheap.
            if self.map[next].is_some() {
                self.map[value] = self.map[next];
            }
            value = next;
        }
        value
    }

    pub fn rewrite(&mut self, inst: &mut Inst) {
        for arg in &mut inst.args {
            *arg = self.resolve(*arg);
        }
    }
}

//! Addressing modes: a pointer is taken apart into a base, an index and a constant, and fitted to an encoding.

use cranelift_entity::packed_option::ReservedValue;
use gfxc_ir::{AccessFlags, AttrFlags, BinaryOp, CallConv, CastOp, Const, Flags, Op, Symbol, Type, Value, space};
use gfxc_isa::{Features, Generation, Modifiers, Target, offset_range};
use smallvec::{SmallVec, smallvec};

use super::indexed::{Index, Indexed};
use crate::isel::{Result, Selector};
use crate::mir::frame::Object;
use crate::mir::{Access, Direction, Inst, Memories, Operand, PhysReg, Semantics, Word, Words};

/// The last word of a descriptor that reaches global memory on gfx6 and gfx7.
const GLOBAL_DESCRIPTOR: Word = Word::Const(0xf000);
/// How many additions and shifts are searched for constants and uniform terms.
pub(super) const SEARCH_DEPTH: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Flat,
    Global,
    Scratch,
    Buffer,
    Ds,
}

impl Family {
    pub fn of(address_space: u32, target: &Target) -> Family {
        match address_space {
            space::LOCAL | space::REGION => Family::Ds,
            space::PRIVATE if target.has(Features::FLAT_SCRATCH_ABI) => Family::Scratch,
            space::PRIVATE | space::BUFFER_FAT | space::BUFFER_STRIDED => Family::Buffer,
            space::FLAT => Family::Flat,
            _ if target.has(Features::GLOBAL_SCRATCH) => Family::Global,
            _ if target.has(Features::ADDR64) && !target.has(Features::FLAT_FOR_GLOBAL) => Family::Buffer,
            _ => Family::Flat,
        }
    }
}

#[derive(Clone)]
pub struct Pointer {
    pub space: u32,
    /// The address, less `offset`.
    pub words: Words,
    pub offset: i64,
    pub is_uniform: bool,
    /// The same as `words`, as a scalar base plus an index.
    indexed: Option<Indexed>,
    /// For a fixed place on the stack, the register that `offset` counts from.
    stack_base: Option<Word>,
    /// `words` is itself a valid address in the object.
    in_bounds: bool,
    /// The IR's pointer that `offset` counts from.
    base: Option<Value>,
    /// A pointer that is a known distance before `base`, modulo a size larger than any such distance.
    neighbour: Option<(Value, i64)>,
    allocation: Option<Value>,
    frame_object: Option<Object>,
}

impl Pointer {
    pub fn new(space: u32, words: Words, offset: i64, is_uniform: bool) -> Pointer {
        let (indexed, stack_base, base, allocation, frame_object) = (None, None, None, None, None);
        Pointer {
            space,
            words,
            offset,
            is_uniform,
            indexed,
            stack_base,
            in_bounds: true,
            base,
            neighbour: None,
            allocation,
            frame_object,
        }
    }

    /// `base` is zero in an entry point's own frame.
    pub fn on_stack(base: Word, offset: u32, frame_object: Object) -> Pointer {
        let pointer = Pointer::new(space::PRIVATE, smallvec![Word::ZERO], offset.into(), true);
        Pointer { stack_base: Some(base), frame_object: Some(frame_object), ..pointer }
    }

    /// The same address, known to lie in memory that only `owner` reaches.
    pub fn owned_by(self, owner: Option<Value>) -> Pointer {
        Pointer { allocation: owner, ..self }
    }

    pub fn plus(&self, bytes: i64) -> Pointer {
        Pointer { offset: self.offset.wrapping_add(bytes), ..self.clone() }
    }

    pub fn touching(&self, bytes: u32, access: gfxc_ir::Access, direction: Direction) -> Access {
        let writes = direction != Direction::Load;
        let memories = match self.space {
            _ if !writes && access.is_simple() && access.flags.contains(AccessFlags::INVARIANT) => Memories::empty(),
            space::CONSTANT | space::CONSTANT_32BIT if !writes && access.is_simple() => Memories::empty(),
            space::FLAT => Memories::GLOBAL | Memories::LDS | Memories::PRIVATE,
            space::LOCAL => Memories::LDS,
            space::REGION => Memories::GDS,
            space::PRIVATE => Memories::PRIVATE,
            _ => Memories::GLOBAL,
        };
        let anchor = self.base.map(|base| self.neighbour.unwrap_or((base, 0)));
        let extent = anchor
            .and_then(|(base, distance)| Some((base, i32::try_from(self.offset.checked_add(distance)?).ok()?, bytes)));
        Access {
            ordered: !access.is_simple(),
            unclobbered: !writes && access.is_simple() && access.flags.contains(AccessFlags::NOCLOBBER),
            allocation: self.allocation,
            extent,
            frame_object: self.frame_object,
            semantics: Semantics::of(direction, self.space, access),
            ..Access::new(memories, writes)
        }
    }
}

/// The operands of a vector memory instruction that say where it goes.
pub struct Address {
    family: Family,
    vector: Operand,
    /// What follows the vector address and any data: `saddr`, a descriptor and `soffset`, or m0.
    rest: SmallVec<[Operand; 2]>,
    mods: Modifiers,
}

impl Address {
    pub fn inst(self, op: gfxc_isa::Op, defs: &[Operand], data: &[Operand]) -> Inst {
        let mut inst = Inst::real(op, defs, &[]).with(self.mods);
        let data = data.iter().cloned();
        match self.family {
            Family::Buffer => inst.operands.extend(data.chain([self.vector])),
            _ => inst.operands.extend([self.vector].into_iter().chain(data)),
        }
        inst.operands.extend(self.rest);
        inst
    }
}

/// The part of an offset that fits a range, chosen so that neighbouring offsets share the rest.
fn fitting(offset: i64, least: i32, most: i32) -> i64 {
    let (least, most) = (i64::from(least), i64::from(most));
    offset.wrapping_sub(least).rem_euclid(most - least + 1) + least
}

impl Selector<'_> {
    pub(in crate::isel) fn pointer(&mut self, value: Value) -> Result<Pointer> {
        let address_space = self.body.ty(value).address_space().unwrap_or_default();
        if (space::BUFFER_FAT..=space::BUFFER_STRIDED).contains(&address_space) {
            return Err(self.refuse(format!("this access to address space {address_space} is not supported")));
        }
        if address_space == space::REGION && !self.b.has(Features::GDS) {
            let error = self.refuse(format!("{} has no GDS (address space 2)", self.b.target.processor.name));
            return Err(error.with_help("use global memory, or a processor up to gfx908 or from gfx10 or gfx11"));
        }
        let (mut base, mut offset, mut in_bounds) = (value, 0i64, true);
        while let Some(inst) = self.look_through(base).filter(|inst| inst.op.is_ptr_add()) {
            let Some(step) = self.body.as_int(inst.args[1]) else { break };
            // The hardware adds to the widened pointer, so a sum that might wrap in 32 bits stays apart.
            if address_space == space::CONSTANT_32BIT
                && (step < 0 || !inst.flags.intersects(Flags::INBOUNDS | Flags::NUW))
            {
                break;
            }
            (base, offset) = (inst.args[0], offset.wrapping_add(step));
            in_bounds &= inst.flags.intersects(Flags::INBOUNDS | Flags::NUW);
        }
        if let Some(&object) = self.objects.get(&base).filter(|_| (0..1 << 30).contains(&offset)) {
            let (register, start) = self.b.func.frame.address_of(object);
            return Ok(Pointer {
                allocation: Some(self.sharing.representative(base)),
                ..Pointer::on_stack(register, start + offset as u32, object)
            });
        }
        let is_implicit = matches!(self.body[base].op, Op::Target(intrinsic) if intrinsic.name() == "implicitarg.ptr");
        if let Some(pointer) = self.implicit_argument_pointer().filter(|_| is_implicit) {
            return Ok(pointer.plus(offset));
        }
        let mut words = self.words(base);
        if address_space == space::CONSTANT_32BIT {
            words = self.widen_constant_pointer(words[0]);
        }
        let root = self.root_of(base);
        Ok(Pointer {
            indexed: (words.len() == 2).then(|| self.base_and_index(base)).flatten(),
            in_bounds,
            base: Some(base),
            neighbour: self.neighbour_of(base),
            allocation: self.allocation_of(root),
            frame_object: self.objects.get(&root).copied(),
            ..Pointer::new(address_space, words, offset, self.is_uniform(value))
        })
    }

    /// Whether this adds a constant that [`Selector::pointer`] takes off again for every user, so that no sum is needed.
    pub(in crate::isel) fn is_folded_offset(&self, value: Value) -> bool {
        let inst = &self.body[value];
        inst.op.is_ptr_add()
            && inst.ty.address_space() < Some(space::CONSTANT_32BIT)
            && self.body.as_int(inst.args[1]).is_some()
            && self.uses.is_only_address(value)
            && self.lanes.is_never_strict()
    }

    /// The same address with its constant added in.
    pub(in crate::isel) fn without_offset(&mut self, pointer: &Pointer) -> Pointer {
        let moved = |indexed: Indexed| Indexed { base: self.b.add_offset(&indexed.base, pointer.offset), ..indexed };
        let indexed = pointer.indexed.clone().map(moved);
        Pointer {
            words: self.b.add_offset(&pointer.words, pointer.offset),
            offset: 0,
            indexed,
            base: None,
            ..pointer.clone()
        }
    }

    /// Elements `x + 1` and `x + 2` of an array are distinct even where the narrow sums may wrap.
    fn neighbour_of(&mut self, pointer: Value) -> Option<(Value, i64)> {
        let body = self.body;
        let with_constant = |value: Value, op: BinaryOp| {
            let inst = Some(&body[value]).filter(|inst| inst.op == Op::Binary(op))?;
            Some((inst.args[0], body.as_int(inst.args[1])?))
        };
        let sum = Some(&body[pointer]).filter(|inst| inst.op.is_ptr_add())?;
        let (index, shift) = with_constant(sum.args[1], BinaryOp::Shl).unwrap_or((sum.args[1], 0));
        let Op::Cast(extension @ (CastOp::ZExt | CastOp::SExt)) = body[index].op else { return None };
        let narrow = Some(body[index].args[0]).filter(|&narrow| body.ty(narrow) == Type::I32)?;
        let (start, step) = with_constant(narrow, BinaryOp::Add).unwrap_or((narrow, 0));
        if !(0..8).contains(&shift) || step.abs() >= 1 << 20 {
            return None;
        }
        let array = (sum.args[0], start, shift as u8, extension == CastOp::SExt);
        let &mut (first, first_step) = self.arrays.entry(array).or_insert((pointer, step));
        Some((first, (step - first_step) << shift))
    }

    pub(super) fn root_of(&self, pointer: Value) -> Value {
        let is_derived = |value: Value| matches!(self.body[value].op, Op::PtrAdd | Op::Cast(CastOp::AddrSpaceCast));
        let chain = std::iter::successors(Some(pointer), |&value| is_derived(value).then(|| self.body[value].args[0]));
        chain.take(16).last().unwrap_or(pointer)
    }

    /// What came from outside, and might be the same memory under two names, counts as one allocation.
    pub(super) fn allocation_of(&self, root: Value) -> Option<Value> {
        let outside = Some(Value::reserved_value());
        match self.body[root].op {
            Op::Alloca { .. } => Some(self.sharing.representative(root)),
            Op::Param(index) if self.cx.function.params[index as usize].attrs.has(AttrFlags::NOALIAS) => Some(root),
            Op::Const(Const::Symbol(Symbol::Variable(id))) => {
                let variable = &self.module.variables[id];
                let is_own_lds =
                    variable.global.address_space == space::LOCAL && self.module.types.alloc_size(variable.ty) > 0;
                if is_own_lds && self.cx.function.conv == CallConv::Kernel { Some(root) } else { outside }
            }
            Op::Param(_) => outside,
            _ => None,
        }
    }

    pub(in crate::isel) fn address(&mut self, pointer: &Pointer, op: gfxc_isa::Op) -> Address {
        let (family, range) = (self.family(pointer.space), offset_range(op, &self.b.target));
        let (least, most) = (*range.start(), *range.end());
        let mut address = Address { family, vector: Operand::off(), rest: SmallVec::new(), mods: Modifiers::default() };
        let offset = match family {
            Family::Ds => self.lds_address(pointer, &mut address),
            Family::Scratch => self.scratch_address(pointer, most, &mut address),
            Family::Buffer if pointer.space == space::PRIVATE => self.stack_buffer_address(pointer, most, &mut address),
            Family::Buffer => self.global_buffer_address(pointer, most, &mut address),
            Family::Global => self.global_address(pointer, op, fitting(pointer.offset, least, most), &mut address),
            Family::Flat => {
                // The base alone decides which memory a flat address is in.
                let may_fold =
                    pointer.in_bounds && pointer.offset >= 0 && !self.b.has(Features::FLAT_SEGMENT_OFFSET_BUG);
                let offset = if may_fold { fitting(pointer.offset, 0, most) } else { 0 };
                address.vector = self.b.add_offset(&pointer.words, pointer.offset - offset).into();
                offset
            }
        };
        address.mods.offset = offset as i32;
        address
    }

    fn global_address(&mut self, pointer: &Pointer, op: gfxc_isa::Op, offset: i64, address: &mut Address) -> i64 {
        let (rest, is_signed) = (pointer.offset.wrapping_sub(offset), self.b.has(Features::SCALE_OFFSET));
        let indexed =
            pointer.indexed.as_ref().and_then(|indexed| Some((&indexed.base, indexed.index_for(op, is_signed)?)));
        let (vector, base): (Operand, Operand) = match indexed {
            _ if self.b.all_scalar(&pointer.words) && pointer.words[0].var().is_some() => match u32::try_from(rest) {
                Ok(rest) if !is_signed || rest < 1 << 31 => (rest.into(), (&pointer.words).into()),
                _ => (0.into(), self.b.add_offset(&pointer.words, rest).into()),
            },
            Some((base, index)) => {
                address.mods.scale_offset = index.scale > 1;
                (index.word.into(), self.b.add_offset(base, rest).into())
            }
            None => (self.b.add_offset(&pointer.words, rest).into(), Operand::off()),
        };
        (address.vector, address.rest) = (vector, smallvec![base]);
        offset
    }

    fn global_buffer_address(&mut self, pointer: &Pointer, most: i32, address: &mut Address) -> i64 {
        let folded = if (0..1 << 31).contains(&pointer.offset) { pointer.offset } else { 0 };
        let offset = fitting(folded, 0, most);
        let words = self.b.add_offset(&pointer.words, pointer.offset - folded);
        let terms = pointer.base.and_then(|base| self.look_through(base)).filter(|inst| inst.op.is_ptr_add());
        let terms = terms.map(|inst| [inst.args[0], inst.args[1]]).filter(|_| folded == pointer.offset);
        let (base, vector) = match terms.map(|terms| terms.map(|term| self.words(term))) {
            _ if self.b.all_scalar(&words) => (words, Words::new()),
            Some([base, index]) if self.b.all_scalar(&base) && base.len() == 2 => (base, index),
            _ => (smallvec![Word::ZERO; 2], words),
        };
        address.mods.addr64 = !vector.is_empty();
        let records = if vector.is_empty() { Word::ONES } else { Word::ZERO };
        address.vector = vector.into();
        address.rest = smallvec![
            [base[0], base[1], records, GLOBAL_DESCRIPTOR].as_slice().into(),
            ((folded - offset) as u32).into()
        ];
        offset
    }

    /// Splits a 32-bit address into a register and a constant of at most `most`.
    fn base_and_offset(&mut self, pointer: &Pointer, most: i32, needs_valid_base: bool) -> (Word, i64) {
        let whole = self.b.add(pointer.words[0], pointer.offset as u32);
        let (base, constant) = self.b.split_constant(whole, SEARCH_DEPTH);
        let (base, constant) = match constant as i32 {
            0.. if !needs_valid_base || self.b.is_non_negative(base) => (base, i64::from(constant)),
            _ if pointer.offset >= 0 && (pointer.in_bounds || !needs_valid_base) => (pointer.words[0], pointer.offset),
            _ => (whole, 0),
        };
        let offset = fitting(constant, 0, most);
        (self.b.add(base, (constant - offset) as u32), offset)
    }

    fn lds_address(&mut self, pointer: &Pointer, address: &mut Address) -> i64 {
        let (base, offset) = self.base_and_offset(pointer, u16::MAX.into(), self.b.has(Features::DS_NEGATIVE_BASE_BUG));
        address.vector = base.into();
        address.mods.gds = pointer.space == space::REGION;
        if address.mods.gds {
            address.rest.push(self.b.set_m0(self.cx.plan.lds.gds_size(self.cx.id).into()));
        } else if self.b.has(Features::DS_NEEDS_M0) {
            address.rest.push(self.b.set_m0(Word::ONES));
        }
        offset
    }

    fn scratch_address(&mut self, pointer: &Pointer, most: i32, address: &mut Address) -> i64 {
        let (base, offset) = match pointer.stack_base {
            Some(base) => {
                let offset = fitting(pointer.offset, 0, most);
                (self.b.add(base, (pointer.offset - offset) as u32), offset)
            }
            None => self.base_and_offset(pointer, most, !self.b.since(Generation::Gfx12)),
        };
        self.b.func.frame.uses_scratch = true;
        match base {
            Word::ZERO if self.b.has(Features::SCRATCH_OFFSET_ONLY) => address.rest.push(Operand::off()),
            _ if self.b.func.is_vector(base) => {
                (address.vector, address.rest) = (base.into(), smallvec![Operand::off()])
            }
            _ => address.rest.push(base.into()),
        }
        offset
    }

    /// `soffset` counts bytes of the whole wave, and the rest bytes of one lane.
    fn stack_buffer_address(&mut self, pointer: &Pointer, most: i32, address: &mut Address) -> i64 {
        let (base, wave_offset, offset) = match pointer.stack_base {
            Some(register) if register != Word::ZERO => {
                let offset = fitting(pointer.offset, 0, most);
                let rest = ((pointer.offset - offset) as u32).wrapping_mul(self.b.target.wave_size.into());
                (Word::ZERO, self.b.add(register, rest), offset)
            }
            _ => {
                let (base, offset) = self.base_and_offset(pointer, most, !self.b.since(Generation::Gfx9));
                (base, Word::ZERO, offset)
            }
        };
        if base != Word::ZERO {
            (address.vector, address.mods.offen) = (base.into(), true);
        }
        let descriptor: Words = PhysReg::scalar(self.b.func.frame.descriptor).run(4).map(Word::Fixed).collect();
        address.rest = smallvec![descriptor.into(), wave_offset.into()];
        self.b.func.frame.uses_scratch = true;
        offset
    }

    /// The base, the offset register and the modifiers of a scalar load.
    pub(super) fn scalar_address(&mut self, pointer: &Pointer, op: gfxc_isa::Op) -> (Words, Operand, Modifiers) {
        let is_encodable = (0..=i64::from(*offset_range(op, &self.b.target).end())).contains(&pointer.offset);
        let is_encodable = is_encodable && (pointer.offset % 4 == 0 || self.b.since(Generation::Gfx12));
        let takes_both = self.b.since(Generation::Gfx9) && is_encodable;
        let with_offset = Modifiers { offset: pointer.offset as i32, ..Modifiers::default() };
        // The hardware drops the low two bits of each part, not of their sum.
        let is_aligned =
            |index: &Index| (index.scale >= 4 || self.b.known_zeros(index.word) & 3 == 3) && pointer.offset % 4 == 0;
        if let Some(indexed) = pointer.indexed.as_ref().filter(|_| takes_both || pointer.offset == 0)
            && let Some(index) = indexed.index_for(op, false).filter(is_aligned)
        {
            let mods = Modifiers { scale_offset: index.scale > 1, ..with_offset };
            return (indexed.base.clone(), self.b.as_scalar(index.word).into(), mods);
        }
        let base = self.b.as_scalars(&pointer.words);
        match u32::try_from(pointer.offset) {
            _ if is_encodable => (base, Operand::off(), with_offset),
            Ok(offset) if offset % 4 == 0 => (base, offset.into(), Modifiers::default()),
            _ => (self.b.add_offset(&base, pointer.offset), Operand::off(), Modifiers::default()),
        }
    }
}

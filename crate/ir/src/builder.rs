//! Appends instructions to a block.
//!
//! To insert in the middle of a block, take its instructions with [`std::mem::take`], and push each back with
//! [`Builder::keep`] or emit something in its place.

use cranelift_entity::packed_option::PackedOption;

use crate::{
    Access, BinaryOp, Block, Body, CastOp, Flags, Inst, IntPred, Intrinsic, MdId, Op, Span, Type, Value, space,
};

pub struct Builder<'a> {
    pub body: &'a mut Body,
    pub block: Block,
    /// Given to each new instruction.
    pub span: Span,
    pub loc: PackedOption<MdId>,
}

impl<'a> Builder<'a> {
    pub fn at_end(body: &'a mut Body, block: Block) -> Builder<'a> {
        Builder { body, block, span: Span::NONE, loc: None.into() }
    }

    /// Gives new instructions the place in the source that `origin` has.
    pub fn like(&mut self, origin: Value) -> &mut Self {
        (self.span, self.loc) = (self.body[origin].span, self.body[origin].loc);
        self
    }

    pub fn ty(&self, value: Value) -> Type {
        self.body.ty(value)
    }

    /// Appends an instruction that exists already.
    pub fn keep(&mut self, inst: Value) {
        self.body.blocks[self.block].insts.push(inst);
    }

    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.emit_with(op, ty, args, Flags::empty())
    }

    pub fn emit_with(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value {
        let value = self.body.values.push(Inst { span: self.span, loc: self.loc, flags, ..Inst::new(op, ty, args) });
        self.keep(value);
        value
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.emit(Op::Binary(op), self.ty(left), &[left, right])
    }

    pub fn binary_imm(&mut self, op: BinaryOp, left: Value, right: i64) -> Value {
        let right = self.body.const_int(self.ty(left), right);
        self.binary(op, left, right)
    }

    pub fn icmp(&mut self, pred: IntPred, left: Value, right: Value) -> Value {
        self.emit(Op::ICmp(pred), self.ty(left).with_element(Type::I1), &[left, right])
    }

    pub fn icmp_imm(&mut self, pred: IntPred, left: Value, right: i64) -> Value {
        let right = self.body.const_int(self.ty(left), right);
        self.icmp(pred, left, right)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    /// Emits nothing if `value` has the type already.
    pub fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { self.emit(Op::Cast(op), ty, &[value]) }
    }

    /// Truncates or extends an integer, or a vector of them.
    pub fn resize(&mut self, value: Value, ty: Type, signed: bool) -> Value {
        match (self.body.as_int(value), self.body.as_uint(value)) {
            (Some(constant), _) if signed => self.body.const_int(ty, constant),
            (_, Some(constant)) => self.body.const_bits(ty, constant),
            _ if ty.bits() < self.ty(value).bits() => self.cast(CastOp::Trunc, value, ty),
            _ => self.cast(if signed { CastOp::SExt } else { CastOp::ZExt }, value, ty),
        }
    }

    /// The same bits as another scalar or vector type of the same size, pointers included.
    pub fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        let from = self.ty(value);
        if from == ty {
            return value;
        }
        let as_int = |ty: Type| if ty.element().is_ptr() { ty.with_element(Type::Int(ty.element_bits())) } else { ty };
        let value = self.cast(CastOp::PtrToInt, value, as_int(from));
        let value = self.cast(CastOp::Bitcast, value, as_int(ty));
        self.cast(CastOp::IntToPtr, value, ty)
    }

    pub fn ptr_add(&mut self, pointer: Value, offset: Value, flags: Flags) -> Value {
        if self.body.is_zero(offset) {
            return pointer;
        }
        self.emit_with(Op::PtrAdd, self.ty(pointer), &[pointer, offset], flags)
    }

    pub fn ptr_add_imm(&mut self, pointer: Value, offset: i64, flags: Flags) -> Value {
        let offset = self.body.const_int(self.index_type(pointer), offset);
        self.ptr_add(pointer, offset, flags)
    }

    /// The type of offsets from `pointer`.
    pub fn index_type(&self, pointer: Value) -> Type {
        let ty = self.ty(pointer);
        ty.with_element(Type::Int(space::index_bits(ty.address_space().unwrap_or(space::FLAT))))
    }

    pub fn load(&mut self, ty: Type, pointer: Value, access: Access) -> Value {
        self.emit(Op::Load(access), ty, &[pointer])
    }

    pub fn store(&mut self, pointer: Value, value: Value, access: Access) -> Value {
        self.emit(Op::Store(access), Type::Void, &[pointer, value])
    }

    pub fn extract_element(&mut self, vector: Value, index: u32) -> Value {
        let element = self.ty(vector).element();
        if let Some(constant) = self.body.const_member(vector, index as usize, element) {
            return constant;
        }
        let index = self.body.const_i32(index);
        self.emit(Op::ExtractElement, element, &[vector, index])
    }

    pub fn insert_element(&mut self, vector: Value, element: Value, index: u32) -> Value {
        let index = self.body.const_i32(index);
        self.emit(Op::InsertElement, self.ty(vector), &[vector, element, index])
    }

    pub fn shuffle(&mut self, first: Value, second: Value, mask: &[Option<u32>]) -> Value {
        let body = &mut *self.body;
        let lanes: Vec<Value> = mask
            .iter()
            .map(|lane| match lane {
                Some(index) => body.const_i32(*index),
                None => body.poison(Type::I32),
            })
            .collect();
        let len = mask.len() as u32;
        let mask = body.const_aggregate(Type::I32.vector_of(len), &lanes);
        self.emit(Op::Shuffle, self.ty(first).vector_of(len), &[first, second, mask])
    }

    /// A vector of these scalars.
    pub fn vector(&mut self, elements: &[Value]) -> Value {
        let ty = self.ty(elements[0]).vector_of(elements.len() as u32);
        if elements.iter().all(|&element| self.body.is_const(element)) {
            return self.body.const_aggregate(ty, elements);
        }
        let start = self.body.poison(ty);
        (0..).zip(elements).fold(start, |vector, (index, &element)| self.insert_element(vector, element, index))
    }

    pub fn intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, args: &[Value]) -> Value {
        self.emit(Op::Intrinsic(intrinsic), ty, args)
    }

    pub fn phi(&mut self, ty: Type, incoming: &[(Block, Value)]) -> Value {
        let phi = self.emit(Op::Phi, ty, &[]);
        incoming.iter().for_each(|&(block, value)| self.body[phi].add_incoming(block, value));
        phi
    }

    pub fn br(&mut self, to: Block) -> Value {
        let branch = self.emit(Op::Br, Type::Void, &[]);
        self.body[branch].blocks.push(to);
        branch
    }

    pub fn cond_br(&mut self, condition: Value, if_true: Block, if_false: Block) -> Value {
        let branch = self.emit(Op::CondBr, Type::Void, &[condition]);
        self.body[branch].blocks.extend([if_true, if_false]);
        branch
    }
}

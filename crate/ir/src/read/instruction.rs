//! Instructions other than calls and memory accesses. Only what is needed to build them is checked here.

use super::lexer::{Kind, Token};
use super::{Reader, Result, error};
use crate::{Args, BinaryOp, CastOp, Flags, FloatPred, IntPred, Op, Type, Value, nearest};

const OTHER_OPCODES: &str = "alloca atomicrmw br call cmpxchg extractelement extractvalue fcmp fence fneg freeze \
    getelementptr icmp insertelement insertvalue load phi ret select shufflevector store switch unreachable";

impl<'a> Reader<'a> {
    /// Gives the instruction, or the value that stands for it; nothing if it was dropped.
    pub(super) fn instruction(&mut self) -> Result<Option<Value>> {
        let opcode = self.take(Kind::Word, "an instruction")?;
        let value = match opcode.text {
            "call" | "callbr" | "tail" | "musttail" | "notail" => return self.call(opcode.text),
            "load" => self.load()?,
            "store" => self.store()?,
            "phi" => self.phi()?,
            "br" => self.branch()?,
            "ret" => {
                let ty = self.ty()?;
                let value = if ty == Type::Void { None } else { Some(self.value(ty)?) };
                self.builder().emit(Op::Ret, Type::Void, value.as_slice())
            }
            "alloca" => self.alloca()?,
            "atomicrmw" => self.atomic_rmw()?,
            "cmpxchg" => self.compare_exchange()?,
            "fence" => self.fence()?,
            "switch" => self.switch()?,
            "unreachable" => self.builder().emit(Op::Unreachable, Type::Void, &[]),
            "invoke" | "landingpad" | "resume" => return self.exception_handling(opcode.text),
            _ => self.operation(opcode, false)?,
        };
        Ok(Some(value))
    }

    /// What can be an instruction or, with its operands in parentheses, a constant expression.
    pub(super) fn operation(&mut self, opcode: Token<'a>, is_expression: bool) -> Result<Value> {
        let flags = self.flags()?;
        let (op, count) = match opcode.text {
            "getelementptr" => (Op::PtrAdd, 0),
            "icmp" | "fcmp" => (self.predicate(opcode.text)?, 2),
            "select" => (Op::Select, 3),
            "extractelement" => (Op::ExtractElement, 2),
            "insertelement" => (Op::InsertElement, 3),
            "shufflevector" => (Op::Shuffle, 3),
            "extractvalue" => (Op::ExtractValue(0), 1),
            "insertvalue" => (Op::InsertValue(0), 2),
            "fneg" => (Op::FNeg, 1),
            "freeze" => (Op::Freeze, 1),
            "va_arg" => (Op::VaArg, 1),
            "ptrtoaddr" => (Op::Cast(CastOp::PtrToInt), 1),
            word => match BinaryOp::from_name(word) {
                Some(op) => (Op::Binary(op), 2),
                None => (Op::Cast(CastOp::from_name(word).ok_or_else(|| unknown_instruction(opcode))?), 1),
            },
        };
        // It only promises that the check for null is not needed.
        self.advance_if(op == Op::Cast(CastOp::AddrSpaceCast) && self.word() == "nonnull");
        if is_expression {
            self.expect(b'(')?;
        }
        let mut args = Args::new();
        for index in 0..count {
            if index > 0 {
                self.expect(b',')?;
            }
            let shares_type = index > 0 && !is_expression && matches!(op, Op::Binary(_) | Op::ICmp(_) | Op::FCmp(_));
            args.push(if shares_type { self.value(self.function.body.ty(args[0]))? } else { self.typed_value()? });
        }
        let arg_type = |index: usize| self.function.body.ty(args[index]);
        let ty = match op {
            Op::PtrAdd => return self.element_pointer(flags),
            Op::ExtractValue(_) | Op::InsertValue(_) => return self.member_access(args[0], args.get(1).copied()),
            Op::Cast(cast) => return self.cast(cast, args[0], flags),
            Op::ICmp(_) | Op::FCmp(_) => arg_type(0).with_element(Type::I1),
            Op::Select => arg_type(1),
            Op::ExtractElement => arg_type(0).element(),
            Op::Shuffle if arg_type(0).is_vector() => arg_type(0).vector_of(arg_type(2).lanes()),
            Op::VaArg => {
                self.expect(b',')?;
                self.value_type()?
            }
            _ => arg_type(0),
        };
        Ok(self.builder().emit_with(op, ty, &args, flags))
    }

    pub(super) fn flags(&mut self) -> Result<Flags> {
        let mut flags = Flags::empty();
        loop {
            flags |= match self.word() {
                "nuw" => Flags::NUW,
                "nsw" | "nusw" => Flags::NSW,
                "inbounds" => Flags::INBOUNDS | Flags::NSW,
                "exact" => Flags::EXACT,
                "disjoint" => Flags::DISJOINT,
                "nneg" => Flags::NNEG,
                "samesign" => Flags::SAMESIGN,
                "fast" => Flags::FAST,
                "nnan" => Flags::NNAN,
                "ninf" => Flags::NINF,
                "nsz" => Flags::NSZ,
                "arcp" => Flags::ARCP,
                "contract" => Flags::CONTRACT,
                "afn" => Flags::AFN,
                "reassoc" => Flags::REASSOC,
                "inrange" => {
                    self.next();
                    self.skip_parentheses()?;
                    continue;
                }
                _ => return Ok(flags),
            };
            self.next();
        }
    }

    fn predicate(&mut self, opcode: &str) -> Result<Op> {
        let op = match opcode {
            "icmp" => IntPred::from_name(self.word()).map(Op::ICmp).ok_or("a predicate such as `eq` or `slt`"),
            _ => FloatPred::from_name(self.word()).map(Op::FCmp).ok_or("a predicate such as `oeq` or `olt`"),
        };
        let op = op.map_err(|what| self.expected(what))?;
        self.next();
        Ok(op)
    }

    fn cast(&mut self, op: CastOp, value: Value, flags: Flags) -> Result<Value> {
        self.expect_word("to")?;
        let ty = self.value_type()?;
        if op == CastOp::Bitcast && self.function.body.ty(value) == ty {
            return Ok(value);
        }
        Ok(self.builder().emit_with(Op::Cast(op), ty, &[value], flags))
    }

    /// The indices of `extractvalue`, or of `insertvalue` if there is a `new` member.
    fn member_access(&mut self, aggregate: Value, new: Option<Value>) -> Result<Value> {
        self.expect(b',')?;
        let mut path = Vec::new();
        let mut current = aggregate;
        loop {
            let (span, ty) = (self.token.span, self.function.body.ty(current));
            let index = self.unsigned()?;
            let member = self.module.types.member(ty, index).filter(|_| ty.is_aggregate());
            let (member, _) =
                member.ok_or_else(|| error(span, format!("`{}` has no member {index}", self.type_name(ty))))?;
            path.push((current, index as u32));
            let is_last = !self.eat_list_comma();
            current = match new {
                Some(new) if is_last => new,
                _ => self.builder().emit(Op::ExtractValue(index as u32), member, &[current]),
            };
            if is_last {
                break;
            }
        }
        let mut builder = self.builder();
        for &(outer, index) in path.iter().rev().filter(|_| new.is_some()) {
            current = builder.emit(Op::InsertValue(index), builder.ty(outer), &[outer, current]);
        }
        Ok(current)
    }

    /// Adds each variable index to the pointer in turn, and then the sum of the constant ones.
    fn element_pointer(&mut self, mut flags: Flags) -> Result<Value> {
        let mut ty = self.sized_type()?;
        self.expect(b',')?;
        let start = self.token.span;
        let mut pointer = self.typed_value()?;
        if !self.function.body.ty(pointer).element().is_ptr() {
            return Err(error(self.span_from(start), "`getelementptr` needs a pointer here"));
        }
        let (mut constant, mut is_first) = (0i64, true);
        let scale_flags = flags & (Flags::NSW | Flags::NUW);
        while self.eat_list_comma() {
            self.eat_word("inrange");
            let start = self.token.span;
            let index = self.typed_value()?;
            let span = self.span_from(start);
            let body = &self.function.body;
            let (index_ty, pointer_ty) = (body.ty(index), body.ty(pointer));
            let lanes_differ = index_ty.is_vector() && pointer_ty.is_vector() && index_ty.lanes() != pointer_ty.lanes();
            if !index_ty.element().is_int() || lanes_differ {
                return Err(error(
                    span,
                    "an index must be an integer, or a vector of them as long as the other operands",
                ));
            }
            let known = body.as_splat_int(index);
            if index_ty.is_vector() && !pointer_ty.is_vector() {
                pointer = self.builder().vector(&vec![pointer; index_ty.lanes() as usize]);
            }
            let types = &self.module.types;
            if !std::mem::take(&mut is_first) {
                ty = match ty {
                    Type::Array(id) => types.arrays[id].element,
                    Type::Vector(element, _) => element.ty(),
                    _ => {
                        let field = known.and_then(|field| types.member(ty, field as u64));
                        let message = || format!("`{}` has no such member", self.type_name(ty));
                        let (field, offset) = field.ok_or_else(|| error(span, message()))?;
                        (ty, constant) = (field, constant.wrapping_add(offset as i64));
                        continue;
                    }
                };
            }
            let stride = types.alloc_size(ty) as i64;
            match known {
                Some(index) => constant = constant.wrapping_add(index.wrapping_mul(stride)),
                None if stride == 0 => {}
                None => {
                    // Without the constant, which now comes later, a negative index may leave the object.
                    if constant != 0 && !flags.contains(Flags::NUW) {
                        flags = Flags::empty();
                    }
                    pointer = self.add_scaled(pointer, index, stride, flags, scale_flags);
                }
            }
        }
        Ok(self.builder().ptr_add_imm(pointer, constant, flags))
    }

    fn add_scaled(&mut self, pointer: Value, index: Value, stride: i64, flags: Flags, scale_flags: Flags) -> Value {
        let mut builder = self.builder();
        let index_bits = builder.index_type(pointer).element_bits();
        let ty = builder.ty(index).with_element(Type::Int(index_bits));
        let mut offset = builder.resize(index, ty, true);
        if stride != 1 {
            let is_shift = stride.count_ones() == 1 && stride.trailing_zeros() < index_bits;
            let (op, factor) =
                if is_shift { (BinaryOp::Shl, stride.trailing_zeros().into()) } else { (BinaryOp::Mul, stride) };
            let factor = builder.body.const_int(ty, factor);
            offset = builder.emit_with(Op::Binary(op), ty, &[offset, factor], scale_flags);
        }
        if builder.ty(pointer).is_vector() && !ty.is_vector() {
            offset = builder.vector(&vec![offset; builder.ty(pointer).lanes() as usize]);
        }
        builder.ptr_add(pointer, offset, flags)
    }

    fn branch(&mut self) -> Result<Value> {
        if self.word() == "label" {
            let to = self.label()?;
            return Ok(self.builder().br(to));
        }
        let condition = self.typed_value()?;
        self.expect(b',')?;
        let if_true = self.label()?;
        self.expect(b',')?;
        let if_false = self.label()?;
        Ok(self.builder().cond_br(condition, if_true, if_false))
    }

    fn switch(&mut self) -> Result<Value> {
        let mut args = vec![self.typed_value()?];
        self.expect(b',')?;
        let mut blocks = vec![self.label()?];
        self.expect(b'[')?;
        while !self.eat(b']') {
            args.push(self.typed_value()?);
            self.expect(b',')?;
            blocks.push(self.label()?);
        }
        let switch = self.builder().emit(Op::Switch, Type::Void, &args);
        self.function.body[switch].blocks = blocks.into();
        Ok(switch)
    }

    /// Nothing unwinds on a GPU, so `invoke` is a call and its landing pad is never reached.
    fn exception_handling(&mut self, opcode: &str) -> Result<Option<Value>> {
        match opcode {
            "invoke" => {
                let result = self.call("invoke")?;
                self.expect_word("to")?;
                let normal = self.label()?;
                self.expect_word("unwind")?;
                let unwind = self.label()?;
                // The edge stays, since the landing pad's phis may name it.
                let always = self.function.body.const_bool(true);
                self.builder().cond_br(always, normal, unwind);
                Ok(result)
            }
            "landingpad" => {
                let ty = self.value_type()?;
                self.eat_word("cleanup");
                while self.eat_word("catch") || self.eat_word("filter") {
                    self.typed_value()?;
                }
                Ok(Some(self.function.body.poison(ty)))
            }
            _ => {
                self.typed_value()?;
                Ok(Some(self.builder().emit(Op::Unreachable, Type::Void, &[])))
            }
        }
    }
}

fn unknown_instruction(opcode: Token) -> Box<crate::Diagnostic> {
    let word = opcode.text;
    if matches!(word, "indirectbr" | "catchswitch" | "catchpad" | "cleanuppad" | "catchret" | "cleanupret") {
        return error(opcode.span, format!("`{word}` is not supported"));
    }
    if matches!(word, "define" | "declare" | "attributes") {
        return error(opcode.span, "the function before this is never closed with `}`");
    }
    let binary = BinaryOp::ALL.iter().map(|op| op.name());
    let mut known = binary.chain(CastOp::ALL.iter().map(|op| op.name())).chain(OTHER_OPCODES.split(' '));
    let mut diagnostic = error(opcode.span, format!("expected an instruction, found `{word}`"));
    diagnostic.help = nearest(word, &mut known).map(|name| format!("did you mean `{name}`?"));
    diagnostic
}

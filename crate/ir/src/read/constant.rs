//! Operands: local values, constants, and constant expressions, which become instructions.

use super::global::symbol_name;
use super::lexer::{Kind, Token};
use super::{Reader, Result, error, error_with_help};
use crate::{BinaryOp, CastOp, Const, Global, Op, Symbol, Type, Value, Variable, limit, space};

type MemberReader<'r, 'a> = dyn FnMut(&mut Reader<'a>, Type, u64) -> Result<()> + 'r;

impl<'a> Reader<'a> {
    pub(super) fn typed_value(&mut self) -> Result<Value> {
        let ty = self.value_type()?;
        self.value(ty)
    }

    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        let token = self.token;
        if token.kind == Kind::Local {
            self.next();
            return self.local_value(token, ty);
        }
        if self.at_literal() {
            let words = self.literal(ty)?;
            let body = &mut self.function.body;
            return Ok(if words.len() == 1 { body.const_bits(ty, words[0]) } else { body.const_wide(ty, &words) });
        }
        match (token.kind, token.text) {
            (Kind::Global, _) => self.symbol_value(ty),
            (Kind::Punct(b'<'), _) if ty.is_vector() => self.vector(ty),
            (Kind::Punct(b'<' | b'[' | b'{'), _) => self.aggregate(ty),
            (Kind::Word, "undef" | "poison") => {
                self.next();
                Ok(self.function.body.constant(ty, if token.text == "undef" { Const::Undef } else { Const::Poison }))
            }
            (Kind::Word, "null") if !ty.is_ptr() => Err(self.wrong_type(token.span, Type::Ptr(0), ty)),
            (Kind::Word, "null" | "zeroinitializer" | "none") => {
                self.next();
                Ok(self.function.body.const_zero(ty))
            }
            (Kind::Word, "splat") => self.splat(ty),
            (Kind::Word, "c") => {
                let bytes = self.byte_string(ty)?;
                let body = &mut self.function.body;
                let members: Vec<Value> = bytes.iter().map(|&byte| body.const_bits(Type::I8, byte.into())).collect();
                Ok(body.const_aggregate(ty, &members))
            }
            (Kind::Word, "dso_local_equivalent" | "no_cfi") => {
                self.next();
                self.symbol_value(ty)
            }
            (Kind::Word, "blockaddress") => Err(error(token.span, "`blockaddress` is not supported on AMD GPUs")),
            _ if self.at_expression() => {
                let value = self.expression()?;
                let found = self.function.body.ty(value);
                if found == ty { Ok(value) } else { Err(self.wrong_type(self.span_from(token.span), found, ty)) }
            }
            _ => Err(self.expected(&format!("a value of type `{}`", self.type_name(ty)))),
        }
    }

    #[cold]
    pub(super) fn wrong_type(&self, span: crate::Span, found: Type, wanted: Type) -> Box<crate::Diagnostic> {
        error(span, format!("this has type `{}`, but `{}` is expected", self.type_name(found), self.type_name(wanted)))
    }

    fn symbol_value(&mut self, ty: Type) -> Result<Value> {
        let name = self.take(Kind::Global, "a name such as `@table`")?;
        let symbol = match self.symbols.get(name.text) {
            Some(&symbol) => symbol,
            None => self.assume_variable(name, ty)?,
        };
        // Outside functions, the symbol may not have been read yet.
        let found = match ty {
            Type::Ptr(_) if !self.function.is_real => ty,
            _ if !self.function.is_real => Type::Ptr(0),
            _ => Type::Ptr(self.module.global(symbol).address_space),
        };
        if found != ty {
            return Err(self.wrong_type(name.span, found, ty));
        }
        Ok(self.function.body.constant(ty, Const::Symbol(symbol)))
    }

    fn assume_variable(&mut self, name: Token<'a>, ty: Type) -> Result<Symbol> {
        // The size of an LDS variable decides the layout, so it cannot be guessed.
        let can_guess =
            |&space: &u32| self.function.is_real && space != space::LOCAL && !name.text.starts_with("llvm.");
        let Some(address_space) = ty.address_space().filter(can_guess) else {
            return Err(error_with_help(name.span, format!("`@{}` is not defined", name.text), "add its definition"));
        };
        self.note_missing(name.span, "it is taken to be external");
        let symbol = Symbol::Variable(self.module.variables.push(Variable {
            global: Global { address_space, ..Global::new(symbol_name(name), name.span) },
            ty: Type::I8,
            is_constant: false,
            externally_initialized: false,
            thread_local: false,
            init: None,
        }));
        self.symbols.insert(name.text, symbol);
        Ok(symbol)
    }

    fn splat(&mut self, ty: Type) -> Result<Value> {
        let start = self.next().span;
        self.descend()?;
        self.expect(b'(')?;
        let scalar = self.typed_value()?;
        self.expect(b')')?;
        self.depth -= 1;
        if !ty.is_vector() || self.function.body.ty(scalar) != ty.element() {
            return Err(error(self.span_from(start), format!("this splat is no `{}`", self.type_name(ty))));
        }
        self.splat_dwords += (ty.lanes() * ty.element_bits().div_ceil(32)) as usize;
        if self.splat_dwords > limit::SPLAT_DWORDS + self.text.len() {
            return Err(error(
                start,
                format!("the splats up to here pass the limit of {} dwords", limit::SPLAT_DWORDS),
            ));
        }
        Ok(self.builder().vector(&vec![scalar; ty.lanes() as usize]))
    }

    /// Reads the brackets and member types of a vector, array or struct, and has `read` take each member's value.
    pub(super) fn members(&mut self, ty: Type, read: &mut MemberReader<'_, 'a>) -> Result<()> {
        let start = self.token.span;
        let (open, close) = match ty {
            Type::Vector(..) => (b'<', b'>'),
            Type::Array(_) => (b'[', b']'),
            Type::Struct(_) => (b'{', b'}'),
            _ => return Err(self.expected(&format!("a value of type `{}`", self.type_name(ty)))),
        };
        self.descend()?;
        let is_packed = open == b'{' && self.eat(b'<');
        self.expect(open)?;
        let mut count = 0;
        while self.list_item(close, count == 0)? {
            let member_start = self.token.span;
            let found = self.ty()?;
            count += 1;
            match self.module.types.member(ty, count - 1) {
                Some((wanted, offset)) if wanted == found => read(self, found, offset)?,
                Some((wanted, _)) => return Err(self.wrong_type(self.span_from(member_start), found, wanted)),
                None => break,
            }
        }
        let wanted = self.module.types.member_count(ty);
        if count != wanted {
            return Err(error(self.span_from(start), format!("a `{}` needs {wanted} members", self.type_name(ty))));
        }
        self.depth -= 1;
        if is_packed { self.expect(b'>') } else { Ok(()) }
    }

    /// A function spells the same masks for its shuffles again and again, so a vector is first looked up by its text.
    fn vector(&mut self, ty: Type) -> Result<Value> {
        const LONGEST: usize = 1024;
        let start = self.token.span.start as usize;
        let close = self.text.as_bytes()[start..].iter().take(LONGEST).position(|&byte| byte == b'>');
        let key = (ty, &self.text[start..start + close.map_or(0, |close| close + 1)]);
        let end = (start + key.1.len()) as u32;
        if let Some(&known) = self.function.vectors.get(&key) {
            self.seek(end);
            return Ok(known);
        }
        let value = self.aggregate(ty)?;
        if self.last_end == end && self.function.body.is_const(value) {
            self.function.vectors.insert(key, value);
        }
        Ok(value)
    }

    fn aggregate(&mut self, ty: Type) -> Result<Value> {
        let mut members = Vec::with_capacity(ty.lanes().min(64) as usize);
        self.members(ty, &mut |reader, member, _| reader.value(member).map(|value| members.push(value)))?;
        let mut builder = self.builder();
        if members.iter().all(|&member| builder.body.is_const(member)) {
            return Ok(builder.body.const_aggregate(ty, &members));
        }
        if ty.is_vector() {
            return Ok(builder.vector(&members));
        }
        let start = builder.body.poison(ty);
        Ok((0..)
            .zip(members)
            .fold(start, |whole, (index, member)| builder.emit(Op::InsertValue(index), ty, &[whole, member])))
    }

    pub(super) fn at_expression(&self) -> bool {
        let word = self.word();
        matches!(word, "getelementptr" | "icmp" | "fcmp" | "select" | "ptrtoaddr")
            || matches!(word, "extractelement" | "insertelement" | "shufflevector")
            || CastOp::from_name(word).is_some()
            || BinaryOp::from_name(word).is_some()
    }

    pub(super) fn expression(&mut self) -> Result<Value> {
        self.descend()?;
        let opcode = self.next();
        let value = self.operation(opcode, true)?;
        self.expect(b')')?;
        self.depth -= 1;
        Ok(value)
    }
}

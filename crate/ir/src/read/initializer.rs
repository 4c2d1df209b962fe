//! Initialisers of variables, read straight into bytes and addresses.

use super::lexer::{Kind, unescape};
use super::{Reader, Result, error};
use crate::{
    BinaryOp, Body, CastOp, Chunk, Const, Initializer, Op, Symbol, Type, Value, VarId, low_bits, sign_extend, space,
};

/// Padding up to this many bytes is written out rather than starting a new chunk.
const LONGEST_GAP: u64 = 16;

/// A number, or the address of a symbol plus a number, perhaps less the address of a variable.
pub(super) struct Address {
    pub symbol: Option<Symbol>,
    base: Option<VarId>,
    pub bits: u64,
}

impl Reader<'_> {
    pub(super) fn initializer(&mut self, ty: Type) -> Result<Initializer> {
        let mut init = Initializer { is_undef: matches!(self.word(), "undef" | "poison"), ..Initializer::default() };
        self.start_scratch_body();
        self.initialize(ty, 0, &mut init)?;
        Ok(init)
    }

    /// An array that only names symbols, so that casts between any address spaces will do.
    pub(super) fn symbol_list(&mut self, ty: Type) -> Result<Initializer> {
        if !self.at(b'[') {
            return self.initializer(ty);
        }
        let mut init = Initializer::default();
        self.start_scratch_body();
        self.members(ty, &mut |reader, member, offset| {
            let mut value = reader.value(member)?;
            let body = &reader.function.body;
            while let Op::Cast(_) | Op::PtrAdd = body[value].op {
                value = body[value].args[0];
            }
            if let Some(Const::Symbol(symbol)) = body.as_const(value) {
                init.chunks
                    .push((offset, Chunk::Address { symbol, base: None, addend: 0, size: (member.bits() / 8) as u8 }));
            }
            Ok(())
        })?;
        Ok(init)
    }

    /// A pointer constant, whose type may be left out before an expression.
    pub(super) fn aliasee(&mut self) -> Result<(Type, Address)> {
        self.start_scratch_body();
        let start = self.token.span;
        let value = if self.at_expression() { self.expression()? } else { self.typed_value()? };
        let address = evaluate(&self.function.body, value).filter(|address| address.base.is_none());
        Ok((self.function.body.ty(value), address.ok_or_else(|| not_constant(self.span_from(start)))?))
    }

    fn initialize(&mut self, ty: Type, offset: u64, init: &mut Initializer) -> Result<()> {
        let start = self.token.span;
        if self.advance_if(matches!(self.word(), "zeroinitializer" | "undef" | "poison")) {
            return Ok(());
        }
        if ty.is_int() && ty.bits() <= 64 && self.at_literal() {
            let bits = low_bits(self.literal(ty)?[0], ty.bits());
            write(init, offset, &bits.to_le_bytes()[..ty.bits().div_ceil(8) as usize]);
        } else if self.word() == "c" {
            write(init, offset, &self.byte_string(ty)?);
        } else if ty.is_aggregate() {
            self.members(ty, &mut |reader, member, at| reader.initialize(member, offset + at, init))?;
        } else {
            let value = self.value(ty)?;
            write_value(&self.function.body, value, offset, init).ok_or_else(|| not_constant(self.span_from(start)))?;
        }
        Ok(())
    }

    /// `c"text"`.
    pub(super) fn byte_string(&mut self, ty: Type) -> Result<Vec<u8>> {
        self.next();
        let token = self.take(Kind::String, "a string")?;
        let bytes = unescape(token.text);
        if ty != self.module.types.intern_array(Type::I8, bytes.len() as u64) {
            let message = format!("this string is a `[{} x i8]`, not a `{}`", bytes.len(), self.type_name(ty));
            return Err(error(token.span, message));
        }
        Ok(bytes)
    }
}

fn not_constant(span: crate::Span) -> Box<crate::Diagnostic> {
    error(span, "an initialiser can only hold numbers, addresses with a constant added, and distances from a variable")
}

fn write(init: &mut Initializer, offset: u64, bytes: &[u8]) {
    match init.chunks.last_mut() {
        Some((start, Chunk::Bytes(last))) if offset - *start <= last.len() as u64 + LONGEST_GAP => {
            last.resize((offset - *start) as usize, 0);
            last.extend_from_slice(bytes);
        }
        _ if bytes.iter().all(|&byte| byte == 0) => {}
        _ => init.chunks.push((offset, Chunk::Bytes(bytes.to_vec()))),
    }
}

/// Writes a scalar or vector.
fn write_value(body: &Body, value: Value, offset: u64, init: &mut Initializer) -> Option<()> {
    let ty = body.ty(value);
    let width = ty.element_bits() as usize;
    let lanes = if body.as_const(value) == Some(Const::Aggregate) { &body[value].args[..] } else { &[value] };
    let mut bytes = vec![0; ty.bits().div_ceil(8) as usize];
    for (index, &lane) in lanes.iter().enumerate() {
        let words = match body.const_words(lane) {
            Some(words) => words,
            None => match evaluate(body, lane)? {
                Address { symbol: None, bits, .. } => smallvec::smallvec![bits],
                Address { symbol: Some(symbol), base, bits } if lanes.len() == 1 && matches!(width, 32 | 64) => {
                    let addend = sign_extend(bits, width as u32);
                    init.chunks.push((offset, Chunk::Address { symbol, base, addend, size: width as u8 / 8 }));
                    return Some(());
                }
                _ => return None,
            },
        };
        for bit in 0..width.min(words.len() * 64) {
            let at = index * width + bit;
            bytes[at / 8] |= (((words[bit / 64] >> (bit % 64)) & 1) as u8) << (at % 8);
        }
    }
    write(init, offset, &bytes);
    Some(())
}

/// Recurses as deep as the expression was nested, which the reader limits.
fn evaluate(body: &Body, value: Value) -> Option<Address> {
    let inst = &body[value];
    let arg = |index: usize| evaluate(body, inst.args[index]).filter(|address| address.base.is_none());
    let mut base = None;
    let (symbol, bits) = match inst.op {
        Op::Const(Const::Int(bits) | Const::Float(bits)) => (None, bits),
        Op::Const(Const::Zero | Const::Undef | Const::Poison) => (None, 0),
        Op::Const(Const::Symbol(symbol)) => (Some(symbol), 0),
        _ if inst.ty.is_vector() || inst.ty.bits() > 64 => return None,
        Op::Cast(CastOp::AddrSpaceCast) => {
            let is_segment = |ty: Type| ty.address_space().is_some_and(space::is_segment);
            match (arg(0)?, is_segment(body.ty(inst.args[0])), is_segment(inst.ty)) {
                (Address { symbol, bits, .. }, false, false) => (symbol, bits),
                // Address 0 is valid in these spaces, so their null is all ones.
                (Address { symbol: None, bits: 0, .. }, false, true) => (None, u64::MAX),
                _ => return None,
            }
        }
        Op::Cast(CastOp::Trunc) => {
            return evaluate(body, inst.args[0])
                .map(|whole| Address { bits: low_bits(whole.bits, inst.ty.bits()), ..whole });
        }
        Op::Cast(CastOp::Bitcast | CastOp::PtrToInt | CastOp::IntToPtr | CastOp::ZExt) => {
            arg(0).map(|address| (address.symbol, address.bits))?
        }
        Op::PtrAdd | Op::Binary(_) => match (inst.op, arg(0)?, arg(1)?) {
            (Op::PtrAdd | Op::Binary(BinaryOp::Add), a, b) if a.symbol.is_none() || b.symbol.is_none() => {
                (a.symbol.or(b.symbol), a.bits.wrapping_add(b.bits))
            }
            (Op::Binary(BinaryOp::Sub), a, b) if b.symbol.is_none() || a.symbol == b.symbol => {
                (a.symbol.filter(|_| b.symbol.is_none()), a.bits.wrapping_sub(b.bits))
            }
            (Op::Binary(BinaryOp::Sub), a, Address { symbol: Some(Symbol::Variable(variable)), bits, .. }) => {
                base = Some(variable);
                (Some(a.symbol?), a.bits.wrapping_sub(bits))
            }
            _ => return None,
        },
        _ => return None,
    };
    Some(Address { symbol, base, bits: low_bits(bits, inst.ty.bits()) })
}

//! Reads one operand.

use super::Parser;
use crate::binary::fields::Field;
use crate::text::cursor::{Parsed, fail};
use crate::text::expression::{Expression, Operator, Term};
use crate::text::names;
use crate::{Features, File, Op, Operand, Reg, Reloc, Role, Symbol, Target, Type, constant, export};
use std::ops::Range;

/// An operand as the text gives it, before its type is known.
pub(super) enum Value {
    Off,
    Register(Reg),
    /// Registers in brackets: an image's addresses, or the parts of one tuple. Never empty.
    List(Vec<Reg>),
    Integer(i64),
    /// `lit(...)`.
    Literal(i64),
    /// The bits in `lit64(...)`.
    Literal64(u64),
    Float(f64),
    Symbol(Symbol),
}

pub(super) struct Given {
    pub value: Value,
    pub span: Range<usize>,
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
    pub half: Option<Half>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Half {
    Low,
    High,
}

/// Of a word such as `v3.h`.
pub(super) fn half_of(word: &str) -> Option<Half> {
    match word.as_bytes() {
        [b'v', number @ .., b'.', half @ (b'l' | b'h')]
            if !number.is_empty() && number.iter().all(u8::is_ascii_digit) =>
        {
            Some(if *half == b'l' { Half::Low } else { Half::High })
        }
        _ => None,
    }
}

impl Given {
    pub fn plain(value: Value, span: Range<usize>) -> Given {
        Given { value, span, neg: false, abs: false, sext: false, half: None }
    }

    /// Turns a list into the tuple that it spells.
    pub fn join_list(&mut self) -> Parsed<()> {
        let Value::List(registers) = &self.value else { return Ok(()) };
        let tuple = Reg { count: registers.len() as u8, ..registers[0] };
        if !registers.iter().zip(0..).all(|(&reg, index)| reg == tuple.part(index, 1)) {
            return fail(self.span.clone(), "these registers are not consecutive");
        }
        self.value = Value::Register(tuple);
        Ok(())
    }

    fn to_operand(&self, ty: Type, target: &Target) -> Parsed<Operand> {
        let is_64_bit = ty.bits(target) == 64 && target.has(Features::LITERAL_64);
        let bits = match self.value {
            Value::Off => return Ok(Operand::Off),
            Value::Register(reg) => return Ok(reg.into()),
            Value::List(ref registers) => return Ok(registers[0].into()),
            Value::Symbol(symbol) => return Ok(Operand::Symbol(symbol)),
            Value::Float(value) => constant::from_float(value, ty, target),
            Value::Literal64(bits) => Some(bits).filter(|_| is_64_bit),
            Value::Integer(value) if ty.bits(target) == 64 && constant::is_inline(value as u64, ty, target) => {
                Some(value as u64)
            }
            Value::Integer(value) if is_64_bit && (ty != Type::F64 || !constant::fits_32_bits(value as u64)) => {
                Some(value as u64)
            }
            Value::Integer(value) | Value::Literal(value) => {
                let width = ty.bits(target).min(32);
                let fits = (-(1 << (width - 1))..1 << width).contains(&value);
                fits.then(|| {
                    if ty == Type::Label {
                        value as i16 as u64
                    } else {
                        constant::from_literal(value as u32, ty, target)
                    }
                })
            }
        };
        bits.map_or_else(
            || fail(self.span.clone(), "the constant does not fit this operand"),
            |bits| Ok(Operand::Imm(bits)),
        )
    }
}

/// Binds more tightly than any operator, so that the bar that closes `|1|` is not read as one.
const SINGLE_TERM: u8 = u8::MAX - 1;

impl Parser<'_, '_> {
    pub(super) fn operand(&mut self, op: Op) -> Parsed<Given> {
        let start = self.cursor.position();
        if let Some(bits) = self.immediate(op)? {
            return Ok(Given::plain(Value::Integer(bits.into()), self.cursor.since(start)));
        }
        let mut given = Given::plain(Value::Off, start..start);
        // Most operands are a bare register.
        if let Some(reg) = self.register(&mut given.half)? {
            return Ok(Given { value: Value::Register(reg), span: self.cursor.since(start), ..given });
        }
        let (sext, neg) = (self.cursor.eat_call("sext"), self.cursor.eat_call("neg"));
        given.sext = sext;
        given.neg = neg || self.eat_negation();
        let (abs_call, abs_bars) = (self.cursor.eat_call("abs"), self.cursor.eat("|"));
        given.abs = abs_call || abs_bars;

        given.value = if let Some(reg) = self.register(&mut given.half)? {
            Value::Register(reg)
        } else if self.cursor.eat("[") {
            Value::List(self.register_list()?)
        } else if !op.format().is_salu() && self.cursor.eat_word("off") {
            Value::Off
        } else if let Some(value) = self.cursor.lone_decimal() {
            Value::Integer(value)
        } else if let Some(value) = self.cursor.float() {
            Value::Float(value)
        } else if self.cursor.eat_call("lit64") {
            let float = self.cursor.float().map(f64::to_bits);
            let bits = float.map_or_else(|| self.number(i64::MIN..=i64::MAX).map(|value| value as u64), Ok)?;
            self.cursor.expect(")")?;
            Value::Literal64(bits)
        } else if self.cursor.eat_call("lit") {
            let value = self.number(i32::MIN.into()..=u32::MAX.into())?;
            self.cursor.expect(")")?;
            Value::Literal(value)
        } else {
            self.expression(if abs_bars { SINGLE_TERM } else { 0 })?
        };
        for (is_open, close) in [(abs_bars, "|"), (abs_call, ")"), (neg, ")"), (sext, ")")] {
            if is_open {
                self.cursor.expect(close)?;
            }
        }
        Ok(Given { span: self.cursor.since(start), ..given })
    }

    pub(super) fn operand_of(&mut self, given: &Given, ty: Type, role: Role) -> Parsed<Operand> {
        match given.value {
            // A constant would be encoded inline, but the value of a symbol is always a literal.
            Value::Literal(value)
                if role != Role::Literal
                    && !matches!(ty, Type::Imm16 | Type::Label)
                    && constant::is_inline(constant::from_literal(value as u32, ty, self.target), ty, self.target) =>
            {
                let id = self.symbols.defer(Expression([Term::Number(value)].into_iter().collect()));
                Ok(Operand::label(id))
            }
            _ => given.to_operand(ty, self.target),
        }
    }

    /// Reads a minus that is a modifier, not part of a number.
    fn eat_negation(&mut self) -> bool {
        let mut ahead = *self.cursor;
        let word = if ahead.eat("-") { ahead.peek_word() } else { return false };
        let is_modifier = ahead.rest().starts_with('|')
            || word == "abs"
            || named_register(word).is_some()
            || numbered_register(word).is_some();
        is_modifier && self.cursor.eat("-")
    }

    fn expression(&mut self, precedence: u8) -> Parsed<Value> {
        let expression = Expression::parse_from(precedence, self.cursor, self.symbols, self.target)?;
        let simple = match expression.0[..] {
            [Term::Number(value)] => return Ok(Value::Integer(value)),
            [Term::Symbol(id, reloc)] => Some((id, reloc, 0)),
            [Term::Symbol(id, reloc), Term::Number(addend), Term::Apply(Operator::Add, 2)] => Some((id, reloc, addend)),
            _ => None,
        };
        let symbol = simple.and_then(|(id, reloc, addend)| Some(Symbol { id, reloc, addend: addend.try_into().ok()? }));
        Ok(Value::Symbol(symbol.unwrap_or_else(|| Symbol {
            id: self.symbols.defer(expression),
            reloc: Reloc::Plain,
            addend: 0,
        })))
    }

    fn register(&mut self, half: &mut Option<Half>) -> Parsed<Option<Reg>> {
        let (start, mut ahead) = (self.cursor.position(), *self.cursor);
        let word = ahead.word();
        // A symbol may be named like a register.
        if !self.cursor.next_byte().is_ascii_lowercase() || ahead.next_byte() == b'@' {
            return Ok(None);
        }
        let (bank, first, last) = match numbered_register(word) {
            Some((bank, Some(number))) => {
                *self.cursor = ahead;
                *half = half_of(word);
                (bank, number, number)
            }
            Some((bank, None)) if ahead.eat("[") => {
                *self.cursor = ahead;
                let first = self.number(0..=i64::from(self.target.nameable_vgprs()) - 1)?;
                let last = if self.cursor.eat(":") { self.number(first..=first + 31)? } else { first };
                self.cursor.expect("]")?;
                (bank, first, last)
            }
            _ => return Ok(named_register(word).inspect(|_| *self.cursor = ahead)),
        };
        let has_high_vgprs = bank.file == File::Vgpr && self.target.has(Features::VGPR_MSB);
        if has_high_vgprs && first >= bank.size {
            let reason = "name a VGPR by the low 8 bits of its number, and give the others with `s_set_vgpr_msb`";
            return fail(self.cursor.since(start), reason);
        }
        if last >= bank.size && !has_high_vgprs {
            return fail(self.cursor.since(start), "there is no such register");
        }
        Ok(Some(Reg { file: bank.file, index: bank.first + first as u16, count: (last - first + 1) as u8 }))
    }

    /// After `[`.
    fn register_list(&mut self) -> Parsed<Vec<Reg>> {
        let mut registers: Vec<Reg> = Vec::new();
        while registers.is_empty() || registers.len() < 32 && self.cursor.eat(",") {
            let (before, mut half) = (*self.cursor, None);
            let Some(reg) = self.register(&mut half)?.filter(|_| half.is_none()) else {
                return before.expected("a whole register");
            };
            registers.push(reg);
        }
        self.cursor.expect("]")?;
        Ok(registers)
    }

    /// `attr3.x`.
    pub(super) fn attribute(&mut self) -> Parsed<()> {
        let parts = self.cursor.peek_word().trim_start_matches("attr").split_once('.');
        let read = |(number, channel): (&str, &str)| {
            Some((number.parse::<u8>().ok()?, names::CHANNELS.iter().position(|name| *name == channel)?))
        };
        let Some((number, channel)) = parts.and_then(read) else {
            return self.cursor.expected("an attribute, such as `attr0.x`");
        };
        self.cursor.word();
        self.fields[Field::Attr] = number.into();
        self.fields[Field::AttrChan] = channel as u32;
        Ok(())
    }

    pub(super) fn export_target(&mut self) -> Parsed<()> {
        let word = self.cursor.peek_word();
        let (name, number) = word.split_at(word.trim_end_matches(|letter: char| letter.is_ascii_digit()).len());
        let Some(value) =
            (0..64).find(|&value| export::spelling(value, self.target) == Some((name, number.parse().ok())))
        else {
            return self.cursor.expected("an export target of this processor");
        };
        self.cursor.word();
        self.cursor.eat(",");
        self.fields[Field::ExportTarget] = value.into();
        Ok(())
    }
}

struct Bank {
    prefix: &'static str,
    file: File,
    first: u16,
    size: i64,
}

const BANKS: &[Bank] = &[
    Bank { prefix: "v", file: File::Vgpr, first: 0, size: 256 },
    Bank { prefix: "s", file: File::Sgpr, first: 0, size: 106 },
    Bank { prefix: "a", file: File::Agpr, first: 0, size: 256 },
    Bank { prefix: "acc", file: File::Agpr, first: 0, size: 256 },
    Bank { prefix: "ttmp", file: File::Sgpr, first: Reg::ttmp(0, 1).index, size: 16 },
];

/// The bank, and the number unless a range in brackets is to follow.
fn numbered_register(word: &str) -> Option<(&'static Bank, Option<i64>)> {
    let word = if half_of(word).is_some() { &word[..word.len() - 2] } else { word };
    let (prefix, number) = word.split_at(word.bytes().position(|byte| byte.is_ascii_digit()).unwrap_or(word.len()));
    let number = if number.is_empty() { None } else { Some(number.parse().ok()?) };
    Some((BANKS.iter().find(|bank| bank.prefix == prefix)?, number))
}

fn named_register(word: &str) -> Option<Reg> {
    names::REGISTERS.iter().find(|(name, _)| *name == word || name.strip_prefix("src_") == Some(word)).map(|row| row.1)
}

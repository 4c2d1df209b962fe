//! Text to instruction: the mnemonic, and which operand goes where.

mod immediate;
mod modifiers;
mod operand;

use super::cursor::{Cursor, Parsed, fail};
use super::expression::{Expression, Symbols};

use crate::binary::fields::{Field, Fields};
use crate::binary::reads_attribute;
use crate::form::op_sel_bit;
use crate::{Accepts, Features, Form, Format, Generation, Inst, Op, Operand, Reg, Role, Target, Traits, Type, Unused};
use crate::{buffer_format, narrowest, op, operand_dwords, operand_type, table, validate, vopd};
use operand::{Given, Half, Value};
use smallvec::SmallVec;
use std::ops::{Range, RangeInclusive};

/// Reads one instruction, up to the end of the cursor's text, and validates it.
pub fn parse(cursor: &mut Cursor, target: &Target, symbols: &mut dyn Symbols) -> Parsed<Inst> {
    let names_half = |word: &str| operand::half_of(word).is_some();
    let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || "_.$".contains(letter);
    let is_true16 = target.has(Features::TRUE16) && cursor.rest().split(|letter| !is_in_word(letter)).any(names_half);
    let (start, target) = (cursor.position(), &if is_true16 { target.naming_halves() } else { *target });
    let mut parser = Parser { cursor, target, symbols, fields: Fields::EMPTY, spans: SmallVec::new() };
    let inst = if parser.cursor.rest().starts_with("v_dual_") { parser.pair()? } else { parser.single()? };
    parser.cursor.expect_end()?;
    validate(&inst, target).or_else(|error| {
        let operand =
            error.operand.filter(|_| inst.halves().is_none()).and_then(|index| parser.spans.get(index).cloned());
        fail(operand.unwrap_or(parser.cursor.since(start)), error.reason)
    })?;
    Ok(inst)
}

struct Parser<'a, 'b> {
    cursor: &'a mut Cursor<'b>,
    target: &'a Target,
    symbols: &'a mut dyn Symbols,
    /// The modifiers read so far.
    fields: Fields,
    /// Where each operand stands in the text.
    spans: SmallVec<[Range<usize>; 6]>,
}

const SUFFIXES: [(&str, Form); 5] = [
    ("_e64_dpp", Form::E64Dpp),
    ("_e32", Form::E32),
    ("_e64", Form::Plain),
    ("_sdwa", Form::Sdwa),
    ("_dpp", Form::Dpp),
];

const SHORT_NAMES: [(&str, &str); 2] =
    [("v_accvgpr_read", "v_accvgpr_read_b32"), ("v_accvgpr_write", "v_accvgpr_write_b32")];

type Operands = SmallVec<[Given; 6]>;

impl Parser<'_, '_> {
    /// A number that is known here, and lies in `range`.
    fn number(&mut self, range: RangeInclusive<i64>) -> Parsed<i64> {
        let start = self.cursor.position();
        let value = Expression::parse_number(self.cursor, self.symbols, self.target)?;
        if range.contains(&value) {
            return Ok(value);
        }
        fail(self.cursor.since(start), format!("expected a number from {} to {}", range.start(), range.end()))
    }

    fn pair(&mut self) -> Parsed<Inst> {
        let x = self.half()?;
        self.cursor.expect("::")?;
        Ok(vopd::join(&x, &self.half()?))
    }

    fn half(&mut self) -> Parsed<Inst> {
        let start = self.cursor.position();
        let name = self.cursor.word().strip_prefix("v_dual_").unwrap_or("");
        let is_named = |op: &Op| vopd::name(*op, self.target) == name || op.name()[2..] == *name;
        let Some(op) = vopd::COMPONENTS.iter().map(|component| component.1).find(is_named) else {
            return fail(self.cursor.since(start), "expected an instruction that can be issued in a pair");
        };
        let given = self.operands(op)?;
        let inst = self.assemble(op, given, self.cursor.since(start))?;
        if inst.mods == op.default_modifiers() {
            Ok(inst)
        } else {
            fail(self.cursor.since(start), "a pair takes no modifiers")
        }
    }

    fn single(&mut self) -> Parsed<Inst> {
        let start = self.cursor.position();
        let word = self.cursor.word();
        let suffixed = SUFFIXES.iter().find_map(|&(suffix, form)| Some((word.strip_suffix(suffix)?, Some(form))));
        let (mnemonic, suffix_form) = suffixed.unwrap_or((word, None));
        let mnemonic = SHORT_NAMES.iter().find(|row| row.0 == mnemonic).map_or(mnemonic, |row| row.1);
        let op = match Op::by_mnemonic(mnemonic, self.target) {
            Some(op) => op,
            None if word.is_empty() => return self.cursor.expected("an instruction"),
            None if table::spelt(mnemonic).next().is_none() => {
                return fail(self.cursor.since(start), format!("unknown instruction `{word}`"));
            }
            None => {
                return fail(self.cursor.since(start), format!("{} has no `{mnemonic}`", self.target.processor.name));
            }
        };
        self.fields = Fields::from_modifiers(&op.default_modifiers());
        self.fields[Field::BufferFormat] = if op.format() == Format::Mtbuf { buffer_format::DEFAULT.into() } else { 0 };
        let given = self.operands(op)?;
        let seen = self.modifiers(op)?;
        let mut inst = self.assemble(op, given, self.cursor.since(start))?;

        let is_sdwa = suffix_form == Some(Form::Sdwa) || seen.sdwa || inst.mods.sext != 0;
        inst.form = match (seen.dpp, suffix_form) {
            (Some(Form::Dpp), Some(Form::E64Dpp | Form::Plain)) => Form::E64Dpp,
            (Some(_), Some(Form::E64Dpp | Form::Plain)) => Form::E64Dpp8,
            (Some(form), _) => form,
            (None, Some(Form::Dpp | Form::E64Dpp)) => {
                return self.cursor.expected("a DPP control, such as `row_shr:1`");
            }
            _ if is_sdwa => Form::Sdwa,
            (None, form) => form.unwrap_or(Form::Plain),
        };
        if is_sdwa && !seen.dst_unused && op.format() != Format::Vopc && crate::binary::has_dst_sel(op) {
            inst.mods.dst_unused = Unused::Preserve;
        }
        if matches!(suffix_form, None | Some(Form::Dpp)) {
            narrowest(&mut inst, self.target);
        }
        Ok(inst)
    }

    fn operands(&mut self, op: Op) -> Parsed<Operands> {
        let mut given = Operands::new();
        if op.format() == Format::Exp {
            self.export_target()?;
        }
        if op == op::S_ENDPGM && !self.cursor.is_at_end() {
            self.number(0..=0)?;
        }
        let has_attribute = reads_attribute(op) || op == op::LDS_PARAM_LOAD;
        while given.is_empty() && !op.operands().is_empty() || self.cursor.eat(",") {
            if has_attribute && self.cursor.peek_word().starts_with("attr") {
                self.attribute()?;
            } else {
                given.push(self.operand(op)?);
            }
        }
        Ok(given)
    }

    /// The operand that each of `count` given ones stands for. Text leaves out absent results, and may leave out vcc.
    fn places(&self, op: Op, count: usize) -> SmallVec<[usize; 8]> {
        let infos = op.operands();
        let mut blank = Inst::new(op, &[]);
        blank.operands.resize(infos.len(), Operand::Imm(0));
        let mut places = super::text_order(&blank);
        if places.len() > count && infos[places[0]].role == Role::Dst && infos[places[0]].accepts.contains(Accepts::OFF)
        {
            let is_optional = op.format() != Format::Smem;
            places.retain(|index| *index > 0 || !is_optional);
        }
        if places.len() > count {
            places.retain(|index| infos[*index].ty != Type::LaneMask);
        }
        places
    }

    fn assemble(&mut self, op: Op, mut given: Operands, whole: Range<usize>) -> Parsed<Inst> {
        let infos = op.operands();
        if op.format() == Format::Smem {
            self.scalar_offset(op, &mut given)?;
        }
        let places = self.places(op, given.len());
        if places.len() != given.len() {
            return fail(whole, format!("`{}` does not take {} operands", op.mnemonic(self.target), given.len()));
        }
        let Some(mods) = self.fields.to_modifiers() else { return fail(whole, "a modifier is out of range") };
        let only_exec = op.is(Traits::WRITES_EXEC) && self.target.has(Features::CMPX_WRITES_ONLY_EXEC);
        let unnamed =
            |ty: Type| if ty == Type::LaneMask && !only_exec { Reg::vcc(self.target).into() } else { Operand::Off };
        let mut inst =
            Inst { op, form: Form::Plain, operands: infos.iter().map(|info| unnamed(info.ty)).collect(), mods };
        self.spans = infos.iter().map(|_| whole.clone()).collect();

        for (mut given, index) in given.into_iter().zip(places) {
            if (op.format(), infos[index].role) != (Format::Mimg, Role::Address) {
                given.join_list()?;
            }
            let bit = op_sel_bit(&inst, index);
            if index < op.destination_count() && (given.neg || given.abs || given.sext) {
                return fail(given.span, "a destination takes no modifiers");
            }
            let is_half = infos[index].accepts.contains(Accepts::HALF) && self.target.has(Features::TRUE16);
            if given.half.is_some() && !is_half {
                return fail(given.span, "this operand is a whole register, and takes no `.l` or `.h`");
            }
            let mods = &mut inst.mods;
            for (mask, is_set) in [
                (&mut mods.neg, given.neg),
                (&mut mods.abs, given.abs),
                (&mut mods.sext, given.sext),
                (&mut mods.op_sel, given.half == Some(Half::High)),
            ] {
                *mask |= bit * u8::from(is_set);
            }
            inst.operands[index] = self.operand_of(&given, operand_type(&inst, index), infos[index].role)?;
            if let Value::List(registers) = &given.value {
                inst.operands.extend(registers[1..].iter().map(|&reg| Operand::Reg(reg)));
            }
            self.spans[index] = given.span;
        }
        if op == op::EXP && inst.mods.compr {
            // As in LLVM's assembler, the first of each pair speaks for both.
            (inst.operands[1], inst.operands[3]) = (inst.operands[0], inst.operands[2]);
        }
        if op.is(Traits::ATOMIC) && op.format() != Format::Ds {
            self.atomic_result(&mut inst, whole)?;
        }
        Ok(inst)
    }

    /// Moves a constant offset from the operands to the modifiers, leaving an SGPR or `Off`.
    fn scalar_offset(&mut self, op: Op, given: &mut Operands) -> Parsed<()> {
        let Some(place) =
            self.places(op, usize::MAX).iter().position(|&index| op.operands()[index].role == Role::Offset)
        else {
            return Ok(());
        };
        if given.len() == place {
            given.push(Given::plain(Value::Off, self.cursor.since(self.cursor.position())));
        }
        let is_prefetch = op.operands().last().is_some_and(|info| info.ty == Type::Imm16);
        if let Some(Given { value: Value::Integer(offset), span, .. }) = given.get(place) {
            let scale = if self.target.generation() < Generation::Gfx8 { 4 } else { 1 };
            let Ok(offset) = i32::try_from(offset.saturating_mul(scale)) else {
                return fail(span.clone(), "the offset is out of range");
            };
            self.fields[Field::Offset] = offset as u32;
            if is_prefetch { _ = given.remove(place) } else { given[place].value = Value::Off }
        }
        if let Some(offset) = given.get_mut(place).filter(|offset| matches!(offset.value, Value::Register(Reg::NULL))) {
            offset.value = Value::Off;
        }
        Ok(())
    }

    /// Turns the cache bit that asks for a result into a destination.
    fn atomic_result(&self, inst: &mut Inst, whole: Range<usize>) -> Parsed<()> {
        let returns = inst.mods.cache.0 & 1 != 0;
        inst.mods.cache.0 &= !1;
        if inst.op.format().is_flat_family() {
            let agrees = returns == inst.is_returning_atomic();
            return if agrees {
                Ok(())
            } else {
                fail(whole, "an atomic has a destination exactly when a modifier asks for its result")
            };
        }
        if let Some(data) = inst.operands[1].reg().filter(|_| returns) {
            inst.operands[0] = data.part(0, operand_dwords(inst, 0, self.target)).into();
        }
        Ok(())
    }
}

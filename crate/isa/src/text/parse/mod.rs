//! Text to instruction: the mnemonic, and which operand goes where.

mod immediate;
mod modifiers;
mod operand;

use super::cursor::{Cursor, Parsed, fail};
use super::expression::{Expression, Symbols};

use crate::binary::fields::{Field, Fields};
use crate::binary::reads_attribute;
use crate::form::op_sel_bit;
use crate::validate::encode_if_valid;
use crate::{Accepts, Features, Form, Format, Generation, Inst, Op, Operand, Reg, Role, Target, Traits, Type, Unused};
use crate::{Encoded, Modifiers, constant};
use crate::{buffer_format, narrowest, op, operand_dwords, operand_type, table, validate, vopd};
use operand::{Given, Half, Value};
use smallvec::SmallVec;
use std::ops::{Range, RangeInclusive};

/// Reads one instruction, up to the end of the cursor's text, and validates it.
pub fn parse(cursor: &mut Cursor, target: &Target, symbols: &mut dyn Symbols) -> Parsed<Inst> {
    parse_and_encode(cursor, target, symbols).map(|(inst, _)| inst)
}

/// To validate an instruction is also to encode it.
pub fn parse_and_encode(cursor: &mut Cursor, target: &Target, symbols: &mut dyn Symbols) -> Parsed<(Inst, Encoded)> {
    let names_half = |word: &str| operand::half_of(word).is_some();
    let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || "_.$".contains(letter);
    let is_true16 = target.has(Features::TRUE16)
        && cursor.rest().contains('.')
        && cursor.rest().split(|letter| !is_in_word(letter)).any(names_half);
    let (start, target) = (cursor.position(), &if is_true16 { target.naming_halves() } else { *target });
    let mut parser = Parser { cursor, target, symbols, fields: Fields::EMPTY, spans: SmallVec::new() };
    let inst = if parser.cursor.rest().starts_with("v_dual_") { parser.pair()? } else { parser.single()? };
    parser.cursor.expect_end()?;
    let encoded = encode_if_valid(&inst, target).or_else(|error| {
        let operand =
            error.operand.filter(|_| inst.halves().is_none()).and_then(|index| parser.spans.get(index).cloned());
        fail(operand.unwrap_or(parser.cursor.since(start)), error.reason)
    })?;
    Ok((inst, encoded))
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
        let value = match self.cursor.lone_decimal() {
            Some(value) => value,
            None => Expression::parse_number(self.cursor, self.symbols, self.target)?,
        };
        if range.contains(&value) {
            return Ok(value);
        }
        fail(self.cursor.since(start), format!("expected a number from {} to {}", range.start(), range.end()))
    }

    /// The text does not name the encoding: it is VOPD3 where VOPD will not do, or where a lane mask is spelt.
    fn pair(&mut self) -> Parsed<Inst> {
        let start = self.cursor.position();
        let (x, x_mask) = self.half()?;
        self.cursor.expect("::")?;
        let (y, y_mask) = self.half()?;
        let masks = [x_mask, y_mask];
        let in_form = |form| vopd::join(&Inst { form, ..x.clone() }, &Inst { form, ..y.clone() });
        let narrow = in_form(Form::E32);
        if !self.target.has(Features::VOPD3) || !masks.contains(&Some(true)) && validate(&narrow, self.target).is_ok() {
            return Ok(narrow);
        }
        match (masks.contains(&Some(true)), masks.contains(&Some(false))) {
            (true, true) => fail(self.cursor.since(start), "both halves must name their lane mask, or neither"),
            (false, true) => Ok(narrow),
            // VOPD3 has no literal, so the fault to tell is the one that rules out VOPD.
            (false, false) if crate::size(&narrow, self.target) > 8 => Ok(narrow),
            _ => Ok(in_form(Form::Plain)),
        }
    }

    /// One half of a pair, and if it reads a lane mask, whether that is spelt.
    fn half(&mut self) -> Parsed<(Inst, Option<bool>)> {
        let start = self.cursor.position();
        let name = self.cursor.word().strip_prefix("v_dual_").unwrap_or("");
        let Some(op) = vopd::by_name(name, self.target) else {
            return fail(self.cursor.since(start), "expected an instruction that can be issued in a pair");
        };
        let mut given = self.operands(op)?;
        let names_mask = (op == op::V_CNDMASK_B32).then_some(given.len() == op.operands().len());
        if op == op::V_BITOP3_B32 {
            given.push(Given::plain(Value::Integer(0), self.cursor.since(start)));
            if self.cursor.eat_word("bitop3") {
                self.cursor.expect(":")?;
                self.fields[Field::Bitop3] = self.number(0..=255)? as u32;
            }
        }
        let inst = self.assemble(op, given, self.cursor.since(start))?;
        match Modifiers::default() == (Modifiers { neg: 0, bitop3: 0, ..inst.mods }) {
            true if inst.mods.neg == 0 || self.target.has(Features::VOPD3) => Ok((inst, names_mask)),
            _ => fail(self.cursor.since(start), "a pair does not take this modifier"),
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
        if self.target.has(Features::LITERAL_64) {
            self.fit_literals(&mut inst);
        }
        Ok(inst)
    }

    /// Where only a 32-bit literal fits, a number is that literal, however the hardware extends it.
    fn fit_literals(&self, inst: &mut Inst) {
        let forced = std::mem::take(&mut inst.mods.lit64);
        for index in 0..inst.operands.len() {
            let (Operand::Imm(bits), ty) = (inst.operands[index], operand_type(inst, index)) else { continue };
            if constant::is_wide_literal(inst, index, self.target) {
                continue;
            }
            inst.mods.lit64 |= forced & op_sel_bit(inst, index);
            let is_literal = matches!(ty, Type::B64 | Type::I64) && !constant::is_inline(bits, ty, self.target);
            if is_literal && constant::fits_32_bits(bits) {
                inst.operands[index] = Operand::Imm(constant::from_literal(bits as u32, ty, self.target));
            }
        }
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
        if count == infos.len() && (op.format().is_valu() || op.format().is_salu()) {
            return (0..count).collect();
        }
        let mut blank = Inst::new(op, &[]);
        blank.operands.resize(infos.len(), Operand::Imm(0));
        let mut places = super::text_order(&blank);
        if places.len() > count && infos[places[0]].role == Role::Dst && infos[places[0]].accepts.contains(Accepts::OFF)
        {
            let is_optional = op.format() != Format::Smem;
            places.retain(|index| *index > 0 || !is_optional);
        }
        if op.format() == Format::Tensor && count == 2 {
            places.truncate(count);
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
        let is_scalar = |last: &Given| matches!(last.value, Value::Register(reg) if !reg.is_vector());
        let has_base = op.format() == Format::Flat && given.len() > 1 && given.last().is_some_and(is_scalar);
        let flat_base = if has_base { given.pop() } else { None };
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
                (&mut mods.lit64, matches!(given.value, Value::Literal64(_))),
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
        if let Some(Given { value: Value::Register(base), span, .. }) = flat_base {
            inst.operands.push(base.into());
            self.spans.push(span);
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

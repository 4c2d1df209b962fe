//! Reads what follows the operands, in any order.

use super::Parser;
use crate::binary::fields::Field::{self, *};
use crate::binary::fields::WHOLE;
use crate::form::op_sel_bits;
use crate::text::cursor::{Parsed, fail};
use crate::text::names;
use crate::{Cache, Features, Form, Format, Generation, Op, buffer_format, dpp};

const FLAGS: &[(&str, Field)] = &[
    ("clamp", Clamp),
    ("offen", Offen),
    ("idxen", Idxen),
    ("addr64", Addr64),
    ("lds", Lds),
    ("gds", Gds),
    ("tfe", Tfe),
    ("a16", A16),
    ("d16", D16),
    ("unorm", Unorm),
    ("da", Da),
    ("r128", R128),
    ("lwe", Lwe),
    ("done", Done),
    ("compr", Compr),
    ("vm", Vm),
    ("row_en", RowEn),
    ("high", High),
    ("scale_offset", ScaleOffset),
    ("matrix_a_reuse", ReuseA),
    ("matrix_b_reuse", ReuseB),
];

/// Numbers of at most eight bits; the encoder knows each field's real width.
const NUMBERS: &[(&str, Field)] = &[
    ("offset0", Offset),
    ("offset1", Offset1),
    ("dmask", Dmask),
    ("row_mask", RowMask),
    ("bank_mask", BankMask),
    ("fi", Fi),
    ("cbsz", Cbsz),
    ("abid", Abid),
    ("blgp", Blgp),
    ("index_key", IndexKey),
    ("byte_sel", ByteSel),
    ("bitop3", Bitop3),
    ("scale_sel", ScaleSel),
    ("wait_exp", WaitExp),
    ("wait_vdst", WaitVaVdst),
    ("wait_va_vdst", WaitVaVdst),
    ("wait_vm_vsrc", WaitVmVsrc),
];

/// Lists with a bit for each source.
const MASKS: &[(&str, Field)] =
    &[("op_sel", OpSel), ("op_sel_hi", OpSelHi), ("neg_lo", Neg), ("neg_hi", NegHi), ("neg", Blgp)];
const SELECTS: &[(&str, Field)] = &[("dst_sel", DstSel), ("src0_sel", Src0Sel), ("src1_sel", Src1Sel)];

/// Values that have names, after a prefix.
const CHOICES: &[(&str, Field, &str, &[&str])] = &[
    ("matrix_a_fmt", FormatA, "MATRIX_FMT_", &names::MATRIX_FORMATS),
    ("matrix_b_fmt", FormatB, "MATRIX_FMT_", &names::MATRIX_FORMATS),
    ("matrix_a_scale", ScaleRowA, "MATRIX_SCALE_", &names::SCALE_ROWS),
    ("matrix_b_scale", ScaleRowB, "MATRIX_SCALE_", &names::SCALE_ROWS),
    ("matrix_a_scale_fmt", ScaleFormatA, "MATRIX_SCALE_FMT_", &names::SCALE_FORMATS),
    ("matrix_b_scale_fmt", ScaleFormatB, "MATRIX_SCALE_FMT_", &names::SCALE_FORMATS),
];

/// What the modifiers say about the form.
#[derive(Default)]
pub(super) struct Seen {
    pub dpp: Option<Form>,
    pub sdwa: bool,
    pub dst_unused: bool,
    row_mask: bool,
    bank_mask: bool,
}

fn find(table: &[(&str, Field)], name: &str) -> Option<Field> {
    table.iter().find(|row| row.0 == name).map(|row| row.1)
}

impl Parser<'_, '_> {
    pub(super) fn modifiers(&mut self, op: Op) -> Parsed<Seen> {
        let mut seen = Seen::default();
        while !self.cursor.is_at_end() {
            let before = *self.cursor;
            let name = self.cursor.word();
            let is_known =
                if self.cursor.eat(":") { self.valued(name, op, &mut seen)? } else { self.flag(name, op, &mut seen) };
            if !is_known {
                return before.expected(&format!("a modifier that {} knows", self.target.processor.name));
            }
            self.cursor.eat(",");
        }
        for (field, is_given) in [(RowMask, seen.row_mask), (BankMask, seen.bank_mask)] {
            if seen.dpp == Some(Form::Dpp) && !is_given {
                self.fields[field] = 0xf;
            }
        }
        Ok(seen)
    }

    fn flag(&mut self, name: &str, op: Op, seen: &mut Seen) -> bool {
        let cache_bit = names::cache_bits(op, self.target).iter().find(|row| row.0 == name);
        if let Some(field) = find(FLAGS, name) {
            self.fields[field] = 1;
        } else if name == "nv" && self.target.has(Features::GFX1250_INSTS) {
            self.fields[CacheBits] |= u32::from(Cache::NV.0);
        } else if let Some((_, bit)) = cache_bit.filter(|_| self.target.generation() < Generation::Gfx12) {
            self.fields[CacheBits] |= u32::from(bit.0);
        } else if let Some(control) =
            dpp::controls(self.target).find(|control| control.name == name && control.arguments.is_none())
        {
            (self.fields[DppCtrl], seen.dpp) = (control.first_value, Some(Form::Dpp));
        } else {
            return false;
        }
        true
    }

    fn valued(&mut self, name: &str, op: Op, seen: &mut Seen) -> Parsed<bool> {
        let gfx12 = self.target.generation() == Generation::Gfx12;
        let (field, value) = match name {
            "offset" if self.cursor.eat_call("swizzle") => (Offset, self.swizzle()?.into()),
            "offset" => (Offset, self.number(i32::MIN.into()..=i32::MAX.into())? as u32),
            "mul" => (Multiplier, self.cursor.one_of(&["1", "2", "4"], "1, 2 or 4")? as u32),
            "div" => (Multiplier, 3 * self.cursor.one_of(&["1", "2"], "1 or 2")? as u32),
            // Both values mean the same, for the sake of old sources.
            "bound_ctrl" => (BoundCtrl, self.number(0..=1).map(|_| 1)?),
            "quad_perm" => (DppCtrl, self.packed_list(&[1, 4, 16, 64], 3)?),
            "dpp8" => (DppCtrl, self.packed_list(&[0, 1, 2, 3, 4, 5, 6, 7].map(|lane| 1 << (3 * lane)), 7)?),
            "dst_unused" => (DstUnused, self.cursor.one_of(&names::UNUSED, "a value such as `UNUSED_PAD`")? as u32),
            "dim" => {
                self.cursor.eat("SQ_RSRC_IMG_");
                (Dimension, self.cursor.one_of(&names::DIMS, "a shape such as `SQ_RSRC_IMG_2D`")? as u32)
            }
            "format" => (BufferFormat, self.buffer_format()?),
            "th" if gfx12 => (CacheBits, self.fields[CacheBits] | self.temporal_hint(op)?),
            "scope" if gfx12 => (
                CacheBits,
                self.fields[CacheBits]
                    | (self.cursor.one_of(&names::SCOPES, "a scope such as `SCOPE_DEV`")? as u32) << 3,
            ),
            _ => match (find(NUMBERS, name), find(MASKS, name), find(SELECTS, name)) {
                (Some(field), ..) => (field, self.number(0..=255)? as u32),
                (_, Some(field), _) => (field, self.source_mask(op)?),
                (.., Some(field)) => {
                    (field, self.cursor.one_of(&names::SELECTS, "a part such as `WORD_1`")? as u32 ^ WHOLE)
                }
                _ if dpp::controls(self.target).any(|control| control.name == name) => {
                    (DppCtrl, self.dpp_control(name)?)
                }
                _ => match CHOICES.iter().find(|row| row.0 == name) {
                    Some(&(_, field, prefix, values)) => (field, self.choice(prefix, values)?),
                    None => return Ok(false),
                },
            },
        };
        self.fields[field] = value;
        match field {
            Offset if op.format() == Format::Smem && self.target.generation() == Generation::Gfx9 => {
                self.fields[ZeroOffset] = (value == 0).into()
            }
            // llc passes on whatever mask the IR gave.
            Dmask => self.fields[Dmask] &= 0xf,
            DppCtrl => seen.dpp = Some(if name == "dpp8" { Form::Dpp8 } else { Form::Dpp }),
            RowMask => seen.row_mask = true,
            BankMask => seen.bank_mask = true,
            DstUnused => (seen.sdwa, seen.dst_unused) = (true, true),
            DstSel | Src0Sel | Src1Sel => seen.sdwa = true,
            _ => {}
        }
        Ok(true)
    }

    fn choice(&mut self, prefix: &str, values: &[&str]) -> Parsed<u32> {
        if !self.cursor.rest().starts_with(char::is_alphabetic) {
            return Ok(self.number(0..=values.len() as i64 - 1)? as u32);
        }
        self.cursor.expect(prefix)?;
        Ok(self.cursor.one_of(values, &format!("a value such as `{}`", values[1]))? as u32)
    }

    /// `[a,b,c]`: each number times its weight, ORed together. Numbers left out at the end are zero.
    fn packed_list(&mut self, weights: &[u32], most: i64) -> Parsed<u32> {
        self.cursor.expect("[")?;
        let mut sum = 0;
        for (index, weight) in weights.iter().enumerate() {
            if index == 0 || self.cursor.eat(",") {
                sum |= weight * self.number(0..=most)? as u32;
            }
        }
        self.cursor.expect("]")?;
        Ok(sum)
    }

    fn source_mask(&mut self, op: Op) -> Parsed<u32> {
        let mut weights = [0; 4];
        weights.iter_mut().zip(op_sel_bits(op)).for_each(|(weight, bit)| *weight = bit.into());
        self.packed_list(&weights, 1)
    }

    fn dpp_control(&mut self, name: &str) -> Parsed<u32> {
        let start = self.cursor.position();
        let argument = self.number(0..=31)? as u32;
        let value = dpp::controls(self.target).filter(|control| control.name == name).find_map(|control| {
            let range = control.arguments.as_ref().filter(|range| range.contains(&argument))?;
            Some(control.first_value + argument - range.start())
        });
        value.map_or_else(|| fail(self.cursor.since(start), format!("`{name}` cannot take this value")), Ok)
    }

    fn temporal_hint(&mut self, op: Op) -> Parsed<u32> {
        let (prefix, hints) = names::temporal_hints(op);
        if self.cursor.eat_word("TH_DEFAULT") {
            return Ok(0);
        }
        if !self.cursor.rest().starts_with("TH_") {
            return Ok(self.number(0..=7)? as u32);
        }
        self.cursor.expect(prefix)?;
        match () {
            _ if self.cursor.eat_word("BYPASS") => Ok(3),
            _ if self.cursor.eat_word("RT_RETURN") => Ok(1),
            _ => Ok(self.cursor.one_of(&hints, "a temporal hint such as `NT`")? as u32),
        }
    }

    fn buffer_format(&mut self) -> Parsed<u32> {
        let (start, target) = (self.cursor.position(), self.target);
        if !self.cursor.eat("[") {
            return Ok(self.number(0..=127)? as u32);
        }
        let data_format =
            |name: &str| buffer_format::DATA_FORMATS.iter().position(|known| *known == name).map(|data| data as u8);
        let number_format =
            |name: &str| (0..8).find(|&number| buffer_format::number_format_name(number, target) == name);
        let (mut data, mut number) = (Some(1), Some(0));
        loop {
            let word = self.cursor.word();
            if let Some(name) = word.strip_prefix("BUF_DATA_FORMAT_") {
                data = data_format(name);
            } else if let Some(name) = word.strip_prefix("BUF_NUM_FORMAT_") {
                number = number_format(name);
            } else {
                let unified = word.strip_prefix("BUF_FMT_").unwrap_or("");
                let (data_name, number_name) = unified.rsplit_once('_').unwrap_or((unified, "UNORM"));
                (data, number) = (data_format(data_name), number_format(number_name));
            }
            if !self.cursor.eat(",") {
                break;
            }
        }
        self.cursor.expect("]")?;
        let format = data.zip(number).and_then(|(data, number)| buffer_format::pack(data, number, target));
        format.map_or_else(
            || fail(self.cursor.since(start), "the processor lacks this buffer format"),
            |format| Ok(format.into()),
        )
    }
}

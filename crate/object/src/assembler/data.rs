//! Directives for data and alignment.

use super::resolve::Use;
use super::{Assembler, S_NOP, fail};
use crate::elf::MAX_ALIGNMENT;
use gfxc_isa::{Cursor, Expression, Parsed};
use std::ops::Range;

/// Whether a signed or an unsigned number of `width` bytes can hold the value.
pub(super) fn fits(value: i64, width: usize) -> bool {
    width == 8 || (-(1 << (8 * width - 1))..1 << (8 * width)).contains(&value)
}

impl Assembler<'_> {
    pub(super) fn data_directive(&mut self, name: &str, span: Range<usize>, cursor: &mut Cursor) -> Parsed<()> {
        if self.object.sections[self.section].name.starts_with(".debug_") {
            cursor.advance(cursor.rest().len());
            return Ok(());
        }
        match name {
            ".p2align" | ".balign" | ".align" => self.align(name, 1, span, cursor),
            ".p2alignw" | ".balignw" => self.align(name, 2, span, cursor),
            ".p2alignl" | ".balignl" => self.align(name, 4, span, cursor),
            ".zero" | ".skip" | ".space" | ".fill" => {
                let count = self.number(cursor, i64::MAX as u64)?;
                let width = if name == ".fill" && cursor.eat(",") { self.number(cursor, 8)? } else { 1 };
                let value = if cursor.eat(",") { self.number(cursor, u64::MAX)? } else { 0 };
                self.emit(&u64::from(value as u32).to_le_bytes()[..width as usize], count, span)
            }
            _ => {
                self.item(name, span.clone(), cursor)?;
                while cursor.eat(",") {
                    self.item(name, span.clone(), cursor)?;
                }
                Ok(())
            }
        }
    }

    /// One item of a list.
    fn item(&mut self, name: &str, span: Range<usize>, cursor: &mut Cursor) -> Parsed<()> {
        let bytes = match name {
            ".byte" => return self.integer(1, cursor),
            ".short" | ".hword" | ".2byte" | ".value" => return self.integer(2, cursor),
            ".long" | ".int" | ".4byte" => return self.integer(4, cursor),
            ".quad" | ".8byte" => return self.integer(8, cursor),
            ".ascii" => cursor.string()?,
            ".asciz" | ".string" => [cursor.string()?, vec![0]].concat(),
            ".float" | ".single" => (self.float(cursor)? as f32).to_le_bytes().to_vec(),
            ".double" => self.float(cursor)?.to_le_bytes().to_vec(),
            ".uleb128" => leb128(self.number(cursor, u64::MAX)?.into(), false),
            ".sleb128" => leb128((self.number(cursor, u64::MAX)? as i64).into(), true),
            _ => return fail(span, format!("unknown directive `{name}`")),
        };
        self.emit(&bytes, 1, span)
    }

    fn float(&mut self, cursor: &mut Cursor) -> Parsed<f64> {
        cursor
            .float()
            .map_or_else(|| Ok(Expression::parse_number(cursor, &mut self.symbols, &self.object.target)? as f64), Ok)
    }

    fn integer(&mut self, width: usize, cursor: &mut Cursor) -> Parsed<()> {
        let start = cursor.position();
        self.symbols.here.1 = self.here();
        let expression = self.expression(cursor)?;
        let (span, number) = (cursor.since(start), expression.number());
        match number {
            Some(value) if !fits(value, width) => {
                return fail(span, format!("the value does not fit in {} bits", 8 * width));
            }
            Some(_) => {}
            None => self.postpone(Use::Data { width }, self.here(), expression, span.clone()),
        }
        self.emit(&number.unwrap_or(0).to_le_bytes()[..width], 1, span)
    }

    /// `alignment, filler, most bytes to add`.
    fn align(&mut self, name: &str, width: usize, span: Range<usize>, cursor: &mut Cursor) -> Parsed<()> {
        let is_exponent = name.starts_with(".p2");
        let alignment = if is_exponent { 1 << self.number(cursor, 63)? } else { self.number(cursor, u64::MAX)?.max(1) };
        if alignment > MAX_ALIGNMENT {
            let message = format!("an alignment of {alignment} is beyond the limit of {} MiB", MAX_ALIGNMENT >> 20);
            return fail(cursor.since(span.start), message);
        }
        if !alignment.is_power_of_two() {
            return fail(cursor.since(span.start), "the alignment must be a power of two");
        }
        let filler =
            if cursor.eat(",") && !cursor.rest().starts_with(',') { self.number(cursor, u64::MAX)? } else { 0 };
        let most = if cursor.eat(",") { self.number(cursor, u64::MAX)? } else { alignment };

        let section = &mut self.object.sections[self.section];
        section.alignment = section.alignment.max(alignment);
        let gap =
            Some(section.size().next_multiple_of(alignment) - section.size()).filter(|&gap| gap <= most).unwrap_or(0);
        let (filler, width) =
            if section.is_code() && (filler, width) == (0, 1) { (S_NOP.into(), 4) } else { (filler, width) };
        self.emit(&[0], gap % width as u64, span.clone())?;
        self.emit(&filler.to_le_bytes()[..width], gap / width as u64, span)
    }
}

fn leb128(mut value: i128, is_signed: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    loop {
        let is_last = if is_signed { (-64..64).contains(&value) } else { value < 128 };
        bytes.push(value as u8 & 0x7f | u8::from(!is_last) << 7);
        if is_last {
            return bytes;
        }
        value >>= 7;
    }
}

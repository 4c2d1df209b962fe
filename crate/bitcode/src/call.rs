//! Calls, and the records that go with an instruction: operand bundles and debug records.

use crate::instruction::{Operands, Printed, code, float_flags};
use crate::print::{Printer, convention};
use crate::stream::Record;
use crate::types::{Shape, Type};
use crate::{Fault, Result, entry, syntax, word};

/// In the second operand of a call.
const CALL_HAS_FLAGS: u64 = 1 << 17;

impl Printer<'_> {
    pub(crate) fn has_result(&self, record: &Record) -> Result<bool> {
        if !matches!(record.code, code::CALL | code::INVOKE | code::CALLBR) {
            let is_action = matches!(record.code, code::STORE | code::ATOMIC_STORE | code::FENCE);
            return Ok(!is_action && !code::is_terminator(record.code));
        }
        let place = match record.code {
            code::INVOKE => 4,
            code::CALLBR => 4 + record.at(3).min(1 << 24) as usize,
            _ => 2 + usize::from(record.at(1) & CALL_HAS_FLAGS != 0),
        };
        let ty = self.module.types.get(record.at(place))?;
        Ok(matches!(&ty.shape, Shape::Function { ret, .. } if !matches!(ret.shape, Shape::Void)))
    }
}

impl Operands<'_> {
    pub(crate) fn call(&mut self, bundles: &[String]) -> Result<Printed> {
        const TAILS: [(u32, &str); 3] = [(14, "musttail "), (16, "notail "), (0, "tail ")];
        let (list, packed) = (self.number()?, self.number()?);
        let flags = if packed & CALL_HAS_FLAGS != 0 { float_flags(self.number()?) } else { String::new() };
        let tail = TAILS.iter().find(|(bit, _)| packed >> bit & 1 == 1).map_or("", |(_, word)| word);
        let (callee, ty) = self.callee(list, bundles)?;
        Ok((format!("{tail}call{flags}{}{callee}", convention(packed >> 1 & 0x3ff)), ty))
    }

    pub(crate) fn invoke(&mut self, bundles: &[String]) -> Result<Printed> {
        let (list, packed, normal, unwind) = (self.number()?, self.number()?, self.label()?, self.label()?);
        let (callee, ty) = self.callee(list, bundles)?;
        Ok((format!("invoke{}{callee} to {normal} unwind {unwind}", convention(packed & 0x3ff)), ty))
    }

    pub(crate) fn callbr(&mut self, bundles: &[String]) -> Result<Printed> {
        let (list, packed, next) = (self.number()?, self.number()?, self.label()?);
        let others = (0..self.number()?).map(|_| self.label()).collect::<Result<Vec<_>>>()?.join(", ");
        let (callee, ty) = self.callee(list, bundles)?;
        Ok((format!("callbr{}{callee} to {next} [{others}]", convention(packed >> 1 & 0x3ff)), ty))
    }

    pub(crate) fn landing_pad(&mut self) -> Result<(String, Type)> {
        let ty = self.ty()?;
        let mut text = format!("landingpad {ty}{}", syntax::flag(self.number()? != 0, "cleanup"));
        for _ in 0..self.number()? {
            text += &format!(" {} {}", word("catch filter", self.number()?, "clause")?, self.typed()?.0);
        }
        Ok((text, ty.clone()))
    }

    /// All that follows the calling convention. `list` is that of the attributes.
    fn callee(&mut self, list: u64, bundles: &[String]) -> Result<Printed> {
        let printer = self.printer;
        let (ty, (callee, callee_ty)) = (self.ty()?, self.value_and_type()?);
        let (Shape::Function { ret, params, is_variadic }, &Shape::Pointer(space)) = (&ty.shape, &callee_ty.shape)
        else {
            return Err(Fault::Damaged("a call has no function type"));
        };
        let mut args = Vec::new();
        while args.len() < params.len() || !self.rest.is_empty() {
            let (value, ty) = match params.get(args.len()) {
                Some(ty) if matches!(ty.shape, Shape::Metadata) => (printer.metadata(self.id()?)?, ty),
                Some(ty) => (self.value()?, ty),
                None => self.value_and_type()?,
            };
            args.push(format!("{ty}{} {value}", printer.attributes(list, args.len() as u64 + 1)?));
        }
        let words = printer.attributes(list, 0)? + &syntax::address_space(space);
        let bundles = syntax::flag(!bundles.is_empty(), &format!("[ {} ]", bundles.join(", ")));
        let shown = if *is_variadic { ty } else { ret };
        let text = format!("{words} {shown} {callee}({}){}{bundles}", args.join(", "), printer.group(list)?);
        Ok((text, Some(ret.clone()).filter(|ret| !matches!(ret.shape, Shape::Void))))
    }

    pub fn bundle(&mut self) -> Result<String> {
        const METADATA: u64 = 1 << 31;
        let tag = syntax::quoted(entry(&self.printer.module.bundle_tags, self.number()?, "a bundle has no tag")?);
        let mut inputs = Vec::new();
        while let Some((&first, rest)) = self.rest.split_first() {
            if first == METADATA {
                self.rest = rest;
                inputs.push(format!("metadata {}", self.printer.metadata(self.id()?)?));
            } else {
                inputs.push(self.typed()?.0);
            }
        }
        Ok(format!("{}({})", self.printer.counted(tag)?, inputs.join(", ")))
    }

    /// The file has `[location, variable, expression, value, ...]`, and the text the value first and the location last.
    pub fn debug_record(&mut self) -> Result<String> {
        const PLAIN_VALUE: u64 = 64;
        let kinds = "value declare assign value label declare_value";
        let kind = word(kinds, self.code - code::FIRST_DEBUG_RECORD, "debug record")?;
        let mut parts = Vec::new();
        while !self.rest.is_empty() {
            parts.push(match parts.len() {
                3 if self.code == PLAIN_VALUE => self.typed()?.0,
                _ => self.printer.metadata(self.number()?)?,
            });
        }
        let order: &[usize] = if kind == "label" { &[1, 0] } else { &[3, 1, 2, 4, 6, 5, 0] };
        let ordered: Vec<&str> = order.iter().filter_map(|&index| Some(parts.get(index)?.as_str())).collect();
        Ok(format!("#dbg_{kind}({})", ordered.join(", ")))
    }
}

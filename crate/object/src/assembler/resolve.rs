//! Once all labels are known: fills in values, and makes relocations for those that remain open.

use super::symbols::Value;
use super::{Assembler, data, fail};
use crate::descriptor::Descriptor;
use crate::elf::{Place, Relocation, SymbolKind, flag, relocation};
use crate::kernel_code::KernelCode;
use gfxc_isa::{Expression, Features, Parsed};
use std::ops::Range;

/// A place whose bytes wait for the end of the text.
pub(super) struct Pending {
    pub usage: Use,
    pub section: usize,
    pub offset: u64,
    pub value: Expression,
    pub span: Range<usize>,
}

pub(super) enum Use {
    Data { width: usize },
    Literal { width: usize },
    Branch { index: usize },
    Descriptor(Vec<Setting>),
    KernelCode(Vec<Setting>),
}

pub(super) struct Setting {
    pub name: String,
    pub value: Expression,
    pub span: Range<usize>,
}

impl Assembler<'_> {
    /// Returns the index of each branch that has the distance that gfx10.1 cannot take.
    pub(super) fn resolve(&mut self) -> Parsed<Vec<usize>> {
        let mut unlucky = Vec::new();
        let mut section_symbols = vec![None; self.object.sections.len()];
        for pending in std::mem::take(&mut self.pending) {
            let value = self.evaluate(&pending.value, &pending.span)?;
            let width = if let Use::Data { width } | Use::Literal { width } = pending.usage { width } else { 4 };
            let bytes = match (&pending.usage, value.number(), self.branch_distance(&pending, value)) {
                (Use::Descriptor(settings), ..) => self.descriptor_bytes(settings, &pending.span)?,
                (Use::KernelCode(settings), ..) => self.kernel_code_bytes(settings)?,
                (Use::Branch { index }, _, Some(distance)) => {
                    let is_unlucky = distance == 0x3f && self.object.target.has(Features::OFFSET_3F_BUG);
                    unlucky.extend(Some(*index).filter(|index| is_unlucky && !self.padded.contains(index)));
                    let distance = i16::try_from(distance)
                        .or_else(|_| fail(pending.span.clone(), "the branch cannot reach this far"))?;
                    distance.to_le_bytes().to_vec()
                }
                (Use::Branch { .. }, Some(_), _) => {
                    return fail(pending.span, "a branch needs a label, or a number that is known before it");
                }
                (_, Some(number), _) if data::fits(number, width) => number.to_le_bytes()[..width].to_vec(),
                (_, Some(_), _) => return fail(pending.span, format!("the value does not fit in {} bits", 8 * width)),
                _ => {
                    self.relocate(&pending, value, width, &mut section_symbols)
                        .or_else(|reason| fail(pending.span.clone(), reason))?;
                    Vec::new()
                }
            };
            let section = &mut self.object.sections[pending.section];
            let place =
                section.bytes.get_mut(pending.offset as usize..).and_then(|rest| rest.get_mut(..bytes.len().max(1)));
            let Some(place) = place else { return fail(pending.span, "this section can hold only zeros") };
            place[..bytes.len()].copy_from_slice(&bytes);
        }
        Ok(unlucky)
    }

    pub(super) fn evaluate(&mut self, expression: &Expression, span: &Range<usize>) -> Parsed<Value> {
        self.symbols.evaluate(expression).or_else(|reason| fail(span.clone(), reason))
    }

    pub(super) fn evaluate_number(&mut self, expression: &Expression, span: &Range<usize>) -> Parsed<i64> {
        let number = self.evaluate(expression, span)?.number();
        number.map_or_else(|| fail(span.clone(), "this uses a symbol that is not defined as a number"), Ok)
    }

    /// In dwords from the next instruction, if the target is a local label of the same section.
    fn branch_distance(&self, pending: &Pending, value: Value) -> Option<i64> {
        let label = &self.symbols[value.plus.filter(|_| value.minus.is_none())?.0];
        let bytes = (label.symbol.value as i64 - pending.offset as i64 - 4).wrapping_add(value.offset);
        (label.is_local() && label.symbol.place == Place::Section(pending.section)).then_some(bytes / 4)
    }

    fn descriptor_bytes(&mut self, settings: &[Setting], span: &Range<usize>) -> Parsed<Vec<u8>> {
        let mut given = Vec::new();
        for setting in settings {
            given.push((setting.name.as_str(), self.evaluate_number(&setting.value, &setting.span)?));
        }
        match Descriptor::from_directives(&given, &self.object.target) {
            Ok(descriptor) => Ok(descriptor.bytes.to_vec()),
            Err((index, reason)) => fail(index.map_or(span, |index| &settings[index].span).clone(), reason),
        }
    }

    fn kernel_code_bytes(&mut self, settings: &[Setting]) -> Parsed<Vec<u8>> {
        let mut code = KernelCode::new(&self.object.target);
        for Setting { name, value, span } in settings {
            if code.set(name, self.evaluate_number(value, span)? as u64).is_none() {
                return fail(span.clone(), format!("amd_kernel_code_t has no field `{name}`"));
            }
        }
        Ok(code.0.to_vec())
    }

    fn relocate(
        &mut self,
        pending: &Pending,
        value: Value,
        width: usize,
        section_symbols: &mut [Option<u32>],
    ) -> Result<(), String> {
        const INEXPRESSIBLE: &str = "no relocation can express this";
        let (mut id, reloc) = value.plus.ok_or(INEXPRESSIBLE)?;
        let (entry, mut addend) = (&self.symbols[id], value.offset);
        if entry.is_temporary() && entry.symbol.place == Place::Undefined {
            return Err(format!("the label `{}` is not defined", entry.symbol.name));
        }
        if let Some(from) = value.minus.map(|minus| &self.symbols[minus].symbol) {
            (from.place == Place::Section(pending.section)).then_some(()).ok_or(INEXPRESSIBLE)?;
            addend = addend.wrapping_add(pending.offset as i64 - from.value as i64);
        }
        let kind = match (relocation::NAMED.iter().find(|row| row.0 == reloc), &pending.usage, width, value.minus) {
            (_, Use::Branch { .. }, _, None) => relocation::REL16,
            (Some(&(_, kind)), ..) if relocation::width(kind) == width => kind,
            // The high dword of such a literal stays zero.
            (Some(&(_, kind)), Use::Literal { .. }, 8, _) => kind,
            (None, _, 4, None) if entry.symbol.name.starts_with("SCRATCH_RSRC_DWORD") => relocation::ABS32_LO,
            (None, Use::Literal { .. }, 4, _) | (None, _, 4, Some(_)) => relocation::REL32,
            (None, Use::Literal { .. }, 8, _) | (None, _, 8, Some(_)) => relocation::REL64,
            (None, _, 4, None) => relocation::ABS32,
            (None, _, 8, None) => relocation::ABS64,
            _ => return Err(INEXPRESSIBLE.into()),
        };

        // A local label is reached through its section, unless a linker may move it within that section.
        if let (Place::Section(section), true) = (entry.symbol.place, entry.is_local() && !relocation::uses_got(kind))
            && (self.object.sections[section].flags & flag::MERGE == 0 || addend == 0)
        {
            addend = addend.wrapping_add(entry.symbol.value as i64);
            id = *section_symbols[section].get_or_insert_with(|| self.symbols.add(""));
            (self.symbols[id].symbol.place, self.symbols[id].symbol.kind) =
                (Place::Section(section), SymbolKind::Section);
        }
        self.symbols[id].is_needed = true;
        let relocation = Relocation { offset: pending.offset, kind, symbol: Some(id as usize), addend };
        self.object.sections[pending.section].relocations.push(relocation);
        Ok(())
    }
}

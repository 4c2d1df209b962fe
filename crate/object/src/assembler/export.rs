//! Builds the object's symbol table from the symbols of the text that matter outside it.

use super::{Assembler, Assembly, fail};
use crate::elf::{Binding, Place, SymbolKind};
use gfxc_isa::{Parsed, Reloc};

impl Assembler<'_> {
    /// Gives a symbol its size, and one from `.set` its place. False if the object has no use for it.
    fn settle(&mut self, id: u32) -> Parsed<bool> {
        let entry = &self.symbols[id];
        let is_used = entry.is_needed
            || entry.has_binding
            || !matches!(entry.symbol.place, Place::Undefined | Place::Lds)
            || entry.definition.is_some();
        let is_declared = entry.symbol.visibility != Default::default()
            || entry.symbol.kind != SymbolKind::None && entry.symbol.place != Place::Lds;
        if !(is_used || is_declared) || !entry.is_needed && (entry.is_temporary() || entry.is_replaced) {
            return Ok(false);
        }
        let (span, size) = (entry.span.clone(), entry.size.clone());
        if let Some(definition) = entry.definition.clone() {
            let value = self.evaluate(&definition, &span)?;
            let base = value.plus.filter(|plus| plus.1 == Reloc::Plain).map(|plus| &self.symbols[plus.0]);
            let (base, base_size) = base.map(|base| (base.symbol.clone(), base.size.clone())).unwrap_or_default();
            if value.number().is_none() && (value.minus.is_some() || !matches!(base.place, Place::Section(_))) {
                // Its uses have taken on its meaning; only others could miss it.
                return if self.symbols[id].has_binding {
                    fail(span, "an exported alias needs a label to stand for")
                } else {
                    Ok(false)
                };
            }
            let base_size = base_size.map_or(Ok(0), |size| self.evaluate_number(&size, &span))?;
            let symbol = &mut self.symbols[id].symbol;
            symbol.place = if value.number().is_some() { Place::Absolute } else { base.place };
            (symbol.value, symbol.size) = (base.value.wrapping_add_signed(value.offset), base_size as u64);
            symbol.kind = if symbol.kind == SymbolKind::None { base.kind } else { symbol.kind };
        }
        if let Some(size) = size {
            self.symbols[id].symbol.size = self.evaluate_number(&size, &span)? as u64;
        }
        Ok(true)
    }

    pub(super) fn into_assembly(mut self) -> Parsed<Assembly> {
        let signatures: rustc_hash::FxHashSet<usize> =
            self.object.sections.iter().filter_map(|section| section.group).collect();
        let mut indices = Vec::new();
        for id in 0..self.symbols.entries.len() {
            let is_kept = self.settle(id as u32)?;
            indices.push(is_kept.then_some(self.object.symbols.len()));
            if is_kept {
                let entry = &self.symbols.entries[id];
                let is_external =
                    entry.symbol.place == Place::Undefined && !entry.has_binding && !signatures.contains(&id);
                let binding = if is_external { Binding::Global } else { entry.symbol.binding };
                self.object.symbols.push(crate::elf::Symbol { binding, ..entry.symbol.clone() });
            }
        }
        for section in &mut self.object.sections {
            section.group = section.group.and_then(|id| indices[id]);
            section
                .relocations
                .iter_mut()
                .for_each(|relocation| relocation.symbol = relocation.symbol.and_then(|id| indices[id]));
        }
        Ok(Assembly {
            object: self.object,
            lines: self.listing,
            labels: self.labels,
            expanded: self.lines.into_transcript(),
        })
    }
}

//! Directives for sections and symbols.

use super::{Assembler, fail};
use crate::elf::{
    Binding, MAX_ALIGNMENT, MAX_SECTION_BYTES, Place, Section, SectionType, SymbolKind, Visibility, flag, is_in_family,
    kind,
};
use gfxc_isa::{Cursor, Parsed, Symbols};
use std::ops::Range;

/// Names that give a section its type and flags, alone or before a dot.
const USUAL_SECTIONS: [(&str, SectionType, u64); 7] = [
    (".text", kind::PROGBITS, flag::ALLOC | flag::EXECUTE),
    (".rodata", kind::PROGBITS, flag::ALLOC),
    (".data", kind::PROGBITS, flag::ALLOC | flag::WRITE),
    (".bss", kind::NOBITS, flag::ALLOC | flag::WRITE),
    (".init_array", kind::INIT_ARRAY, flag::ALLOC | flag::WRITE),
    (".fini_array", kind::FINI_ARRAY, flag::ALLOC | flag::WRITE),
    (".note", kind::NOTE, 0),
];

/// Debug information, and hints that change nothing in the object.
const IGNORED: [&str; 8] = [".file", ".loc", ".cfi_", ".addrsig", ".lto_discard", ".pseudoprobe", ".print", ".warning"];

pub(super) fn usual_section(name: &str) -> Section {
    let (_, kind, flags) =
        USUAL_SECTIONS.into_iter().find(|row| is_in_family(name, row.0)).unwrap_or(("", kind::PROGBITS, 0));
    Section::new(name, kind, flags, 1)
}

impl Assembler<'_> {
    pub(super) fn directive(&mut self, name: &str, span: Range<usize>, cursor: &mut Cursor) -> Parsed<()> {
        match name {
            ".text" | ".data" | ".bss" | ".rodata" => self.switch_to(usual_section(name)),
            ".section" | ".pushsection" => {
                self.section_stack.extend((name == ".pushsection").then_some(self.section));
                let section = self.section_header(cursor)?;
                self.switch_to(section);
            }
            ".popsection" => {
                self.section = self.section_stack.pop().map_or_else(|| fail(span, "no section was pushed"), Ok)?
            }
            ".previous" => std::mem::swap(&mut self.section, &mut self.previous_section),
            ".globl" | ".global" | ".weak" | ".local" | ".hidden" | ".protected" | ".internal" => {
                self.attribute(name, cursor)?
            }
            ".type" => self.symbol_kind(cursor)?,
            ".size" => {
                let id = self.symbol(cursor)?;
                cursor.expect(",")?;
                (self.symbols[id].size, self.symbols[id].span) =
                    (Some(self.expression(cursor)?), self.lines.absolute(span));
            }
            ".set" | ".equ" | ".equiv" => {
                let symbol = cursor.name()?;
                cursor.expect(",")?;
                self.assign(&symbol, span, cursor)?;
            }
            ".comm" | ".lcomm" | ".amdgpu_lds" => self.reserve(name, cursor)?,
            ".no_dead_strip" => {
                let id = self.symbol(cursor)?;
                self.symbols[id].is_needed = true;
            }
            ".ident" => {
                let comments = Section {
                    flags: flag::MERGE | flag::STRINGS,
                    entry_size: 1,
                    bytes: vec![0],
                    ..usual_section(".comment")
                };
                let index = self.section_index(comments);
                self.object.sections[index].bytes.extend(cursor.string()?.into_iter().chain([0]));
            }
            _ if IGNORED.iter().any(|prefix| name.starts_with(prefix)) => _ = cursor.advance(cursor.rest().len()),
            ".error" | ".err" => return fail(span, format!("the text asks for an error: {}", cursor.rest())),
            ".include" | ".incbin" => return fail(span, "gfxc reads one file only; put the other's contents here"),
            _ if name.starts_with(".amd") => self.amdgpu_directive(name, span, cursor)?,
            _ => self.data_directive(name, span, cursor)?,
        }
        Ok(())
    }

    pub(super) fn symbol(&mut self, cursor: &mut Cursor) -> Parsed<u32> {
        Ok(self.symbols.id(&cursor.name()?))
    }

    pub(super) fn assign(&mut self, name: &str, span: Range<usize>, cursor: &mut Cursor) -> Parsed<()> {
        let value = self.expression(cursor)?;
        let whole = self.lines.absolute(cursor.since(span.start));
        self.symbols.assign(name, value, whole).or_else(|reason| fail(span, format!("`{name}` {reason}")))
    }

    fn switch_to(&mut self, section: Section) {
        let index = self.section_index(section);
        self.previous_section = std::mem::replace(&mut self.section, index);
    }

    /// `name, "flags", @type, entry size, group, comdat`; all but the name may be left out.
    fn section_header(&mut self, cursor: &mut Cursor) -> Parsed<Section> {
        let name = match cursor.rest().find([',', ' ', '\t']).unwrap_or(cursor.rest().len()) {
            length if length > 0 && !cursor.rest().starts_with('"') => cursor.advance(length).into(),
            _ => cursor.name()?,
        };
        let mut section = usual_section(&name);
        if cursor.eat(",") {
            let before = *cursor;
            for letter in cursor.string()? {
                let known = flag::LETTERS.iter().find(|row| row.0 == char::from(letter));
                section.flags |=
                    known.map_or_else(|| before.expected("section flags, such as \"ax\""), |row| Ok(row.1))?;
            }
        }
        if cursor.eat(",") {
            _ = cursor.eat("@") || cursor.eat("%");
            let known = kind::NAMES.iter().find(|row| cursor.eat_word(row.0));
            section.kind =
                known.map_or_else(|| cursor.expected("a section type, such as `@progbits`"), |row| Ok(row.1))?;
        }
        if section.flags & flag::MERGE != 0 {
            cursor.expect(",")?;
            section.entry_size = self.number(cursor, MAX_SECTION_BYTES)?;
        }
        if section.flags & flag::GROUP != 0 {
            cursor.expect(",")?;
            let signature = self.symbol(cursor)?;
            self.symbols[signature].is_needed = true;
            section.group = Some(signature as usize);
            _ = cursor.eat(",") && cursor.eat_word("comdat");
        }
        // Sections that `unique` tells apart may as well be one.
        if cursor.eat(",") && cursor.eat_word("unique") && cursor.eat(",") {
            self.number(cursor, u64::MAX)?;
        }
        Ok(section)
    }

    fn attribute(&mut self, directive: &str, cursor: &mut Cursor) -> Parsed<()> {
        loop {
            let id = self.symbol(cursor)?;
            let entry = &mut self.symbols[id];
            match directive {
                ".hidden" => entry.symbol.visibility = Visibility::Hidden,
                ".protected" => entry.symbol.visibility = Visibility::Protected,
                ".internal" => entry.symbol.visibility = Visibility::Internal,
                ".weak" => entry.set_binding(Binding::Weak),
                ".local" => entry.set_binding(Binding::Local),
                _ => entry.set_binding(Binding::Global),
            }
            if !cursor.eat(",") {
                return Ok(());
            }
        }
    }

    fn symbol_kind(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let id = self.symbol(cursor)?;
        cursor.eat(",");
        _ = cursor.eat("@") || cursor.eat("%");
        let kinds = [("function", SymbolKind::Function), ("object", SymbolKind::Object), ("notype", SymbolKind::None)];
        let Some((_, kind)) = kinds.into_iter().find(|row| cursor.eat_word(row.0)) else {
            return cursor.expected("`@function` or `@object`");
        };
        self.symbols[id].symbol.kind = kind;
        Ok(())
    }

    /// `name, size, alignment`: room in LDS, or zeros in memory, whose alignment is given as an exponent.
    fn reserve(&mut self, directive: &str, cursor: &mut Cursor) -> Parsed<()> {
        let start = cursor.position();
        let name = cursor.name()?;
        let id =
            self.symbols.undefined(&name).or_else(|reason| fail(cursor.since(start), format!("`{name}` {reason}")))?;
        cursor.expect(",")?;
        let is_lds = directive == ".amdgpu_lds";
        let size =
            self.number(cursor, if is_lds { self.object.target.max_lds_bytes().into() } else { MAX_SECTION_BYTES })?;
        let alignment = match (cursor.eat(","), is_lds) {
            (true, true) => self.number(cursor, MAX_ALIGNMENT)?,
            (true, false) => 1 << self.number(cursor, MAX_ALIGNMENT.ilog2().into())?,
            (false, _) => 1 + 3 * u64::from(is_lds),
        };
        if !alignment.is_power_of_two() {
            return fail(cursor.since(start), "the alignment must be a power of two");
        }
        let entry = &mut self.symbols[id];
        if !entry.has_binding && directive != ".lcomm" {
            entry.symbol.binding = Binding::Global;
        }
        let symbol = &mut entry.symbol;
        (symbol.kind, symbol.size) = (SymbolKind::Object, size);
        (symbol.place, symbol.value) = (if is_lds { Place::Lds } else { Place::Common }, alignment);
        if !is_lds && symbol.binding == Binding::Local {
            let index = self.section_index(usual_section(".bss"));
            let (bss, symbol) = (&mut self.object.sections[index], &mut self.symbols[id].symbol);
            if bss.kind != kind::NOBITS {
                return fail(cursor.since(start), format!("`{name}` needs a `.bss` of type `@nobits`"));
            }
            (symbol.place, symbol.value) = (Place::Section(index), bss.zero_bytes.next_multiple_of(alignment));
            (bss.alignment, bss.zero_bytes) = (bss.alignment.max(alignment), symbol.value + size);
        }
        Ok(())
    }
}

//! The order and addresses of sections, and the segments that cover them.

use crate::elf::write::{Entry, HEADER_BYTES, PAGE, SEGMENT_HEADER_BYTES, file_offsets};
use crate::elf::{Object, Place, Section, Symbol, flag, kind};
use object::elf::{self, ProgramFlags, ProgramType};
use object::write::elf::ProgramHeader;
use std::ops::Range;

/// Sections of one class share a segment. Classes are in the order of the file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    ReadOnly,
    Code,
    /// Written by the loader, then read-only.
    Relocated,
    Writable,
    NotLoaded,
}

const PADDING: &str = ".relro_padding";

const R: ProgramFlags = elf::PF_R;
const RW: ProgramFlags = ProgramFlags(elf::PF_R.0 | elf::PF_W.0);
const RX: ProgramFlags = ProgramFlags(elf::PF_R.0 | elf::PF_X.0);

fn class(section: &Section) -> Class {
    match section.name.as_str() {
        _ if !section.is_loaded() => Class::NotLoaded,
        _ if section.is_code() => Class::Code,
        _ if !section.is_writable() => Class::ReadOnly,
        ".data.rel.ro" | ".init_array" | ".fini_array" | ".dynamic" | ".got" | PADDING => Class::Relocated,
        _ => Class::Writable,
    }
}

/// Takes the object's sections, in their final order, and its symbols.
pub(super) fn arrange(object: &mut Object) -> (Vec<Entry>, Vec<Symbol>) {
    let padding = Section::new(PADDING, kind::NOBITS, flag::ALLOC | flag::WRITE, 1);
    let mut sections: Vec<(usize, Section)> = object.sections.drain(..).chain([padding]).enumerate().collect();
    sections.sort_by_key(|(_, section)| {
        let within = match section.kind {
            kind::NOTE => 0,
            kind::DYNSYM | kind::GNU_HASH | kind::HASH | kind::STRTAB | kind::RELA => 1,
            kind::DYNAMIC => 3,
            kind::NOBITS => 5,
            _ if section.name == ".got" => 4,
            _ => 2,
        };
        (class(section), within)
    });
    let mut places = vec![0; sections.len()];
    sections.iter().enumerate().for_each(|(new, &(old, _))| places[old] = new);
    let mut symbols = std::mem::take(&mut object.symbols);
    for symbol in &mut symbols {
        if let Place::Section(section) = &mut symbol.place {
            *section = places[*section];
        }
    }
    (sections.into_iter().map(|(_, section)| section.into()).collect(), symbols)
}

/// Each segment's type, flags and sections.
fn segments(entries: &[Entry]) -> Vec<(ProgramType, ProgramFlags, Range<usize>)> {
    let run = |belongs: &dyn Fn(&Section) -> bool| {
        let first = entries.iter().position(|entry| belongs(&entry.section))?;
        Some(first..first + entries[first..].iter().take_while(|entry| belongs(&entry.section)).count())
    };
    let of_class = |wanted: Class| run(&|section| class(section) == wanted);
    let all = [
        (elf::PT_PHDR, R, Some(0..0)),
        (elf::PT_LOAD, R, of_class(Class::ReadOnly)),
        (elf::PT_LOAD, RX, of_class(Class::Code)),
        (elf::PT_LOAD, RW, of_class(Class::Relocated)),
        (elf::PT_LOAD, RW, of_class(Class::Writable)),
        (elf::PT_DYNAMIC, RW, run(&|section| section.kind == kind::DYNAMIC)),
        (elf::PT_GNU_RELRO, R, of_class(Class::Relocated)),
        (elf::PT_GNU_STACK, RW, Some(0..0)),
        (elf::PT_NOTE, R, run(&|section| section.kind == kind::NOTE && section.is_loaded())),
    ];
    all.into_iter().filter_map(|(kind, flags, run)| Some((kind, flags, run?))).collect()
}

/// Gives each loaded section its address, and returns the segment headers.
pub(super) fn assign_addresses(entries: &mut [Entry]) -> Vec<ProgramHeader> {
    let mut segments = segments(entries);
    let table_bytes = SEGMENT_HEADER_BYTES * segments.len() as u64;
    let (mut at, mut previous) = (HEADER_BYTES + table_bytes, Class::ReadOnly);
    for Entry { section, .. } in entries.iter_mut().filter(|entry| entry.section.is_loaded()) {
        // A segment starts on a new page, at the same offset in it, so that the file needs no padding.
        if class(section) != previous {
            previous = class(section);
            at = at.next_multiple_of(PAGE) + at % PAGE;
        }
        section.address = at.next_multiple_of(section.alignment);
        if section.name == PADDING {
            section.zero_bytes = at.next_multiple_of(PAGE) - at;
        } else {
            at = section.address + section.size();
        }
    }

    // lld also leaves room for the header of an empty segment, and then drops it.
    segments.retain(|(kind, _, run)| {
        *kind != elf::PT_LOAD || entries[run.clone()].iter().any(|entry| entry.section.size() > 0)
    });
    let offsets = file_offsets(entries, HEADER_BYTES + table_bytes, true);
    let mut headers = Vec::new();
    for (kind, flags, run) in segments {
        let sections = || entries[run.clone()].iter().map(|entry| &entry.section);
        let (offset, address) = match kind {
            elf::PT_PHDR => (HEADER_BYTES, HEADER_BYTES),
            // The first segment also maps the headers.
            _ if run.start == 0 && kind != elf::PT_NOTE => (0, 0),
            _ => (offsets[run.start], entries[run.start].section.address),
        };
        let size = |last: Option<&Section>| {
            last.map_or(if kind == elf::PT_PHDR { table_bytes } else { 0 }, |last| last.address + last.size() - address)
        };
        let (in_file, in_memory) =
            (size(sections().rfind(|section| section.kind != kind::NOBITS)), size(sections().next_back()));
        let alignment = match kind {
            elf::PT_LOAD => PAGE,
            elf::PT_PHDR | elf::PT_DYNAMIC => 8,
            elf::PT_NOTE => 4,
            _ => u64::from(kind == elf::PT_GNU_RELRO),
        };
        headers.push(ProgramHeader {
            p_type: kind,
            p_flags: flags,
            p_offset: offset,
            p_vaddr: address,
            p_paddr: address,
            p_filesz: in_file,
            p_memsz: in_memory,
            p_align: alignment,
        });
    }
    headers
}

//! [`Object`] to bytes, and the pieces that the linker shares.

use super::*;

pub const HEADER_BYTES: u64 = 64;
pub const SEGMENT_HEADER_BYTES: u64 = 56;
pub const PAGE: u64 = 0x1000;

/// Appends little-endian numbers, each with its size.
pub fn put(out: &mut Vec<u8>, numbers: &[(u64, usize)]) {
    numbers.iter().for_each(|&(value, size)| out.extend(&value.to_le_bytes()[..size]));
}

/// Adds a name to a string table, and gives its offset.
pub fn add_string(table: &mut Vec<u8>, name: &str) -> u64 {
    if name.is_empty() {
        return 0;
    }
    table.extend(name.bytes().chain([0]));
    (table.len() - name.len() - 1) as u64
}

/// A section as the file has it. Its index is one more than its place in the list.
pub struct Entry {
    pub section: Section,
    pub link: usize,
    pub info: usize,
}

impl Entry {
    pub fn table(name: &str, kind: u32, alignment: u64, entry_size: u64, bytes: Vec<u8>) -> Entry {
        Section { entry_size, bytes, ..Section::new(name, kind, 0, alignment) }.into()
    }
}

impl From<Section> for Entry {
    fn from(section: Section) -> Entry {
        Entry { section, link: 0, info: 0 }
    }
}

fn short_index(index: u64) -> u64 {
    if index < FIRST_RESERVED_INDEX { index } else { INDEX_EXTENDED.into() }
}

/// Appends a symbol whose `Place::Section` is a place in `entries`.
pub fn put_symbol(out: &mut Vec<u8>, symbol: &Symbol, name: u64, entries: &[Entry]) {
    let (index, base) = match symbol.place {
        Place::Undefined => (0, 0),
        Place::Absolute => (INDEX_ABSOLUTE.into(), 0),
        Place::Common => (INDEX_COMMON.into(), 0),
        Place::Lds => (INDEX_LDS.into(), 0),
        Place::Section(section) => (short_index(section as u64 + 1), entries[section].section.address),
    };
    let info = (symbol.binding as u64) << 4 | symbol.kind as u64;
    put(
        out,
        &[
            (name, 4),
            (info, 1),
            (symbol.visibility as u64, 1),
            (index, 2),
            (base.wrapping_add(symbol.value), 8),
            (symbol.size, 8),
        ],
    );
}

pub fn put_relocation(out: &mut Vec<u8>, at: u64, kind: u32, symbol_index: usize, addend: i64) {
    put(out, &[(at, 8), (kind.into(), 4), (symbol_index as u64, 4), (addend as u64, 8)]);
}

/// Appends `.symtab` and `.strtab`, and gives each symbol's index there. Locals go first.
pub fn add_symbol_table(entries: &mut Vec<Entry>, symbols: &[Symbol]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..symbols.len()).collect();
    order.sort_by_key(|&index| symbols[index].binding != Binding::Local);
    let (mut table, mut names, mut indices) = (vec![0; 24], vec![0], vec![0; symbols.len()]);
    for (place, &index) in order.iter().enumerate() {
        indices[index] = place + 1;
        put_symbol(&mut table, &symbols[index], add_string(&mut names, &symbols[index].name), entries);
    }
    let first_global = 1 + symbols.iter().filter(|symbol| symbol.binding == Binding::Local).count();
    entries.push(Entry {
        link: entries.len() + 2,
        info: first_global,
        ..Entry::table(".symtab", kind::SYMTAB, 8, 24, table)
    });
    let link = entries.len();
    entries.push(Entry::table(".strtab", kind::STRTAB, 1, 0, names));
    if link as u64 > FIRST_RESERVED_INDEX {
        let mut wide = vec![0; 4];
        for &index in &order {
            let section = if let Place::Section(section) = symbols[index].place { section as u64 + 1 } else { 0 };
            put(&mut wide, &[(if section < FIRST_RESERVED_INDEX { 0 } else { section }, 4)]);
        }
        entries.push(Entry { link, ..Entry::table(".symtab_shndx", kind::SYMTAB_SHNDX, 4, 4, wide) });
    }
    indices
}

/// Where each section lies in the file, given where the first may start. A loaded one keeps its offset in its page.
pub fn file_offsets(entries: &[Entry], mut at: u64, is_linked: bool) -> Vec<u64> {
    let place = |Entry { section, .. }: &Entry| {
        let is_mapped = is_linked && section.is_loaded();
        let start = if is_mapped {
            at + section.address.wrapping_sub(at) % PAGE
        } else {
            at.next_multiple_of(section.alignment.min(PAGE))
        };
        at = if section.kind == kind::NOBITS { at } else { start + section.bytes.len() as u64 };
        start
    };
    entries.iter().map(place).collect()
}

/// The header of section 0. It holds the count of sections, and the index of the last, if 16 bits cannot.
fn null_header(last: u64) -> Vec<u8> {
    let if_wide = |number: u64| if number < FIRST_RESERVED_INDEX { 0 } else { number };
    let mut header = vec![0; 32];
    put(&mut header, &[(if_wide(last + 1), 8), (if_wide(last), 4)]);
    header.resize(64, 0);
    header
}

impl Object {
    /// The bytes of a relocatable object. [`crate::link`] makes those of a linked one.
    pub fn to_bytes(&self) -> Vec<u8> {
        // A group's header must come before its members'.
        let mut groups: Vec<usize> = self.sections.iter().filter_map(|section| section.group).collect();
        groups.sort_unstable();
        groups.dedup();
        let mut entries: Vec<Entry> =
            groups.iter().map(|_| Entry::table(".group", kind::GROUP, 4, 4, vec![1, 0, 0, 0])).collect();
        entries.extend(self.sections.iter().cloned().map(Entry::from));
        let moved = |symbol: &Symbol| match symbol.place {
            Place::Section(section) => Symbol { place: Place::Section(groups.len() + section), ..symbol.clone() },
            _ => symbol.clone(),
        };
        let symbol_table = entries.len() + 1;
        let indices = add_symbol_table(&mut entries, &self.symbols.iter().map(moved).collect::<Vec<_>>());

        for (section, index) in self.sections.iter().zip(groups.len() + 1..) {
            let mut members = vec![(index as u64, 4)];
            if !section.relocations.is_empty() {
                let mut entry = self.relocation_table(&mut entries[index - 1].section, &indices);
                (entry.link, entry.info) = (symbol_table, index);
                entries.push(entry);
                members.push((entries.len() as u64, 4));
            }
            if let Some(group) = section.group.and_then(|signature| groups.binary_search(&signature).ok()) {
                (entries[group].link, entries[group].info) = (symbol_table, indices[groups[group]]);
                put(&mut entries[group].section.bytes, &members);
            }
        }
        self.write_file(entries, &[])
    }

    /// Outside HSA the table has no addends: they are written into `section` itself.
    fn relocation_table(&self, section: &mut Section, symbol_indices: &[usize]) -> Entry {
        let mut table = Vec::new();
        for &Relocation { offset, kind, symbol, addend } in &section.relocations {
            put_relocation(&mut table, offset, kind, symbol.map_or(0, |symbol| symbol_indices[symbol]), addend);
            if self.os != Os::Hsa {
                let addend = table.split_off(table.len() - 8);
                let width = if kind == relocation::REL16 { 0 } else { relocation::width(kind) };
                let place = section.bytes.iter_mut().skip(offset as usize).take(width);
                place.zip(addend).for_each(|(byte, value)| *byte = value);
            }
        }
        let (prefix, kind, size) = if self.os == Os::Hsa { (".rela", kind::RELA, 24) } else { (".rel", kind::REL, 16) };
        let mut entry = Entry::table(&format!("{prefix}{}", section.name), kind, 8, size, table);
        entry.section.flags = flag::INFO_LINK | section.flags & flag::GROUP;
        entry
    }

    /// The whole file. With segment headers it is a linked one.
    pub(crate) fn write_file(&self, mut entries: Vec<Entry>, segment_headers: &[u8]) -> Vec<u8> {
        let is_linked = !segment_headers.is_empty();
        let mut names = vec![0];
        let all_names = entries.iter().map(|entry| entry.section.name.as_str()).chain([".shstrtab"]);
        let name_offsets: Vec<u64> = all_names.map(|name| add_string(&mut names, name)).collect();
        entries.push(Entry::table(".shstrtab", kind::STRTAB, 1, 0, names));

        let mut out = vec![0; HEADER_BYTES as usize];
        out.extend(segment_headers);
        let mut headers = null_header(entries.len() as u64);
        for ((entry, offset), name) in
            entries.iter().zip(file_offsets(&entries, out.len() as u64, is_linked)).zip(name_offsets)
        {
            let section = &entry.section;
            if section.kind != kind::NOBITS {
                out.resize(offset as usize, 0);
                out.extend(&section.bytes);
            }
            put(
                &mut headers,
                &[(name, 4), (section.kind.into(), 4), (section.flags, 8), (section.address, 8), (offset, 8)],
            );
            put(&mut headers, &[(section.size(), 8), (entry.link as u64, 4), (entry.info as u64, 4)]);
            put(&mut headers, &[(section.alignment, 8), (section.entry_size, 8)]);
        }
        out.resize(out.len().next_multiple_of(8), 0);
        let header = self.file_header(
            segment_headers.len() as u64 / SEGMENT_HEADER_BYTES,
            out.len() as u64,
            entries.len() as u64,
        );
        out[..header.len()].copy_from_slice(&header);
        out.extend(headers);
        out
    }

    fn file_header(&self, segments: u64, section_table: u64, sections: u64) -> Vec<u8> {
        let Target { processor, xnack, sramecc, .. } = self.target;
        let (abi_version, modes) = match self.os {
            Os::Hsa => {
                let generic_version = u64::from(processor.is_generic() && self.code_object_version >= 6);
                (self.code_object_version - 2, xnack as u64 | (sramecc as u64) << 2 | generic_version << 16)
            }
            _ => (0, u64::from(xnack.may_be_on()) | u64::from(sramecc.may_be_on()) << 1),
        };
        let os_abi = OS_ABIS.iter().find(|row| row.0 == self.os).map_or(0, |row| row.1);
        let (file_type, segment_table, segment_size) =
            if segments > 0 { (3, HEADER_BYTES, SEGMENT_HEADER_BYTES) } else { (1, 0, 0) };

        let count = if sections + 1 < FIRST_RESERVED_INDEX { sections + 1 } else { 0 };
        let mut out = b"\x7fELF\x02\x01\x01".to_vec();
        put(
            &mut out,
            &[(os_abi.into(), 1), (abi_version.into(), 8), (file_type, 2), (MACHINE_AMDGPU.into(), 2), (1, 4), (0, 8)],
        );
        put(&mut out, &[(segment_table, 8), (section_table, 8), (u64::from(processor.elf_mach) | modes << 8, 4)]);
        put(
            &mut out,
            &[(HEADER_BYTES, 2), (segment_size, 2), (segments, 2), (64, 2), (count, 2), (short_index(sections), 2)],
        );
        out
    }
}

//! [`Object`] to bytes, and the pieces that the linker shares.

use object::elf;
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, ProgramHeader, Rel, SectionHeader, Sym};

use super::*;

pub const HEADER_BYTES: u64 = size_of::<Header>() as u64;
pub const SEGMENT_HEADER_BYTES: u64 = size_of::<elf::ProgramHeader64<LittleEndian>>() as u64;
pub const PAGE: u64 = 0x1000;

pub fn encoder() -> Encoder<LittleEndian> {
    Encoder::new(LittleEndian, true, elf::EM_AMDGPU)
}

/// Adds a name to a string table, and gives its offset.
pub fn add_string(table: &mut Vec<u8>, name: &str) -> u32 {
    if name.is_empty() {
        return 0;
    }
    table.extend(name.bytes().chain([0]));
    (table.len() - name.len() - 1) as u32
}

/// A section as the file has it. Its index is one more than its place in the list.
pub struct Entry {
    pub section: Section,
    pub link: usize,
    pub info: usize,
}

impl Entry {
    pub fn table(name: &str, kind: SectionType, alignment: u64, entry_size: u64, bytes: Vec<u8>) -> Entry {
        Section { entry_size, bytes, ..Section::new(name, kind, 0, alignment) }.into()
    }
}

impl From<Section> for Entry {
    fn from(section: Section) -> Entry {
        Entry { section, link: 0, info: 0 }
    }
}

/// Appends a symbol whose `Place::Section` is a place in `entries`. Gives that section's index if 16 bits cannot.
pub fn put_symbol(out: &mut Vec<u8>, symbol: &Symbol, name: u32, entries: &[Entry]) -> Option<u32> {
    let (section, st_shndx) = match symbol.place {
        Place::Undefined => (None, elf::SHN_UNDEF),
        Place::Absolute => (None, elf::SHN_ABS),
        Place::Common => (None, elf::SHN_COMMON),
        Place::Lds => (None, INDEX_LDS),
        Place::Section(section) => (Some(section), elf::SHN_UNDEF),
    };
    let raw = Sym {
        section: section.map(|section| section as u32 + 1),
        st_name: name,
        st_info: elf::SymbolInfo::new(elf::SymbolBind(symbol.binding as u8), elf::SymbolType(symbol.kind as u8)),
        st_other: elf::SymbolOther(symbol.visibility as u8),
        st_shndx,
        st_value: section.map_or(0, |section| entries[section].section.address).wrapping_add(symbol.value),
        st_size: symbol.size,
    };
    encoder().symbol(out, &raw)
}

pub fn put_relocation(out: &mut Vec<u8>, has_addend: bool, at: u64, kind: u32, symbol_index: usize, addend: i64) {
    let raw = Rel { r_offset: at, r_sym: symbol_index as u32, r_type: elf::RelocationType(kind), r_addend: addend };
    encoder().relocation(out, has_addend, &raw);
}

/// Appends `.symtab` and `.strtab`, and gives each symbol's index there. Locals go first.
pub fn add_symbol_table(entries: &mut Vec<Entry>, symbols: &[Symbol]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..symbols.len()).collect();
    order.sort_by_key(|&index| symbols[index].binding != Binding::Local);
    let (mut table, mut names, mut indices) = (vec![0; 24], vec![0], vec![0; symbols.len()]);
    let mut wide_indices = vec![0; 4];
    for (place, &index) in order.iter().enumerate() {
        indices[index] = place + 1;
        let wide = put_symbol(&mut table, &symbols[index], add_string(&mut names, &symbols[index].name), entries);
        wide_indices.extend(wide.unwrap_or(0).to_le_bytes());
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
        entries.push(Entry { link, ..Entry::table(".symtab_shndx", kind::SYMTAB_SHNDX, 4, 4, wide_indices) });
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
            let mut members = vec![index as u32];
            if !section.relocations.is_empty() {
                let mut entry = self.relocation_table(&mut entries[index - 1].section, &indices);
                (entry.link, entry.info) = (symbol_table, index);
                entries.push(entry);
                members.push(entries.len() as u32);
            }
            if let Some(group) = section.group.and_then(|signature| groups.binary_search(&signature).ok()) {
                (entries[group].link, entries[group].info) = (symbol_table, indices[groups[group]]);
                entries[group].section.bytes.extend(members.into_iter().flat_map(u32::to_le_bytes));
            }
        }
        self.write_file(entries, &[])
    }

    /// Outside HSA the table has no addends: they are written into `section` itself.
    fn relocation_table(&self, section: &mut Section, symbol_indices: &[usize]) -> Entry {
        let mut table = Vec::new();
        for &Relocation { offset, kind, symbol, addend } in &section.relocations {
            let symbol = symbol.map_or(0, |symbol| symbol_indices[symbol]);
            put_relocation(&mut table, self.os == Os::Hsa, offset, kind, symbol, addend);
            if self.os != Os::Hsa {
                let width = if kind == relocation::REL16 { 0 } else { relocation::width(kind) };
                let place = section.bytes.iter_mut().skip(offset as usize).take(width);
                place.zip(addend.to_le_bytes()).for_each(|(byte, value)| *byte = value);
            }
        }
        let (prefix, kind, size) = if self.os == Os::Hsa { (".rela", kind::RELA, 24) } else { (".rel", kind::REL, 16) };
        let mut entry = Entry::table(&format!("{prefix}{}", section.name), kind, 8, size, table);
        entry.section.flags = flag::INFO_LINK | section.flags & flag::GROUP;
        entry
    }

    /// The whole file. With segments it is a linked one.
    pub(crate) fn write_file(&self, mut entries: Vec<Entry>, segments: &[ProgramHeader]) -> Vec<u8> {
        let is_linked = !segments.is_empty();
        let mut names = vec![0];
        let all_names = entries.iter().map(|entry| entry.section.name.as_str()).chain([".shstrtab"]);
        let name_offsets: Vec<u32> = all_names.map(|name| add_string(&mut names, name)).collect();
        entries.push(Entry::table(".shstrtab", kind::STRTAB, 1, 0, names));

        let offsets = file_offsets(&entries, HEADER_BYTES + SEGMENT_HEADER_BYTES * segments.len() as u64, is_linked);
        let last = entries.len() - 1;
        let layout = FileHeaderLayout {
            e_phoff: if is_linked { HEADER_BYTES } else { 0 },
            segment_num: segments.len() as u32,
            e_shoff: (offsets[last] + entries[last].section.size()).next_multiple_of(8),
            section_num: entries.len() as u32 + 1,
            shstrtab_index: entries.len() as u32,
        };
        let mut out = Vec::new();
        encoder().file_header(&mut out, &self.file_header(is_linked), &layout).expect("there are few segments");
        segments.iter().for_each(|segment| encoder().program_header(&mut out, segment));
        for (entry, &offset) in entries.iter().zip(&offsets).filter(|(entry, _)| entry.section.kind != kind::NOBITS) {
            out.resize(offset as usize, 0);
            out.extend(&entry.section.bytes);
        }
        out.resize(layout.e_shoff as usize, 0);
        encoder().null_section_header(&mut out, &layout);
        for ((Entry { section, link, info }, sh_offset), sh_name) in entries.iter().zip(offsets).zip(name_offsets) {
            let header = SectionHeader {
                sh_name,
                sh_type: section.kind,
                sh_flags: elf::SectionFlags(section.flags),
                sh_addr: section.address,
                sh_offset,
                sh_size: section.size(),
                sh_link: *link as u32,
                sh_info: *info as u32,
                sh_addralign: section.alignment,
                sh_entsize: section.entry_size,
            };
            encoder().section_header(&mut out, &header);
        }
        out
    }

    fn file_header(&self, is_linked: bool) -> FileHeader {
        let Target { processor, xnack, sramecc, .. } = self.target;
        let (abi_version, modes) = match self.os {
            Os::Hsa => {
                let generic_version = u32::from(processor.is_generic() && self.code_object_version >= 6);
                let xnack = if self.omits_xnack { 0 } else { xnack as u32 };
                (self.code_object_version as u8 - 2, xnack | (sramecc as u32) << 2 | generic_version << 16)
            }
            _ => (0, u32::from(xnack.may_be_on()) | u32::from(sramecc.may_be_on()) << 1),
        };
        FileHeader {
            os_abi: elf::OsAbi(OS_ABIS.iter().find(|row| row.0 == self.os).map_or(0, |row| row.1)),
            abi_version,
            e_type: if is_linked { elf::ET_DYN } else { elf::ET_REL },
            e_machine: elf::EM_AMDGPU,
            e_entry: 0,
            e_flags: elf::FileFlags(u32::from(processor.elf_mach) | modes << 8),
        }
    }
}

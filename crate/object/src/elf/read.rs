//! Bytes to [`Object`].

use super::*;
use crate::Error;
use gfxc_isa::{Processor, Setting};
use rustc_hash::FxHashMap;
use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;

const CUT_SHORT: &str = "the ELF file is cut short or damaged";

type Read<T> = Result<T, &'static str>;

fn slice(bytes: &[u8], at: u64, size: u64) -> Read<&[u8]> {
    let range = usize::try_from(at).ok().zip(usize::try_from(size).ok());
    range.and_then(|(at, size)| bytes.get(at..)?.get(..size)).ok_or(CUT_SHORT)
}

/// Consecutive little-endian numbers of these sizes.
fn numbers<const N: usize>(bytes: &[u8], mut at: u64, sizes: [u64; N]) -> Read<[u64; N]> {
    let mut values = [0; N];
    for (value, size) in values.iter_mut().zip(sizes) {
        *value = slice(bytes, at, size)?.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte));
        at += size;
    }
    Ok(values)
}

/// Names can share their bytes, so `budget` bounds how many are copied in all.
fn string(table: &[u8], at: u64, budget: &Cell<u64>) -> Read<String> {
    let rest = usize::try_from(at).ok().and_then(|at| table.get(at..)).ok_or(CUT_SHORT)?;
    let name = rest.split(|&byte| byte == 0).next().unwrap_or(rest);
    budget.set(budget.get().checked_sub(name.len() as u64).ok_or("the object's names pass the limit on its size")?);
    Ok(String::from_utf8_lossy(name).into_owned())
}

struct Header<'a> {
    name: u64,
    section: Section,
    link: usize,
    info: usize,
    contents: &'a [u8],
}

impl Object {
    /// Whether the bytes start as an ELF file does.
    pub fn is_elf(bytes: &[u8]) -> bool {
        bytes.starts_with(b"\x7fELF")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Object, Error> {
        let mut object = identify(bytes)?;
        let [table] = numbers(bytes, 40, [8])?;
        let [mut count, mut names] = numbers(bytes, 60, [2, 2])?;
        if count == 0 && !object.is_linked {
            // There are too many sections for 16 bits, so the header of section 0 has these numbers.
            let [wide_count, wide_names] = numbers(slice(bytes, table, 64)?, 32, [8, 4])?;
            (count, names) = (wide_count, if names == INDEX_EXTENDED.into() { wide_names } else { names });
        }
        let table = slice(bytes, table, count.saturating_mul(64))?;
        let headers = (0..count).map(|index| header(bytes, table, index)).collect::<Read<Vec<_>>>()?;
        let names = headers.get(names as usize).ok_or("the ELF file has no section headers")?.contents;
        // Sections do not overlap, so that reading them cannot take more memory than the file does.
        if headers.iter().map(|header| header.contents.len() as u64).sum::<u64>() > bytes.len() as u64 {
            return Err(CUT_SHORT.into());
        }

        let (mut kept, name_budget) = (Vec::new(), Cell::new(MAX_STORED_BYTES));
        for header in &headers {
            use kind::*;
            let is_table = matches!(
                header.section.kind,
                0 | SYMTAB | SYMTAB_SHNDX | STRTAB | RELA | REL | HASH | DYNAMIC | DYNSYM | GROUP | GNU_HASH
            );
            kept.push((!is_table).then_some(object.sections.len()));
            if !is_table {
                let (name, bytes) = (string(names, header.name, &name_budget)?, header.contents.to_vec());
                object.sections.push(Section { name, bytes, ..header.section.clone() });
            }
        }
        let wide_indices = headers
            .iter()
            .find(|header| header.section.kind == kind::SYMTAB_SHNDX)
            .map_or(&[][..], |header| header.contents);
        Reader { object: &mut object, headers: &headers, wide_indices, kept, name_budget, indices: OnceCell::new() }
            .read_tables()?;
        object.check_size()?;
        Ok(object)
    }
}

fn identify(bytes: &[u8]) -> Result<Object, Error> {
    if !Object::is_elf(bytes) {
        return Err("this is no ELF file".into());
    }
    let [class, order, _, os_abi, abi_version, _, file_type, machine] = numbers(bytes, 4, [1, 1, 1, 1, 1, 7, 2, 2])?;
    if (class, order, machine) != (2, 1, MACHINE_AMDGPU.into()) {
        return Err(Error::new("this ELF file holds no AMDGCN code").with_help("extract the device code object first"));
    }
    let [flags] = numbers(bytes, 48, [4])?;
    let unknown =
        || Error::new(format!("the object is for a processor that gfxc does not know (machine {:#x})", flags & 0xff));
    let mut target = Target::new(Processor::by_elf_mach(flags as u8).ok_or_else(unknown)?);
    let os = OS_ABIS.iter().find(|row| u64::from(row.1) == os_abi).map_or(Os::None, |row| row.0);
    if os == Os::Hsa && !(2..=4).contains(&abi_version) {
        return Err(Error::new(format!("this is code object version {}", abi_version + 2))
            .with_help("gfxc reads versions 4, 5 and 6"));
    }
    for (setting, index) in [(&mut target.xnack, 0), (&mut target.sramecc, 1)] {
        // Outside HSA there is one bit for each, which is clear for "off".
        let state = if os == Os::Hsa { flags >> (8 + 2 * index) & 3 } else { 2 - (flags >> (8 + index) & 1) };
        if state >= Setting::Off as u64 {
            setting.set(state == Setting::On as u64);
        }
    }
    let code_object_version = if os == Os::Hsa { abi_version as u32 + 2 } else { 6 };
    Ok(Object { os, target, code_object_version, is_linked: file_type != 1, sections: Vec::new(), symbols: Vec::new() })
}

fn header<'a>(bytes: &'a [u8], table: &[u8], index: u64) -> Read<Header<'a>> {
    let [name, kind, flags, address, offset, size, link, info, alignment, entry_size] =
        numbers(table, 64 * index, [4, 4, 8, 8, 8, 8, 4, 4, 8, 8])?;
    if size > MAX_SECTION_BYTES || alignment > MAX_ALIGNMENT || address > 1 << 48 {
        return Err("a section is larger than gfxc can hold");
    }
    let (kind, is_empty) = (kind as u32, kind == kind::NOBITS.into());
    let zero_bytes = if is_empty { size } else { 0 };
    let section =
        Section { kind, flags, address, alignment: alignment.max(1), entry_size, zero_bytes, ..Section::default() };
    let contents = if is_empty { &[] } else { slice(bytes, offset, size)? };
    Ok(Header { name, section, link: link as usize, info: info as usize, contents })
}

struct Reader<'a> {
    object: &'a mut Object,
    headers: &'a [Header<'a>],
    /// For each symbol, a section index of 32 bits.
    wide_indices: &'a [u8],
    /// For each header, its place in `object.sections`.
    kept: Vec<Option<usize>>,
    name_budget: Cell<u64>,
    indices: OnceCell<FxHashMap<String, usize>>,
}

impl<'a> Reader<'a> {
    fn of_kind(&self, kinds: &'static [u32]) -> impl Iterator<Item = &'a Header<'a>> + use<'a> {
        self.headers.iter().filter(move |header| kinds.contains(&header.section.kind))
    }

    fn read_tables(&mut self) -> Read<()> {
        let main = self.of_kind(&[kind::SYMTAB]).chain(self.of_kind(&[kind::DYNSYM])).next();
        if let Some(table) = main {
            self.object.symbols =
                (1..table.contents.len() as u64 / 24).map(|index| self.symbol(table, index)).collect::<Read<_>>()?;
        }
        let loaded = self.loaded_by_address();
        for header in self.of_kind(&[kind::RELA, kind::REL]) {
            let table = self.headers.get(header.link).ok_or(CUT_SHORT)?;
            self.relocations(header, table, main.is_some_and(|main| std::ptr::eq(main, table)), &loaded)?;
        }
        for header in self.of_kind(&[kind::GROUP]) {
            let signature = header.info.checked_sub(1).filter(|&index| index < self.object.symbols.len());
            for member in header.contents.as_chunks().0.iter().skip(1) {
                if let Some(&Some(section)) = self.kept.get(u32::from_le_bytes(*member) as usize) {
                    self.object.sections[section].group = signature;
                }
            }
        }
        Ok(())
    }

    fn symbol(&self, table: &Header, index: u64) -> Read<Symbol> {
        let [name, info, other, section, mut value, size] = numbers(table.contents, 24 * index, [4, 1, 1, 2, 8, 8])?;
        let [header] =
            if section == INDEX_EXTENDED.into() { numbers(self.wide_indices, 4 * index, [4])? } else { [section] };
        let place = match (section as u16, self.kept.get(header as usize)) {
            (0, _) => Place::Undefined,
            (INDEX_LDS, _) => Place::Lds,
            (INDEX_COMMON, _) => Place::Common,
            (INDEX_ABSOLUTE, _) => Place::Absolute,
            (_, Some(&Some(section))) => Place::Section(section),
            _ => Place::Absolute,
        };
        if let Place::Section(section) = place {
            value = value.wrapping_sub(self.object.sections[section].address);
        }
        let kinds =
            [SymbolKind::Object, SymbolKind::Function, SymbolKind::Section, SymbolKind::File, SymbolKind::Kernel];
        Ok(Symbol {
            name: string(self.headers.get(table.link).ok_or(CUT_SHORT)?.contents, name, &self.name_budget)?,
            place,
            value,
            size,
            binding: [Binding::Local, Binding::Global, Binding::Weak]
                .get(info as usize >> 4)
                .copied()
                .unwrap_or(Binding::Global),
            kind: kinds.into_iter().find(|&kind| kind as u64 == info & 15).unwrap_or_default(),
            visibility: [Visibility::Default, Visibility::Internal, Visibility::Hidden, Visibility::Protected]
                [other as usize & 3],
        })
    }

    /// A linked object's relocations name symbols of the dynamic table, which the main one has too.
    fn index_by_name(&self, name: &str) -> Read<usize> {
        let symbols = self.object.symbols.iter().enumerate();
        let indices =
            self.indices.get_or_init(|| symbols.map(|(index, symbol)| (symbol.name.clone(), index)).collect());
        indices.get(name).copied().ok_or(CUT_SHORT)
    }

    /// The index of each section that takes room in memory, by its address.
    fn loaded_by_address(&self) -> BTreeMap<u64, usize> {
        let sections = self.object.sections.iter().enumerate();
        let loaded = sections.filter(|(_, section)| section.is_loaded() && section.size() > 0);
        loaded.map(|(index, section)| (section.address, index)).collect()
    }

    fn relocations(
        &mut self,
        header: &Header,
        table: &Header,
        is_main_table: bool,
        loaded: &BTreeMap<u64, usize>,
    ) -> Read<()> {
        let has_addends = header.section.kind == kind::RELA;
        for entry in header.contents.chunks_exact(if has_addends { 24 } else { 16 }) {
            let [at, kind, index] = numbers(entry, 0, [8, 4, 4])?;
            let symbol = match index {
                0 => None,
                _ if is_main_table => {
                    Some(Some(index as usize - 1).filter(|&index| index < self.object.symbols.len()).ok_or(CUT_SHORT)?)
                }
                _ => Some(self.index_by_name(&self.symbol(table, index)?.name)?),
            };
            let section = if self.object.is_linked {
                let nearest = loaded.range(..=at).next_back();
                nearest
                    .filter(|&(start, &index)| at - start < self.object.sections[index].size())
                    .map(|(_, &index)| index)
            } else {
                self.kept.get(header.info).copied().flatten()
            };
            let section = &mut self.object.sections[section.ok_or(CUT_SHORT)?];
            let (offset, kind) = (at.wrapping_sub(section.address), kind as u32);
            let addend = match relocation::width(kind) {
                _ if has_addends => numbers(entry, 16, [8])?[0] as i64,
                8 => numbers(&section.bytes, offset, [8])?[0] as i64,
                2 => 0,
                _ => (numbers(&section.bytes, offset, [4])?[0] as i32).into(),
            };
            section.relocations.push(Relocation { offset, kind, symbol, addend });
        }
        Ok(())
    }
}

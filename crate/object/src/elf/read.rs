//! Bytes to [`Object`].

use std::cell::Cell;
use std::collections::BTreeMap;

use gfxc_isa::{Processor, Setting};
use object::read::elf::{Crel, FileHeader, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, SectionIndex, SymbolIndex, elf};
use rustc_hash::FxHashMap;

use super::*;

const DAMAGED: &str = "the ELF file is cut short or damaged";

type Read<T> = Result<T, Error>;
type RawSection = elf::SectionHeader64<LE>;

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Error {
        Error::new(format!("{DAMAGED}: {error}"))
    }
}

impl Object {
    /// Whether the bytes start as an ELF file does.
    pub fn is_elf(bytes: &[u8]) -> bool {
        bytes.starts_with(&elf::ELFMAG)
    }

    /// Whether the header of this code object, if it has one, names a processor that gfxc has.
    pub fn is_for_known_processor(bytes: &[u8]) -> bool {
        Header::parse(bytes).map_or(true, |header| Processor::by_elf_mach(header.e_flags(LE).0 as u8).is_some())
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Object, Error> {
        let (header, object) = identify(bytes)?;
        let headers = header.sections(LE, bytes)?;
        if headers.is_empty() {
            return Err("the ELF file has no section headers".into());
        }
        let mut reader = Reader { bytes, headers, object, kept: Vec::new(), name_budget: Cell::new(MAX_STORED_BYTES) };
        reader.sections()?;
        let mut table = headers.symbols(LE, bytes, kind::SYMTAB)?;
        if table.is_empty() {
            table = headers.symbols(LE, bytes, kind::DYNSYM)?;
        }
        let symbols = (1..table.len()).map(|index| reader.symbol(&table, SymbolIndex(index)));
        reader.object.symbols = symbols.collect::<Read<_>>()?;
        reader.relocations(table.section())?;
        reader.groups()?;
        reader.object.check_size()?;
        Ok(reader.object)
    }
}

/// The file's header, and an empty object for the target that it names.
fn identify(bytes: &[u8]) -> Read<(&Header, Object)> {
    if !Object::is_elf(bytes) {
        return Err("this is no ELF file".into());
    }
    if bytes.len() < size_of::<Header>() {
        return Err(DAMAGED.into());
    }
    let is_ours = |header: &&Header| header.is_little_endian() && header.e_machine(LE) == elf::EM_AMDGPU;
    let Some(header) = Header::parse(bytes).ok().filter(is_ours) else {
        return Err(Error::new("this ELF file holds no AMDGCN code").with_help("extract the device code object first"));
    };
    let (flags, abi_version) = (header.e_flags(LE).0, u32::from(header.e_ident.abi_version));
    let unknown =
        || Error::new(format!("the object is for a processor that gfxc does not know (machine {:#x})", flags & 0xff));
    let mut target = Target::new(Processor::by_elf_mach(flags as u8).ok_or_else(unknown)?);
    let os = OS_ABIS.iter().find(|row| row.1 == header.e_ident.os_abi.0).map_or(Os::None, |row| row.0);
    if os == Os::Hsa && !(2..=4).contains(&abi_version) {
        return Err(Error::new(format!("this is code object version {}", abi_version + 2))
            .with_help("gfxc reads versions 4, 5 and 6"));
    }
    for (setting, index) in [(&mut target.xnack, 0), (&mut target.sramecc, 1)] {
        // Outside HSA there is one bit for each, which is clear for "off".
        let state = if os == Os::Hsa { flags >> (8 + 2 * index) & 3 } else { 2 - (flags >> (8 + index) & 1) };
        if state >= Setting::Off as u32 {
            setting.set(state == Setting::On as u32);
        }
    }
    let code_object_version = if os == Os::Hsa { abi_version + 2 } else { 6 };
    let omits_xnack = target.xnack == Setting::Any && flags >> 8 & 3 == Setting::Unsupported as u32;
    let is_linked = header.e_type(LE) != elf::ET_REL;
    Ok((
        header,
        Object { os, target, code_object_version, is_linked, omits_xnack, sections: Vec::new(), symbols: Vec::new() },
    ))
}

struct Reader<'a> {
    bytes: &'a [u8],
    headers: SectionTable<'a, Header>,
    object: Object,
    /// For each header, its place in `object.sections`.
    kept: Vec<Option<usize>>,
    /// Names can share their bytes, so this bounds how many are copied in all.
    name_budget: Cell<u64>,
}

impl Reader<'_> {
    fn name(&self, name: &[u8]) -> Read<String> {
        let left = self.name_budget.get().checked_sub(name.len() as u64);
        self.name_budget.set(left.ok_or("the object's names pass the limit on its size")?);
        Ok(String::from_utf8_lossy(name).into_owned())
    }

    fn kept(&self, index: SectionIndex) -> Option<usize> {
        self.kept.get(index.0).copied().flatten()
    }

    fn sections(&mut self) -> Read<()> {
        use kind::*;
        // Sections do not overlap, so that reading them cannot take more memory than the file does.
        let mut unclaimed = self.bytes.len();
        for header in self.headers.iter() {
            let (kind, size, alignment) = (header.sh_type(LE), header.sh_size(LE), header.sh_addralign(LE));
            if size > MAX_SECTION_BYTES || alignment > MAX_ALIGNMENT || header.sh_addr(LE) > 1 << 48 {
                return Err("a section is larger than gfxc can hold".into());
            }
            let contents = if kind == NULL { &[] } else { header.data(LE, self.bytes)? };
            unclaimed = unclaimed.checked_sub(contents.len()).ok_or(DAMAGED)?;
            let is_table = matches!(
                kind,
                NULL | SYMTAB | SYMTAB_SHNDX | STRTAB | RELA | REL | HASH | DYNAMIC | DYNSYM | GROUP | GNU_HASH
            );
            self.kept.push((!is_table).then_some(self.object.sections.len()));
            if !is_table {
                let name = self.name(self.headers.section_name(LE, header)?)?;
                self.object.sections.push(Section {
                    entry_size: header.sh_entsize(LE),
                    address: header.sh_addr(LE),
                    bytes: contents.to_vec(),
                    zero_bytes: if kind == NOBITS { size } else { 0 },
                    ..Section::new(&name, kind, header.sh_flags(LE).0, alignment.max(1))
                });
            }
        }
        Ok(())
    }

    fn symbol(&self, table: &SymbolTable<Header>, index: SymbolIndex) -> Read<Symbol> {
        let raw = table.symbol(index)?;
        let section = table.symbol_section(LE, raw, index)?.and_then(|section| self.kept(section));
        let place = match raw.st_shndx(LE) {
            elf::SHN_UNDEF => Place::Undefined,
            elf::SHN_COMMON => Place::Common,
            INDEX_LDS => Place::Lds,
            _ => section.map_or(Place::Absolute, Place::Section),
        };
        let base = section.map_or(0, |section| self.object.sections[section].address);
        let kinds =
            [SymbolKind::Object, SymbolKind::Function, SymbolKind::Section, SymbolKind::File, SymbolKind::Kernel];
        let visibilities = [Visibility::Default, Visibility::Internal, Visibility::Hidden, Visibility::Protected];
        Ok(Symbol {
            name: self.name(table.symbol_name(LE, raw)?)?,
            place,
            value: raw.st_value(LE).wrapping_sub(base),
            size: raw.st_size(LE),
            binding: match raw.st_bind() {
                elf::STB_LOCAL => Binding::Local,
                elf::STB_WEAK => Binding::Weak,
                _ => Binding::Global,
            },
            kind: kinds.into_iter().find(|&kind| kind as u8 == raw.st_type().0).unwrap_or_default(),
            visibility: visibilities[usize::from(raw.st_visibility().0)],
        })
    }

    /// `main_table` is where the object's symbols came from.
    fn relocations(&mut self, main_table: SectionIndex) -> Read<()> {
        // A linked object's relocations name symbols of the dynamic table, which the main one has too.
        let dynamic = self.headers.symbols(LE, self.bytes, kind::DYNSYM)?;
        let symbols = self.object.symbols.iter().enumerate();
        let by_name: FxHashMap<&str, usize> = symbols.map(|(index, symbol)| (symbol.name.as_str(), index)).collect();
        let sections = self.object.sections.iter().enumerate();
        let loaded = sections.filter(|(_, section)| section.is_loaded() && section.size() > 0);
        let loaded: BTreeMap<u64, usize> = loaded.map(|(index, section)| (section.address, index)).collect();

        for header in self.headers.iter() {
            for entry in entries(header, self.bytes)? {
                let symbol = entry.symbol().map(|index| -> Read<usize> {
                    let found = if header.link(LE) == main_table {
                        Some(index.0 - 1).filter(|&index| index < self.object.symbols.len())
                    } else {
                        by_name.get(&*self.symbol(&dynamic, index)?.name).copied()
                    };
                    Ok(found.ok_or(DAMAGED)?)
                });
                let symbol = symbol.transpose()?;
                let section = if self.object.is_linked {
                    let nearest = loaded.range(..=entry.r_offset).next_back();
                    let holds =
                        |&(start, &index): &(&u64, &usize)| entry.r_offset - start < self.object.sections[index].size();
                    nearest.filter(holds).map(|(_, &index)| index)
                } else {
                    self.kept(header.info_link(LE))
                };
                let section = &mut self.object.sections[section.ok_or(DAMAGED)?];
                let (offset, kind) = (entry.r_offset.wrapping_sub(section.address), entry.r_type.0);
                let addend = match header.sh_type(LE) {
                    kind::RELA => entry.r_addend,
                    _ => addend_in_place(&section.bytes, offset, kind).ok_or(DAMAGED)?,
                };
                section.relocations.push(Relocation { offset, kind, symbol, addend });
            }
        }
        Ok(())
    }

    fn groups(&mut self) -> Read<()> {
        for header in self.headers.iter() {
            let Some((_, members)) = header.group(LE, self.bytes)? else { continue };
            let signature = (header.sh_info(LE) as usize).checked_sub(1).filter(|&at| at < self.object.symbols.len());
            for member in members {
                if let Some(section) = self.kept(SectionIndex(member.get(LE) as usize)) {
                    self.object.sections[section].group = signature;
                }
            }
        }
        Ok(())
    }
}

/// None unless the section is a table of relocations.
fn entries(header: &RawSection, bytes: &[u8]) -> Read<Vec<Crel>> {
    let without_addends = header.rel(LE, bytes)?.into_iter().flat_map(|(entries, _)| entries);
    let with_addends = header.rela(LE, bytes)?.into_iter().flat_map(|(entries, _)| entries);
    let entries = without_addends.map(|entry| Crel::from_rel(entry, LE));
    Ok(entries.chain(with_addends.map(|entry| Crel::from_rela(entry, LE, false))).collect())
}

fn addend_in_place(bytes: &[u8], offset: u64, kind: u32) -> Option<i64> {
    let place = bytes.get(usize::try_from(offset).ok()?..)?;
    Some(match relocation::width(kind) {
        8 => i64::from_le_bytes(*place.first_chunk()?),
        4 => i32::from_le_bytes(*place.first_chunk()?).into(),
        _ => 0,
    })
}

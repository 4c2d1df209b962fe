//! An ELF code object in memory, relocatable or linked.

pub(crate) mod note;
mod read;
pub(crate) mod relocation;
pub(crate) mod write;

use crate::Error;
use crate::abi::Os;
use gfxc_isa::Target;
use object::LittleEndian;
pub(crate) use object::elf::SectionType;
use object::elf::{FileHeader64, SymbolSection};

/// Section types.
pub(crate) mod kind {
    pub use object::elf::{
        SHT_DYNAMIC as DYNAMIC, SHT_DYNSYM as DYNSYM, SHT_FINI_ARRAY as FINI_ARRAY, SHT_GNU_HASH as GNU_HASH,
        SHT_GROUP as GROUP, SHT_HASH as HASH, SHT_INIT_ARRAY as INIT_ARRAY, SHT_NOBITS as NOBITS, SHT_NOTE as NOTE,
        SHT_NULL as NULL, SHT_PROGBITS as PROGBITS, SHT_REL as REL, SHT_RELA as RELA, SHT_STRTAB as STRTAB,
        SHT_SYMTAB as SYMTAB, SHT_SYMTAB_SHNDX as SYMTAB_SHNDX,
    };

    /// As `.section` spells them.
    pub const NAMES: [(&str, super::SectionType); 5] = [
        ("progbits", PROGBITS),
        ("nobits", NOBITS),
        ("note", NOTE),
        ("init_array", INIT_ARRAY),
        ("fini_array", FINI_ARRAY),
    ];
}

/// Section flags.
pub(crate) mod flag {
    use object::elf;

    pub const WRITE: u64 = elf::SHF_WRITE.0;
    pub const ALLOC: u64 = elf::SHF_ALLOC.0;
    pub const EXECUTE: u64 = elf::SHF_EXECINSTR.0;
    pub const MERGE: u64 = elf::SHF_MERGE.0;
    pub const STRINGS: u64 = elf::SHF_STRINGS.0;
    pub const INFO_LINK: u64 = elf::SHF_INFO_LINK.0;
    pub const GROUP: u64 = elf::SHF_GROUP.0;
    pub const RETAIN: u64 = elf::SHF_GNU_RETAIN.0;
    pub const EXCLUDE: u64 = elf::SHF_EXCLUDE.0;

    /// As `.section` spells them.
    pub const LETTERS: [(char, u64); 8] = [
        ('a', ALLOC),
        ('e', EXCLUDE),
        ('x', EXECUTE),
        ('w', WRITE),
        ('M', MERGE),
        ('S', STRINGS),
        ('G', GROUP),
        ('R', RETAIN),
    ];
}

type Header = FileHeader64<LittleEndian>;

const OS_ABIS: [(Os, u8); 4] = [(Os::None, 0), (Os::Hsa, 64), (Os::Pal, 65), (Os::Mesa, 66)];
/// The section index of a symbol in LDS.
const INDEX_LDS: SymbolSection = SymbolSection(0xff00);
pub(crate) const FIRST_RESERVED_INDEX: u64 = object::elf::SHN_LORESERVE as u64;
/// The most bytes that a section may take in memory.
pub(crate) const MAX_SECTION_BYTES: u64 = 1 << 30;
/// The most bytes that an object may hold, and the most padding between its sections. `.bss` holds none.
pub(crate) const MAX_STORED_BYTES: u64 = 64 << 20;
pub(crate) const MAX_ALIGNMENT: u64 = 1 << 24;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    pub os: Os,
    /// ELF does not record the wave size, so one read from a file has the processor's default.
    pub target: Target,
    pub code_object_version: u32,
    pub is_linked: bool,
    /// Its header leaves xnack to the processor rather than saying "any", which means the same to a loader.
    pub omits_xnack: bool,
    /// Without the tables of symbols, names, relocations and groups.
    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Section {
    pub name: String,
    pub kind: SectionType,
    pub flags: u64,
    pub alignment: u64,
    pub entry_size: u64,
    /// Zero until linked.
    pub address: u64,
    pub bytes: Vec<u8>,
    /// The size of a section that takes no room in the file, such as `.bss`.
    pub zero_bytes: u64,
    pub relocations: Vec<Relocation>,
    /// The symbol that names its COMDAT group.
    pub group: Option<usize>,
}

impl Section {
    /// An empty section.
    pub(crate) fn new(name: &str, kind: SectionType, flags: u64, alignment: u64) -> Section {
        Section { name: name.to_string(), kind, flags, alignment, ..Section::default() }
    }

    pub fn size(&self) -> u64 {
        self.bytes.len() as u64 + self.zero_bytes
    }

    pub fn is_code(&self) -> bool {
        self.flags & flag::EXECUTE != 0
    }

    pub fn is_writable(&self) -> bool {
        self.flags & flag::WRITE != 0
    }

    pub fn is_loaded(&self) -> bool {
        self.flags & flag::ALLOC != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// From the start of its section.
    pub offset: u64,
    /// An `R_AMDGPU_*` number.
    pub kind: u32,
    pub symbol: Option<usize>,
    pub addend: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub place: Place,
    /// An offset into its section, an absolute value, or for LDS and common symbols the alignment.
    pub value: u64,
    pub size: u64,
    pub binding: Binding,
    pub kind: SymbolKind,
    pub visibility: Visibility,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Place {
    #[default]
    Undefined,
    Absolute,
    Section(usize),
    /// The linker finds it room.
    Common,
    /// The driver finds it room in LDS.
    Lds,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Binding {
    #[default]
    Local,
    Global,
    Weak,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SymbolKind {
    #[default]
    None,
    Object,
    Function,
    Section,
    File,
    /// A kernel that starts with an `amd_kernel_code_t`.
    Kernel = 10,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Default,
    Internal,
    Hidden,
    Protected,
}

impl Symbol {
    /// `_dvgpr$NAME` has a function's type, but is only NAME's address with a count added.
    pub fn is_code(&self) -> bool {
        matches!(self.kind, SymbolKind::Function | SymbolKind::Kernel) && !self.name.starts_with("_dvgpr$")
    }
}

/// Whether a section's name is `family`, alone or before a dot.
pub(crate) fn is_in_family(name: &str, family: &str) -> bool {
    name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub(crate) fn too_large(limit: u64) -> String {
    format!("the object passes the limit of {} MiB", limit >> 20)
}

impl Object {
    /// An alignment takes a few bytes to ask for, and megabytes to write.
    pub(crate) fn check_size(&self) -> Result<(), Error> {
        let contents = self.sections.iter().filter(|section| section.kind != kind::NOTE);
        let stored: u64 = contents.map(|section| section.bytes.len() as u64).sum();
        let padding: u64 = self.sections.iter().map(|section| section.alignment - 1).sum();
        if stored.max(padding) > MAX_STORED_BYTES { Err(Error::new(too_large(MAX_STORED_BYTES))) } else { Ok(()) }
    }

    pub fn section(&self, name: &str) -> Option<&Section> {
        self.sections.iter().find(|section| section.name == name)
    }

    /// The `size` bytes at a symbol, if the file holds them.
    pub fn bytes_at(&self, symbol: &Symbol, size: usize) -> Option<&[u8]> {
        let Place::Section(section) = symbol.place else { return None };
        self.sections[section].bytes.get(usize::try_from(symbol.value).ok()?..)?.get(..size)
    }
}

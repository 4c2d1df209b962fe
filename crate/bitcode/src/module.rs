//! A module's tables. Function bodies stay unread until they are printed, so a large library opens at once.

use gfxc_ir::Diagnostic;
use rustc_hash::FxHashMap;

use crate::attributes::Attributes;
use crate::constants::{self, Value};
use crate::metadata::Metadata;
use crate::stream::{Block, BlockInfo, Cursor, Entry, Record, bytes_of};
use crate::types::{self, Shape, Types};
use crate::{Fault, MAGIC, Result, WRAPPER_MAGIC, syntax};

pub(crate) mod block {
    pub const INFO: u64 = 0;
    pub const MODULE: u64 = 8;
    pub const ATTRIBUTE_LISTS: u64 = 9;
    pub const ATTRIBUTE_GROUPS: u64 = 10;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const IDENTIFICATION: u64 = 13;
    pub const VALUE_NAMES: u64 = 14;
    pub const METADATA: u64 = 15;
    pub const ATTACHMENTS: u64 = 16;
    pub const TYPES: u64 = 17;
    pub const BUNDLE_TAGS: u64 = 21;
    pub const METADATA_KINDS: u64 = 22;
    pub const STRINGS: u64 = 23;
    pub const SYNC_SCOPES: u64 = 26;
}

pub(crate) mod code {
    pub const VERSION: u64 = 1;
    pub const TRIPLE: u64 = 2;
    pub const DATA_LAYOUT: u64 = 3;
    pub const ASSEMBLY: u64 = 4;
    pub const SECTION: u64 = 5;
    pub const VARIABLE: u64 = 7;
    pub const FUNCTION: u64 = 8;
    pub const COMDAT: u64 = 12;
    pub const ALIAS: u64 = 14;
    pub const SOURCE_NAME: u64 = 16;
    pub const IFUNC: u64 = 18;
}

/// A variable, function or alias. Its index is its value's ID.
pub(crate) struct Global {
    pub name: Vec<u8>,
    pub record: Record,
    pub body: Option<Block>,
}

impl Global {
    pub fn is_definition(&self) -> bool {
        match self.record.code {
            code::VARIABLE => self.record.at(4) != 0,
            code::FUNCTION => self.record.at(4) == 0,
            _ => true,
        }
    }

    pub fn linkage(&self) -> u64 {
        self.record.at(5)
    }

    pub fn is_local(&self) -> bool {
        matches!(self.linkage(), 3 | 9)
    }
}

#[derive(Default)]
pub struct Module {
    pub(crate) bytes: Vec<u8>,
    pub(crate) producer: String,
    /// What keeps its local names apart from those of the module that it is linked into.
    pub(crate) suffix: String,
    pub(crate) info: BlockInfo,
    /// The triple and its like, by their codes.
    pub(crate) headers: FxHashMap<u64, Vec<u8>>,
    pub(crate) sections: Vec<Vec<u8>>,
    pub(crate) comdats: Vec<(Vec<u8>, u64)>,
    pub(crate) sync_scopes: Vec<Vec<u8>>,
    pub(crate) bundle_tags: Vec<Vec<u8>>,
    pub(crate) metadata_kinds: FxHashMap<u64, String>,
    pub(crate) types: Types,
    pub(crate) attributes: Attributes,
    pub(crate) globals: Vec<Global>,
    /// The IDs of the definitions that other modules can use.
    pub(crate) exports: FxHashMap<Vec<u8>, usize>,
    pub(crate) values: Vec<Value>,
    pub(crate) metadata: Metadata,
    pub(crate) alloca_space: u64,
}

impl Module {
    pub(crate) fn read(bytes: Vec<u8>) -> std::result::Result<Module, Diagnostic> {
        Module::open(bytes, String::new())
    }

    /// A module to take [`crate::Excerpt`]s from. Its types and local symbols end in `.name`.
    pub fn library(bytes: Vec<u8>, name: &str) -> std::result::Result<Module, Diagnostic> {
        Module::open(bytes, format!(".{name}"))
    }

    pub fn defines(&self, name: &str) -> bool {
        self.exports.contains_key(name.as_bytes())
    }

    fn open(bytes: Vec<u8>, suffix: String) -> std::result::Result<Module, Diagnostic> {
        let mut module = Module { bytes, suffix, ..Module::default() };
        match module.read_file() {
            Ok(()) => Ok(module),
            Err(fault) => Err(fault.describe(&module.producer)),
        }
    }

    pub(crate) fn cursor(&self, block: &Block) -> Cursor<'_> {
        Cursor::new(&self.bytes, block, &self.info)
    }

    fn read_file(&mut self) -> Result<()> {
        if self.bytes.starts_with(WRAPPER_MAGIC) {
            let field = |at: usize| Some(u32::from_le_bytes(*self.bytes.get(at..)?.first_chunk()?) as usize);
            let inside = field(8).zip(field(12)).and_then(|(start, size)| self.bytes.get(start..)?.get(..size));
            self.bytes = inside.ok_or(Fault::CutShort)?.into();
        }
        if !self.bytes.starts_with(MAGIC) {
            return Err(Fault::Damaged("it does not start with `BC`"));
        }
        let blocks = Cursor::top_level(&self.bytes)?;
        let find = |id| blocks.iter().find(|block| block.id == id);
        if let Some(identification) = find(block::IDENTIFICATION) {
            let first = self.cursor(identification).records()?.into_iter().next().unwrap_or_default();
            self.producer = String::from_utf8_lossy(&bytes_of(&first.operands)).chars().take(60).collect();
        }
        if blocks.iter().filter(|block| block.id == block::MODULE).count() > 1 {
            return Err(Fault::Unsupported("several modules".into()));
        }
        let (mut records, mut inner) = (Vec::new(), Vec::new());
        let mut cursor = self.cursor(find(block::MODULE).ok_or(Fault::CutShort)?);
        while let Some(entry) = cursor.next()? {
            match entry {
                Entry::Record(record) => records.push(record),
                Entry::Block(block) => inner.push(block),
            }
        }
        // Names have lain in a table of strings since LLVM 5.
        if !records.iter().any(|record| record.code == code::VERSION && record.at(0) == 2) {
            return Err(Fault::Unsupported("another version of the format".into()));
        }
        let strings = self.cursor(find(block::STRINGS).ok_or(Fault::CutShort)?).records()?;
        let strings = self.bytes[strings.first().map_or(0..0, |record| record.blob.clone())].to_vec();
        self.read_tables(&inner)?;
        self.read_records(records, &strings, &inner)?;
        constants::read(&self.records_of(&inner, block::CONSTANTS)?, &self.types, &mut self.values)?;
        self.metadata = Metadata::read(self.records_of(&inner, block::METADATA)?, &self.bytes)?;
        Ok(())
    }

    /// Those of the first block with this ID, as LLVM writes one of each.
    pub(crate) fn records_of(&self, blocks: &[Block], id: u64) -> Result<Vec<Record>> {
        blocks.iter().find(|block| block.id == id).map_or(Ok(Vec::new()), |block| self.cursor(block).records())
    }

    fn read_tables(&mut self, blocks: &[Block]) -> Result<()> {
        if let Some(info) = blocks.iter().find(|block| block.id == block::INFO) {
            self.info = self.cursor(info).block_info()?;
        }
        let names = |id| Ok(self.records_of(blocks, id)?.iter().map(|record| bytes_of(&record.operands)).collect());
        (self.sync_scopes, self.bundle_tags) = (names(block::SYNC_SCOPES)?, names(block::BUNDLE_TAGS)?);
        let kind = |record: &Record| (record.at(0), syntax::metadata_name(&bytes_of(record.from(1))));
        self.metadata_kinds = self.records_of(blocks, block::METADATA_KINDS)?.iter().map(kind).collect();
        self.types = Types::read(&self.records_of(blocks, block::TYPES)?, &self.suffix)?;
        let groups = self.records_of(blocks, block::ATTRIBUTE_GROUPS)?;
        self.attributes = Attributes::read(&groups, &self.records_of(blocks, block::ATTRIBUTE_LISTS)?, &self.types)?;
        Ok(())
    }

    fn read_records(&mut self, records: Vec<Record>, strings: &[u8], blocks: &[Block]) -> Result<()> {
        let mut bodies = blocks.iter().filter(|block| block.id == block::FUNCTION);
        let mut size = 0;
        let mut name = |record: &Record| {
            let name = strings.get(record.at(0) as usize..).and_then(|rest| rest.get(..record.at(1) as usize));
            let name = name.ok_or(Fault::Damaged("a name is not in the table"))?;
            size += name.len();
            if size > gfxc_ir::limit::INPUT_SIZE { Err(Fault::TooLarge) } else { Ok(name.to_vec()) }
        };
        for record in records {
            match record.code {
                code::SECTION => self.sections.push(bytes_of(&record.operands)),
                code::COMDAT => self.comdats.push((name(&record)?, record.at(2))),
                code::IFUNC => return Err(Fault::Unsupported("an `ifunc`".into())),
                code::VARIABLE | code::FUNCTION | code::ALIAS => {
                    let mut global = Global { name: name(&record)?, record, body: None };
                    if global.record.code == code::FUNCTION && global.is_definition() {
                        global.body =
                            Some(bodies.next().ok_or(Fault::Damaged("a function's body is missing"))?.clone());
                    }
                    self.add_global(global)?;
                }
                code => _ = self.headers.insert(code, bytes_of(&record.operands)),
            }
        }
        let layout = String::from_utf8_lossy(self.headers.get(&code::DATA_LAYOUT).map_or(&[], Vec::as_slice));
        self.alloca_space = layout.split('-').find_map(|part| part.strip_prefix('A')?.parse().ok()).unwrap_or(0);
        Ok(())
    }

    fn add_global(&mut self, global: Global) -> Result<()> {
        let record = &global.record;
        if record.code == code::FUNCTION && !matches!(self.types.get(record.at(2))?.shape, Shape::Function { .. }) {
            return Err(Fault::Damaged("a function has no function type"));
        }
        let space = match record.code {
            code::VARIABLE => record.at(3) >> 2,
            code::FUNCTION => record.at(18),
            _ => record.at(3),
        };
        if global.is_definition() && !global.is_local() {
            self.exports.insert(global.name.clone(), self.globals.len());
        }
        self.values.push(Value { ty: types::pointer(space), constant: None });
        self.globals.push(global);
        Ok(())
    }
}

//! DWARF's line table: the source line that each instruction comes from.

use std::collections::BTreeMap;

use gimli::{AttributeValue, Dwarf, EndianSlice, LittleEndian, Section, SectionId};
use rustc_hash::FxHashMap;

use crate::elf::{Object, Place, relocation};

#[derive(Default)]
pub(crate) struct LineTable {
    pub files: Vec<String>,
    /// From a section and an offset in it, to an index into `files`, a line and a column.
    pub rows: BTreeMap<(usize, u64), [u64; 3]>,
}

impl LineTable {
    /// Debug information that is damaged gives the rows before the damage, as the code is of use without it.
    pub fn of(object: &Object) -> LineTable {
        let mut table = LineTable::default();
        if object.section(".debug_line").is_some() {
            _ = table.read(object);
        }
        table
    }

    fn read(&mut self, object: &Object) -> gimli::Result<()> {
        let is_needed = |id| matches!(id, SectionId::DebugLine | SectionId::DebugLineStr | SectionId::DebugStr);
        let load =
            |id| gimli::Result::Ok(if is_needed(id) { relocated(object, SectionId::name(id)) } else { Vec::new() });
        let sections = gimli::DwarfSections::load(load)?;
        let dwarf: Dwarf<_> = sections.borrow(|bytes| EndianSlice::new(bytes, LittleEndian));
        let code = (0..object.sections.len()).filter(|&index| object.sections[index].is_code());
        let starts: BTreeMap<u64, usize> = code.map(|index| (address_of(object, index), index)).collect();
        // Hand-written code has no `.debug_info` to point at its tables, but they follow one another.
        let mut offset = 0;
        while offset < dwarf.debug_line.reader().len() {
            let program = dwarf.debug_line.program(gimli::DebugLineOffset(offset), 8, None, None)?;
            offset += usize::from(program.header().format().initial_length_size()) + program.header().unit_length();
            let (mut rows, mut files) = (program.rows(), FxHashMap::default());
            while let Some((header, row)) = rows.next_row()? {
                let section = starts.range(..=row.address()).next_back().filter(|_| !row.end_sequence());
                let Some(((start, &section), file)) = section.zip(row.file(header)) else { continue };
                let name = match file.path_name() {
                    AttributeValue::DebugLineStrRef(offset) => dwarf.line_string(offset)?,
                    other => other.string_value(&dwarf.debug_str).ok_or(gimli::Error::ExpectedStringAttributeValue)?,
                };
                let file = *files.entry(row.file_index()).or_insert_with(|| {
                    self.files.push(name.to_string_lossy().into_owned());
                    self.files.len() as u64 - 1
                });
                let column = if let gimli::ColumnType::Column(column) = row.column() { column.get() } else { 0 };
                self.rows.insert((section, row.address() - start), [file, row.line().map_or(0, u64::from), column]);
            }
        }
        Ok(())
    }
}

/// The sections of a relocatable object get addresses far apart. Offsets into debug sections are their low halves.
fn address_of(object: &Object, section: usize) -> u64 {
    if object.is_linked { object.sections[section].address } else { (section as u64) << 32 }
}

fn relocated(object: &Object, name: &str) -> Vec<u8> {
    let Some(section) = object.section(name) else { return Vec::new() };
    let mut bytes = section.bytes.clone();
    for entry in &section.relocations {
        let Some(symbol) = entry.symbol.map(|index| &object.symbols[index]) else { continue };
        let base = if let Place::Section(index) = symbol.place { address_of(object, index) } else { 0 };
        let target = base.wrapping_add(symbol.value).wrapping_add_signed(entry.addend);
        _ = relocation::apply(entry.kind, target, &mut bytes, 0, entry.offset);
    }
    bytes
}

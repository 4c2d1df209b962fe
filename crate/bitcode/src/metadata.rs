//! Metadata. A node gets its number, and is printed, only once something refers to it.

use std::ops::Range;

use gfxc_ir::limit;
use rustc_hash::FxHashMap;

use crate::print::Printer;
use crate::stream::{Bits, Record, bytes_of};
use crate::{Fault, Result, entry, syntax};

pub(crate) mod code {
    pub const VALUE: u64 = 2;
    pub const NODE: u64 = 3;
    pub const NAME: u64 = 4;
    pub const DISTINCT_NODE: u64 = 5;
    pub const KIND: u64 = 6;
    pub const NAMED_NODE: u64 = 10;
    pub const EXPRESSION: u64 = 29;
    pub const STRINGS: u64 = 35;
    pub const GLOBAL_ATTACHMENT: u64 = 36;
    pub const INDEX_OFFSET: u64 = 38;
    pub const INDEX: u64 = 39;
    pub const ARGUMENT_LIST: u64 = 46;
}

pub enum Item {
    /// Its place in the file.
    String(Range<usize>),
    Record(Record),
}

/// That of a module, or what a function adds to it.
#[derive(Default)]
pub struct Metadata {
    pub items: Vec<Item>,
    pub named: Vec<(String, Vec<u64>)>,
    /// Pairs of a kind and a node, by the ID of the global that has them.
    pub attachments: FxHashMap<u64, Vec<u64>>,
}

impl Metadata {
    pub fn read(records: Vec<Record>, file: &[u8]) -> Result<Metadata> {
        let (mut metadata, mut name) = (Metadata::default(), String::new());
        for record in records {
            match record.code {
                code::KIND | code::INDEX_OFFSET | code::INDEX => {}
                code::NAME => name = syntax::metadata_name(&bytes_of(&record.operands)),
                code::NAMED_NODE => metadata.named.push((std::mem::take(&mut name), record.operands)),
                code::GLOBAL_ATTACHMENT => _ = metadata.attachments.insert(record.at(0), record.from(1).into()),
                code::STRINGS => metadata.read_strings(&record, file)?,
                _ => metadata.items.push(Item::Record(record)),
            }
        }
        Ok(metadata)
    }

    /// `[count, offset]`: the blob has the lengths, and from the offset on the characters.
    fn read_strings(&mut self, record: &Record, file: &[u8]) -> Result<()> {
        const ASTRAY: Fault = Fault::Damaged("a string of metadata lies outside its table");
        let lengths = file[record.blob.clone()].get(..record.at(1) as usize).ok_or(ASTRAY)?;
        let (mut start, mut lengths) = (record.blob.start + lengths.len(), Bits::new(lengths));
        for _ in 0..record.at(0) {
            let length = lengths.variable(6)?;
            if length > (record.blob.end - start) as u64 {
                return Err(ASTRAY);
            }
            self.items.push(Item::String(start..start + length as usize));
            start += length as usize;
        }
        Ok(())
    }
}

/// The nodes that have a number.
#[derive(Default)]
pub struct Nodes {
    /// By their IDs. Those of a function's own nodes mean other nodes in the next function.
    of_module: FxHashMap<u64, u32>,
    pub of_function: FxHashMap<u64, u32>,
    locations: FxHashMap<String, u32>,
    unprinted: Vec<(u32, u64)>,
    printed: Vec<(u32, String)>,
}

impl Printer<'_> {
    pub(crate) fn item(&self, id: u64) -> Result<&Item> {
        let shared = &self.module.metadata.items;
        match id.checked_sub(shared.len() as u64) {
            Some(own) => entry(&self.locals.metadata.items, own, "some metadata is missing"),
            None => Ok(&shared[id as usize]),
        }
    }

    /// As an operand of a node or a call.
    pub(crate) fn metadata(&self, id: u64) -> Result<String> {
        self.metadata_within(id, 0)
    }

    /// Most records hold one more than the ID, and 0 for none.
    pub(crate) fn optional_metadata(&self, operand: u64) -> Result<String> {
        operand.checked_sub(1).map_or(Ok("null".into()), |id| self.metadata(id))
    }

    fn metadata_within(&self, id: u64, depth: u32) -> Result<String> {
        let record = match self.item(id)? {
            Item::String(place) => {
                return self.counted(format!("!{}", syntax::quoted(&self.module.bytes[place.clone()])));
            }
            Item::Record(record) => record,
        };
        match record.code {
            code::VALUE => Ok(format!("{} {}", self.ty(record.at(0))?, self.operand(record.at(1))?)),
            code::EXPRESSION => self.counted(crate::debug_info::expression(record)),
            code::ARGUMENT_LIST if depth > limit::NESTING => Err(Fault::TooDeep),
            code::ARGUMENT_LIST => {
                let values = record.operands.iter().map(|&id| self.metadata_within(id, depth + 1));
                let opening = self.counted("!DIArgList(")?;
                Ok(format!("{opening}{})", values.collect::<Result<Vec<_>>>()?.join(", ")))
            }
            _ => {
                let nodes = &mut *self.nodes.borrow_mut();
                let is_shared = id < self.module.metadata.items.len() as u64;
                let numbers = if is_shared { &mut nodes.of_module } else { &mut nodes.of_function };
                let number = *numbers.entry(id).or_insert_with(|| {
                    let number = self.numbering.next_node();
                    nodes.unprinted.push((number, id));
                    number
                });
                self.counted(format!("!{number}"))
            }
        }
    }

    /// The node for an instruction's `[line, column, scope, inlined at]`.
    pub(crate) fn location(&self, record: &Record) -> Result<String> {
        let (line, column, scope) = (record.at(0), record.at(1), self.optional_metadata(record.at(2))?);
        let mut text = format!("!DILocation(line: {line}, column: {column}, scope: {scope}");
        if record.at(3) != 0 {
            text += &format!(", inlinedAt: {}", self.optional_metadata(record.at(3))?);
        }
        let nodes = &mut *self.nodes.borrow_mut();
        let number = *nodes.locations.entry(text + ")").or_insert_with_key(|text| {
            let number = self.numbering.next_node();
            nodes.printed.push((number, text.clone()));
            number
        });
        Ok(format!("!{number}"))
    }

    /// `pairs` are each a kind and a node. Each attachment follows a `separator`.
    pub(crate) fn attachments(&self, pairs: &[u64], separator: &str) -> Result<String> {
        let attachment = |pair: &[u64]| {
            let kind = self.module.metadata_kinds.get(&pair[0]).ok_or(Fault::Damaged("an attachment has no name"))?;
            Ok(format!("{separator}!{} {}", self.counted(kind)?, self.metadata(pair[1])?))
        };
        pairs.chunks_exact(2).map(attachment).collect()
    }

    /// Prints the nodes that have been referred to, and those that they lead to. A function's own must be printed
    /// before the next function is read.
    pub(crate) fn settle_nodes(&self) -> Result<()> {
        let next = || self.nodes.borrow_mut().unprinted.pop();
        while let Some((number, id)) = next() {
            let Item::Record(record) = self.item(id)? else { continue };
            let text = match record.code {
                code::NODE | code::DISTINCT_NODE => {
                    let operands = record.operands.iter().map(|&operand| self.optional_metadata(operand));
                    let distinct = if record.code == code::NODE { "" } else { "distinct " };
                    format!("{distinct}!{{{}}}", operands.collect::<Result<Vec<_>>>()?.join(", "))
                }
                _ => self.debug_node(record)?,
            };
            self.nodes.borrow_mut().printed.push((number, text));
        }
        Ok(())
    }

    /// The definitions of all numbered nodes.
    pub(crate) fn node_definitions(&self) -> Result<String> {
        self.settle_nodes()?;
        let mut printed = std::mem::take(&mut self.nodes.borrow_mut().printed);
        printed.sort_unstable_by_key(|&(number, _)| number);
        Ok(printed.iter().map(|(number, text)| format!("!{number} = {text}\n")).collect())
    }
}

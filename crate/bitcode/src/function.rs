//! A function's body: the names of its values and blocks, and the order of its lines.

use rustc_hash::FxHashMap;

use crate::constants::{self, Value};
use crate::instruction::{Operands, code};
use crate::metadata::Metadata;
use crate::module::block;
use crate::print::Printer;
use crate::stream::{Block, Entry, Record, bytes_of};
use crate::types::{Shape, Type};
use crate::{Fault, Result, entry, syntax};

/// What the current function adds to the module. Its IDs run on from the module's: parameters, constants, results.
#[derive(Default)]
pub struct Locals {
    pub first_constant: u64,
    pub constants: Vec<Value>,
    pub metadata: Metadata,
    /// Those of the parameters and then of the results, with their `%`.
    names: Vec<String>,
    /// The same, as far as they have been printed.
    types: Vec<Type>,
    /// Without their `%`.
    labels: Vec<String>,
}

impl Printer<'_> {
    pub(crate) fn function(&mut self, id: usize, body: &Block) -> Result<String> {
        let module = self.module;
        let (mut cursor, mut records, mut blocks) = (module.cursor(body), Vec::new(), Vec::new());
        while let Some(entry) = cursor.next()? {
            match entry {
                Entry::Record(record) => records.push(record),
                Entry::Block(block) => blocks.push(block),
            }
        }
        let Shape::Function { params, .. } = &self.ty(module.globals[id].record.at(2))?.shape else {
            return Err(Fault::Damaged("a function has no function type"));
        };
        self.locals = Locals {
            first_constant: (module.values.len() + params.len()) as u64,
            metadata: Metadata::read(module.records_of(&blocks, block::METADATA)?, &module.bytes)?,
            types: params.clone(),
            ..Locals::default()
        };
        constants::read(&module.records_of(&blocks, block::CONSTANTS)?, &module.types, &mut self.locals.constants)?;
        self.name_locals(&records, &module.records_of(&blocks, block::VALUE_NAMES)?)?;

        // An instruction's attachments follow its index, so their number is odd.
        let attachments = module.records_of(&blocks, block::ATTACHMENTS)?;
        let (own, others): (Vec<_>, Vec<_>) = attachments.iter().partition(|record| record.operands.len() % 2 == 0);
        let mut text = format!("define{}", self.signature(id, &self.locals.names[..params.len()])?);
        text += &self.attachments(own.first().map_or(&[], |record| &record.operands), " ")?;
        text += " {\n";
        text += &self.lines(&records, &others.iter().map(|record| (record.at(0), record.from(1))).collect())?;
        self.settle_nodes()?;
        self.nodes.get_mut().of_function = FxHashMap::default();
        self.locals = Locals::default();
        Ok(text + "}\n")
    }

    /// Values and blocks without a name are numbered in the order of the text, which a forward reference must know.
    fn name_locals(&mut self, records: &[Record], names: &[Record]) -> Result<()> {
        const VALUE: u64 = 1;
        const BLOCK: u64 = 2;
        let given: FxHashMap<_, _> = names.iter().map(|record| ((record.code, record.at(0)), record.from(1))).collect();
        let mut numbers = 0u64..;
        let mut name = |kind, id| match given.get(&(kind, id)) {
            Some(name) => syntax::name(&bytes_of(name)),
            None => numbers.next().unwrap_or(0).to_string(),
        };
        let params = self.module.values.len() as u64..self.locals.first_constant;
        self.locals.names = params.map(|id| format!("%{}", name(VALUE, id))).collect();
        let (mut next, mut starts_block) = (self.next_id(), true);
        for record in records.iter().filter(|record| code::is_instruction(record.code)) {
            if std::mem::replace(&mut starts_block, code::is_terminator(record.code)) {
                self.locals.labels.push(name(BLOCK, self.locals.labels.len() as u64));
            }
            if self.has_result(record)? {
                self.locals.names.push(format!("%{}", name(VALUE, next)));
                next += 1;
            }
        }
        Ok(())
    }

    fn lines(&mut self, records: &[Record], attachments: &FxHashMap<u64, &[u64]>) -> Result<String> {
        let (mut text, mut bundles, mut location) = (String::new(), Vec::new(), String::new());
        let (mut count, mut block, mut starts_block) = (0, 0, true);
        for (index, record) in records.iter().enumerate() {
            if record.code == code::OPERAND_BUNDLE {
                bundles.push(Operands::new(self, record).bundle()?);
            }
            if !code::is_instruction(record.code) {
                continue;
            }
            if std::mem::replace(&mut starts_block, code::is_terminator(record.code)) {
                let label = &self.locals.labels[block];
                if block > 0 || !label.starts_with(|c: char| c.is_ascii_digit()) {
                    text += &format!("{}{label}:\n", if block > 0 { "\n" } else { "" });
                }
                block += 1;
            }
            let (mut line, result) = Operands::new(self, record).instruction(&std::mem::take(&mut bundles))?;
            if let Some(ty) = result {
                let name = entry(&self.locals.names, self.locals.types.len() as u64, "a result is not expected")?;
                line = format!("{name} = {line}");
                self.locals.types.push(ty);
            }
            // The file has these after the instruction, and the text has debug records before it.
            for note in records[index + 1..].iter().take_while(|record| !code::is_instruction(record.code)) {
                match note.code {
                    code::LOCATION | code::SAME_LOCATION => {
                        if note.code == code::LOCATION {
                            location = format!(", !dbg {}", self.location(note)?);
                        }
                        line += &location;
                    }
                    code::FIRST_DEBUG_RECORD.. => {
                        text += &format!("    {}\n", Operands::new(self, note).debug_record()?)
                    }
                    _ => {}
                }
            }
            line += &self.attachments(attachments.get(&count).copied().unwrap_or_default(), ", ")?;
            text += &format!("  {line}\n");
            count += 1;
            if text.len() > gfxc_ir::limit::INPUT_SIZE {
                return Err(Fault::TooLarge);
            }
        }
        Ok(text)
    }

    /// The ID that the next result gets.
    pub(crate) fn next_id(&self) -> u64 {
        (self.module.values.len() + self.locals.constants.len() + self.locals.types.len()) as u64
    }

    /// The index among the parameters and results, if the value is one of them.
    fn local_index(&self, id: u64) -> Option<u64> {
        let (index, constants) = (id.checked_sub(self.module.values.len() as u64)?, self.locals.constants.len() as u64);
        match id.checked_sub(self.locals.first_constant) {
            None => Some(index),
            Some(past) => (past >= constants).then(|| index - constants),
        }
    }

    /// Any value, without its type.
    pub(crate) fn operand(&self, id: u64) -> Result<String> {
        match self.local_index(id) {
            Some(index) => self.counted(entry(&self.locals.names, index, "a value is missing")?.clone()),
            None => self.constant(id, 0),
        }
    }

    /// That of a value which has been defined.
    pub(crate) fn type_of(&self, id: u64) -> Result<&Type> {
        match self.local_index(id) {
            Some(index) => entry(&self.locals.types, index, "a value is missing"),
            None => Ok(&self.value(id)?.ty),
        }
    }

    pub(crate) fn label(&self, block: u64) -> Result<String> {
        self.counted(format!("%{}", entry(&self.locals.labels, block, "a block is missing")?))
    }
}

//! The part of a library that a module needs, as text to put after that module's.

use gfxc_ir::Diagnostic;
use rustc_hash::FxHashSet;

use crate::print::{Numbering, Printer};
use crate::{Module, Result};

/// A symbol that an excerpt uses, and that another may define.
pub struct Import {
    pub name: String,
    /// For when nothing does. It is empty if this library has a definition.
    pub declaration: String,
}

/// All its definitions are internal.
pub struct Excerpt<'a> {
    printer: Printer<'a>,
    seen: FxHashSet<usize>,
    definitions: Vec<String>,
}

impl<'a> Excerpt<'a> {
    pub fn new(library: &'a Module, numbering: &'a Numbering) -> Excerpt<'a> {
        Excerpt { printer: Printer::new(library, numbering), seen: FxHashSet::default(), definitions: Vec::new() }
    }

    /// Adds a symbol that the library [defines](Module::defines), and the local symbols that it leads to. Gives the
    /// other symbols that they are the first to use.
    pub fn add(&mut self, name: &str) -> std::result::Result<Vec<Import>, Diagnostic> {
        let library = self.printer.module;
        let pending = library.exports.get(name.as_bytes()).copied().into_iter().collect();
        self.add_all(pending).map_err(|fault| fault.describe(&library.producer))
    }

    fn add_all(&mut self, mut pending: Vec<usize>) -> Result<Vec<Import>> {
        let mut imports = Vec::new();
        self.seen.extend(&pending);
        while let Some(id) = pending.pop() {
            self.definitions.push(self.printer.global(id)?);
            for id in self.printer.named_globals.take() {
                let global = &self.printer.module.globals[id];
                if !self.seen.insert(id) {
                    continue;
                } else if global.is_local() {
                    pending.push(id);
                } else {
                    let declaration = if global.is_definition() { String::new() } else { self.printer.global(id)? };
                    imports.push(Import { name: String::from_utf8_lossy(&global.name).into(), declaration });
                }
            }
        }
        Ok(imports)
    }

    pub fn finish(self) -> std::result::Result<String, Diagnostic> {
        let Excerpt { printer, mut definitions, .. } = self;
        let nodes = printer.node_definitions().map_err(|fault| fault.describe(&printer.module.producer))?;
        definitions.extend([printer.group_definitions(), nodes]);
        definitions.retain(|part| !part.is_empty());
        let text = definitions.join("\n");

        // A struct's members come before it.
        let (mut used, mut members) = (FxHashSet::default(), String::new());
        for (name, body) in printer.module.types.named.iter().rev() {
            if text.contains(name) || members.contains(name) {
                used.insert(name.as_str());
                members += body;
            }
        }
        Ok(printer.type_definitions(&|name| used.contains(name)) + &text)
    }
}

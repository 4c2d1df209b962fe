//! `.file` and `.loc`, from which an assembler makes a DWARF line table.

use std::fmt::Write;

use gfxc_ir::{MdId, Metadata, Module, SharedSort};

/// The source files that debug information names, sorted. Their numbers start at 1.
#[derive(PartialEq)]
pub struct SourceFiles(Vec<(String, String)>);

/// The operands of `.loc`: a file's number, a line and a column.
pub type SourcePlace = [u32; 3];

impl SourceFiles {
    pub fn of(module: &Module) -> SourceFiles {
        let mut files = Vec::new();
        for metadata in module.metadata.values() {
            if let Metadata::File { name, directory } = metadata {
                files.extend((!name.is_empty()).then(|| (directory.clone(), name.clone())));
            }
        }
        files.sort_shared();
        files.dedup();
        SourceFiles(files)
    }

    /// Where a `!dbg` attachment points.
    pub fn place(&self, module: &Module, attachment: MdId) -> Option<SourcePlace> {
        let at = module.source_location(attachment)?;
        let index =
            self.0.binary_search_by(|(directory, name)| (&directory[..], &name[..]).cmp(&(at.directory, at.file)));
        Some([index.ok()? as u32 + 1, at.line, at.column.min(u16::MAX.into())])
    }

    pub fn write(&self, out: &mut String) {
        for (index, (directory, name)) in self.0.iter().enumerate() {
            _ = write!(out, "\t.file\t{}", index + 1);
            for text in [directory, name] {
                out.push_str(" \"");
                for byte in text.bytes() {
                    match byte {
                        b' '..=b'~' if !matches!(byte, b'"' | b'\\') => out.push(byte.into()),
                        _ => _ = write!(out, "\\{byte:03o}"),
                    }
                }
                out.push('"');
            }
            out.push('\n');
        }
    }
}

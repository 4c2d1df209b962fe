//! Metadata. Of debug information only files, lines and columns are kept.

use cranelift_entity::entity_impl;

use crate::{Module, Symbol, Type};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MdId(u32);
entity_impl!(MdId, "md");

/// Nodes may form cycles.
#[derive(Clone, Debug, PartialEq)]
pub enum Metadata {
    /// `null`, a node that the input left out, or one that we have no use for.
    Null,
    /// Bytes, since PAL's metadata is a MessagePack blob in a string.
    String(Vec<u8>),
    /// Zero-extended.
    Int(Type, u64),
    Float(Type, f64),
    /// `undef`, `poison` or a zero of a type that is no scalar number, as in `!vec_type_hint`.
    Typed(Type),
    Symbol(Symbol),
    Node(Vec<MdId>),
    Location {
        line: u32,
        column: u32,
        scope: Option<MdId>,
    },
    /// A subprogram or lexical block.
    Scope {
        file: Option<MdId>,
        line: u32,
    },
    File {
        name: String,
        directory: String,
    },
}

/// Metadata under names, which are given without the `!`.
#[derive(Clone, Debug, Default)]
pub struct Attachments(pub Vec<(String, MdId)>);

impl Attachments {
    pub fn get(&self, name: &str) -> Option<MdId> {
        self.0.iter().find(|(key, _)| key == name).map(|&(_, id)| id)
    }
}

/// A place in the program that the IR was compiled from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLocation<'a> {
    pub directory: &'a str,
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

impl Module {
    /// The operands of a node; none for any other metadata.
    pub fn md_operands(&self, id: MdId) -> &[MdId] {
        match &self.metadata[id] {
            Metadata::Node(operands) => operands,
            _ => &[],
        }
    }

    pub fn md_int(&self, id: MdId) -> Option<u64> {
        match self.metadata[id] {
            Metadata::Int(_, value) => Some(value),
            _ => None,
        }
    }

    pub fn md_bytes(&self, id: MdId) -> Option<&[u8]> {
        match &self.metadata[id] {
            Metadata::String(bytes) => Some(bytes),
            _ => None,
        }
    }

    pub fn md_str(&self, id: MdId) -> Option<&str> {
        std::str::from_utf8(self.md_bytes(id)?).ok()
    }

    /// The operands of `!name = !{...}`; none if there is no such line.
    pub fn named_operands(&self, name: &str) -> &[MdId] {
        self.named_metadata.get(name).map_or(&[], |id| self.md_operands(id))
    }

    /// The value of an entry in `!llvm.module.flags`.
    pub fn flag(&self, name: &str) -> Option<MdId> {
        self.named_operands("llvm.module.flags").iter().find_map(|&flag| match *self.md_operands(flag) {
            [_, key, value] if self.md_str(key) == Some(name) => Some(value),
            _ => None,
        })
    }

    /// Where the `!dbg` attachment of an instruction or function points.
    pub fn source_location(&self, loc: MdId) -> Option<SourceLocation<'_>> {
        let (line, column, scope) = match self.metadata[loc] {
            Metadata::Location { line, column, scope } => (line, column, scope?),
            Metadata::Scope { line, .. } => (line, 0, loc),
            _ => return None,
        };
        let file = match self.metadata[scope] {
            Metadata::Scope { file, .. } => file?,
            _ => scope,
        };
        match &self.metadata[file] {
            Metadata::File { name, directory } => Some(SourceLocation { directory, file: name, line, column }),
            _ => None,
        }
    }
}

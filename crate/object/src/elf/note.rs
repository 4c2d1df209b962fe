//! Notes, which carry the metadata.

use object::LittleEndian;
use object::read::elf::NoteIterator;

use super::{Header, Object, kind};
use crate::Error;
use crate::metadata::Value;

/// A note's owner and type.
pub type NoteKind = (&'static str, u32);

pub const ISA_NAME: NoteKind = ("AMD", 11);
pub const LEGACY_PAL: NoteKind = ("AMD", 12);
pub const METADATA: NoteKind = ("AMDGPU", 32);

pub fn write((owner, kind): NoteKind, contents: &[u8], out: &mut Vec<u8>) {
    out.extend([owner.len() as u32 + 1, contents.len() as u32, kind].into_iter().flat_map(u32::to_le_bytes));
    out.extend(owner.as_bytes());
    out.resize((out.len() + 1).next_multiple_of(4), 0);
    out.extend(contents);
    out.resize(out.len().next_multiple_of(4), 0);
}

fn dwords(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|dword| u32::from_le_bytes(*dword))
}

fn pairs(bytes: &[u8]) -> Vec<(u32, u32)> {
    dwords(bytes).step_by(2).zip(dwords(bytes).skip(1).step_by(2)).collect()
}

fn find(notes: &[u8], (owner, kind): NoteKind) -> Option<&[u8]> {
    let mut notes = NoteIterator::<Header>::new(LittleEndian, 4, notes).ok()?.map_while(Result::ok);
    notes.find(|note| note.name() == owner.as_bytes() && note.n_type(LittleEndian).0 == kind).map(|note| note.desc())
}

impl Object {
    pub(crate) fn note(&self, wanted: NoteKind) -> Option<&[u8]> {
        self.sections
            .iter()
            .filter(|section| section.kind == kind::NOTE)
            .find_map(|section| find(&section.bytes, wanted))
    }

    /// The HSA or PAL metadata, or `Nil` if there is none.
    pub fn metadata(&self) -> Result<Value, Error> {
        Ok(self.note(METADATA).map_or(Ok(Value::Nil), Value::from_msgpack)?)
    }

    /// The registers of PAL's legacy metadata, numbered in dwords, and their values.
    pub fn legacy_pal_registers(&self) -> Vec<(u32, u32)> {
        self.note(LEGACY_PAL).map_or(Vec::new(), pairs)
    }

    /// The pairs of `.AMDGPU.config`, for one function after another: a register's byte address, and its value.
    pub fn config(&self) -> Vec<(u32, u32)> {
        self.section(".AMDGPU.config").map_or(Vec::new(), |section| pairs(&section.bytes))
    }
}

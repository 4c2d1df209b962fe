//! Whether the text of an instruction says all that its bytes do.

use super::{Cursor, Expression, Symbols, parse_and_encode, print};
use crate::binary::fill_unused_sources;
use crate::{Features, Fixup, Inst, Target};
use smallvec::SmallVec;

/// Stands for the literal, whatever it is.
struct Literal;

impl Symbols for Literal {
    fn id(&mut self, _: &str) -> u32 {
        0
    }

    fn constant(&mut self, _: u32) -> Option<i64> {
        None
    }

    fn defer(&mut self, _: Expression) -> u32 {
        0
    }
}

/// Whether `inst`, once printed, assembles to `bytes`. A symbol in it stands for their literal.
pub fn reassembles(inst: &Inst, bytes: &[u8], target: &Target) -> bool {
    let mut text = String::new();
    print(inst, target, &|_, out| out.push_str("literal"), &mut text);
    assembles_to(&text, bytes, target)
}

/// Whether one instruction's text assembles to `bytes`, but for the source fields that it does not use.
pub fn assembles_to(text: &str, bytes: &[u8], target: &Target) -> bool {
    let given: SmallVec<[u32; 5]> = bytes.as_chunks().0.iter().map(|dword| u32::from_le_bytes(*dword)).collect();
    let gives_bytes = |target: &Target| {
        let Ok((inst, mut encoded)) = parse_and_encode(&mut Cursor::new(text, 0), target, &mut Literal) else {
            return false;
        };
        let unknown = encoded.fixup.map_or(0, |fixup| 1 + usize::from(matches!(fixup, Fixup::Literal64(_))));
        for (literal, &dword) in encoded.dwords.iter_mut().rev().zip(given.iter().rev()).take(unknown) {
            *literal = dword;
        }
        if encoded.dwords != given {
            fill_unused_sources(&inst, target, &mut encoded);
        }
        encoded.dwords == given
    };
    // An object does not record its wave size, and the assembler takes lane masks of either width.
    let other = Target { wave_size: if target.is_wave32() { 64 } else { 32 }, ..*target };
    gives_bytes(target) || target.has(Features::WAVE32 | Features::WAVE64) && gives_bytes(&other)
}

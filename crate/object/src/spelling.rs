//! The text of each distinct instruction, worked out once. Most of a library's instructions repeat an earlier one
//! byte for byte, and to decode, print and assemble one again costs many times as much as to look it up.

use gfxc_isa::{Inst, Target, Traits, op};
use rustc_hash::FxHashMap;

/// The sizes that are remembered. Longer instructions are rare.
const SIZES: [usize; 3] = [4, 8, 12];

/// Something about each distinct instruction of one target.
pub(crate) struct Memo<'a, T> {
    target: Target,
    known: FxHashMap<&'a [u8], T>,
}

impl<'a, T: Copy> Memo<'a, T> {
    pub fn new(target: Target) -> Memo<'a, T> {
        Memo { target, known: FxHashMap::default() }
    }

    /// The size of the instruction that `bytes` start with, and what `study` makes of it and of its bytes.
    pub fn next(&mut self, bytes: &'a [u8], study: impl FnOnce(&Inst, &[u8]) -> T) -> Option<(usize, T)> {
        let recall = |&size: &usize| Some((size, *self.known.get(bytes.get(..size)?)?));
        SIZES.iter().find_map(recall).or_else(|| {
            let (inst, size) = gfxc_isa::decode(bytes, &self.target).ok()?;
            let found = study(&inst, &bytes[..size]);
            // These are also how a longer instruction starts.
            let is_prefix = matches!(
                inst.op,
                op::V_MFMA_LD_SCALE_B32 | op::V_WMMA_LD_SCALE_PAIRED_B32 | op::V_WMMA_LD_SCALE16_PAIRED_B64
            );
            if !is_prefix {
                self.known.insert(&bytes[..size], found);
            }
            Some((size, found))
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Spelling {
    /// A range of [`Spellings::text`]: a whole line, which assembles to the instruction's bytes.
    Line(u32, u32),
    /// With its distance in dwords.
    Branch(i16),
    /// Its plain text would give other bytes.
    Awkward,
}

pub(crate) struct Spellings<'a> {
    memo: Memo<'a, Spelling>,
    pub text: String,
}

impl<'a> Spellings<'a> {
    pub fn new(target: Target) -> Spellings<'a> {
        Spellings { memo: Memo::new(target), text: String::new() }
    }

    /// That of the instruction that `bytes` start with, and its size.
    pub fn next(&mut self, bytes: &'a [u8]) -> Option<(usize, Spelling)> {
        let (target, text) = (self.memo.target, &mut self.text);
        self.memo.next(bytes, |inst, bytes| {
            if let Some(distance) =
                inst.operands.last().and_then(|last| last.imm()).filter(|_| inst.op.is(Traits::BRANCH))
            {
                return Spelling::Branch(distance as i16);
            }
            let start = text.len();
            text.push('\t');
            gfxc_isa::print(inst, &target, &|_, _| {}, text);
            let is_faithful = gfxc_isa::assembles_to(&text[start..], bytes, &target);
            text.push('\n');
            match (u32::try_from(start), u32::try_from(text.len())) {
                (Ok(start), Ok(end)) if is_faithful => Spelling::Line(start, end),
                _ => {
                    text.truncate(start);
                    Spelling::Awkward
                }
            }
        })
    }
}

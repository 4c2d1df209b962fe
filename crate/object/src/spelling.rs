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

/// An instruction whose plain text assembles to its bytes.
#[derive(Clone, Copy)]
pub(crate) struct Spelling {
    start: u32,
    end: u32,
    /// For a branch, in dwords. It is the last word of the text.
    pub distance: Option<i16>,
}

pub(crate) struct Spellings<'a> {
    memo: Memo<'a, Option<Spelling>>,
    text: String,
}

impl<'a> Spellings<'a> {
    pub fn new(target: Target) -> Spellings<'a> {
        Spellings { memo: Memo::new(target), text: String::new() }
    }

    /// The size of the instruction or other dword that `bytes` start with, and any spelling of it.
    pub fn next(&mut self, bytes: &'a [u8]) -> (usize, Option<Spelling>) {
        let (target, text) = (self.memo.target, &mut self.text);
        let spell = |inst: &Inst, bytes: &[u8]| {
            let start = u32::try_from(text.len()).ok()?;
            gfxc_isa::print(inst, &target, &|_, _| {}, text);
            gfxc_isa::assembles_to(&text[start as usize..], bytes, &target).then_some(())?;
            let distance = inst.operands.last().and_then(|last| last.imm()).filter(|_| inst.op.is(Traits::BRANCH));
            Some(Spelling { start, end: text.len().try_into().ok()?, distance: distance.map(|bits| bits as i16) })
        };
        self.memo.next(bytes, spell).unwrap_or((4, None))
    }

    /// Appends its line, with `label` in place of a branch's distance.
    pub fn write(&self, spelling: Spelling, label: Option<&str>, out: &mut String) {
        let text = &self.text[spelling.start as usize..spelling.end as usize];
        out.push('\t');
        match label {
            Some(label) => out.extend([text.trim_end_matches(|letter| letter != ' '), label]),
            None => out.push_str(text),
        }
        out.push('\n');
    }
}

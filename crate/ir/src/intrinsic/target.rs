//! `llvm.amdgcn.*` and `llvm.r600.*`: rows of `amdgpu.txt`, which is searched where it lies.

use std::fmt;

use super::Effects;

const TABLE: &str = include_str!("amdgpu.txt");

/// Where the intrinsic's row starts in the table, and the length of its name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TargetIntrinsic {
    start: u32,
    name_len: u8,
    effects: u8,
}

impl TargetIntrinsic {
    /// Looks up a name as [`TargetIntrinsic::name`] gives it.
    pub fn from_name(name: &str) -> Option<TargetIntrinsic> {
        // Comments start with `#`, which sorts before every name.
        let (mut low, mut high) = (0, TABLE.len());
        while low < high {
            let (before, after) = TABLE.as_bytes().split_at(low.midpoint(high));
            let start = before.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
            let end = before.len() + after.iter().position(|&byte| byte == b'\n')?;
            match TABLE[start..end].bytes().take_while(|&byte| byte != b' ').cmp(name.bytes()) {
                std::cmp::Ordering::Less => low = end + 1,
                std::cmp::Ordering::Greater => high = start,
                std::cmp::Ordering::Equal => return TargetIntrinsic::from_row(start, &TABLE[start..end]),
            }
        }
        None
    }

    pub fn all() -> impl Iterator<Item = TargetIntrinsic> {
        let rows = TABLE.lines().scan(0, |next, row| Some((std::mem::replace(next, *next + row.len() + 1), row)));
        rows.filter(|(_, row)| !row.starts_with('#')).filter_map(|(start, row)| TargetIntrinsic::from_row(start, row))
    }

    fn from_row(start: usize, row: &str) -> Option<TargetIntrinsic> {
        let mut fields = row.split(' ');
        let name_len = fields.next()?.len() as u8;
        let effects = fields.next()?.bytes().fold(Effects::empty(), |effects, letter| match letter {
            b'r' => effects | Effects::READS,
            b'w' => effects | Effects::WRITES,
            b's' => effects | Effects::SIDE_EFFECTS,
            b'c' => effects | Effects::CONVERGENT,
            b'a' => effects | Effects::ARGUMENT_MEMORY,
            _ => effects,
        });
        Some(TargetIntrinsic { start: start as u32, name_len, effects: effects.bits() })
    }

    /// The name without `llvm.amdgcn.` and without types, as in `raw.ptr.buffer.load`. R600's start with `r600.`.
    pub fn name(self) -> &'static str {
        &TABLE[self.start as usize..][..self.name_len.into()]
    }

    pub fn full_name(self) -> String {
        let prefix = if self.name().starts_with("r600.") { "llvm." } else { "llvm.amdgcn." };
        format!("{prefix}{}", self.name())
    }

    pub fn effects(self) -> Effects {
        Effects::from_bits_retain(self.effects)
    }

    /// The result and parameters, in the notation that the table describes.
    pub fn signature(self) -> &'static str {
        TABLE[self.start as usize..].lines().next().and_then(|row| row.splitn(3, ' ').nth(2)).unwrap_or_default()
    }
}

impl fmt::Debug for TargetIntrinsic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

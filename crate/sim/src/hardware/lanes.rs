//! Which lane each lane reads in a cross-lane operation.

use gfxc_isa::{Features, Generation, Target};

/// The indices of the set bits of a mask, lowest first.
#[derive(Clone, Copy)]
pub(crate) struct Lanes(pub u64);

impl Iterator for Lanes {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let lane = (self.0 != 0).then(|| self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(lane)
    }
}

/// Every lane of each quad that has a lane in `mask`.
pub(crate) fn whole_quads(mask: u64) -> u64 {
    ((mask | mask >> 1 | mask >> 2 | mask >> 3) & 0x1111_1111_1111_1111) * 15
}

/// The source under a DPP16 control, or none where the shift brings nothing in.
pub(crate) fn dpp_source(control: u32, lane: usize) -> Option<usize> {
    let (row, place, amount) = (lane & !15, lane & 15, control as usize & 15);
    match control {
        0..=0xff => Some(lane & !3 | (control as usize >> (2 * (lane & 3)) & 3)),
        0x101..=0x10f => (place + amount < 16).then_some(lane + amount),
        0x111..=0x11f => (place >= amount).then(|| lane - amount),
        0x121..=0x12f => Some(row | (place + 16 - amount) & 15),
        0x130 => (lane < 63).then_some(lane + 1),
        0x134 => Some((lane + 1) % 64),
        0x138 => lane.checked_sub(1),
        0x13c => Some((lane + 63) % 64),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x142 => row.checked_sub(1),
        0x143 => (lane >= 32).then_some(31),
        0x150..=0x15f => Some(row | amount),
        0x160..=0x16f => Some(lane ^ amount),
        _ => None,
    }
}

/// Whether the row and bank masks of DPP16 let `lane` write.
pub(crate) fn dpp_writes(row_mask: u32, bank_mask: u32, lane: usize) -> bool {
    row_mask >> (lane / 16) & bank_mask >> (lane / 4 % 4) & 1 == 1
}

pub(crate) fn dpp8_source(selectors: u32, lane: usize) -> usize {
    lane & !7 | (selectors as usize >> (3 * (lane & 7)) & 7)
}

/// The source of `v_permlane16`, or with `cross` of `v_permlanex16`, given its 16 four-bit selectors.
pub(crate) fn permlane_source(selectors: u64, cross: bool, lane: usize) -> usize {
    (lane & !15 ^ if cross { 16 } else { 0 }) | (selectors >> (4 * (lane & 15)) & 15) as usize
}

/// gfx12.5's moves within groups of lanes.
#[derive(Clone, Copy)]
pub(crate) enum Shuffle {
    Broadcast,
    Up,
    Down,
    Xor,
}

impl Shuffle {
    /// Reads an instruction's or intrinsic's name.
    pub fn named(name: &str) -> Option<Self> {
        let kinds = [("bcast", Self::Broadcast), ("up", Self::Up), ("down", Self::Down), ("xor", Self::Xor)];
        let word = name.split(['_', '.']).skip_while(|&word| word != "permlane").nth(1)?;
        kinds.into_iter().find(|kind| kind.0 == word).map(|kind| kind.1)
    }

    /// `None` if the source would lie outside the lane's group of `size`, or if groups cannot have that size.
    pub fn source(self, selector: u64, size: u64, lane: usize) -> Option<usize> {
        let place = lane as u64 % Some(size).filter(|size| size.is_power_of_two() && *size <= 32)?;
        let from = match self {
            Self::Broadcast => selector % size,
            Self::Up => place.checked_sub(selector)?,
            Self::Down => place + selector,
            Self::Xor => place ^ selector,
        };
        (from < size).then(|| lane - place as usize + from as usize)
    }
}

/// The source of `ds_swizzle_b32`, or none for the rotate and FFT patterns, which are not modelled.
pub(crate) fn swizzle_source(pattern: u32, lane: usize) -> Option<usize> {
    let field = |offset: u32| pattern as usize >> offset & 31;
    match pattern >> 14 & 3 {
        0 | 1 => Some(lane & 32 | (lane & field(0) | field(5)) ^ field(10)),
        2 => dpp_source(pattern & 0xff, lane),
        _ => None,
    }
}

/// How many bits of a lane's number the LDS permutes use. On gfx10 and gfx11 they stay within each half of a wave64.
pub(crate) fn permute_bits(target: &Target) -> u32 {
    if target.is_wave32() || matches!(target.generation(), Generation::Gfx10 | Generation::Gfx11) { 5 } else { 6 }
}

/// A load after which the lanes exchange the elements that they have read.
#[derive(Clone, Copy)]
pub(crate) struct Transposition {
    /// Of an element, in bits.
    pub width: u32,
    is_wave32: bool,
}

impl Transposition {
    /// `None` if the processor's pattern is not modelled.
    pub fn new(width: u32, target: &Target) -> Option<Self> {
        let is_wave32 = target.has(Features::GFX1250_INSTS);
        (is_wave32 || target.has(Features::GFX950_INSTS)).then_some(Self { width, is_wave32 })
    }

    /// Where element `item` of a lane's `count` comes from: the lane whose address holds it, and its index there.
    pub fn source(self, count: usize, lane: usize, item: usize) -> (usize, usize) {
        if !self.is_wave32 {
            // Each 16 lanes read a matrix of `count` rows and 16 columns, row by row, and each gets one column.
            let index = 16 * item + lane % 16;
            return (lane & !15 | (index / count), index % count);
        }
        // Each `count` lanes get the columns of a square. These say which lanes read its rows.
        let from = match self.width {
            16 => lane & 24 | item,
            8 => lane & 16 | (item & 4) << 1 | (lane & 8) >> 1 | item & 3,
            6 => (item & 12) << 1 | (lane & 16) >> 2 | item & 3,
            _ => (item & 8) << 1 | (lane & 16) >> 1 | item & 7,
        };
        (from, lane % count)
    }
}

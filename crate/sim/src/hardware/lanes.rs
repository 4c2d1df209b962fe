//! Which lane each lane reads in a cross-lane operation.

use gfxc_isa::{Generation, Target};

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

/// Where element `item` of a transposing LDS read comes from: the lane whose address holds it, and its index there.
/// Each 16 lanes read a matrix of `count` rows and 16 columns, row by row, and each gets one column.
pub(crate) fn transposed_source(count: usize, lane: usize, item: usize) -> (usize, usize) {
    let index = 16 * item + lane % 16;
    (lane & !15 | (index / count), index % count)
}

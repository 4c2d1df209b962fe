//! How LDS serves the lanes of one access.
//!
//! It takes them in *phases*, each of as many lanes as its banks can serve at once. Within a phase, a bank gives one
//! dword at a time, to all lanes that ask for it. The figures are those of AMD's tuning guides for CDNA and RDNA.

use gfxc_isa::{Features, Generation, Target};

/// On GCN and CDNA a read of 16 bytes takes its lanes by fours, out of order: the phase of each four of a half-wave.
const PHASES_OF_WIDE_READS: [u8; 8] = [0, 1, 2, 3, 1, 0, 3, 2];
const PHASES_OF_WIDE_READS_ON_64_BANKS: [u8; 8] = [0, 1, 1, 0, 1, 0, 0, 1];

#[derive(Clone, Copy)]
pub(super) struct Banks {
    pub count: u32,
    lanes_per_phase: u8,
    order: Option<[u8; 8]>,
}

impl Banks {
    pub fn for_access(bytes_per_lane: usize, is_read: bool, target: &Target) -> Banks {
        let dwords = bytes_per_lane.div_ceil(4).next_power_of_two() as u32;
        let has_64 = target.has(Features::GFX950_INSTS) && is_read && matches!(bytes_per_lane, 8 | 16);
        let count = if has_64 || target.has(Features::GFX1250_INSTS) { 64 } else { 32 };
        let is_reordered = is_read && dwords == 4 && target.generation() < Generation::Gfx10;
        let order = if has_64 { PHASES_OF_WIDE_READS_ON_64_BANKS } else { PHASES_OF_WIDE_READS };
        Banks { count, lanes_per_phase: (count / dwords).max(1) as u8, order: is_reordered.then_some(order) }
    }

    pub fn phase_of(&self, lane: u8) -> u8 {
        match self.order {
            Some(order) => lane / 32 * (32 / self.lanes_per_phase) + order[usize::from(lane % 32 / 4)],
            None => lane / self.lanes_per_phase,
        }
    }

    pub fn bank_of(&self, address: u64) -> u32 {
        (address / 4) as u32 % self.count
    }
}

/// The line of the first cache that a vector access meets.
pub(super) fn cache_line_bytes(target: &Target) -> u32 {
    if target.generation() >= Generation::Gfx10 || target.has(Features::ARCHITECTED_FLAT_SCRATCH) { 128 } else { 64 }
}

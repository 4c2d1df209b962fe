//! The immediate of `s_waitcnt`.

use crate::{Generation, Target};

/// How many operations of each kind may still be in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Waitcnt {
    pub vm: u8,
    pub exp: u8,
    pub lgkm: u8,
}

impl Waitcnt {
    /// The largest counts, which wait for nothing.
    pub fn none(target: &Target) -> Waitcnt {
        let from = |generation| if target.generation() >= generation { 63 } else { 15 };
        Waitcnt { vm: from(Generation::Gfx9), exp: 7, lgkm: from(Generation::Gfx10) }
    }

    /// A count too large for its field waits for nothing.
    pub fn pack(self, target: &Target) -> u16 {
        let most = Waitcnt::none(target);
        let [vm, exp, lgkm] = [self.vm.min(most.vm), self.exp.min(most.exp), self.lgkm.min(most.lgkm)].map(u16::from);
        if target.generation() >= Generation::Gfx11 {
            vm << 10 | lgkm << 4 | exp
        } else {
            vm >> 4 << 14 | lgkm << 8 | exp << 4 | vm & 15
        }
    }

    pub fn unpack(bits: u16, target: &Target) -> Waitcnt {
        let most = Waitcnt::none(target);
        let [vm, exp, lgkm] = if target.generation() >= Generation::Gfx11 {
            [bits >> 10, bits, bits >> 4]
        } else {
            [bits >> 14 << 4 | bits & 15, bits >> 4, bits >> 8]
        };
        Waitcnt { vm: vm as u8 & most.vm, exp: exp as u8 & most.exp, lgkm: lgkm as u8 & most.lgkm }
    }
}

/// The immediate of gfx12's `s_wait_loadcnt_dscnt` and `s_wait_storecnt_dscnt`.
pub fn pack_with_ds(memory: u8, ds: u8) -> u16 {
    u16::from(memory.min(63)) << 8 | u16::from(ds.min(63))
}

/// The load or store count, and the DS count.
pub fn unpack_with_ds(bits: u16) -> (u8, u8) {
    ((bits >> 8) as u8 & 63, bits as u8 & 63)
}

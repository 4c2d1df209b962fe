//! The immediate of `s_waitcnt_depctr`, which gfx12 calls `s_wait_alu`.

use crate::{Features, Target};

/// One counter's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counter {
    pub name: &'static str,
    pub mask: u16,
}

pub const HOLD_CNT: Counter = Counter { name: "depctr_hold_cnt", mask: 0x0080 };
pub const SA_SDST: Counter = Counter { name: "depctr_sa_sdst", mask: 0x0001 };
pub const VA_VDST: Counter = Counter { name: "depctr_va_vdst", mask: 0xf000 };
pub const VA_SDST: Counter = Counter { name: "depctr_va_sdst", mask: 0x0e00 };
pub const VA_SSRC: Counter = Counter { name: "depctr_va_ssrc", mask: 0x0100 };
pub const VA_VCC: Counter = Counter { name: "depctr_va_vcc", mask: 0x0002 };
pub const VM_VSRC: Counter = Counter { name: "depctr_vm_vsrc", mask: 0x001c };

/// The counters that the processor has, in the order of assembly text.
pub fn counters(target: &Target) -> &'static [Counter] {
    const ALL: &[Counter] = &[HOLD_CNT, SA_SDST, VA_VDST, VA_SDST, VA_SSRC, VA_VCC, VM_VSRC];
    &ALL[usize::from(!target.has(Features::GFX10_3_INSTS))..]
}

/// The immediate that waits for nothing.
pub fn none(target: &Target) -> u16 {
    counters(target).iter().fold(0, |bits, counter| bits | counter.mask)
}

impl Counter {
    pub fn get(self, bits: u16) -> u16 {
        (bits & self.mask) >> self.mask.trailing_zeros()
    }

    /// `bits` with this counter changed, as in `SA_SDST.set(none(target), 0)`.
    pub fn set(self, bits: u16, count: u16) -> u16 {
        bits & !self.mask | count << self.mask.trailing_zeros() & self.mask
    }
}

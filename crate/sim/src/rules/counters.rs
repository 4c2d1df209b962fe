//! The wait counters: which one an instruction counts on, and what a wait asks of each.

use gfxc_isa::{Format, Traits, export, op};
use smallvec::SmallVec;

use super::Chip;
use crate::machine::step::Step;

/// By their gfx12 names. Earlier generations merge some: see [`Counter::on`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Counter {
    Load,
    Store,
    Sample,
    Bvh,
    Lds,
    Scalar,
    Export,
    Async,
    Tensor,
}

/// Of the instructions on one counter, those in one queue finish in order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Queue {
    /// Only a count of zero proves one of these done.
    Unordered,
    Main,
    Gds,
    Position,
    Parameter,
    LdsDirect,
    StoreData,
    /// Asynchronous stores, which do not keep order with the loads on their counter.
    FromLds,
}

impl Counter {
    pub fn on(self, chip: &Chip) -> Self {
        match self {
            Self::Store if chip.gfx() < 10 => Self::Load,
            Self::Sample | Self::Bvh if chip.gfx() < 12 => Self::Load,
            Self::Scalar if chip.gfx() < 12 => Self::Lds,
            _ => self,
        }
    }

    /// The hardware stalls rather than let more than this many be in flight.
    pub fn capacity(self, chip: &Chip) -> u8 {
        match self {
            Self::Export | Self::Bvh => 7,
            Self::Load if chip.gfx() < 9 => 15,
            Self::Lds if chip.gfx() < 10 => 15,
            _ => 63,
        }
    }

    pub fn name(self, chip: &Chip) -> &'static str {
        let names = match chip.gfx() {
            12 => ["loadcnt", "storecnt", "samplecnt", "bvhcnt", "dscnt", "kmcnt", "expcnt"],
            _ => ["vmcnt", "vscnt", "vmcnt", "vmcnt", "lgkmcnt", "lgkmcnt", "expcnt"],
        };
        match self {
            Self::Async => "asynccnt",
            Self::Tensor => "tensorcnt",
            _ => names[self as usize],
        }
    }
}

/// The unit that serves a vector memory instruction. Each writes its results in order.
pub(super) fn vector_unit(step: &Step) -> Counter {
    match step.inst.op {
        _ if step.is(Traits::BVH) => Counter::Bvh,
        _ if step.is(Traits::SAMPLER | Traits::GATHER) => Counter::Sample,
        op::GLOBAL_INV => Counter::Load,
        _ if step.is_async() => Counter::Async,
        _ if step.is(Traits::LOAD) || !step.writes.is_empty() => Counter::Load,
        _ => Counter::Store,
    }
}

pub(super) fn export_queue(step: &Step) -> Queue {
    match step.inst.mods.export_target {
        _ if step.format == Format::Ldsdir => Queue::LdsDirect,
        export::PARAM0.. => Queue::Parameter,
        export::POS0..export::PRIM => Queue::Position,
        _ => Queue::Main,
    }
}

/// The counts that an instruction waits for. A field of all ones asks for nothing.
pub(super) fn waited_counts(step: &Step, chip: &Chip) -> SmallVec<[(Counter, u8); 4]> {
    use Counter::*;
    let bits = if step.format == Format::Vinterp { step.inst.mods.wait_exp.into() } else { step.immediate() };
    let field = |offset: u32, width: u32| (bits >> offset & ((1 << width) - 1), width);
    let fields: &[(Counter, (u32, u32))] = match (step.inst.op, chip.gfx()) {
        _ if step.format == Format::Vinterp => &[(Export, field(0, 3))],
        (op::S_WAITCNT, ..=8) => &[(Load, field(0, 4)), (Export, field(4, 3)), (Lds, field(8, 4))],
        (op::S_WAITCNT, gfx @ (9 | 10)) => {
            let load = (field(0, 4).0 | field(14, 2).0 << 4, 6);
            &[(Load, load), (Export, field(4, 3)), (Lds, field(8, if gfx == 9 { 4 } else { 6 }))]
        }
        (op::S_WAITCNT, 11) => &[(Export, field(0, 3)), (Lds, field(4, 6)), (Load, field(10, 6))],
        // gfx12 takes the old instruction for a wait on everything.
        (op::S_WAITCNT | op::S_WAIT_IDLE, _) => {
            let all = [Load, Store, Sample, Bvh, Lds, Scalar, Export, Async, Tensor];
            return all.into_iter().map(|counter| (counter, 0)).collect();
        }
        (op::S_WAITCNT_VMCNT | op::S_WAIT_LOADCNT, _) => &[(Load, field(0, 6))],
        (op::S_WAITCNT_LGKMCNT | op::S_WAIT_DSCNT, _) => &[(Lds, field(0, 6))],
        (op::S_WAITCNT_VSCNT | op::S_WAIT_STORECNT, _) => &[(Store, field(0, 6))],
        (op::S_WAITCNT_EXPCNT | op::S_WAIT_EXPCNT, _) => &[(Export, field(0, 3))],
        (op::S_WAIT_SAMPLECNT, _) => &[(Sample, field(0, 6))],
        (op::S_WAIT_BVHCNT, _) => &[(Bvh, field(0, 3))],
        (op::S_WAIT_KMCNT, _) => &[(Scalar, field(0, 5))],
        (op::S_WAIT_ASYNCCNT, _) => &[(Async, field(0, 6))],
        (op::S_WAIT_TENSORCNT, _) => &[(Tensor, field(0, 6))],
        (op::S_WAIT_LOADCNT_DSCNT, _) => &[(Load, field(8, 6)), (Lds, field(0, 6))],
        (op::S_WAIT_STORECNT_DSCNT, _) => &[(Store, field(8, 6)), (Lds, field(0, 6))],
        _ => &[],
    };
    let asks = |&(counter, (count, width)): &(Counter, (u32, u32))| {
        (count != (1 << width) - 1).then_some((counter, count as u8))
    };
    fields.iter().filter_map(asks).collect()
}

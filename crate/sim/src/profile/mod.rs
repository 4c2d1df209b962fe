//! What a run did at each instruction: how often it ran, and how its lanes fell on LDS banks and cache lines.

mod banks;

use std::collections::BTreeMap;

use gfxc_isa::{Target, Traits};

use crate::machine::memory::Place;
use crate::machine::step::Step;
use banks::Banks;

/// Instructions are named by their addresses.
#[derive(Default)]
pub struct Profile {
    /// By all waves.
    pub executions: BTreeMap<u64, u64>,
    /// A flat instruction has an entry for each kind of memory that it reached.
    pub accesses: BTreeMap<(u64, Memory), Traffic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Memory {
    Lds,
    /// With scratch and buffers.
    Global,
}

/// Its cost is in passes through the banks for LDS, and else in cache lines.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    pub mnemonic: &'static str,
    /// With a lane on. The two addresses of a `ds_read2` count apart.
    pub count: u64,
    pub cost: u64,
    /// What the same bytes would cost at best.
    pub least_cost: u64,
    /// The first of those that wasted most.
    pub worst: Sample,
}

/// One execution of an access.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    pub cost: u32,
    pub least_cost: u32,
    /// For LDS: the most dwords that one bank was asked for in one phase.
    pub ways: u32,
    /// How many banks there are, or how many bytes a cache line has.
    pub width: u32,
    pub touches: Vec<Touch>,
}

/// A dword, or less, that one lane reads or writes.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub lane: u8,
    pub address: u64,
    /// Its bank, or its cache line among those of the sample.
    pub column: u32,
    /// How many dwords that bank is asked for in this lane's phase; 1 outside LDS.
    pub ways: u32,
}

/// Where each lane of an access points, dword by dword.
pub(crate) struct Reach {
    pub bytes_per_lane: usize,
    pub places: Vec<(u8, Place)>,
}

impl Profile {
    pub(crate) fn observe(&mut self, step: &Step, reaches: &[Reach], target: &Target) {
        *self.executions.entry(step.address).or_default() += 1;
        for Reach { bytes_per_lane, places } in reaches {
            let (mut lds, mut global) = (Vec::new(), Vec::new());
            for &(lane, place) in places {
                match place {
                    Place::Lds(address) => lds.push(Touch { lane, address: address.into(), column: 0, ways: 1 }),
                    Place::Global(address) => global.push(Touch { lane, address, column: 0, ways: 1 }),
                }
            }
            if !lds.is_empty() {
                let banks = Banks::for_access(*bytes_per_lane, step.is(Traits::LOAD), target);
                self.add(step, target, Memory::Lds, on_banks(lds, banks, step.is(Traits::ATOMIC)));
            }
            if !global.is_empty() {
                self.add(
                    step,
                    target,
                    Memory::Global,
                    on_lines(global, *bytes_per_lane, banks::cache_line_bytes(target)),
                );
            }
        }
    }

    fn add(&mut self, step: &Step, target: &Target, memory: Memory, sample: Sample) {
        let traffic = self.accesses.entry((step.address, memory)).or_default();
        traffic.mnemonic = step.inst.op.mnemonic(target);
        traffic.count += 1;
        traffic.cost += u64::from(sample.cost);
        traffic.least_cost += u64::from(sample.least_cost);
        let rank = |sample: &Sample| (sample.cost - sample.least_cost, sample.touches.len());
        if rank(&sample) > rank(&traffic.worst) {
            traffic.worst = sample;
        }
    }
}

/// Lanes share a dword, but for an atomic, which serves them one by one.
fn on_banks(mut touches: Vec<Touch>, banks: Banks, is_atomic: bool) -> Sample {
    touches.iter_mut().for_each(|touch| touch.column = banks.bank_of(touch.address));
    touches.sort_by_key(|touch| (banks.phase_of(touch.lane), touch.column, touch.address));
    let mut sample = Sample { width: banks.count, ..Sample::default() };
    for phase in touches.chunk_by_mut(|a, b| banks.phase_of(a.lane) == banks.phase_of(b.lane)) {
        let mut most = 0;
        for bank in phase.chunk_by_mut(|a, b| a.column == b.column) {
            let ways = bank.chunk_by(|a, b| !is_atomic && a.address / 4 == b.address / 4).count() as u32;
            bank.iter_mut().for_each(|touch| touch.ways = ways);
            most = most.max(ways);
        }
        (sample.cost, sample.least_cost, sample.ways) =
            (sample.cost + most, sample.least_cost + 1, sample.ways.max(most));
    }
    Sample { touches, ..sample }
}

fn on_lines(mut touches: Vec<Touch>, bytes_per_lane: usize, line_bytes: u32) -> Sample {
    touches.sort_by_key(|touch| touch.address);
    let bytes = touches.chunk_by(|a, b| a.address == b.address).count() * bytes_per_lane.min(4);
    let mut cost = 0;
    for line in touches.chunk_by_mut(|a, b| a.address / u64::from(line_bytes) == b.address / u64::from(line_bytes)) {
        line.iter_mut().for_each(|touch| touch.column = cost);
        cost += 1;
    }
    Sample { cost, least_cost: (bytes as u32).div_ceil(line_bytes).min(cost), ways: 1, width: line_bytes, touches }
}

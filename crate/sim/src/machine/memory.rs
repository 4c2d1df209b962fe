//! The memories that a wave can reach, and their bounds.

use std::ops::Range;

use super::Machine;
use super::wave::Wave;
use crate::Stop;
use crate::hardware::bits::Bits;
use crate::layout;
use crate::pages::{PAGE, Pages};
use crate::program::Program;
use crate::rules::catalogue::{LOAD_TO_LDS, SCALAR_LOAD_THEN_STORE};
use crate::rules::{self, Breach};
use crate::runtime::host_byte;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Byte {
    pub value: u8,
    pub undefined: u8,
}

impl Byte {
    pub const UNDEFINED: Self = Self { value: 0xa5, undefined: 0xff };

    pub fn known(value: u8) -> Self {
        Self { value, undefined: 0 }
    }

    fn bits(self) -> Bits {
        Bits { value: self.value.into(), undefined: self.undefined.into() }
    }

    pub fn from_bits(bits: Bits) -> Self {
        Self { value: bits.value as u8, undefined: bits.undefined as u8 }
    }
}

/// Up to eight bytes, least significant first.
pub(crate) fn join(bytes: &[Byte]) -> Bits {
    bytes.iter().rev().fold(Bits::ZERO, |all, byte| all << 8 | byte.bits())
}

#[derive(Clone)]
struct Region {
    addresses: Range<u64>,
    writable: bool,
}

/// Memory that the whole dispatch shares. Only what was mapped may be touched.
#[derive(Clone)]
pub(crate) struct GlobalMemory {
    pub pages: Pages<Byte>,
    /// Sorted, and disjoint.
    regions: Vec<Region>,
}

impl GlobalMemory {
    pub fn new() -> Self {
        Self { pages: Pages::new(Byte::UNDEFINED), regions: Vec::new() }
    }

    /// Makes a range reachable, unless its start already is.
    pub fn map(&mut self, addresses: Range<u64>, writable: bool) {
        let place = self.regions.partition_point(|region| region.addresses.end <= addresses.start);
        let end = self.regions.get(place).map_or(addresses.end, |next| next.addresses.start.min(addresses.end));
        if addresses.start < end {
            self.regions.insert(place, Region { addresses: addresses.start..end, writable });
        }
    }

    pub fn fill(&mut self, address: u64, bytes: &[u8]) {
        self.pages.visit(address, bytes.len(), |index, cell| *cell = Byte::known(bytes[index]));
    }

    /// The program's own data, like the heap's zeros, is copied in a page at a time, when it is first touched.
    #[inline]
    pub fn visit(&mut self, program: &Program, address: u64, size: usize, mut visit: impl FnMut(usize, &mut Byte)) {
        if layout::HOST_CALLS.contains(&address) {
            return (0..size).for_each(|index| visit(index, &mut Byte::known(host_byte(address + index as u64))));
        }
        for end in [address, address.wrapping_add(size as u64 - 1)] {
            let is_heap = layout::HEAP.contains(&end);
            if (is_heap || end >> 32 == layout::IMAGE >> 32) && self.pages.page(end).is_none() {
                let page = end - end % PAGE as u64;
                let own = |index: usize| if is_heap { Some(0) } else { program.byte_at(page + index as u64) };
                let initial = |index: usize| own(index).map_or(Byte::UNDEFINED, Byte::known);
                self.pages.visit(page, PAGE, |index, cell| *cell = initial(index));
            }
        }
        self.pages.visit(address, size, visit);
    }

    fn region(&self, address: u64) -> Option<&Region> {
        let region = self.regions.get(self.regions.partition_point(|region| region.addresses.end <= address))?;
        region.addresses.contains(&address).then_some(region)
    }

    pub fn is_mapped(&self, address: u64) -> bool {
        self.region(address).is_some()
    }

    pub fn is_writable(&self, address: u64) -> bool {
        self.region(address).is_some_and(|region| region.writable)
    }

    fn check(&self, address: u64, size: usize, writes: bool) -> Result<(), String> {
        let last = address.wrapping_add(size as u64 - 1);
        match self.region(address) {
            Some(region) if writes && !region.writable => Err(format!("{address:#x} is read-only")),
            Some(region) if region.addresses.contains(&last) || self.is_mapped(last) => Ok(()),
            _ => Err(format!("address {address:#x} is out of bounds")),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Place {
    /// This includes the scratch memory of all waves.
    Global(u64),
    Lds(u32),
}

impl Place {
    pub fn is_global(&self) -> bool {
        matches!(self, Self::Global(_))
    }
}

fn is_scratch(address: u64) -> bool {
    address >> 32 == layout::SCRATCH >> 32
}

/// Where the byte at `offset` of a lane's private memory lies in its wave's scratch.
pub(crate) fn swizzle(offset: u64, lane: usize, lanes: usize) -> u64 {
    (offset / 4 * lanes as u64 + lane as u64) * 4 + offset % 4
}

impl Machine<'_> {
    /// Reads up to eight bytes.
    #[inline]
    pub(super) fn load(&mut self, wave: &mut Wave, lane: usize, place: Place, size: usize) -> Result<Bits, Stop> {
        let mut bytes = [Byte::known(0); 8];
        self.visit(wave, lane, place, size, false, |index, cell| bytes[index] = *cell)?;
        if let (Place::Global(address), Some(caches)) = (place, &self.caches) {
            for (address, byte) in (address..).zip(&mut bytes[..size]) {
                if let Some((old, rule, store)) = caches.hides(address, wave).filter(|(old, ..)| old != byte) {
                    let what = "a cache may give it the value from before that store".into();
                    rules::collect(
                        &mut self.log.breaches,
                        [Breach { rule, first: Some(store), at: self.current, what }],
                    );
                    *byte = old;
                }
            }
        }
        Ok(join(&bytes[..size]))
    }

    #[inline]
    pub(super) fn store(
        &mut self,
        wave: &mut Wave,
        lane: usize,
        place: Place,
        size: usize,
        bits: Bits,
    ) -> Result<(), Stop> {
        let mut old = [Byte::UNDEFINED; 8];
        let replace = |index: usize, cell: &mut Byte| {
            old[index] = std::mem::replace(cell, Byte::from_bits(bits >> (8 * index as u32)))
        };
        self.visit(wave, lane, place, size, true, replace)?;
        if let (Place::Global(address), Some(caches)) = (place, &mut self.caches)
            && !is_scratch(address)
        {
            caches.write(address, &old[..size]);
        }
        Ok(())
    }

    /// A store by a load into LDS, which even its own wave must wait for.
    pub(super) fn fill_lds(
        &mut self,
        wave: &mut Wave,
        lane: usize,
        address: u32,
        size: usize,
        bits: Bits,
    ) -> Result<(), Stop> {
        self.footprint.written.extend((!self.has_several_waves).then_some(Place::Lds(address)));
        self.store(wave, lane, Place::Lds(address), size, bits)
    }

    #[inline]
    fn visit(
        &mut self,
        wave: &mut Wave,
        lane: usize,
        place: Place,
        size: usize,
        writes: bool,
        mut visit: impl FnMut(usize, &mut Byte),
    ) -> Result<(), Stop> {
        let in_lane = |what: String| Stop::Fault(format!("{what}, in lane {lane}"));
        self.follow_order(wave, place, size, writes).map_err(in_lane)?;
        let cells = match place {
            Place::Global(address) if is_scratch(address) => {
                self.scratch_cells(wave, lane, address - layout::SCRATCH, size).map_err(in_lane)?
            }
            Place::Global(address) => {
                self.memory.check(address, size, writes).map_err(in_lane)?;
                self.memory.visit(self.program, address, size, visit);

                return Ok(());
            }
            Place::Lds(address) => {
                self.footprint.touches_lds = true;
                let declared = self.lds.len();
                let cells = self.lds.get_mut(address as usize..(address as usize).saturating_add(size));
                cells
                    .ok_or_else(|| in_lane(format!("LDS address {address} is beyond the {declared} bytes declared")))?
            }
        };
        cells.iter_mut().enumerate().for_each(|(index, cell)| visit(index, cell));
        Ok(())
    }

    /// Holds an access against those that are still in flight.
    #[inline]
    fn follow_order(&mut self, wave: &Wave, place: Place, size: usize, writes: bool) -> Result<(), String> {
        let overtaken = match place {
            Place::Global(address) if writes => {
                let overlaps =
                    |(read, _): &&(Range<u64>, u64)| address < read.end && read.start < address + size as u64;
                let what = "it stores to an address that a scalar load may not have read yet";
                self.scalar_reads.iter().find(overlaps).map(|&(_, load)| (&SCALAR_LOAD_THEN_STORE, load, what))
            }
            Place::Lds(_) if !writes => {
                let what = "it reads LDS that a load has yet to fill";
                wave.rules.waits.load_filling(place).map(|load| (&LOAD_TO_LDS, load, what))
            }
            _ => None,
        };
        if let Some((rule, first, what)) = overtaken {
            self.breaches.push(Breach { rule, first: Some(first), at: self.current, what: what.into() });
        }
        // A barrier does not wait for stores. The waves of one compute unit share a cache, so there only LDS matters;
        // but on gfx12.5 they reach it through two queues.
        let is_shared = |address: u64| (self.target.is_wgp_mode() || self.chip.is_12_5) && !is_scratch(address);
        if !self.has_several_waves || matches!(place, Place::Global(address) if !is_shared(address)) {
            return Ok(());
        }
        if writes {
            self.footprint.written.push(place);
        } else if self.unpublished.get(&place).is_some_and(|&writer| writer != wave.index) {
            return Err("another wave did not wait for its store to this address before the barrier".into());
        }
        Ok(())
    }

    fn scratch_cells<'w>(
        &mut self,
        wave: &'w mut Wave,
        lane: usize,
        at: u64,
        size: usize,
    ) -> Result<&'w mut [Byte], String> {
        let Some(at) = at.checked_sub(wave.scratch_offset) else {
            return Err("the address lies before this wave's scratch memory".into());
        };
        let (dword, lanes) = (at / 4, wave.lanes as u64);
        let end = dword / lanes * 4 + at % 4 + size as u64;
        if end > self.limits.scratch.into() {
            return Err(format!("scratch use reaches {end} bytes, beyond the {} declared", self.limits.scratch));
        }
        if dword / lanes * 4 < self.limits.trap_save.into() {
            return Err("the address lies where the trap handler saves dynamic VGPRs".into());
        }
        if dword % lanes != lane as u64 && !wave.has_global_scratch || at % 4 + size as u64 > 4 {
            return Err("the address lies in another lane's scratch memory".into());
        }
        self.deepest_stack = self.deepest_stack.max(end as u32 - self.limits.trap_save);
        Ok(wave.scratch.run_mut(at, size))
    }
}

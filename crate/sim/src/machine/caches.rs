//! What the caches may hide from a wave.
//!
//! Memory holds one value for each byte. Beside it we keep who last wrote the byte, and assume the worst: any cache
//! between a reader and that writer may hold the old line, until it is invalidated. A load that may hit such a line
//! gets the old value. Each work-group is taken to run behind caches of its own, and in WGP mode its waves alternate
//! between two compute units.

use gfxc_isa::{Cache, Format, Traits, op};

use super::memory::Byte;
use super::step::Step;
use super::wave::Wave;
use crate::pages::Pages;
use crate::rules::catalogue::{STALE_CACHE, UNWRITTEN_CACHE};
use crate::rules::{Chip, Rule};

/// The caches that a load goes past, or that an invalidation empties: the compute unit's, and those beyond it.
#[derive(Clone, Copy, Default)]
struct Levels {
    near: bool,
    far: bool,
}

/// When each cache in front of a wave was last invalidated, as a count of [`Caches::stores`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Invalidated {
    near: usize,
    far: usize,
    scalar: usize,
}

struct Store {
    address: u64,
    group: u32,
    unit: u32,
    /// On gfx942 it stays in its own chiplet's L2 until that is written back.
    is_dirty: bool,
}

pub(crate) struct Caches {
    chip: Chip,
    /// How many compute units a work-group spreads over.
    units: u32,
    group: u32,
    /// Each store instruction that has been executed.
    stores: Vec<Store>,
    /// For each byte, the last of those to write it, plus one, and what it held before.
    writers: Pages<(u32, Byte)>,
    /// The stores before this one have been written back, or belong to earlier groups.
    written_back: usize,
    /// Of the current instruction.
    passes: Levels,
    is_scalar: bool,
}

impl Caches {
    pub fn new(chip: Chip, units: u32) -> Self {
        let (stores, passes) = Default::default();
        Self {
            chip,
            units,
            group: 0,
            stores,
            writers: Pages::new((0, Byte::UNDEFINED)),
            written_back: 0,
            passes,
            is_scalar: false,
        }
    }

    pub fn start_group(&mut self, group: u32) {
        (self.group, self.written_back) = (group, self.stores.len());
    }

    /// Call before a memory instruction is executed.
    pub fn observe(&mut self, step: &Step, wave: &mut Wave) {
        let (now, levels) = (self.stores.len(), self.levels_of(step));
        (self.passes, self.is_scalar) = (levels, step.format == Format::Smem);
        let invalidates = match step.inst.op {
            op::BUFFER_WBINVL1 | op::BUFFER_WBINVL1_VOL | op::BUFFER_WBINVL1_SC => Levels { near: true, far: true },
            op::BUFFER_GL0_INV => Levels { near: true, far: false },
            op::BUFFER_GL1_INV => Levels { near: false, far: true },
            // Its only cache that holds old lines is the nearest.
            op::GLOBAL_INV | op::GLOBAL_WBINV if self.chip.is_12_5 => Levels { far: levels.near, ..levels },
            op::BUFFER_INV | op::GLOBAL_INV | op::GLOBAL_WBINV => levels,
            _ => Levels::default(),
        };
        wave.invalidated.near = if invalidates.near { now } else { wave.invalidated.near };
        wave.invalidated.far = if invalidates.far { now } else { wave.invalidated.far };
        if matches!(step.inst.op, op::S_DCACHE_INV | op::S_DCACHE_INV_VOL) {
            wave.invalidated.scalar = now;
        } else if step.inst.op == op::BUFFER_WBL2 && levels.far {
            self.stores[self.written_back..].iter_mut().for_each(|store| store.is_dirty = false);
            self.written_back = now;
        } else if step.is(Traits::STORE | Traits::ATOMIC) || step.is_async() || step.is_tensor() {
            let is_dirty = self.chip.from_942 && !levels.far;
            self.stores.push(Store {
                address: step.address,
                group: self.group,
                unit: wave.index % self.units,
                is_dirty,
            });
        }
    }

    fn levels_of(&self, step: &Step) -> Levels {
        let cache = step.inst.mods.cache;
        let (near, far) = match self.chip.gfx() {
            12 => (cache.scope() >= 1, cache.scope() >= 2),
            _ if step.is(Traits::ATOMIC) => (true, true),
            10 => (cache.contains(Cache::GLC), cache.contains(Cache::GLC | Cache::DLC)),
            _ if self.chip.from_942 => {
                (cache.contains(Cache::SC0) || cache.contains(Cache::SC1), cache.contains(Cache::SC1))
            }
            _ => (cache.contains(Cache::GLC), cache.contains(Cache::GLC)),
        };
        Levels { near, far }
    }

    pub fn write(&mut self, address: u64, old: &[Byte]) {
        let writer = self.stores.len() as u32;
        self.writers.visit(address, old.len(), |index, cell| {
            // A later lane of the same store hides nothing more.
            *cell = (writer, if cell.0 == writer { cell.1 } else { old[index] });
        });
    }

    /// The old value that the current instruction may read at `address`, why, and the address of the store that it misses.
    #[inline]
    pub fn hides(&self, address: u64, wave: &Wave) -> Option<(Byte, &'static Rule, u64)> {
        let (writer, old) = self.writers.get(address);
        let index = (writer as usize).checked_sub(1)?;
        let (store, invalidated) = (&self.stores[index], wave.invalidated);
        let is_foreign = store.group != self.group;
        let is_stale = match self.is_scalar {
            // Compilers use scalar loads for whatever the kernel itself does not write, even after an acquire.
            true => !is_foreign && !self.passes.near && invalidated.scalar <= index,
            false if is_foreign && store.is_dirty => return Some((old, &UNWRITTEN_CACHE, store.address)),
            false => {
                let is_elsewhere = is_foreign || store.unit != wave.index % self.units;
                is_elsewhere && !self.passes.near && invalidated.near <= index
                    || is_foreign && !self.passes.far && invalidated.far <= index
            }
        };
        is_stale.then_some((old, &STALE_CACHE, store.address))
    }

    /// At a barrier, the invalidations that have ended serve all waves behind the same cache.
    pub fn meet(&self, waves: &mut [Wave]) {
        let done = waves.iter().filter(|wave| !wave.rules.waits.is_invalidating());
        let done: Vec<_> = done.map(|wave| (wave.index % self.units, wave.invalidated)).collect();
        for wave in waves {
            for &(unit, other) in &done {
                let own = &mut wave.invalidated;
                own.far = own.far.max(other.far);
                own.near = own.near.max(if unit == wave.index % self.units { other.near } else { 0 });
            }
        }
    }
}

//! Tensor loads and stores. The copy is made at once, and the rules see to it that the wave waits for it.

use gfxc_isa::{Inst, op};

use crate::Stop;
use crate::hardware::atomic::Atomic;
use crate::hardware::bits::Bits;
use crate::hardware::tensor::{DESCRIPTOR_DWORDS, Tile};
use crate::machine::Machine;
use crate::machine::memory::Place;
use crate::machine::wave::Wave;

impl Machine<'_> {
    pub(super) fn tensor(&mut self, wave: &mut Wave, inst: &Inst) -> Result<(), Stop> {
        let mut dwords = [Bits::ZERO; DESCRIPTOR_DWORDS];
        for (group, (first, count)) in inst.sources().iter().zip([(0, 4), (4, 8), (12, 4), (16, 4)]) {
            if group.reg().is_some() {
                dwords[first..first + count].copy_from_slice(&wave.read_dwords(*group, count, 0));
            }
        }
        let is_store = inst.op == op::TENSOR_STORE_FROM_LDS;
        let Tile { element_bytes: size, elements, barrier } = Tile::of(&dwords, is_store)?;
        for element in elements {
            let (lds, global) = (Place::Lds(element.lds), element.global.map(Place::Global));
            if !is_store {
                let bits = global.map_or(Ok(Bits::ZERO), |global| self.load(wave, 0, global, size))?;
                self.fill_lds(wave, 0, element.lds, size, bits)?;
            } else if let Some(global) = global {
                let bits = self.load(wave, 0, lds, size)?;
                self.store(wave, 0, global, size, bits)?;
            }
        }
        if let Some(place) = barrier.map(Place::Lds) {
            let old = self.load(wave, 0, place, 8)?;
            self.store(wave, 0, place, 8, Atomic::Arrive.apply(64, old, Bits::known(1), Bits::ZERO))?;
            // Waves may wait at that barrier rather than on the counter, which we do not follow.
            self.footprint.written.clear();
        }
        Ok(())
    }
}

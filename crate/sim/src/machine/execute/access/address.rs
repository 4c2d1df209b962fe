//! Where each lane of a memory instruction points, and whether the processor allows that.

use gfxc_isa::{Features, Format, Generation, Inst, Operand, Reg};

use super::{Access, What};
use crate::Stop;
use crate::hardware::bits::ones;
use crate::hardware::buffer::{Descriptor, Position};
use crate::layout;
use crate::machine::Machine;
use crate::machine::memory::{Place, swizzle};
use crate::machine::wave::Wave;

/// Where one lane points, in a form that can be stepped through.
#[derive(Clone, Copy)]
pub(super) enum Pointer {
    Global(u64),
    Lds(u32),
    Private { base: u64, offset: u32 },
    Buffer(Descriptor, Position, Option<u64>),
}

impl Pointer {
    /// The place of `size` bytes, `distance` bytes further on; none if a buffer's range check fails.
    #[inline]
    pub(super) fn place(self, distance: usize, size: usize, lane: usize, lanes: usize) -> Option<Place> {
        let step = |offset: u32| offset.wrapping_add(distance as u32);
        Some(match self {
            Self::Global(address) => Place::Global(address.wrapping_add(distance as u64)),
            Self::Lds(address) => Place::Lds(step(address)),
            Self::Private { base, offset } => {
                Place::Global(base.wrapping_add(swizzle(step(offset).into(), lane, lanes)))
            }
            Self::Buffer(descriptor, position, absolute) => {
                let position = Position { offset: step(position.offset), ..position };
                (absolute.is_some() || descriptor.holds(position, size as u32)).then_some(())?;
                Place::Global(descriptor.address(position, lane).wrapping_add(absolute.unwrap_or(0)) & ones(48))
            }
        })
    }

    pub(super) fn is_swizzled(self) -> bool {
        matches!(self, Self::Private { .. })
            || matches!(self, Self::Buffer(descriptor, ..) if descriptor.swizzle_size().is_some())
    }
}

impl Machine<'_> {
    pub(super) fn descriptor(&self, wave: &Wave, operand: Operand) -> Result<Descriptor, Stop> {
        let words = [0, 1, 2, 3].map(|index| wave.read_dword(operand, index, 0));
        if words.iter().any(|word| word.undefined != 0) {
            return Err(Stop::Fault("the buffer descriptor is undefined".into()));
        }
        Ok(Descriptor::new(words.map(|word| word.value as u32), &self.target))
    }

    pub(super) fn pointer(
        &self,
        wave: &Wave,
        inst: &Inst,
        access: &Access,
        lane: usize,
        which: usize,
    ) -> Result<Pointer, Stop> {
        let mods = &inst.mods;
        let address = wave.decide(access.address, lane, "the address")?;
        let base = || wave.decide(access.base, lane, "the base address");
        let constant = i64::from(mods.offset) as u64;
        let scale = if mods.scale_offset { access.size as u64 } else { 1 };
        // On gfx12.5 an offset beside a scalar base is signed.
        let is_offset = self.chip.is_12_5 && access.base != Operand::Off;
        let full =
            || Ok(base()?.wrapping_add(if is_offset { address as i32 as u64 } else { address }.wrapping_mul(scale)));
        Ok(match inst.op.format() {
            Format::Ds => {
                let offsets = [mods.offset as u32, mods.offset1.into()];
                self.lds_pointer(wave, address as u32, offsets[which] * access.offset_unit.unwrap_or(1), lane)?
            }
            Format::Global => Pointer::Global(full()?.wrapping_add(constant)),
            Format::Scratch => {
                self.scratch_pointer(wave, access, address.wrapping_mul(scale) as u32, base()? as u32, mods.offset)?
            }
            Format::Flat => {
                let address = full()?;
                let moved =
                    address.wrapping_add(if self.target.has(Features::FLAT_SEGMENT_OFFSET_BUG) { 0 } else { constant });
                // The aperture is chosen before the offset is added.
                match address & !ones(32) {
                    layout::SHARED_APERTURE => Pointer::Lds(moved as u32),
                    _ if wave.has_global_scratch => match layout::private_in_flat(address) {
                        Some((thread, offset)) => {
                            self.private_of(wave, thread, offset.wrapping_add_signed(mods.offset), lane)?
                        }
                        None => Pointer::Global(moved),
                    },
                    layout::PRIVATE_APERTURE => {
                        Pointer::Private { base: self.flat_scratch(wave)?, offset: moved as u32 }
                    }
                    _ => Pointer::Global(moved),
                }
            }
            _ => {
                let offset = if mods.offen { address >> if mods.idxen { 32 } else { 0 } } else { 0 };
                let position = Position {
                    index: mods.idxen.then_some(address as u32),
                    offset: offset.wrapping_add(constant) as u32,
                    scalar_offset: wave.decide(access.offset, lane, "the scalar offset")? as u32,
                };
                Pointer::Buffer(self.descriptor(wave, access.base)?, position, mods.addr64.then_some(address))
            }
        })
    }

    /// The private memory of any thread of the wave, as `lane` reaches it.
    fn private_of(&self, wave: &Wave, thread: u32, offset: u32, lane: usize) -> Result<Pointer, Stop> {
        let owner = thread.checked_sub(wave.first_thread).filter(|&owner| (owner as usize) < wave.lanes);
        let owner =
            owner.ok_or_else(|| Stop::NotModelled("a wave cannot reach another's private memory here".into()))?;
        Ok(Pointer::Private { base: self.flat_scratch(wave)? + 4 * u64::from(owner) - 4 * lane as u64, offset })
    }

    fn lds_pointer(&self, wave: &Wave, base: u32, offset: u32, lane: usize) -> Result<Pointer, Stop> {
        let address = base.wrapping_add(offset);
        if self.target.has(Features::DS_NEGATIVE_BASE_BUG) && (base as i32) < 0 {
            return Err(Stop::Fault(format!("the LDS base address is negative, in lane {lane}")));
        }
        if self.target.has(Features::DS_NEEDS_M0)
            && wave.decide(Reg::M0.into(), 0, "the LDS bound in m0")? <= address.into()
        {
            return Err(Stop::Fault(format!("LDS address {address} is beyond the bound in m0, in lane {lane}")));
        }
        Ok(Pointer::Lds(address))
    }

    fn scratch_pointer(
        &self,
        wave: &Wave,
        access: &Access,
        vector: u32,
        scalar: u32,
        offset: i32,
    ) -> Result<Pointer, Stop> {
        let has = |feature| self.target.has(feature);
        let (has_vector, has_scalar) = (access.address != Operand::Off, access.base != Operand::Off);
        let carries = (vector & 3) + (scalar.wrapping_add_signed(offset) & 3) >= 4;
        let problem = if self.generation() < Generation::Gfx12 && ((vector | scalar) as i32) < 0 {
            "the scratch base address is negative"
        } else if has(Features::NEGATIVE_SCRATCH_OFFSET_BUG) && has_scalar && offset < 0 {
            "this processor mishandles a negative offset from an SGPR"
        } else if has(Features::NEGATIVE_UNALIGNED_SCRATCH_OFFSET_BUG) && has_vector && offset < 0 && offset % 4 != 0 {
            "this processor mishandles a negative offset that is no multiple of 4"
        } else if has(Features::SCRATCH_SWIZZLE_BUG) && has_vector && has_scalar && carries {
            "this processor mishandles a carry out of bit 1 of the address"
        } else {
            let offset = vector.wrapping_add(scalar).wrapping_add_signed(offset);
            return Ok(Pointer::Private { base: self.flat_scratch(wave)?, offset });
        };
        Err(Stop::Fault(problem.into()))
    }

    fn flat_scratch(&self, wave: &Wave) -> Result<u64, Stop> {
        let value = wave.decide(Reg::FLAT_SCRATCH.into(), 0, "flat_scratch")?;
        Ok(if self.generation() >= Generation::Gfx9 { value } else { layout::SCRATCH + 256 * (value >> 32) })
    }

    /// Whether the access, if it is allowed, must be made a byte at a time.
    pub(super) fn check_alignment(
        &self,
        inst: &Inst,
        access: &Access,
        pointer: Pointer,
        lane: usize,
        lanes: usize,
    ) -> Result<bool, Stop> {
        let (address, feature) = match pointer.place(0, 1, lane, lanes) {
            None => return Ok(false),
            Some(Place::Lds(address)) => (address.into(), Features::UNALIGNED_DS_ACCESS),
            Some(Place::Global(address)) if pointer.is_swizzled() => (address, Features::UNALIGNED_SCRATCH_ACCESS),
            Some(Place::Global(address)) => (address, Features::UNALIGNED_BUFFER_ACCESS),
        };
        let natural = access.size.next_power_of_two();
        let is_lds = matches!(pointer, Pointer::Lds(_));
        let needed = match access.what {
            What::Atomic(_) => natural,
            _ if is_lds
                && natural > 4
                && self.target.has(Features::LDS_MISALIGNED_BUG)
                && self.target.is_wgp_mode() =>
            {
                natural
            }
            _ if self.unaligned_access && self.target.has(feature) => 1,
            _ if inst.op.format() == Format::Ds => natural,
            _ => natural.min(4),
        };
        if !address.is_multiple_of(needed as u64) {
            return Err(Stop::Fault(format!("address {address:#x} is not aligned to {needed} bytes, in lane {lane}")));
        }
        Ok(pointer.is_swizzled() && !address.is_multiple_of(natural.min(4) as u64))
    }
}

//! Loads, stores and atomics of every kind of memory.

use gfxc_isa::{Features, Format, Generation, Inst, Operand, Reg, Role, Setting, Traits};

use super::{destination, not_modelled};
use crate::Stop;
use crate::float::{F32, F64};
use crate::hardware::alu::Kind;
use crate::hardware::atomic::Atomic;
use crate::hardware::bits::{Bits, ones};
use crate::hardware::buffer::{Component, Descriptor, Position};
use crate::machine::Machine;
use crate::machine::memory::{Place, swizzle};
use crate::machine::wave::Wave;
use crate::memory::layout;

pub(crate) struct Access {
    what: What,
    /// Bytes for each lane; for each of the two addresses of `ds_read2` and `ds_write2`.
    size: usize,
    signed: bool,
    /// The half of its register that a `d16` access uses.
    half: Option<u32>,
    /// The distance that one step of a two-address instruction's offsets stands for.
    offset_unit: Option<u32>,
    formatted: bool,
    to_lds: bool,
    address: Operand,
    base: Operand,
    offset: Operand,
    data: [Operand; 2],
}

#[derive(Clone, Copy)]
enum What {
    Load,
    Store,
    Atomic(Atomic),
}

/// Where one lane points, in a form that can be stepped through.
#[derive(Clone, Copy)]
enum Pointer {
    Global(u64),
    Lds(u32),
    Private { base: u64, offset: u32 },
    Buffer(Descriptor, Position, Option<u64>),
}

impl Access {
    pub fn new(inst: &Inst) -> Option<Self> {
        let (name, mods) = (inst.op.name(), &inst.mods);
        let is_special = ["addtid", "block", "_tr_", "src2", "s_scratch", "format_d16", "store_lds", "wrxchg2"];
        let is_scalar_write = inst.op.format() == Format::Smem && !inst.op.is(Traits::LOAD);
        let (formatted, to_lds) = (name.contains("_format_"), mods.lds || name.contains("_lds_"));
        if mods.gds
            || mods.tfe
            || is_scalar_write
            || (formatted && to_lds)
            || is_special.iter().any(|word| name.contains(word))
        {
            return None;
        }
        let role = |role| {
            let index = inst.op.operands().iter().position(|operand| operand.role == role);
            index.and_then(|index| inst.operands.get(index).copied()).unwrap_or(Operand::Off)
        };
        let mut data = [role(Role::Data), role(Role::Data1)];
        let (what, size, signed) = if inst.op.is(Traits::ATOMIC) {
            let (atomic, size) = atomic_named(name)?;
            data = match (atomic, data) {
                (Atomic::CompareExchange, [Operand::Reg(both), Operand::Off]) => {
                    [0, both.count / 2].map(|first| both.part(first, both.count / 2).into())
                }
                (Atomic::CompareExchange, [expected, new]) if name.starts_with("ds_cmpst_") => [new, expected],
                _ => data,
            };
            (What::Atomic(atomic), size, false)
        } else {
            let what =
                if inst.op.is(Traits::LOAD) { What::Load } else { inst.op.is(Traits::STORE).then_some(What::Store)? };
            let (size, signed) = name.split('_').find_map(size_of_word)?;
            (what, size, signed)
        };
        Some(Self {
            what,
            size,
            signed,
            half: name.contains("_d16").then_some(if name.ends_with("_hi") { 16 } else { 0 }),
            offset_unit: inst
                .op
                .is(Traits::TWO_OFFSETS)
                .then_some(size as u32 * if name.contains("st64") { 64 } else { 1 }),
            formatted,
            to_lds,
            address: role(Role::Address),
            base: role(Role::Base),
            offset: role(Role::Offset),
            data,
        })
    }
}

fn size_of_word(word: &str) -> Option<(usize, bool)> {
    Some(match word {
        "byte" | "ubyte" | "sbyte" => (1, word == "sbyte"),
        "short" | "ushort" | "sshort" => (2, word == "sshort"),
        "dword" => (4, false),
        "x" | "xy" | "xyz" | "xyzw" => (4 * word.len(), false),
        _ if word.starts_with("dwordx") => (4 * word["dwordx".len()..].parse::<usize>().ok()?, false),
        _ => Kind::parse(word).filter(|_| word != "d16").map(|kind| (kind.width() as usize / 8, kind.is_signed()))?,
    })
}

fn atomic_named(name: &str) -> Option<(Atomic, usize)> {
    let name =
        name.split_once("_atomic_").map_or(name.strip_prefix("ds_"), |(_, rest)| Some(rest))?.replace("_rtn", "");
    let (stem, kind) = match name.rsplit_once('_').and_then(|(stem, word)| Some((stem, Kind::parse(word)?))) {
        Some(typed) => typed,
        None => match (name.strip_suffix("_x2"), name.starts_with('f')) {
            (Some(stem), is_float) => (stem, if is_float { Kind::Float(F64) } else { Kind::Unsigned(64) }),
            (None, is_float) => (name.as_str(), if is_float { Kind::Float(F32) } else { Kind::Unsigned(32) }),
        },
    };
    Some((Atomic::named(stem, kind)?, kind.width().max(32) as usize / 8))
}

impl Pointer {
    /// The place of `size` bytes, `distance` bytes further on; none if a buffer's range check fails.
    #[inline]
    fn place(self, distance: usize, size: usize, lane: usize, lanes: usize) -> Option<Place> {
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

    fn is_swizzled(self) -> bool {
        matches!(self, Self::Private { .. })
            || matches!(self, Self::Buffer(descriptor, ..) if descriptor.swizzle_size().is_some())
    }
}

impl Machine<'_> {
    pub(super) fn access(&mut self, wave: &mut Wave, inst: &Inst, access: &Access) -> Result<(), Stop> {
        if inst.op.format() == Format::Smem {
            return self.scalar_load(wave, inst, access);
        }
        let to = destination(inst);
        for lane in wave.active() {
            // The result may overwrite the address, so both addresses are worked out first.
            let first = self.pointer(wave, inst, access, lane, 0)?;
            let second = access.offset_unit.map(|_| self.pointer(wave, inst, access, lane, 1)).transpose()?;
            for (index, pointer) in std::iter::once(first).chain(second).enumerate() {
                let bytewise = self.check_alignment(inst, access, pointer, lane, wave.lanes)?;
                let transfer = Transfer { access, pointer, lane, bytewise };
                match access.what {
                    _ if access.formatted => self.formatted(wave, inst, &transfer)?,
                    What::Load => {
                        self.vector_load(wave, inst, &transfer, to.part((index * access.size / 4) as u8, 1))?
                    }
                    What::Store => self.vector_store(wave, &transfer, access.data[index])?,
                    What::Atomic(atomic) => self.atomic(wave, &transfer, atomic, to)?,
                }
            }
        }
        Ok(())
    }

    fn descriptor(&self, wave: &Wave, operand: Operand) -> Result<Descriptor, Stop> {
        let words = [0, 1, 2, 3].map(|index| wave.read_dword(operand, index, 0));
        if words.iter().any(|word| word.undefined != 0) {
            return Err(Stop::Fault("the buffer descriptor is undefined".into()));
        }
        Ok(Descriptor { words: words.map(|word| word.value as u32), generation: self.generation() as u32 })
    }

    fn scalar_load(&mut self, wave: &mut Wave, inst: &Inst, access: &Access) -> Result<(), Stop> {
        let offset = (wave.decide(access.offset, 0, "the offset")? & ones(32)).wrapping_add(inst.mods.offset as u64);
        let is_buffer = access.base.reg().is_some_and(|base| base.count == 4);
        let descriptor = is_buffer.then(|| self.descriptor(wave, access.base)).transpose()?;
        let (base, offset) = match descriptor {
            Some(descriptor) => (descriptor.base(), offset & ones(32)),
            None => (wave.decide(access.base, 0, "the address")?, offset),
        };
        let (address, piece) = (base.wrapping_add(offset), access.size.min(4));
        if !address.is_multiple_of(piece as u64) {
            return Err(Stop::Fault(format!("address {address:#x} is not aligned to {piece} bytes")));
        }
        for dword in 0..access.size.div_ceil(4) as u64 {
            let place = address.wrapping_add(4 * dword);
            let bits = match descriptor {
                Some(descriptor) if !descriptor.holds_scalar(offset + 4 * dword, piece as u64) => Bits::ZERO,
                // A load may be widened within its alignment, which never crosses into another page.
                _ if dword > 0 && !self.memory.is_mapped(place) && place >> 12 == address >> 12 => Bits::UNDEFINED,
                _ => self.load(wave, 0, Place::Global(place), piece)?.extend(8 * piece as u32, access.signed),
            };
            if destination(inst) != Reg::NULL {
                wave.set_scalar(destination(inst).part(dword as u8, 1), bits);
            }
        }
        Ok(())
    }

    fn pointer(&self, wave: &Wave, inst: &Inst, access: &Access, lane: usize, which: usize) -> Result<Pointer, Stop> {
        let mods = &inst.mods;
        let address = wave.decide(access.address, lane, "the address")?;
        let base = || wave.decide(access.base, lane, "the base address");
        let constant = i64::from(mods.offset) as u64;
        Ok(match inst.op.format() {
            Format::Ds => {
                let offsets = [mods.offset as u32, mods.offset1.into()];
                self.lds_pointer(wave, address as u32, offsets[which] * access.offset_unit.unwrap_or(1), lane)?
            }
            Format::Global => Pointer::Global(base()?.wrapping_add(address).wrapping_add(constant)),
            Format::Scratch => self.scratch_pointer(wave, access, address as u32, base()? as u32, mods.offset)?,
            Format::Flat => {
                let moved =
                    address.wrapping_add(if self.target.has(Features::FLAT_SEGMENT_OFFSET_BUG) { 0 } else { constant });
                // The aperture is chosen before the offset is added.
                match address & !ones(32) {
                    layout::SHARED_APERTURE => Pointer::Lds(moved as u32),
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
    fn check_alignment(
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

    /// Reads or, given `new`, writes the dword at `distance`, or all of a smaller access.
    #[inline]
    fn piece(
        &mut self,
        wave: &mut Wave,
        transfer: &Transfer,
        distance: usize,
        new: Option<Bits>,
    ) -> Result<Bits, Stop> {
        let (size, lane) = (transfer.access.size.min(4), transfer.lane);
        let step = if transfer.bytewise { 1 } else { size };
        let mut bits = Bits::ZERO;
        for byte in (0..size).step_by(step) {
            match (transfer.pointer.place(distance + byte, step, lane, wave.lanes), new) {
                (Some(place), Some(new)) => self.store(wave, lane, place, step, new >> (8 * byte as u32))?,
                (Some(place), None) => bits = bits | self.load(wave, lane, place, step)? << (8 * byte as u32),
                (None, _) => {}
            }
        }
        Ok(bits)
    }

    fn vector_load(&mut self, wave: &mut Wave, inst: &Inst, transfer: &Transfer, first: Reg) -> Result<(), Stop> {
        let (access, lane) = (transfer.access, transfer.lane);
        for dword in 0..access.size.div_ceil(4) {
            let bits =
                self.piece(wave, transfer, 4 * dword, None)?.extend(8 * access.size.min(4) as u32, access.signed);
            let to = first.part(dword as u8, 1);
            if access.to_lds {
                let base = wave.decide(Reg::M0.into(), 0, "the LDS address in m0")? as u32;
                let own = lane * access.size.next_power_of_two().max(4) + 4 * dword;
                let address = base.wrapping_add_signed(inst.mods.offset).wrapping_add(own as u32);
                self.store(wave, lane, Place::Lds(address), 4, bits)?;
            } else if let Some(half) = access.half {
                let other = if self.target.sramecc.may_be_on() { self.cleared_half() } else { wave.vector(to, lane) };
                wave.set_vector(to, lane, other.with_field(half, 16, bits));
            } else {
                wave.set_vector(to, lane, bits);
            }
        }
        Ok(())
    }

    /// What a `d16` load leaves in the other half when SRAM ECC may be on.
    fn cleared_half(&self) -> Bits {
        if self.target.sramecc == Setting::On { Bits::ZERO } else { Bits::UNDEFINED }
    }

    fn vector_store(&mut self, wave: &mut Wave, transfer: &Transfer, data: Operand) -> Result<(), Stop> {
        for dword in 0..transfer.access.size.div_ceil(4) {
            let bits = wave.read_dword(data, dword, transfer.lane) >> transfer.access.half.unwrap_or(0);
            self.piece(wave, transfer, 4 * dword, Some(bits))?;
        }
        Ok(())
    }

    fn atomic(&mut self, wave: &mut Wave, transfer: &Transfer, atomic: Atomic, to: Reg) -> Result<(), Stop> {
        let (size, lane) = (transfer.access.size, transfer.lane);
        let mut old = Bits::ZERO;
        if let Some(place) = transfer.pointer.place(0, size, lane, wave.lanes) {
            if transfer.pointer.is_swizzled() && size > 4 {
                return Err(Stop::Fault(format!("a 64-bit atomic cannot reach private memory, in lane {lane}")));
            }
            let [data, second] = transfer.access.data.map(|operand| wave.read(operand, lane));
            old = self.load(wave, lane, place, size)?;
            self.store(wave, lane, place, size, atomic.apply(8 * size as u32, old, data, second))?;
        }
        if to.is_vector() {
            wave.set_vector(to, lane, old);
        }
        Ok(())
    }

    fn formatted(&mut self, wave: &mut Wave, inst: &Inst, transfer: &Transfer) -> Result<(), Stop> {
        let Pointer::Buffer(descriptor, ..) = transfer.pointer else { return Err(not_modelled()) };
        let format = (inst.op.format() == Format::Mtbuf).then_some(inst.mods.format.into());
        let (stored, _) = descriptor.element(format).ok_or_else(not_modelled)?;
        for index in 0..transfer.access.size / 4 {
            if let What::Store = transfer.access.what {
                let bits = wave.read_dword(transfer.access.data[0], index, transfer.lane);
                if index < stored as usize {
                    self.piece(wave, transfer, 4 * index, Some(bits))?;
                }
                continue;
            }
            let bits = match descriptor.component(format, index as u32).ok_or_else(not_modelled)? {
                Component::Constant(value) => Bits::known(value.into()),
                Component::Memory(dword) => self.piece(wave, transfer, 4 * dword as usize, None)?,
            };
            wave.set_vector(destination(inst).part(index as u8, 1), transfer.lane, bits);
        }
        Ok(())
    }
}

/// One lane's part of an access.
struct Transfer<'a> {
    access: &'a Access,
    pointer: Pointer,
    lane: usize,
    bytewise: bool,
}

//! Loads, stores and atomics of every kind of memory.

mod address;

use gfxc_isa::{Format, Inst, Operand, Reg, Role, Setting, Target, Traits, op};

use super::{destination, not_modelled};
use crate::Stop;
use crate::float::{F32, F64};
use crate::hardware::alu::Kind;
use crate::hardware::atomic::Atomic;
use crate::hardware::bits::{Bits, ones};
use crate::hardware::buffer::Component;
use crate::hardware::lanes::Transposition;
use crate::layout;
use crate::machine::Machine;
use crate::machine::memory::Place;
use crate::machine::wave::Wave;
use crate::profile::Reach;
use crate::rules::Breach;
use crate::rules::catalogue::SCALAR_LOAD_OVERLAP;
use address::Pointer;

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
    transposes: Option<Transposition>,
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
    /// A copy to or from the LDS address in this operand.
    CopyToLds(Operand),
    CopyFromLds(Operand),
}

impl Access {
    pub fn new(inst: &Inst, target: &Target) -> Option<Self> {
        let (name, mods) = (inst.op.name(), &inst.mods);
        let is_special = ["addtid", "block", "src2", "s_scratch", "format_d16_hi", "store_lds", "wrxchg2"];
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
        let role = |role| inst.operand(role).unwrap_or(Operand::Off);
        let mut data = [role(Role::Data), role(Role::Data1)];
        let (what, size, signed) = if inst.op == op::DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64 {
            data[0] = Operand::Imm(1);
            (What::Atomic(Atomic::Arrive), 8, false)
        } else if inst.op.is(Traits::ASYNC) {
            let lds = inst.operand(Role::LdsAddress)?;
            let what = if inst.op.is(Traits::LOAD) { What::CopyToLds(lds) } else { What::CopyFromLds(lds) };
            (what, name.split('_').find_map(size_of_word)?.0, false)
        } else if inst.op.is(Traits::ATOMIC) {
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
        let transposes = match transposed_width(name) {
            Some(width) => Some(Transposition::new(width, target)?),
            None => None,
        };
        Some(Self {
            what,
            size,
            signed,
            half: (name.contains("_d16") && !formatted).then_some(if name.ends_with("_hi") { 16 } else { 0 }),
            offset_unit: inst
                .op
                .is(Traits::TWO_OFFSETS)
                .then_some(size as u32 * if name.contains("st64") { 64 } else { 1 }),
            formatted,
            to_lds,
            transposes,
            address: role(Role::Address),
            base: role(Role::Base),
            offset: role(Role::Offset),
            data,
        })
    }
}

/// The width of the elements that a transposing load moves.
fn transposed_width(name: &str) -> Option<u32> {
    match name.split_once("_tr")?.1 {
        "_b64" => Some(8),
        "_b128" => Some(16),
        rest => rest.trim_start_matches("_b").split('_').next()?.parse().ok(),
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

impl Machine<'_> {
    /// Where a vector access is about to go, for each of its addresses. A lane that will fault is left out.
    pub(super) fn reaches(&self, wave: &Wave, inst: &Inst, access: &Access) -> Vec<Reach> {
        let reach = |which: usize| {
            let pointers =
                wave.active().filter_map(|lane| Some((lane, self.pointer(wave, inst, access, lane, which).ok()?)));
            let places = pointers.flat_map(|(lane, pointer)| {
                let place =
                    move |distance| Some((lane as u8, pointer.place(distance, access.size.min(4), lane, wave.lanes)?));
                (0..access.size).step_by(4).filter_map(place)
            });
            Reach { bytes_per_lane: access.size, places: places.collect() }
        };
        (0..1 + usize::from(access.offset_unit.is_some())).map(reach).collect()
    }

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
                let bytewise = !access.formatted && self.check_alignment(inst, access, pointer, lane, wave.lanes)?;
                let transfer = Transfer { access, pointer, lane, bytewise };
                match access.what {
                    _ if access.formatted => self.formatted(wave, inst, &transfer)?,
                    What::Load => {
                        self.vector_load(wave, inst, &transfer, to.part((index * access.size / 4) as u8, 1))?
                    }
                    What::Store => self.vector_store(wave, &transfer, access.data[index])?,
                    What::Atomic(atomic) => self.atomic(wave, &transfer, atomic, to)?,
                    What::CopyToLds(lds) | What::CopyFromLds(lds) => self.copy(wave, inst, &transfer, lds)?,
                }
            }
        }
        access.transposes.into_iter().for_each(|pattern| transpose(wave, to, pattern));
        Ok(())
    }

    fn scalar_load(&mut self, wave: &mut Wave, inst: &Inst, access: &Access) -> Result<(), Stop> {
        let scale = if inst.mods.scale_offset { access.size as u64 } else { 1 };
        let offset =
            ((wave.decide(access.offset, 0, "the offset")? & ones(32)) * scale).wrapping_add(inst.mods.offset as u64);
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
        self.footprint.scalar_read = address..address.saturating_add(access.size as u64);
        // Its first part may be written before a page fault in the second makes it start again.
        let may_straddle =
            self.chip.xnack && descriptor.is_none() && !address.is_multiple_of(access.size.next_power_of_two() as u64);
        if may_straddle && access.base.reg().is_some_and(|base| base.overlaps(destination(inst))) {
            let what = "with xnack, it could not be replayed once it has overwritten its address".into();
            self.breaches.push(Breach { rule: &SCALAR_LOAD_OVERLAP, first: None, at: self.current, what });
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
                self.fill_lds(wave, lane, address, 4, bits)?;
            } else if let Some(half) = access.half {
                let other = if self.target.sramecc.may_be_on() { self.cleared_half() } else { wave.vector(to, lane) };
                wave.set_vector(to, lane, other.with_field(half, 16, bits));
            } else {
                wave.set_vector(to, lane, bits);
            }
        }
        Ok(())
    }

    /// An asynchronous copy is made at once, and the rules see to it that the wave waits for it.
    fn copy(&mut self, wave: &mut Wave, inst: &Inst, transfer: &Transfer, lds: Operand) -> Result<(), Stop> {
        let (size, lane) = (transfer.access.size, transfer.lane);
        let start = (wave.decide(lds, lane, "the LDS address")? as u32).wrapping_add_signed(inst.mods.offset);
        for distance in (0..size).step_by(4) {
            let address = start.wrapping_add(distance as u32);
            if let What::CopyFromLds(_) = transfer.access.what {
                let bits = self.load(wave, lane, Place::Lds(address), size.min(4))?;
                self.piece(wave, transfer, distance, Some(bits))?;
            } else if address < layout::MASKED_LDS {
                let bits = self.piece(wave, transfer, distance, None)?;
                self.fill_lds(wave, lane, address, size.min(4), bits)?;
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
        let element = descriptor.element(format, &self.target).ok_or_else(not_modelled)?;
        let (width, size, lane) =
            (if inst.op.is(Traits::D16_FORMAT) { 16 } else { 32 }, element.bytes as usize, transfer.lane);
        let lanes = wave.lanes;
        let place = |component: u32| transfer.pointer.place(size * component as usize, size, lane, lanes);
        for index in 0..transfer.access.size as u32 / 4 {
            let (dword, offset) = self.element_place(inst, index as usize);
            if let What::Store = transfer.access.what {
                let bits = element.narrow(wave.read_dword(transfer.access.data[0], dword, lane) >> offset, width);
                place(index)
                    .filter(|_| index < element.components)
                    .map_or(Ok(()), |place| self.store(wave, lane, place, size, bits))?;
                continue;
            }
            let bits = match descriptor.component(format.is_some(), element, index) {
                Component::Zero => Bits::ZERO,
                Component::One => element.one(width),
                Component::Memory(component) => element
                    .widen(place(component).map_or(Ok(Bits::ZERO), |place| self.load(wave, lane, place, size))?, width),
            };
            let to = destination(inst).part(dword as u8, 1);
            let rest = if offset == 0 { Bits::UNDEFINED } else { wave.vector(to, lane) };
            wave.set_vector(to, lane, rest.with_field(offset, width, bits));
        }
        Ok(())
    }
}

/// Deals out the elements that the lanes have just read into `to`.
fn transpose(wave: &mut Wave, to: Reg, pattern: Transposition) {
    let width = pattern.width;
    let (count, exec) = (32 * usize::from(to.count) / width as usize, wave.exec());
    let window = |item: usize| {
        let (dword, offset) = ((item as u32 * width / 32) as u8, item as u32 * width % 32);
        (to.part(dword, (to.count - dword).min(2)), offset)
    };
    let read = |(lane, item): (usize, usize)| match exec >> lane & 1 {
        1 => wave.vector(window(item).0, lane).field(window(item).1, width),
        _ => Bits::UNDEFINED,
    };
    let places: Vec<_> = wave.active().flat_map(|lane| (0..count).map(move |item| (lane, item))).collect();
    let elements: Vec<_> = places.iter().map(|&(lane, item)| read(pattern.source(count, lane, item))).collect();
    for ((lane, item), element) in places.into_iter().zip(elements) {
        let (register, offset) = window(item);
        wave.set_vector(register, lane, wave.vector(register, lane).with_field(offset, width, element));
    }
}

/// One lane's part of an access.
struct Transfer<'a> {
    access: &'a Access,
    pointer: Pointer,
    lane: usize,
    bytewise: bool,
}

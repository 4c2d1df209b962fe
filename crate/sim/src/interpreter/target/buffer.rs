//! The buffer intrinsics.

use gfxc_ir::{Body, Inst, RmwOp, Type, space};

use crate::Stop;
use crate::hardware::bits::Bits;
use crate::hardware::buffer::{Component, Descriptor, Position};
use crate::hardware::lanes::Lanes;
use crate::interpreter::arithmetic::rules;
use crate::interpreter::memory::Location;
use crate::interpreter::memory::access::Use;
use crate::interpreter::memory::atomic::Change;
use crate::interpreter::memory::part::Part;
use crate::interpreter::value::{Note, Scalar, regroup, to_pieces, width_of};
use crate::interpreter::{Interpreter, Wave, not_modelled};

/// One lane's access through a descriptor.
#[derive(Clone, Copy)]
struct Place {
    descriptor: Descriptor,
    position: Position,
    lane: usize,
}

impl Place {
    fn plus(self, distance: u32) -> Self {
        Self { position: Position { offset: self.position.offset.wrapping_add(distance), ..self.position }, ..self }
    }
}

impl Interpreter<'_> {
    pub(crate) fn descriptor(&self, scalars: &[Scalar], width: u32) -> Result<Descriptor, Stop> {
        let bits = regroup(scalars, width, 128, 1).next().unwrap_or(Scalar::POISON).decide("a buffer descriptor")?;
        let words = [0, 1, 2, 3].map(|index| (bits >> (32 * index)) as u32);
        Ok(Descriptor::new(words, &self.subject.target))
    }

    pub(crate) fn locate_in_buffer(
        &mut self,
        wave: &Wave,
        lane: usize,
        descriptor: Descriptor,
        position: Position,
        size: u64,
        writes: bool,
    ) -> Result<Option<Location>, Stop> {
        // Compilers move constants between the offsets, of which the hardware checks only some.
        let together = Position { offset: position.offset.saturating_add(position.scalar_offset), ..position };
        if descriptor.swizzle_size().is_some()
            || descriptor.holds(position, 1) != descriptor.holds(together, size as u32)
        {
            return Err(not_modelled("a swizzled buffer, or an access at the very end of one"));
        }
        if together.offset >= if descriptor.holds(position, 1) { 1 << 31 } else { 0xffff_0000 } {
            return Err(not_modelled("a negative offset into a buffer"));
        }
        if !descriptor.holds(position, 1) {
            return Ok(None);
        }
        let pointer = Scalar::exact(descriptor.address(position, lane).into());
        self.locate(
            wave,
            lane,
            Use { pointer, space: space::GLOBAL, size, align: size.next_power_of_two().min(4), writes },
        )
    }

    pub(crate) fn buffer_intrinsic(
        &mut self,
        wave: &Wave,
        body: &Body,
        inst: &Inst,
        name: &str,
        lane: usize,
        out: &mut Vec<Scalar>,
    ) -> Result<(), Stop> {
        let frame = wave.frame();
        let operand = |index: usize| frame.get(inst.args[index], lane);
        let number = |index: usize| operand(index)[0].decide("a buffer's offset");
        if name == "make.buffer.rsrc" {
            let base = Some(operand(0)[0])
                .filter(|base| !matches!(base.note, Note::Address(_)))
                .ok_or_else(|| not_modelled("a buffer over a variable"))?;
            let fields = [base.decide("a buffer's base")?, number(1)?, number(2)?, number(3)?];
            let bits = Descriptor::made_of(fields.map(|field| field as u64), &self.subject.target).bits();
            out.push(if matches!(inst.ty, Type::Ptr(space::BUFFER_FAT | space::BUFFER_STRIDED)) {
                self.fat_pointer(Scalar::exact(bits))?
            } else {
                Scalar::exact(bits)
            });
            return Ok(());
        }
        let action = name.split_once("buffer.").map_or("", |(_, action)| action);
        let first = match action {
            "load" | "load.format" => 0,
            "atomic.cmpswap" => 2,
            _ if action.starts_with("store") || action.starts_with("atomic.") => 1,
            _ => return Err(not_modelled(&format!("llvm.amdgcn.{name}"))),
        };
        let descriptor = self.descriptor(operand(first), width_of(body.ty(inst.args[first])))?;
        let ty = if first == 0 { inst.ty } else { body.ty(inst.args[0]) };
        let (is_indexed, is_typed) = (name.starts_with("struct"), name.contains("tbuffer"));
        let offset = first + 1 + usize::from(is_indexed);
        if ty.is_aggregate() {
            return Err(not_modelled("a buffer access that returns a status"));
        }
        let position = Position {
            index: is_indexed.then(|| number(first + 1)).transpose()?.map(|index| index as u32),
            offset: number(offset)? as u32,
            scalar_offset: if name == "s.buffer.load" { 0 } else { number(offset + 1)? as u32 },
        };
        let place = Place { descriptor, position, lane };
        let data = (first > 0).then(|| operand(0));
        if is_typed || action.ends_with("format") {
            let format = is_typed.then(|| number(offset + 2)).transpose()?.map(|format| format as u32);
            return self.formatted(wave, place, format, ty, data, out);
        }

        let size = self.subject.module.types.store_size(ty);
        let location = self.locate_in_buffer(wave, lane, descriptor, position, size, first > 0)?;
        let accessor = wave.accessor(lane, self.clock, false);
        // The program chooses the cache policy of these itself.
        let is_written = location.is_some_and(|location| self.outcome.memory.cells.get(location.key).is_written());
        self.outcome.is_loosely_ordered |= is_written && (name == "s.buffer.load" || action.starts_with("atomic."));
        match (action.strip_prefix("atomic."), location, data) {
            (Some(operation), _, Some(data)) => {
                let change = if first == 2 {
                    Change::Exchange { expected: operand(1)[0], new: data[0] }
                } else {
                    Change::Combine(atomic_named(operation)?, data)
                };
                if location.is_some_and(|location| !location.key.is_multiple_of(size)) {
                    return Err(Stop::Fault("an atomic is misaligned".into()));
                }
                out.extend(self.atomic(wave, lane, location, ty, change, rules(frame, inst, ty))?);
            }
            (_, Some(location), Some(data)) => self.store(location, &accessor, ty, data)?,
            (_, Some(location), None) => self.load(location, &accessor, ty, None, out)?,
            (_, None, Some(_)) => {}
            // The scalar and the vector unit check ranges differently, and a compiler may use either.
            (_, None, None) if name == "s.buffer.load" => {
                return Err(not_modelled("a scalar load beyond a buffer's end"));
            }
            (_, None, None) => out.extend((0..ty.lanes()).map(|_| Scalar::ZERO)),
        }
        Ok(())
    }

    /// Copies from a buffer or a pointer to the lane's own place in LDS.
    pub(crate) fn load_to_lds(
        &mut self,
        wave: &Wave,
        body: &Body,
        inst: &Inst,
        name: &str,
        lane: usize,
    ) -> Result<(), Stop> {
        let (frame, source) = (wave.frame(), body.ty(inst.args[0]));
        let number = |index: usize| frame.scalar(inst.args[index], lane).decide("an offset").map(|bits| bits as u32);
        let (size, last) = (u64::from(number(2)?), inst.args.len() - 1);
        let (constant, base) = (number(last - 1)?, frame.scalar(inst.args[1], lane));
        if !(4..=16).contains(&size) || Lanes(frame.active).any(|other| frame.scalar(inst.args[1], other) != base) {
            return Err(not_modelled("a load into LDS of this size, or to an address that is not uniform"));
        }
        let moved = |pointer: Scalar, distance: u64| Scalar { bits: pointer.bits + u128::from(distance), ..pointer };
        let own = u64::from(constant) + size.next_power_of_two() * lane as u64;
        let to = Use { pointer: moved(base, own), space: space::LOCAL, size, align: 4, writes: true };
        let pointer = if name.contains("buffer") {
            let descriptor = self.descriptor(frame.get(inst.args[0], lane), width_of(source))?;
            let index = name.starts_with("struct").then(|| number(3)).transpose()?;
            let position =
                Position { index, offset: number(last - 3)?.wrapping_add(constant), scalar_offset: number(last - 2)? };
            match self.locate_in_buffer(wave, lane, descriptor, position, size, false)? {
                Some(location) => Scalar::exact(location.key.into()),
                None => return self.write_parts(wave, lane, to, &vec![Part::known(0); size as usize]),
            }
        } else {
            moved(frame.scalar(inst.args[0], lane), constant.into())
        };
        let space = source.address_space().filter(|&space| space != space::BUFFER_RESOURCE).unwrap_or(space::GLOBAL);
        self.copy(wave, lane, to, Use { pointer, space, writes: false, ..to })
    }

    fn formatted(
        &mut self,
        wave: &Wave,
        place: Place,
        format: Option<u32>,
        ty: Type,
        data: Option<&[Scalar]>,
        out: &mut Vec<Scalar>,
    ) -> Result<(), Stop> {
        let width = width_of(ty);
        let element = place.descriptor.element(format, &self.subject.target).filter(|_| matches!(width, 16 | 32));
        let element = element.ok_or_else(|| match format {
            Some(_) => not_modelled("this buffer format"),
            None => Stop::Fault("a descriptor has a format that is invalid, or not modelled".into()),
        })?;
        let stored_type = if element.is_plain(width) { ty.element() } else { Type::Int(8 * element.bytes) };
        let convert =
            |scalar: Scalar, from: u32, to: u32, conversion: &dyn Fn(Bits) -> Bits| match element.is_plain(width) {
                true => scalar,
                false => Scalar::from_bits(conversion(to_pieces(&[scalar], Type::Int(from), from)[0]), to),
            };
        let accessor = wave.accessor(place.lane, self.clock, false);
        let locate = |this: &mut Self, component: u32| {
            let position = place.plus(element.bytes * component).position;
            this.locate_in_buffer(wave, place.lane, place.descriptor, position, element.bytes.into(), data.is_some())
        };
        locate(self, 0)?;
        for index in 0..if data.is_some() { ty.lanes().min(element.components) } else { ty.lanes() } {
            if let Some(data) = data {
                let stored =
                    convert(data[index as usize], width, 8 * element.bytes, &|bits| element.narrow(bits, width));
                locate(self, index)?
                    .map_or(Ok(()), |location| self.store(location, &accessor, stored_type, &[stored]))?;
                continue;
            }
            let scalar = match place.descriptor.component(format.is_some(), element, index) {
                Component::Zero => Scalar::ZERO,
                Component::One => Scalar::from_bits(element.one(width), width),
                Component::Memory(component) => {
                    let mut stored = Vec::new();
                    locate(self, component)?
                        .map_or(Ok(()), |location| self.load(location, &accessor, stored_type, None, &mut stored))?;
                    convert(stored.pop().unwrap_or(Scalar::ZERO), 8 * element.bytes, width, &|bits| {
                        element.widen(bits, width)
                    })
                }
            };
            out.push(scalar);
        }
        Ok(())
    }
}

pub(super) fn atomic_named(name: &str) -> Result<RmwOp, Stop> {
    let spelling = match name {
        "swap" => "xchg",
        "smin" => "min",
        "smax" => "max",
        "inc" => "uinc_wrap",
        "dec" => "udec_wrap",
        "cond.sub.u32" => "usub_cond",
        "sub.clamp.u32" => "usub_sat",
        other => other,
    };
    RmwOp::from_name(spelling).ok_or_else(|| not_modelled(&format!("the buffer atomic `{name}`")))
}

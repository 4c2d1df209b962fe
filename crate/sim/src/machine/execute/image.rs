//! The image instructions.

use gfxc_isa::{Dim, Features, Generation, ImageAddress, Inst, Operand, Reg, Role, op};

use super::{destination, not_modelled};
use crate::Stop;
use crate::float::{F16, F32};
use crate::hardware::alu::Kind;
use crate::hardware::atomic::Atomic;
use crate::hardware::bits::Bits;
use crate::hardware::number::Number;
use crate::hardware::texture::{Action, ImageOperation, Part, Texture, dim_in_descriptor, intersect};
use crate::machine::Machine;
use crate::machine::memory::Place;
use crate::machine::wave::Wave;

/// The dwords of the operand in `role`.
fn words(wave: &Wave, inst: &Inst, role: Role) -> Vec<Bits> {
    let register = inst.operand(role).and_then(Operand::reg);
    register.iter().flat_map(|register| (0..register.count).map(|index| wave.scalar(register.part(index, 1)))).collect()
}

/// One lane's dwords of the address, be it one tuple or a list.
fn address(wave: &Wave, inst: &Inst, lane: usize) -> Vec<Bits> {
    let registers = inst.operands[inst.op.operands().len() - 1..].iter().filter_map(|operand| operand.reg());
    registers
        .flat_map(|register| (0..register.count).map(move |index| wave.vector(register.part(index, 1), lane)))
        .collect()
}

impl Machine<'_> {
    /// Before gfx10, the descriptor says how many coordinates there are, and so how long the address is.
    pub(super) fn shape_image_address(&self, wave: &Wave, inst: &Inst) -> Result<Inst, Stop> {
        let mut inst = inst.clone();
        let Some(dim) = words(wave, &inst, Role::Base)[3].defined().and_then(|word| dim_in_descriptor(word as u32))
        else {
            return Ok(inst);
        };
        if inst.mods.da != matches!(dim, Dim::Cube | Dim::D1Array | Dim::D2Array | Dim::D2MsaaArray) && wave.exec() != 0
        {
            return Err(Stop::Fault("its `da` bit does not fit the image".into()));
        }
        inst.mods.dim = dim;
        let count = ImageAddress::of(inst.op).dwords(&inst.mods, &self.target);
        if let Some(Operand::Reg(address)) = inst.operands.last_mut() {
            address.count = count;
        }
        Ok(inst)
    }

    pub(super) fn image(&mut self, wave: &mut Wave, inst: &Inst) -> Result<(), Stop> {
        if matches!(inst.op, op::IMAGE_BVH_INTERSECT_RAY | op::IMAGE_BVH64_INTERSECT_RAY) && !inst.mods.a16 {
            trace_rays(wave, inst);
            return Ok(());
        }
        let operation = ImageOperation::named(inst.op.name(), inst.mods.dim).ok_or_else(not_modelled)?;
        if operation.action == Action::LoadSamples && self.generation() < Generation::Gfx11 {
            return Err(not_modelled());
        }
        let descriptors = words(wave, inst, Role::Base).into_iter().chain(words(wave, inst, Role::Sampler));
        let texture = operation.texture(descriptors, inst.mods.unorm);
        // All addresses are read first, as the result may overwrite them.
        let operands: Vec<_> =
            (0..wave.lanes).map(|lane| self.operands(&operation, inst, &address(wave, inst, lane))).collect();
        for lane in wave.active() {
            let results = match (operation.action, texture) {
                (Action::Load | Action::Store | Action::Atomic, _) => {
                    self.reach_texel(wave, inst, &operation, texture, &operands[lane], lane)?
                }
                (_, None) => vec![Bits::UNDEFINED; 4],
                (_, Some(texture)) => {
                    let sides = if operation.is_implicit && self.is_pixel_shader { &[1, 2][..] } else { &[] };
                    let neighbours: Vec<_> = sides.iter().map(|side| operands[lane ^ side].clone()).collect();
                    let format = Kind::Float(if inst.mods.d16 { F16 } else { F32 });
                    let sample =
                        |channel| operation.sample(texture, channel, &operands[lane], &neighbours).to_bits(format);
                    operation.channels(inst.mods.dmask.into()).into_iter().map(sample).collect()
                }
            };
            let status = texture.map_or(Bits::UNDEFINED, |texture| Bits::known(texture.status()));
            self.write_results(wave, inst, lane, &results, status);
        }
        Ok(())
    }

    fn operands(&self, operation: &ImageOperation, inst: &Inst, dwords: &[Bits]) -> Vec<Number> {
        let a16 = inst.mods.a16;
        let g16 = inst.op.name().ends_with("g16") || a16 && !self.target.has(Features::G16);
        let mut halves = 0usize;
        let read = |&part: &Part| {
            let (is_half, starts_dword) = match part {
                Part::Offset | Part::Compare => (false, true),
                Part::Bias | Part::Coordinate(0) => (a16, true),
                Part::Gradient(_, index) => (g16, index == 0),
                Part::Coordinate(_) | Part::Level | Part::Clamp => (a16, false),
            };
            let start = if starts_dword { halves.next_multiple_of(2) } else { halves };
            halves = start + if is_half { 1 } else { 2 };
            let bits = dwords.get(start / 2).map_or(Bits::UNDEFINED, |&dword| dword >> (16 * (start as u32 % 2)));
            let kind = match (operation.has_sampler() && part != Part::Offset, is_half) {
                (true, _) => Kind::Float(if is_half { F16 } else { F32 }),
                (false, _) => Kind::Unsigned(if is_half { 16 } else { 32 }),
            };
            Number::of(kind, bits)
        };
        operation.parts.iter().map(read).collect()
    }

    fn reach_texel(
        &mut self,
        wave: &mut Wave,
        inst: &Inst,
        operation: &ImageOperation,
        texture: Option<Texture>,
        operands: &[Number],
        lane: usize,
    ) -> Result<Vec<Bits>, Stop> {
        let Some(texture) = texture.filter(|_| operands.iter().all(|operand| operand.is_defined())) else {
            return match operation.action {
                Action::Load => Ok(vec![Bits::UNDEFINED; 4]),
                _ => Err(Stop::Fault(format!("the image or the address is undefined, in lane {lane}"))),
            };
        };
        let Some(texel) = operation.texel(texture, operands) else { return Ok(vec![Bits::ZERO; 4]) };
        let data = inst.operand(Role::Data).unwrap_or(Operand::Off);
        if operation.action == Action::Atomic {
            return self.image_atomic(wave, inst, Place::Global(texel), data, lane);
        }
        let mut results = Vec::new();
        for (index, channel) in operation.channels(inst.mods.dmask.into()).into_iter().enumerate() {
            let place = Place::Global(texel + 4 * u64::from(channel));
            let convert = |bits, from, to| {
                if inst.mods.d16 { Number::of(Kind::Float(from), bits).to_bits(Kind::Float(to)) } else { bits }
            };
            if operation.action == Action::Load {
                results.push(convert(self.load(wave, lane, place, 4)?, F32, F16));
            } else {
                let (dword, offset) = self.element_place(inst, index);
                let bits = convert(wave.read_dword(data, dword, lane) >> offset, F16, F32);
                self.store(wave, lane, place, 4, bits)?;
            }
        }
        Ok(results)
    }

    fn image_atomic(
        &mut self,
        wave: &mut Wave,
        inst: &Inst,
        place: Place,
        data: Operand,
        lane: usize,
    ) -> Result<Vec<Bits>, Stop> {
        let stem = &inst.op.name()["image_atomic_".len()..];
        let dwords = (inst.mods.dmask.count_ones() / if stem == "cmpswap" { 2 } else { 1 }).clamp(1, 2);
        let kind = match (stem.starts_with('f') || stem.ends_with("flt"), dwords) {
            (true, 1) => Kind::Float(F32),
            (true, _) => return Err(not_modelled()),
            (false, _) => Kind::Unsigned(32 * dwords),
        };
        let atomic = Atomic::named(stem.trim_end_matches("_flt"), kind).ok_or_else(not_modelled)?;
        let operand = |first: u32| match data.reg().filter(|data| first + dwords <= data.count.into()) {
            Some(data) => wave.vector(data.part(first as u8, dwords as u8), lane),
            None => Bits::ZERO,
        };
        let (data, second, size) = (operand(0), operand(dwords), 4 * dwords as usize);
        let old = self.load(wave, lane, place, size)?;
        self.store(wave, lane, place, size, atomic.apply(32 * dwords, old, data, second))?;
        Ok(vec![old, old >> 32])
    }

    /// The dword of the data that holds an element, and the element's offset there.
    pub(super) fn element_place(&self, inst: &Inst, index: usize) -> (usize, u32) {
        let is_d16 = inst.mods.d16 || inst.op.is(gfxc_isa::Traits::D16_FORMAT);
        if is_d16 && !self.target.has(Features::UNPACKED_D16) {
            (index / 2, 16 * (index as u32 % 2))
        } else {
            (index, 0)
        }
    }

    fn write_results(&self, wave: &mut Wave, inst: &Inst, lane: usize, results: &[Bits], status: Bits) {
        let to = destination(inst);
        if to == Reg::NULL {
            return;
        }
        let data_dwords = usize::from(to.count) - usize::from(inst.mods.tfe && to.count > 1);
        for (index, &bits) in results.iter().enumerate() {
            let (dword, offset) = self.element_place(inst, index);
            if dword < data_dwords {
                let register = to.part(dword as u8, 1);
                let rest = if offset == 0 { Bits::UNDEFINED } else { wave.vector(register, lane) };
                wave.set_vector(register, lane, rest.with_field(offset, if inst.mods.d16 { 16 } else { 32 }, bits));
            }
        }
        if inst.mods.tfe {
            wave.set_vector(to.part(to.count - 1, 1), lane, status);
        }
    }
}

fn trace_rays(wave: &mut Wave, inst: &Inst) {
    let node_dwords = if inst.op == op::IMAGE_BVH64_INTERSECT_RAY { 2 } else { 1 };
    for lane in wave.active() {
        let mut node = address(wave, inst, lane);
        let ray = node.split_off(node_dwords).into_iter().take(10);
        for (index, bits) in
            (0..destination(inst).count).zip(intersect(words(wave, inst, Role::Base).into_iter().chain(node), ray))
        {
            wave.set_vector(destination(inst).part(index, 1), lane, bits);
        }
    }
}

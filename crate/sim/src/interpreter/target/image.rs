//! The image intrinsics.

use gfxc_ir::{Body, CallConv, Inst, Type, Value, space};
use gfxc_isa::Generation;

use super::buffer::atomic_named;
use crate::Stop;
use crate::float::{F16, F32, Format};
use crate::hardware::alu::Kind;
use crate::hardware::bits::Bits;
use crate::hardware::lanes::Lanes;
use crate::hardware::number::Number;
use crate::hardware::texture::{Action, ImageOperation, Part, Texture, dim_in_descriptor, dim_of_intrinsic, intersect};
use crate::interpreter::arithmetic::rules;
use crate::interpreter::control::frame::Frame;
use crate::interpreter::memory::Location;
use crate::interpreter::memory::access::Use;
use crate::interpreter::memory::atomic::Change;
use crate::interpreter::value::{Scalar, to_pieces, width_of};
use crate::interpreter::{Interpreter, Wave, not_modelled};

/// An intrinsic's arguments, by their meaning.
struct Call<'a> {
    operation: ImageOperation,
    name: &'a str,
    data: &'a [Value],
    dmask: u32,
    address: &'a [Value],
    /// The image, and the sampler if there is one.
    descriptors: &'a [Value],
    is_unnormalised: bool,
    /// What it loads or stores, without the status.
    ty: Type,
}

fn words<'a>(frame: &'a Frame, body: &'a Body, values: &'a [Value], lane: usize) -> impl Iterator<Item = Bits> + 'a {
    values.iter().flat_map(move |&value| to_pieces(frame.get(value, lane), body.ty(value), 32))
}

impl Interpreter<'_> {
    pub(super) fn image_intrinsic(
        &mut self,
        wave: &Wave,
        body: &Body,
        inst: &Inst,
        name: &str,
        lanes: u64,
        out: &mut Vec<Scalar>,
    ) -> Result<(), Stop> {
        let frame = wave.frame();
        if name == "image.bvh.intersect.ray" && body.ty(inst.args[3]).element() == Type::Float {
            for lane in Lanes(lanes) {
                let exact = words(frame, body, &inst.args[5..], lane).chain(words(frame, body, &inst.args[..1], lane));
                out.extend(
                    intersect(exact, words(frame, body, &inst.args[1..5], lane))
                        .map(|bits| Scalar::from_bits(bits, 32)),
                );
            }
            return Ok(());
        }
        let call =
            self.read_call(frame, body, inst, name).ok_or_else(|| not_modelled(&format!("llvm.amdgcn.{name}")))?;
        // The hardware ignores the higher bits of `texfailctrl`, and with only the second it is not clear what it writes.
        let fail_control = frame.scalar(inst.args[inst.args.len() - 2], 0).bits;
        if (fail_control & 1 == 1) != inst.ty.is_aggregate() || (fail_control == 2 && inst.ty != Type::Void) {
            return Err(not_modelled("this `texfailctrl`"));
        }
        let width = |wanted| {
            call.operation
                .parts
                .iter()
                .position(|&part| part == wanted)
                .map(|index| body.ty(call.address[index]).bits())
        };
        if width(Part::Bias).is_some_and(|bias| Some(bias) != width(Part::Coordinate(0))) {
            return Err(Stop::Fault("a bias is not as wide as the coordinates".into()));
        }
        for lane in Lanes(lanes) {
            let stated = words(frame, body, call.descriptors, lane).nth(3).and_then(Bits::defined);
            let is_other_shape = stated.is_none_or(|word| dim_in_descriptor(word as u32) != dim_of_intrinsic(name));
            if is_other_shape && self.subject.target.generation() < Generation::Gfx10 {
                return Err(Stop::Fault("an image is undefined, or has another shape than its intrinsic".into()));
            }
            let texture = call.operation.texture(words(frame, body, call.descriptors, lane), call.is_unnormalised);
            let mut results = match (call.operation.action, texture) {
                (Action::Load | Action::Store | Action::Atomic, _) => {
                    self.reach_texel(wave, body, inst, &call, texture, lane)?
                }
                (_, Some(texture)) => self.sample(wave, body, &call, texture, lane),
                (_, None) => Vec::new(),
            };
            if inst.ty != Type::Void {
                results.resize(call.ty.lanes() as usize, Scalar::unknown(width_of(call.ty)));
                out.extend(results);
                let status = texture.map_or(Scalar::unknown(32), |texture| Scalar::exact(texture.status().into()));
                out.extend(inst.ty.is_aggregate().then_some(status));
            }
        }
        Ok(())
    }

    fn read_call<'a>(&self, frame: &Frame, body: &Body, inst: &'a Inst, name: &'a str) -> Option<Call<'a>> {
        let operation = ImageOperation::named(name, dim_of_intrinsic(name)?)?;
        let (data, rest) = inst.args.split_at(match operation.action {
            Action::Store => 1,
            Action::Atomic => 1 + usize::from(name.contains("cmpswap")),
            _ => 0,
        });
        let constant = |value: Value| frame.scalar(value, 0).bits as u32;
        let (dmask, rest) =
            if operation.action == Action::Atomic { (1, rest) } else { (constant(rest[0]) & 15, &rest[1..]) };
        let (address, rest) = rest.split_at_checked(operation.parts.len())?;
        let (descriptors, rest) = rest.split_at_checked(1 + usize::from(operation.has_sampler()))?;
        let is_unnormalised = operation.has_sampler() && constant(rest[0]) == 1;
        let loaded = if inst.ty.is_aggregate() { self.subject.module.types.member(inst.ty, 0)?.0 } else { inst.ty };
        let ty = data.first().map_or(loaded, |&data| body.ty(data));
        let fits = matches!(width_of(ty), 16 | 32) || ty == Type::Void || operation.action == Action::Atomic;
        (fits && body.ty(descriptors[0]).bits() == 256).then_some(Call {
            operation,
            name,
            data,
            dmask,
            address,
            descriptors,
            is_unnormalised,
            ty,
        })
    }

    fn sample(&self, wave: &Wave, body: &Body, call: &Call, texture: Texture, lane: usize) -> Vec<Scalar> {
        let is_pixel_shader = self.subject.module.functions[self.subject.function].conv == CallConv::Ps;
        let sides = if call.operation.is_implicit && is_pixel_shader { &[1, 2][..] } else { &[] };
        // A neighbour that is elsewhere in the program gives no derivative.
        let neighbour = |side: &usize| match wave.frame().active >> (lane ^ side) & 1 == 1 && wave.frames.len() == 1 {
            true => operands(wave.frame(), body, call, lane ^ side),
            false => vec![Number::UNDEFINED; call.address.len()],
        };
        let (own, neighbours) =
            (operands(wave.frame(), body, call, lane), sides.iter().map(neighbour).collect::<Vec<_>>());
        let kind = Kind::Float(if width_of(call.ty) == 16 { F16 } else { F32 });
        let channels = if call.dmask == 0 { Default::default() } else { call.operation.channels(call.dmask) };
        channels
            .into_iter()
            .map(|channel| Scalar::from_number(kind, call.operation.sample(texture, channel, &own, &neighbours)))
            .collect()
    }

    fn reach_texel(
        &mut self,
        wave: &Wave,
        body: &Body,
        inst: &Inst,
        call: &Call,
        texture: Option<Texture>,
        lane: usize,
    ) -> Result<Vec<Scalar>, Stop> {
        let (frame, action) = (wave.frame(), call.operation.action);
        let operands = operands(frame, body, call, lane);
        let Some(texture) = texture.filter(|_| operands.iter().all(|operand| operand.is_defined())) else {
            return if action == Action::Load {
                Ok(Vec::new())
            } else {
                Err(Stop::Fault("an image or its address is poison or undefined".into()))
            };
        };
        // A load of nothing but the status still reads a channel.
        let channels = call.operation.channels(call.dmask.max((action == Action::Load).into()));
        let Some(texel) = call.operation.texel(texture, &operands) else {
            return Ok(vec![
                Scalar::ZERO;
                if action == Action::Atomic || call.dmask == 0 { 0 } else { channels.len() }
            ]);
        };
        if action == Action::Atomic {
            let location = self.locate_texel(wave, lane, texel, self.subject.module.types.store_size(call.ty), true)?;
            let stem = call.name["image.atomic.".len()..].rsplit_once('.').map_or("", |(stem, _)| stem);
            let change = match call.data {
                &[new, expected] => {
                    Change::Exchange { expected: frame.scalar(expected, lane), new: frame.scalar(new, lane) }
                }
                _ => Change::Combine(
                    atomic_named(&stem.strip_suffix(".flt").map_or(stem.into(), |stem| format!("f{stem}")))?,
                    frame.get(call.data[0], lane),
                ),
            };
            self.outcome.is_loosely_ordered = true;
            return self.atomic(wave, lane, location, call.ty, change, rules(frame, inst, call.ty));
        }
        let (accessor, mut results) = (wave.accessor(lane, self.clock, false), Vec::new());
        let convert = |scalar: Scalar, from, to| match width_of(call.ty) {
            16 => Scalar::from_number(Kind::Float(to), scalar.to_number(Kind::Float(from))),
            _ => scalar,
        };
        for (index, channel) in channels.into_iter().enumerate() {
            let Some(location) =
                self.locate_texel(wave, lane, texel + 4 * u64::from(channel), 4, action == Action::Store)?
            else {
                continue;
            };
            if let Some(&data) = call.data.first() {
                let element =
                    frame.get(data, lane).get(index).map_or(Scalar::unknown(32), |&element| convert(element, F16, F32));
                self.store(location, &accessor, Type::Float, &[element])?;
            } else {
                self.load(location, &accessor, Type::Float, None, &mut results)?;
                results[index] = convert(results[index], F32, F16);
            }
        }
        Ok(if call.dmask == 0 { Vec::new() } else { results })
    }

    fn locate_texel(
        &mut self,
        wave: &Wave,
        lane: usize,
        address: u64,
        size: u64,
        writes: bool,
    ) -> Result<Option<Location>, Stop> {
        self.locate(
            wave,
            lane,
            Use { pointer: Scalar::exact(address.into()), space: space::GLOBAL, size, align: 4, writes },
        )
    }
}

fn operands(frame: &Frame, body: &Body, call: &Call, lane: usize) -> Vec<Number> {
    let number = |&value: &Value| {
        let ty = body.ty(value);
        frame.scalar(value, lane).to_number(Format::of(ty).map_or(Kind::Unsigned(ty.bits()), Kind::Float))
    };
    call.address.iter().map(number).collect()
}

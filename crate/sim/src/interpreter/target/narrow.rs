//! The intrinsics that convert and look up elements of eight bits or fewer.

use gfxc_ir::{Body, Inst, Value};

use crate::hardware::alu::{Kind, Mode};
use crate::hardware::bits::Bits;
use crate::hardware::lookup::{self, element, pack};
use crate::hardware::narrow::Conversion;
use crate::interpreter::control::frame::Frame;
use crate::interpreter::value::{Scalar, from_pieces, to_pieces};

pub(super) fn convert(
    frame: &Frame,
    body: &Body,
    inst: &Inst,
    conversion: &Conversion,
    lane: usize,
    out: &mut Vec<Scalar>,
) {
    let (arguments, last) = (&inst.args[..], inst.args.len() - 1);
    let bits = |index: usize| to_pieces(frame.get(arguments[index], lane), body.ty(arguments[index]), 32)[0];
    let ((from_bits, to_bits), packed_bits) = (conversion.widths(), conversion.narrow_width());
    // gfx12.5's conversions of a pair of halves take neither a selector nor an old value.
    let offset = if last == 0 { 0 } else { (bits(last).value as u32).wrapping_mul(packed_bits) % 32 };
    let scale = match conversion.count {
        _ if conversion.has_byte_scale => Conversion::byte_scale(lane, |from| {
            let own = (frame.active >> from & 1 == 1).then(|| dwords(frame, body, arguments[1], from)[0]);
            own.unwrap_or(Bits::UNDEFINED)
        }),
        ..=2 => bits(last.saturating_sub(1)),
        _ => bits(1),
    };
    let convert = |source: Scalar| {
        let number = source.to_number(Kind::Float(conversion.from));
        let may_saturate = frame.plan.open_mode & Mode::F16_SATURATES != 0;
        let result = conversion.apply(number.value, scale, false);
        let ends = [number.value - number.radius, number.value + number.radius];
        let is_sure = number.radius == 0.0
            || number.is_defined() && ends.iter().all(|&end| conversion.apply(end, scale, false) == result);
        // Compilers change the sign and the payload of a NaN.
        let is_sure =
            is_sure && !number.value.is_nan() && conversion.apply(number.value, scale, may_saturate) == result;
        if is_sure { result } else { Bits::UNDEFINED }
    };
    let join = |elements: &mut dyn Iterator<Item = Scalar>| {
        elements
            .zip(0..conversion.count)
            .fold(Bits::ZERO, |all, (source, index)| all.with_field(index * to_bits, to_bits, convert(source)))
    };
    if conversion.count > 2 {
        let packed = dwords(frame, body, arguments[0], lane);
        let source = |index: u32| match conversion.narrows() {
            true => frame.get(arguments[0], lane)[index as usize],
            false => Scalar::from_bits(element(&packed, from_bits, index), from_bits),
        };
        return out.extend(from_pieces(&pack((0..conversion.count).map(source).map(convert), to_bits), 32, inst.ty));
    }
    let result = if conversion.narrows() && last == 0 {
        join(&mut frame.get(arguments[0], lane).iter().copied())
    } else if conversion.narrows() {
        let (old, sources) = if conversion.is_scaled { (0, &arguments[1..]) } else { (2, arguments) };
        bits(old).with_field(
            offset,
            packed_bits,
            join(&mut sources.iter().flat_map(|&source| frame.get(source, lane)).copied()),
        )
    } else {
        join(&mut (0..).map(|index| Scalar::from_bits(bits(0).field(offset + index * from_bits, from_bits), from_bits)))
    };
    out.extend(from_pieces(&[result], 64, inst.ty));
}

pub(super) fn look_up(frame: &Frame, body: &Body, inst: &Inst, width: u32, lane: usize) -> Vec<Scalar> {
    let sources = [0, 1, 2].map(|index| dwords(frame, body, inst.args[index], lane));
    from_pieces(&lookup::look_up(width, sources), 32, inst.ty)
}

fn dwords(frame: &Frame, body: &Body, value: Value, lane: usize) -> Vec<Bits> {
    to_pieces(frame.get(value, lane), body.ty(value), 32)
}

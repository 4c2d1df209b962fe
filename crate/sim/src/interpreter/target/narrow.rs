//! The intrinsics that convert floats of eight and four bits.

use gfxc_ir::{Body, Inst};

use crate::hardware::alu::{Kind, Mode};
use crate::hardware::bits::Bits;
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
    let (from_bits, to_bits, packed_bits) = (conversion.from.bits(), conversion.to.bits(), conversion.narrow_width());
    let (offset, scale) = (bits(last).value as u32 * packed_bits % 32, bits(last - 1));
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
    let result = if conversion.narrows() {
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

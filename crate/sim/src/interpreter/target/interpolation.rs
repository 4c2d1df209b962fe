//! The `f32` interpolation intrinsics.

use gfxc_ir::{Body, Inst, Intrinsic, Op, Type};

use crate::Stop;
use crate::hardware::bits::Bits;
use crate::hardware::interpolation::{Interpolation, P0, P10, P20, loaded_parameter, parameter};
use crate::hardware::lanes::Lanes;
use crate::interpreter::arithmetic::rules;
use crate::interpreter::control::frame::Frame;
use crate::interpreter::value::Scalar;

/// Tells whether `name` is one of them. `lanes` run it, and `sure` are those whose operands the machine has too.
pub(crate) fn interpolate(
    frame: &Frame,
    body: &Body,
    inst: &Inst,
    name: &str,
    (lanes, sure): (u64, u64),
    out: &mut Vec<Scalar>,
) -> Result<bool, Stop> {
    let step = match name {
        "interp.p1" => Interpolation::First,
        "interp.p2" => Interpolation::Second,
        "interp.mov" => Interpolation::Move,
        "lds.param.load" => Interpolation::Load,
        "interp.inreg.p10" => Interpolation::FirstInQuad,
        "interp.inreg.p2" => Interpolation::SecondInQuad,
        _ => return Ok(false),
    };
    let from_end = |distance: usize| frame.uniform(inst.args[inst.args.len() - distance]).map(|bits| bits as u64);
    let (channel, attribute, primitives) = match step {
        Interpolation::FirstInQuad | Interpolation::SecondInQuad => (0, 0, Bits::ZERO),
        _ => (from_end(3)?, from_end(2)?, Bits::known(from_end(1)?)),
    };
    let fixed = |which| Scalar::from_bits(parameter(primitives, attribute, channel, which), 32);
    let fills_quads =
        |index: usize| matches!(body[inst.args[index]].op, Op::Target(own) if own.name() == "lds.param.load");
    let operand = |index: usize, lane: usize| match sure >> lane & 1 == 1 || fills_quads(index) {
        true => frame.scalar(inst.args[index], lane),
        false => Scalar::unknown(32),
    };
    let fma =
        |operands| rules(frame, inst, Type::Float).intrinsic(Intrinsic::Fma, operands, 32).unwrap_or(Scalar::POISON);
    out.extend(Lanes(lanes).map(|lane| match step {
        Interpolation::Move => fixed(operand(0, lane).bits as u64 & 3),
        Interpolation::Load => Scalar::from_bits(loaded_parameter(primitives, attribute, channel, lane), 32),
        Interpolation::First => fma([fixed(P10), operand(0, lane), fixed(P0)]),
        Interpolation::Second => fma([fixed(P20), operand(1, lane), operand(0, lane)]),
        Interpolation::FirstInQuad => fma([operand(0, lane & !3 | 1), operand(1, lane), operand(2, lane & !3)]),
        Interpolation::SecondInQuad => fma([operand(0, lane & !3 | 2), operand(1, lane), operand(2, lane)]),
    }));
    Ok(true)
}

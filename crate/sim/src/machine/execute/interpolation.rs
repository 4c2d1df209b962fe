//! The `f32` interpolation instructions.

use gfxc_isa::{Inst, Reg, op};

use super::destination;
use crate::hardware::alu::{Operation, Output};
use crate::hardware::bits::Bits;
use crate::hardware::interpolation::{Interpolation, P0, P10, P20, loaded_parameter, parameter};
use crate::hardware::lanes::{Lanes, whole_quads};
use crate::machine::wave::Wave;

pub(super) fn step_of(inst: &Inst) -> Option<Interpolation> {
    Some(match inst.op {
        op::V_INTERP_P1_F32 => Interpolation::First,
        op::V_INTERP_P2_F32 => Interpolation::Second,
        op::V_INTERP_MOV_F32 => Interpolation::Move,
        op::LDS_PARAM_LOAD => Interpolation::Load,
        op::V_INTERP_P10_F32 => Interpolation::FirstInQuad,
        op::V_INTERP_P2_F32_INREG => Interpolation::SecondInQuad,
        _ => return None,
    })
}

pub(super) fn execute(wave: &mut Wave, inst: &Inst, step: Interpolation) {
    let (mods, to, primitives) = (&inst.mods, destination(inst), wave.scalar(Reg::M0));
    let fma = Operation::named("fma_f32", false, 11).expect("fma is modelled");
    let fixed = |which| parameter(primitives, mods.attr.into(), mods.attr_chan.into(), which);
    let source = |index: usize, lane| {
        let sign = |mask: u8| Bits::known(u64::from(mask >> index & 1) << 31);
        wave.read(inst.sources()[index], lane) & !sign(mods.abs) ^ sign(mods.neg)
    };
    let result = |lane: usize| {
        let operands = match step {
            Interpolation::Move => return fixed(source(0, lane).value),
            Interpolation::Load => return loaded_parameter(primitives, mods.attr.into(), mods.attr_chan.into(), lane),
            Interpolation::First => [fixed(P10), source(0, lane), fixed(P0)],
            Interpolation::Second => [fixed(P20), source(0, lane), wave.vector(to, lane)],
            Interpolation::FirstInQuad => [source(0, lane & !3 | 1), source(1, lane), source(2, lane & !3)],
            Interpolation::SecondInQuad => [source(0, lane & !3 | 2), source(1, lane), source(2, lane)],
        };
        fma.apply(&fma.context(wave.mode), operands, Output { clamp: mods.clamp, scale: mods.omod as u8 })
    };
    let lanes = Lanes(if let Interpolation::Load = step { whole_quads(wave.exec()) } else { wave.exec() });
    let results: Vec<_> = lanes.map(result).collect();
    lanes.zip(results).for_each(|(lane, bits)| wave.set_vector(to, lane, bits));
}

//! The MFMA and WMMA instructions.

use gfxc_isa::{Inst, Operand, Target};

use super::destination;
use crate::hardware::alu::Kind;
use crate::hardware::bits::Bits;
use crate::hardware::matrix::{Fragments, Matrix};
use crate::hardware::number::Number;
use crate::machine::wave::Wave;

pub(super) fn shape_of(inst: &Inst, target: &Target) -> Option<Matrix> {
    let mods = &inst.mods;
    let mut matrix = Matrix::named(&inst.op.name()[2..], target)?;
    let negates = if matrix.result.width() == 64 { mods.blgp } else { mods.neg | mods.neg_hi };
    if matrix.result.format().is_some() && negates != 0 {
        return None;
    }
    if matrix.is_mfma() {
        return matrix.with_controls([mods.cbsz, mods.abid, mods.blgp].map(usize::from));
    }
    matrix.make_signed(mods.neg.into());
    (matrix.high_half, matrix.clamp, matrix.index_set) = (mods.op_sel & 4 != 0, mods.clamp, mods.index_key.into());
    Some(matrix)
}

/// Matrix instructions work on all lanes, whatever exec is.
pub(super) fn execute(wave: &mut Wave, inst: &Inst, matrix: &Matrix) -> Option<()> {
    let (to, sources, lanes) = (destination(inst), inst.sources(), wave.lanes);
    let mut factors = [0, 1].map(|side| {
        let kind = matrix.inputs[side];
        fragments(wave, sources[side], sources[side].reg().unwrap_or(to).count, kind, (0, kind.width() as usize))
    });
    if matrix.is_sparse {
        factors[0] = matrix.densify(&factors[0], lanes, |lane| wave.read(sources[2], lane));
    }
    for (side, &scale) in sources.iter().skip(3).enumerate() {
        let byte = u32::from(inst.mods.op_sel >> side & 1 | (inst.mods.op_sel_hi >> side & 1) << 1);
        matrix.scale(side, &mut factors[side], lanes, |lane| wave.read(scale, lane) >> (8 * byte));
    }
    let (first, pitch) = matrix.result_spacing();
    let addend = if matrix.is_sparse { to.into() } else { sources[2] };
    let mut sums = fragments(wave, addend, to.count, matrix.result, (first, pitch));
    matrix.multiply_add(lanes, &factors[0], &factors[1], &mut sums)?;

    let (count, width) = (sums.len() / lanes, matrix.result.width());
    for (index, sum) in sums.into_iter().enumerate() {
        let (lane, offset) = (index / count, first + index % count * pitch);
        let register = to.part((offset / 32) as u8, width.div_ceil(32) as u8);
        let new = wave.vector(register, lane).with_field(offset as u32 % 32, width, sum.to_bits(matrix.result));
        wave.set_vector(register, lane, new);
    }
    Some(())
}

/// The elements of an operand of so many dwords. The last argument is where the first lies, and their distance.
fn fragments(wave: &Wave, operand: Operand, dwords: u8, kind: Kind, (first, pitch): (usize, usize)) -> Fragments {
    let dwords = usize::from(dwords);
    let element = |lane: usize, offset: usize| {
        if let Operand::Imm(bits) = operand {
            return Bits::known(bits);
        }
        let (index, straddles) = (offset / 32, offset % 32 + kind.width() as usize > 32);
        let high = if straddles { wave.read_dword(operand, index + 1, lane) << 32 } else { Bits::ZERO };
        (wave.read_dword(operand, index, lane) | high) >> (offset % 32) as u32
    };
    let places =
        (0..wave.lanes).flat_map(|lane| (0..32 * dwords / pitch).map(move |item| (lane, first + item * pitch)));
    places.map(|(lane, offset)| Number::of(kind, element(lane, offset))).collect()
}

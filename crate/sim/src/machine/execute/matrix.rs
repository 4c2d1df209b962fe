//! The MFMA and WMMA instructions.

use gfxc_isa::{File, Inst, Operand, Target};

use super::destination;
use crate::hardware::alu::Kind;
use crate::hardware::bits::Bits;
use crate::hardware::matrix::{Fragments, Matrix, Scales};
use crate::hardware::number::Number;
use crate::machine::wave::Wave;

pub(super) fn shape_of(inst: &Inst, target: &Target) -> Option<Matrix> {
    let mods = &inst.mods;
    let mut matrix = Matrix::named(&inst.op.name()[2..], target)?;
    if matrix.is_gfx12_5() {
        if matrix.result.format().is_none() {
            matrix.make_signed(mods.neg.into());
        } else if (mods.neg | mods.neg_hi) & 3 != 0 {
            return None;
        }
        (matrix.addend_signs, matrix.clamp) = (mods.neg >> 2 & 1 | mods.neg_hi >> 1 & 2, mods.clamp);
        let [a, b] = mods.matrix_fmt.map(usize::from);
        return matrix.with_controls([a, 0, b]).filter(|_| mods.index_key == 0);
    }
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
        if matrix.is_gfx12_5() {
            let scales =
                Scales { half: inst.mods.matrix_scale[side].into(), format: inst.mods.matrix_scale_fmt[side].into() };
            matrix.scale_lines(side, &mut factors[side], scales, |lane| scale_bytes(wave, scale, lane))?;
            continue;
        }
        let byte = u32::from(inst.mods.op_sel >> side & 1 | (inst.mods.op_sel_hi >> side & 1) << 1);
        matrix.scale(side, &mut factors[side], lanes, |lane| wave.read(scale, lane) >> (8 * byte));
    }
    let (first, pitch) = matrix.spacing(matrix.result);
    let addend = if matrix.is_sparse { to.into() } else { sources[2] };
    let dwords = to.count * (matrix.addend.width() / matrix.result.width()) as u8;
    let mut sums = fragments(wave, addend, dwords, matrix.addend, matrix.spacing(matrix.addend));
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

/// A scalar gives its lowest byte to every block, and the constant zero scales by one.
fn scale_bytes(wave: &Wave, scale: Operand, lane: usize) -> Bits {
    let to_all = |byte: Bits| byte.low(8).rearrange(|bits| bits * (u64::MAX / 0xff));
    match scale {
        _ if scale.is_in(File::Vgpr) => wave.read(scale, lane),
        Operand::Imm(0) => to_all(Bits::known(0x7f)),
        _ => to_all(wave.read(scale, 0)),
    }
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

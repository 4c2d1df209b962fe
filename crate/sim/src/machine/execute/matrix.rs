//! The MFMA and WMMA instructions.

use gfxc_isa::{Inst, Operand, Target};

use super::destination;
use crate::hardware::bits::Bits;
use crate::hardware::matrix::{Fragments, Matrix};
use crate::machine::wave::Wave;

pub(super) fn shape_of(inst: &Inst, target: &Target) -> Option<Matrix> {
    let mods = &inst.mods;
    let mut matrix = Matrix::named(&inst.op.name()[2..], target)?;
    let negates = if matrix.result.width() == 64 { mods.blgp } else { mods.neg | mods.neg_hi };
    if matrix.result.format().is_some() && negates != 0 {
        return None;
    }
    matrix.make_signed(mods.neg.into());
    matrix.broadcast = [mods.cbsz, mods.abid, mods.blgp].map(usize::from);
    (matrix.high_half, matrix.clamp) = (mods.op_sel & 4 != 0, mods.clamp);
    Some(matrix)
}

/// Matrix instructions work on all lanes, whatever exec is.
pub(super) fn execute(wave: &mut Wave, inst: &Inst, matrix: &Matrix) {
    let (to, sources) = (destination(inst), inst.sources());
    let dword = |operand: Operand, index: usize, lane| match (operand, matrix.result.width()) {
        (Operand::Imm(bits), 64) => Bits::known(bits).field(32 * (index as u32 % 2), 32),
        (Operand::Imm(bits), 16) => Bits::known((bits & 0xffff) * 0x1_0001),
        _ => wave.read_dword(operand, index, lane),
    };
    let fragments = |operand: Operand| -> Fragments {
        let count = usize::from(operand.reg().unwrap_or(to).count);
        (0..wave.lanes).map(|lane| (0..count).map(|index| dword(operand, index, lane)).collect()).collect()
    };
    let mut accumulator = fragments(sources[2]);
    matrix.multiply_add(&fragments(sources[0]), &fragments(sources[1]), &mut accumulator);
    // gfx11 puts each 16-bit result in one half of a register and leaves the other half of the destination alone.
    let (offset, width) = matrix.written_field();
    for (lane, dwords) in accumulator.iter().enumerate() {
        for (index, &bits) in dwords.iter().enumerate() {
            let register = to.part(index as u8, 1);
            wave.set_vector(register, lane, wave.vector(register, lane).with_field(offset, width, bits >> offset));
        }
    }
}

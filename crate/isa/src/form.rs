//! Choosing between an opcode's encodings.

use crate::{Accepts, Features, File, Form, Format, Generation, ImageAddress, Inst, Modifiers, OP_SEL_DST};
use crate::{Op, Operand, Reg, Role, Target, Traits, Type};
use smallvec::SmallVec;

/// Picks the 32-bit encoding where the operands and modifiers fit it, else the 64-bit one; DPP is kept.
/// It does not swap operands. On gfx12, which has only NSA, it also splits an image address given as one tuple.
pub fn narrowest(inst: &mut Inst, target: &Target) {
    let op = inst.op;
    let (narrow, wide, has_narrow, has_wide) = match inst.form {
        _ if op.format() == Format::Mimg => return split_image_address(inst, target),
        _ if !op.format().is_valu() => return,
        Form::Plain | Form::E32 => (Form::E32, Form::Plain, op.has_e32(target), op.has_e64(target)),
        Form::Dpp | Form::E64Dpp => (Form::Dpp, Form::E64Dpp, op.has_dpp(target), op.has_e64_dpp(target)),
        Form::Dpp8 | Form::E64Dpp8 => (Form::Dpp8, Form::E64Dpp8, op.has_dpp(target), op.has_e64_dpp(target)),
        Form::Sdwa | Form::Dual(_) => return,
    };
    inst.form = if has_narrow && (!has_wide || fits_e32(inst, narrow, target).is_ok()) { narrow } else { wide };
}

/// The bit of `op_sel` that belongs to operand `index`.
pub(crate) fn op_sel_bit(inst: &Inst, index: usize) -> u8 {
    match index.checked_sub(inst.op.destination_count()) {
        Some(source) => 1 << source.min(7),
        None => OP_SEL_DST,
    }
}

/// Whether the instruction keeps to what `form`, a 32-bit encoding with or without DPP, can say.
pub(crate) fn fits_e32(inst: &Inst, form: Form, target: &Target) -> Result<(), &'static str> {
    let Modifiers { neg, abs, clamp, omod, byte_sel, mut op_sel, .. } = inst.mods;
    let swaps_with_options = form == Form::E32 && (inst.mods.fi || inst.mods.bound_ctrl);
    if clamp || swaps_with_options || omod != crate::Omod::None || byte_sel != 0 || neg | abs != 0 && form != Form::Dpp
    {
        return Err("these modifiers need the 64-bit encoding");
    }
    for (index, (operand, info)) in inst.operands.iter().zip(inst.op.operands()).enumerate() {
        let is_vcc = operand.reg().is_some_and(|reg| reg.file == File::Sgpr && reg.index == Reg::VCC.index);
        if info.ty == Type::LaneMask && !is_vcc && *operand != Operand::Off {
            return Err("the lane mask of a 32-bit encoding must be vcc");
        }
        if info.role == Role::Src1 && info.accepts.contains(Accepts::VGPR) && !operand.is_in(File::Vgpr) {
            return Err("the second source of a 32-bit encoding must be a VGPR");
        }
        if info.accepts.contains(Accepts::HALF) && target.has(Features::TRUE16) && operand.is_in(File::Vgpr) {
            if operand.reg().is_some_and(|reg| reg.index >= 128) {
                return Err("a 16-bit operand of a 32-bit encoding must be below v128");
            }
            if target.has(Features::HALF_REGISTER_SYNTAX) {
                op_sel &= !op_sel_bit(inst, index);
            }
        }
    }
    if op_sel == 0 { Ok(()) } else { Err("op_sel needs the 64-bit encoding") }
}

fn split_image_address(inst: &mut Inst, target: &Target) {
    let one_tuple = target.generation() == Generation::Gfx12 && inst.operands.len() == inst.op.operands().len();
    let Some(&Operand::Reg(tuple)) = inst.operands.last().filter(|_| one_tuple) else { return };
    let parts = ImageAddress::parts(inst.op, &inst.mods, target);
    if parts.iter().sum::<u8>() <= tuple.count {
        inst.operands.pop();
        let mut offset = 0;
        for count in parts {
            inst.operands.push(tuple.part(offset, count).into());
            offset += count;
        }
    }
}

/// The bits of `op_sel` that the list in the text stands for, in its order.
pub(crate) fn op_sel_bits(op: Op) -> SmallVec<[u8; 4]> {
    use crate::op::*;
    let sources = (0..op.sources().len().min(3)).map(|index| 1 << index);
    match op {
        V_PERMLANE16_B32 | V_PERMLANEX16_B32 | V_PERMLANE16_VAR_B32 | V_PERMLANEX16_VAR_B32 => [1, 2][..].into(),
        // The third bit and the fourth together pick a byte of the result.
        V_CVT_SR_FP8_F32 | V_CVT_SR_BF8_F32 | V_CVT_SCALEF32_PK_FP4_F16 | V_CVT_SCALEF32_PK_FP4_BF16 => {
            [1, 2, 4, 8].into()
        }
        // The accumulator is listed too, and is the destination.
        V_FMAC_F16 => [1, 2, OP_SEL_DST, OP_SEL_DST].into(),
        _ if op.format() == Format::Vop3p || op.is(Traits::WRITES_EXEC) => sources.collect(),
        _ => sources.chain([OP_SEL_DST]).collect(),
    }
}

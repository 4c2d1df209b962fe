//! Instructions as assembly text, spelt as LLVM 22 spells them.

mod names;
mod print;
mod print_immediate;
mod print_modifiers;

pub use print::{Names, print, print_register};

use crate::{Format, Inst, Role, Traits};

/// The indices of the operands that assembly text shows, in its order. An image's address list counts as one.
fn text_order(inst: &Inst) -> smallvec::SmallVec<[usize; 8]> {
    let (op, infos) = (inst.op, inst.op.operands());
    let shown = |&index: &usize| match infos[index].role {
        // These atomics return their result in place.
        Role::Dst if op.is(Traits::ATOMIC) && matches!(op.format(), Format::Smem | Format::Mubuf | Format::Mimg) => {
            false
        }
        Role::Dst => inst.operands.get(index) != Some(&crate::Operand::Off),
        _ => true,
    };
    let mut order: smallvec::SmallVec<[usize; 8]> = (0..infos.len()).filter(shown).collect();
    if op.format() == Format::Mimg && order.len() > 1 {
        order[1..].rotate_right(1);
    }
    order
}

/// The bits of `op_sel` that the list in the text stands for, in its order.
fn op_sel_bits(op: crate::Op) -> smallvec::SmallVec<[u8; 4]> {
    use crate::op::*;
    let sources = (0..op.sources().len().min(3)).map(|index| 1 << index);
    match op {
        V_PERMLANE16_B32 | V_PERMLANEX16_B32 | V_PERMLANE16_VAR_B32 | V_PERMLANEX16_VAR_B32 => [1, 2][..].into(),
        // The third bit and the fourth together pick a byte of the result.
        V_CVT_SR_FP8_F32 | V_CVT_SR_BF8_F32 | V_CVT_SCALEF32_PK_FP4_F16 | V_CVT_SCALEF32_PK_FP4_BF16 => {
            [1, 2, 4, 8].into()
        }
        _ if op.format() == Format::Vop3p || op.is(Traits::WRITES_EXEC) => sources.collect(),
        _ => sources.chain([crate::OP_SEL_DST]).collect(),
    }
}

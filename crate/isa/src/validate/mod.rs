//! Checks an instruction against what its opcode, form and processor allow.

mod memory;
mod vector_alu;

pub use vector_alu::constant_bus_limit;
pub(crate) use vector_alu::scalar_reads;

use crate::constant::{self, Inline};
use crate::form::{fits_e32, op_sel_bit};
use crate::shape::operand_info;
use crate::{Accepts, Error, Features, File, Form, Format, Generation, Inst, Operand};
use crate::{Encoded, encode, fits_literal, is_inline, operand_dwords, operand_type};
use crate::{Modifiers, OperandInfo, Reg, Role, Target, Traits, Type, op, vgpr_msb, vopd};

type Check = Result<(), &'static str>;

fn require(holds: bool, reason: &'static str) -> Check {
    if holds { Ok(()) } else { Err(reason) }
}

/// Checks operand kinds, widths and alignment, the constant bus, literals, modifiers and offsets.
/// It knows nothing of hazards between instructions.
pub fn validate(inst: &Inst, target: &Target) -> Result<(), Error> {
    encode_if_valid(inst, target).map(drop)
}

pub(crate) fn encode_if_valid(inst: &Inst, target: &Target) -> Result<Encoded, Error> {
    if let Form::Dual(_) = inst.form {
        let [x, y] = inst.halves().ok_or("wrong number of operands")?;
        for half in [&x, &y] {
            check_operands(half, target)?;
            if half.form == Form::E32 {
                require(half.mods == Modifiers::default(), "this pair takes no modifiers")?;
                fits_e32(half, Form::E32, target)?;
            }
        }
        vopd::check(&x, &y, target)?;
    } else {
        check_form(inst, target)?;
        check_operands(inst, target)?;
        match inst.op.format() {
            format if format.is_valu() => vector_alu::check(inst, target)?,
            format if format.is_salu() => check_scalar_alu(inst, target)?,
            _ => memory::check(inst, target)?,
        }
    }
    if target.has(Features::VGPR_MSB) {
        vgpr_msb::needs(inst)?;
    }
    // What the encoding has no bits for, it refuses.
    encode(inst, target)
}

fn check_form(inst: &Inst, target: &Target) -> Check {
    let op = inst.op;
    require(op.exists(target), "the processor lacks this instruction")?;
    let dpp8 = target.has(Features::DPP8);
    let exists = match inst.form {
        Form::Plain => !op.format().is_valu() || op.has_e64(target),
        Form::E32 => op.has_e32(target),
        Form::Sdwa => op.has_sdwa(target),
        Form::Dpp => op.has_dpp(target),
        Form::Dpp8 => op.has_dpp(target) && dpp8,
        Form::E64Dpp | Form::E64Dpp8 => op.has_e64_dpp(target),
        Form::Dual(_) => true,
    };
    require(exists, "the instruction lacks this encoding on this processor")
}

fn check_operands(inst: &Inst, target: &Target) -> Result<(), Error> {
    let (given, wanted) = (inst.operands.len(), inst.op.operands().len());
    let takes_more =
        inst.op.format() == Format::Mimg || inst.flat_base().is_some() && target.has(Features::FLAT_SGPR_BASE);
    require(given == wanted || given > wanted && takes_more, "wrong number of operands")?;
    for (index, operand) in inst.operands.iter().enumerate() {
        let info = operand_info(inst.op, index).ok_or("wrong number of operands")?;
        let checked = match *operand {
            Operand::Off => require(info.accepts.contains(Accepts::OFF), "this operand cannot be left out"),
            Operand::Reg(reg) => check_register(inst, index, info, reg, target),
            Operand::Imm(bits) => check_constant(inst, index, info, Some(bits), target),
            Operand::Symbol(_) => check_constant(inst, index, info, None, target),
        };
        checked.map_err(|reason| Error { reason, operand: Some(index) })?;
    }
    Ok(())
}

fn check_register(inst: &Inst, index: usize, info: &OperandInfo, reg: Reg, target: &Target) -> Check {
    let op = inst.op;
    let unified = target.has(Features::UNIFIED_VGPRS);
    let accumulates = op.is(Traits::MFMA) && matches!(info.role, Role::Dst | Role::Src2);
    let allowed = match reg.file {
        File::Sgpr => info.accepts.contains(Accepts::SGPR),
        File::Vgpr => info.accepts.contains(Accepts::VGPR) && (unified || !accumulates),
        File::Agpr => {
            let in_memory = unified && (info.role != Role::Address || op.is(Traits::GDS_ONLY));
            info.accepts.contains(Accepts::AGPR) && (op.format().is_valu() || in_memory)
        }
    };
    require(allowed, "this operand cannot be in that register file")?;
    if reg.fits_any_width() {
        return require(reg == Reg::NULL || index >= op.destination_count(), "this register cannot be written");
    }

    let wanted = operand_dwords(inst, index, target);
    let fits = match (op.format(), info.role) {
        (Format::Mimg, Role::Address) => true,
        (Format::Mimg, Role::Base) => reg.count == wanted || reg.count == 4 && inst.mods.r128,
        (Format::Mimg | Format::Mubuf, Role::Dst) if op.is(Traits::ATOMIC) => reg.count >= wanted,
        (Format::Mimg, Role::Dst) => reg.count == wanted || inst.mods.lwe && reg.count == wanted + 1,
        _ => reg.count == wanted,
    };
    require(fits, "the register has the wrong width")?;
    let alignment = match reg.file {
        File::Sgpr if reg.count > 2 => 4,
        File::Sgpr => reg.count,
        // Only these results are exempt.
        _ if index == 0 && matches!(op, op::DS_READ_B96_TR_B6 | op::DS_LOAD_TR6_B96 | op::GLOBAL_LOAD_TR6_B96) => 1,
        _ => 1 + u8::from(target.has(Features::ALIGNED_VGPR_TUPLES) && (reg.count > 1 || op.is(Traits::GDS_ONLY))),
    };
    require(reg.index.is_multiple_of(alignment.into()), "the register tuple is not aligned")
}

/// `bits` is `None` for a symbol.
fn check_constant(inst: &Inst, index: usize, info: &OperandInfo, bits: Option<u64>, target: &Target) -> Check {
    let ty = operand_type(inst, index);
    if matches!(ty, Type::Imm16 | Type::Label) {
        return require(bits.is_some() || ty == Type::Label, "this operand must be a number");
    }
    let is_float = bits.is_some_and(|bits| matches!(constant::inline(bits, ty, target), Some(Inline::Float(_))));
    if ty == Type::F16 && !target.has(Features::INSTS_16_BIT) {
        require(inst.form == Form::E32 && !is_float, "the processor has no 16-bit inline constants")?;
    }
    if ty == Type::B32 && info.accepts.contains(Accepts::HALF) && target.has(Features::TRUE16) {
        require(
            bits.is_some_and(|bits| bits <= 0xffff || !is_float && is_inline(bits, ty, target)),
            "the constant must fit in 16 bits",
        )?;
    }
    if constant::is_wide_literal(inst, index, target) {
        return require(
            info.accepts.contains(Accepts::LITERAL) && (info.role != Role::Src1 || inst.form != Form::E32),
            "this operand cannot be a literal",
        );
    }
    require(inst.mods.lit64 & op_sel_bit(inst, index) == 0, "this encoding has no room for a 64-bit literal")?;
    if info.accepts.contains(Accepts::INLINE) && bits.is_some_and(|bits| is_inline(bits, ty, target)) {
        return require(
            !(inst.op.is(Traits::MFMA) && target.has(Features::MFMA_INLINE_LITERAL_BUG)),
            "an MFMA cannot take a constant on this processor",
        );
    }
    require(info.accepts.intersects(Accepts::INLINE | Accepts::LITERAL), "this operand must be a register")?;
    let has_room = match inst.form {
        Form::Plain => !inst.op.format().is_valu() || target.has(Features::VOP3_LITERAL),
        Form::E32 => info.role != Role::Src1,
        _ => false,
    };
    require(has_room && info.accepts.contains(Accepts::LITERAL), "this operand cannot be a literal")?;
    // Assemblers read every literal of `v_fma_mix` as 16 bits.
    require(!inst.op.is(Traits::MIX) || bits.is_some_and(|bits| bits <= 0xffff), "the literal must fit in 16 bits")?;
    require(bits.is_none_or(|bits| fits_literal(bits, ty, target)), "a 32-bit literal cannot hold this constant")
}

fn check_scalar_alu(inst: &Inst, target: &Target) -> Check {
    let source = inst.sources().last().copied().unwrap_or(Operand::Off);
    match inst.op {
        op::S_SET_GPR_IDX_ON | op::S_SET_GPR_IDX_MODE => {
            require(source.imm() < Some(16), "there are only four operands to index")
        }
        op::S_BARRIER_SIGNAL
        | op::S_BARRIER_SIGNAL_ISFIRST
        | op::S_BARRIER_INIT
        | op::S_BARRIER_JOIN
        | op::S_WAKEUP_BARRIER
        | op::S_GET_BARRIER_STATE => {
            require(source.reg().is_none_or(|reg| reg == Reg::M0), "a barrier is named by m0 or a constant")
        }
        op::S_WAITCNT_VSCNT | op::S_WAITCNT_VMCNT | op::S_WAITCNT_EXPCNT | op::S_WAITCNT_LGKMCNT => require(
            inst.operands[0] == Reg::NULL.into() || target.generation() < Generation::Gfx11,
            "the register must be null",
        ),
        _ => Ok(()),
    }
}

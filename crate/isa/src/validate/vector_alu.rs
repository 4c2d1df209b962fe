//! The constant bus, and the modifiers of each VALU form.

use super::{Check, require};
use crate::binary::has_dst_sel;
use crate::form::{fits_e32, op_sel_bit, op_sel_bits};
use crate::{
    Accepts, Features, File, Form, Format, Generation, Inst, Omod, Op, Operand, Reg, Role, Select, Target, Traits, Type,
};
use crate::{Matrix, Unused, constant, dpp, is_inline, op, operand_type};
use smallvec::SmallVec;

/// A value that reaches the VALU over the constant bus.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ScalarRead {
    Register(Reg),
    Literal(u64),
    Symbol(u32),
}

impl ScalarRead {
    pub fn is_literal(self) -> bool {
        !matches!(self, ScalarRead::Register(_))
    }
}

/// The distinct values that the instruction reads over the constant bus.
pub(crate) fn scalar_reads(inst: &Inst, target: &Target) -> SmallVec<[ScalarRead; 8]> {
    let mut reads = SmallVec::new();
    reads.extend(inst.op.is(Traits::READS_VCC).then(|| ScalarRead::Register(Reg::vcc(target))));
    reads.extend(inst.op.is(Traits::READS_M0).then_some(ScalarRead::Register(Reg::M0)));
    for (index, (operand, info)) in
        inst.operands.iter().zip(inst.op.operands()).enumerate().skip(inst.op.destination_count())
    {
        let ty = operand_type(inst, index);
        let read = match *operand {
            Operand::Reg(Reg::NULL | Reg::LDS_DIRECT) => continue,
            Operand::Reg(Reg::M0) if inst.op == op::V_WRITELANE_B32 => continue,
            Operand::Reg(reg) if !reg.is_vector() => ScalarRead::Register(reg),
            Operand::Imm(_) if ty == Type::Imm16 => continue,
            Operand::Imm(bits) if constant::is_wide_literal(inst, index, target) => ScalarRead::Literal(bits),
            Operand::Imm(bits) if !info.accepts.contains(Accepts::INLINE) || !is_inline(bits, ty, target) => {
                ScalarRead::Literal(constant::to_literal(bits, ty, target).into())
            }
            Operand::Symbol(symbol) => ScalarRead::Symbol(symbol.id),
            _ => continue,
        };
        if !reads.contains(&read) {
            reads.push(read);
        }
    }
    reads
}

/// How many distinct SGPRs and literals, an implicit vcc or m0 included, a VALU instruction may read.
pub fn constant_bus_limit(op: Op, target: &Target) -> usize {
    let wide_shift = matches!(op, op::V_LSHLREV_B64 | op::V_LSHRREV_B64 | op::V_ASHRREV_I64);
    if target.generation() >= Generation::Gfx10 && !wide_shift { 2 } else { 1 }
}

pub(super) fn check(inst: &Inst, target: &Target) -> Check {
    let (op, mods) = (inst.op, &inst.mods);
    let within_limit = scalar_reads(inst, target).len() <= constant_bus_limit(op, target);
    require(within_limit, "the instruction reads more SGPRs and literals than the constant bus carries")?;
    let needs_halves = matches!(op, op::V_MOV_B16 | op::V_SWAP_B16);
    require(
        !needs_halves || target.has(Features::HALF_REGISTER_SYNTAX),
        "the operands must name halves, as `v0.l` does",
    )?;
    if op.is(Traits::WRITES_EXEC) {
        let only_exec = target.has(Features::CMPX_WRITES_ONLY_EXEC);
        require(
            (inst.operands[0] == Operand::Off) == only_exec,
            "v_cmpx has a destination before gfx10, and none after",
        )?;
    }
    if op.is(Traits::MFMA) && !op.is(Traits::READS_DST) {
        let same_file = inst.operands[3].reg().is_none_or(|addend| inst.operands[0].is_in(addend.file));
        require(same_file, "the result and the addend of an MFMA must be in the same register file")?;
    }

    let sources = op.sources().iter().enumerate();
    let negatable =
        sources.fold(0, |mask, (index, info)| mask | u8::from(info.accepts.contains(Accepts::NEG_ABS)) << index);
    require((mods.neg | mods.abs | mods.neg_hi) & !negatable == 0, "that source takes no neg or abs")?;
    let is_float = op.operands().first().is_some_and(|result| result.ty.is_float());
    let clamps = inst.form == Form::Sdwa || op.is(Traits::CLAMP) && (is_float || target.has(Features::INT_CLAMP));
    let picks_e5m3 =
        target.has(Features::FP8_E5M3) && matches!(op, op::V_CVT_F32_FP8 | op::V_CVT_PK_FP8_F32 | op::V_CVT_SR_FP8_F32);
    require(!mods.clamp || clamps || picks_e5m3, "the instruction takes no clamp")?;
    require(mods.omod == Omod::None || op.is(Traits::OMOD), "the instruction takes no output multiplier")?;

    let is_bare = op == op::V_CVT_F32_BF16 && target.has(Features::GFX1250_INSTS);
    require(!is_bare || !mods.clamp && mods.omod == Omod::None, "the instruction takes no output modifier here")?;
    if target.has(Features::GFX1250_INSTS) && op.format() == Format::Vop3p && op.operands()[0].ty == Type::PackedF32 {
        let takes_high = |(index, source): (usize, &Operand)| {
            source.is_in(File::Sgpr) && (mods.op_sel | mods.op_sel_hi) >> index & 1 != 0
        };
        require(
            !inst.sources().iter().enumerate().any(takes_high),
            "an SGPR gives only its low dword here, so its op_sel and op_sel_hi must be 0",
        )?;
    }

    require(!mods.high || op.format() == Format::Vop3, "only 16-bit interpolation takes `high`")?;
    require(mods.blgp == 0 || !op.is(Traits::READS_DST), "a sparse MFMA takes no blgp")?;
    require(op != op::V_INTERP_MOV_F32 || inst.operands[1].imm() < Some(3), "the parameter must be p10, p20 or p0")?;
    if let Some(matrix) = Matrix::of(op) {
        require(mods.neg_hi == 0 || matrix.result != "i32", "an integer matrix product takes no neg_hi")?;
        require(mods.neg_hi & 3 == 0 || matrix.input != "f32", "A and B have no high halves")?;
        require(mods.abid == 0 || matrix.input != "f8f6f4", "the instruction takes no abid")?;
        // The index register holds 4 bits for every 4 columns of the 16 rows that the lanes share.
        let keys =
            if target.has(Features::GFX1250_INSTS) { 2 } else { 32 * u32::from(target.wave_size) / (16 * matrix.k) };
        let keys = keys * u32::from(matrix.sparse);
        require(mods.matrix_fmt == [0; 2] || matrix.input == "f8f6f4", "the instruction has no choice of formats")?;
        require(mods.index_key == 0 || u32::from(mods.index_key) < keys, "the index register has no such part")?;
    }
    let is_known = mods.matrix_fmt.iter().all(|&format| format < 5) && !mods.matrix_scale_fmt.contains(&3);
    require(is_known, "there is no such format")?;
    let copies_sgpr = op == op::V_ACCVGPR_WRITE_B32 && inst.operands[1].is_in(File::Sgpr);
    require(!copies_sgpr || target.has(Features::UNIFIED_VGPRS), "this processor cannot copy an SGPR to an AGPR")?;

    match inst.form {
        Form::E32 | Form::Dpp | Form::Dpp8 => fits_e32(inst, inst.form, target)?,
        Form::Sdwa => check_sdwa(inst, target)?,
        _ => check_op_sel(inst, target)?,
    }
    if inst.form.is_dpp() {
        require(inst.sources().first().is_none_or(|source| source.is_in(File::Vgpr)), "DPP reads a VGPR")?;
        let scalar_second = target.has(Features::SALU_FLOAT) && op.format() != Format::Vop3p;
        let second = inst.sources().get(1).is_none_or(|source| source.is_in(File::Vgpr) || scalar_second);
        require(second, "the second source of DPP must be a VGPR")?;
        let only_vgprs = op.is(Traits::DOT) && !op.has_op_sel(target);
        require(
            !only_vgprs || inst.sources().iter().all(|source| source.is_in(File::Vgpr)),
            "this instruction's DPP takes only VGPRs",
        )?;
    }
    if matches!(inst.form, Form::Dpp | Form::E64Dpp) {
        require(dpp::is_valid(mods.dpp_ctrl, target), "the processor lacks this DPP control")?;
    }
    if inst.form.is_dpp() && target.has(Features::GFX1250_INSTS) && is_on_64_bit_alu(op) {
        let shares = matches!(inst.form, Form::Dpp | Form::E64Dpp) && mods.dpp_ctrl & !15 == dpp::ROW_SHARE;
        require(shares, "this instruction's DPP takes only row_share")?;
    }
    Ok(())
}

fn is_on_64_bit_alu(op: Op) -> bool {
    matches!(op, op::V_MUL_LO_U32 | op::V_MUL_HI_U32 | op::V_MUL_HI_I32 | op::V_MAD_U32)
        || op.operands().iter().any(|info| info.dwords == 2)
}

fn check_op_sel(inst: &Inst, target: &Target) -> Check {
    let op = inst.op;
    // Dot products can pick halves only before gfx942 and gfx11, bar the 16-bit addend and result.
    let is_banned = op.is(Traits::DOT)
        && (target.has(Features::GFX942_INSTS) || target.has(Features::TRUE16) && op.format() == Format::Vop3);
    let listed = op_sel_bits(op).into_iter().fold(0, |mask, bit| mask | bit);
    let selectable = match op {
        _ if !op.has_op_sel(target) => 0,
        _ if is_banned => listed & if op.format() == Format::Vop3 { !3 } else { 0 },
        op::V_INTERP_P2_F16 => 0,
        op::V_CVT_PK_F32_FP8 | op::V_CVT_PK_F32_BF8 => 1,
        _ => listed,
    };
    require(inst.mods.op_sel & !selectable == 0, "the instruction does not take this op_sel on this processor")?;
    let changed_high = inst.mods.op_sel_hi ^ op.default_modifiers().op_sel_hi;
    require(
        changed_high & !selectable == 0 && (changed_high == 0 || !op.is(Traits::WMMA)),
        "the instruction does not take this op_sel_hi",
    )?;

    if target.has(Features::HALF_REGISTER_SYNTAX)
        && op.operands().iter().any(|info| info.accepts.contains(Accepts::HALF))
    {
        let halves = op.operands().iter().enumerate().filter(|(_, info)| info.accepts.contains(Accepts::HALF));
        let selectable = halves.fold(0, |mask, (index, _)| mask | op_sel_bit(inst, index));
        require(inst.mods.op_sel & !selectable == 0, "op_sel picks half of an operand that is not 16-bit")?;
    }
    Ok(())
}

fn check_sdwa(inst: &Inst, target: &Target) -> Check {
    let Inst { op, ref mods, .. } = *inst;
    let extends = |(index, info): (usize, &crate::OperandInfo)| {
        u8::from(!info.accepts.contains(Accepts::NEG_ABS) && !info.ty.is_float()) << index
    };
    require(
        mods.sext & !op.sources().iter().enumerate().map(extends).sum::<u8>() == 0,
        "only an integer source takes sext",
    )?;
    require(mods.op_sel == 0, "SDWA takes no op_sel")?;
    require(
        mods.omod == Omod::None || op.operands()[0].ty.is_float(),
        "in SDWA only a float result takes a multiplier",
    )?;
    let is_whole = mods.dst_sel == Select::Dword && mods.dst_unused == Unused::Pad;
    require(is_whole && mods.sext == 0 || has_dst_sel(op), "the instruction only selects from its source")?;
    require(mods.dst_sel == Select::Dword || !op.is(Traits::READS_DST), "an accumulator must be written whole")?;
    require(
        mods.src_sel[op.sources().len().min(2)..].iter().all(|select| *select == Select::Dword),
        "there is no such source",
    )?;
    let scalar = target.has(Features::SDWA_SCALAR);
    for (operand, info) in inst.operands.iter().zip(inst.op.operands()) {
        if info.ty == Type::LaneMask {
            let any_mask = *operand == Operand::Off || scalar && info.role == Role::Dst;
            require(any_mask || *operand == Reg::vcc(target).into(), "this lane mask must be vcc in SDWA")?;
        } else {
            require(scalar || operand.is_in(File::Vgpr), "SDWA takes only VGPRs on gfx8")?;
        }
    }
    Ok(())
}

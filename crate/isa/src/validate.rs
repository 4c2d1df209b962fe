//! Checks an instruction against what its opcode, form and processor allow.

use crate::form::{fits_e32, op_sel_bit};
use crate::shape::operand_info;
use crate::{Accepts, Error, Features, File, Form, Format, Generation, ImageAddress, Inst, Omod, Op, Operand};
use crate::{OperandInfo, Reg, Role, Target, Traits, Type, constant, dpp, op, vopd};
use crate::{encode, fits_literal, is_inline, operand_dwords, operand_type};
use smallvec::SmallVec;

type Check = Result<(), &'static str>;

fn require(holds: bool, reason: &'static str) -> Check {
    if holds { Ok(()) } else { Err(reason) }
}

/// Checks operand kinds, widths and alignment, the constant bus, literals, modifiers and offsets.
/// It knows nothing of hazards between instructions.
pub fn validate(inst: &Inst, target: &Target) -> Result<(), Error> {
    if let Form::Dual(_) = inst.form {
        let [x, y] = inst.halves().ok_or("wrong number of operands")?;
        for half in [&x, &y] {
            check_operands(half, target)?;
            fits_e32(half, Form::E32, target)?;
        }
        vopd::check(&x, &y, target)?;
    } else {
        check_form(inst, target)?;
        check_operands(inst, target)?;
        match inst.op.format() {
            format if format.is_valu() => check_vector_alu(inst, target)?,
            format if format.is_salu() => {}
            _ => check_memory(inst, target)?,
        }
    }
    // What the encoding has no bits for, it refuses.
    encode(inst, target).map(|_| ())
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
    require(given == wanted || given > wanted && inst.op.format() == Format::Mimg, "wrong number of operands")?;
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
        // The one instruction that is exempt.
        _ if op == op::DS_READ_B96_TR_B6 => 1,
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

/// A value that reaches the VALU over the constant bus.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ScalarRead {
    Register(Reg),
    Literal(u32),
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
            Operand::Imm(bits) if info.role == Role::Literal || !is_inline(bits, ty, target) => {
                ScalarRead::Literal(constant::to_literal(bits, ty, target))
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

fn check_vector_alu(inst: &Inst, target: &Target) -> Check {
    let (op, mods) = (inst.op, &inst.mods);
    let within_limit = scalar_reads(inst, target).len() <= constant_bus_limit(op, target);
    require(within_limit, "the instruction reads more SGPRs and literals than the constant bus carries")?;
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
    let is_float = op.operands().iter().any(|info| info.ty.is_float());
    let clamps = inst.form == Form::Sdwa || op.is(Traits::CLAMP) && (is_float || target.has(Features::INT_CLAMP));
    require(!mods.clamp || clamps, "the instruction takes no clamp")?;
    require(mods.omod == Omod::None || op.is(Traits::OMOD), "the instruction takes no output multiplier")?;

    match inst.form {
        Form::E32 | Form::Dpp | Form::Dpp8 => fits_e32(inst, inst.form, target)?,
        Form::Sdwa => check_sdwa(inst, target)?,
        _ => check_op_sel(inst, target)?,
    }
    if inst.form.is_dpp() {
        require(inst.sources().first().is_none_or(|source| source.is_in(File::Vgpr)), "DPP reads a VGPR")?;
        let scalar_second = target.has(Features::SALU_FLOAT);
        let second = inst.sources().get(1).is_none_or(|source| source.is_in(File::Vgpr) || scalar_second);
        require(second, "the second source of DPP must be a VGPR")?;
    }
    if matches!(inst.form, Form::Dpp | Form::E64Dpp) {
        require(dpp::is_valid(mods.dpp_ctrl, target), "the processor lacks this DPP control")?;
    }
    Ok(())
}

fn check_op_sel(inst: &Inst, target: &Target) -> Check {
    let op = inst.op;
    require(inst.mods.op_sel == 0 || op.has_op_sel(target), "the instruction takes no op_sel on this processor")?;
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

fn check_memory(inst: &Inst, target: &Target) -> Check {
    let (op, mods) = (inst.op, &inst.mods);
    let operand = |role| op.operands().iter().position(|info| info.role == role).map(|index| inst.operands[index]);
    let register = |role| operand(role).and_then(Operand::reg);

    if op.is(Traits::LOAD) && op.destination_count() > 0 {
        require((operand(Role::Dst) == Some(Operand::Off)) == mods.lds, "a load needs a destination, or `lds`")?;
    }
    let mut files = [Role::Dst, Role::Data, Role::Data1].into_iter().filter_map(register).map(|reg| reg.file);
    let first_file = files.next();
    require(files.all(|file| Some(file) == first_file), "the data and the result must be in the same register file")?;
    if op.is(Traits::ATOMIC) && matches!(op.format(), Format::Smem | Format::Mubuf | Format::Mimg) {
        let in_place = register(Role::Dst)
            .is_none_or(|result| register(Role::Data).is_some_and(|data| data.index == result.index));
        require(in_place, "this atomic returns its result in its data register")?;
    }
    match op.format() {
        Format::Ds => {
            require(!mods.gds || op.is(Traits::GDS_ONLY) || target.has(Features::GDS), "the processor has no GDS")
        }
        Format::Scratch => match (register(Role::Address), register(Role::Base)) {
            (Some(_), Some(_)) => {
                require(target.has(Features::SCRATCH_SGPR_AND_VGPR), "give a VGPR or an SGPR address, not both")
            }
            (None, None) => require(target.has(Features::SCRATCH_OFFSET_ONLY), "give a VGPR or an SGPR address"),
            _ => Ok(()),
        },
        Format::Mubuf | Format::Mtbuf => {
            let needs_address = mods.offen || mods.idxen || mods.addr64;
            require(
                register(Role::Address).is_some() == needs_address,
                "a VGPR address goes with offen, idxen or addr64",
            )?;
            let constant_offset = matches!(operand(Role::Offset), Some(Operand::Imm(_)));
            require(
                !constant_offset || !target.has(Features::RESTRICTED_SOFFSET),
                "soffset must be a register, such as null",
            )
        }
        Format::Mimg => check_image_address(inst, target),
        Format::Exp => {
            require(crate::export::is_valid(mods.export_target, target), "the processor lacks this export target")
        }
        _ => Ok(()),
    }
}

fn check_image_address(inst: &Inst, target: &Target) -> Check {
    let first = inst.op.operands().len() - 1;
    let given: SmallVec<[u8; 16]> =
        inst.operands[first..].iter().map(|part| part.reg().map_or(0, |reg| reg.count)).collect();
    let wanted = operand_dwords(inst, first, target);
    let fits = match given[..] {
        [_] if !target.has(Features::NSA) => true,
        // There are no tuples of 13 to 15 registers, and there once were none of 5 to 7.
        [count] if target.generation() < Generation::Gfx12 => {
            count == wanted || count == 16 && wanted > 12 || count == 8 && (5..8).contains(&wanted)
        }
        _ => target.has(Features::NSA) && given == ImageAddress::parts(inst.op, &inst.mods, target),
    };
    require(fits, "the address does not match the instruction, dim and a16")
}

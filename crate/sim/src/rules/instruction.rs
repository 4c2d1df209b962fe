//! The rules that a single instruction can break, and that an assembler lets pass.

use gfxc_isa::{File, Format, Inst, Operand, Reg, Role, Traits, op};

use super::catalogue::*;
use super::{Breach, Chip};
use crate::machine::step::Step;

/// `vgprs` is how many VGPRs the wave is sure to own.
pub(crate) fn check_instruction(step: &Step, chip: &Chip, vgprs: u16, out: &mut Vec<Breach>) {
    let (inst, name) = (&step.inst, step.inst.op.name());
    let shift = if chip.from_942 { &SHIFT64_942 } else { &SHIFT64 };
    let is_shift64 = matches!(inst.op, op::V_LSHLREV_B64 | op::V_LSHRREV_B64 | op::V_ASHRREV_I64);
    let amount_is_last = step.source(0).is_some_and(|reg| reg.is_vector() && reg.end() % 8 == 0 && reg.end() >= vgprs);
    let image_address = inst.operand(Role::Address).and_then(Operand::reg).filter(|_| step.format == Format::Mimg);
    let is_constant = |index: usize| matches!(inst.sources().get(index), Some(Operand::Imm(_)));
    let is_scalar_f16 = name.starts_with("v_s_") && name.ends_with("f16") && step.size == 8;
    let selects_halves = inst.mods.op_sel != 0 || inst.mods.op_sel_hi & 3 != 3;
    let is_packed_dot = step.is(Traits::DOT) && step.format == Format::Vop3p;
    let longest_clause = if chip.gfx() == 10 || chip.is_12_5 { 63 } else { 32 };
    let rows: [(&'static Rule, bool, &str); 14] = [
        (
            &SCRATCH_BASE_HIGH,
            step.format.is_salu() && name.ends_with("64") && step.source(0) == Some(Reg::FLAT_SCRATCH_BASE_HI),
            "a 64-bit scalar instruction misreads the high half of the scratch base",
        ),
        (
            &VOPD_PARITY,
            chip.gfx() == 11 && has_sources_of_one_parity(inst),
            "two like sources are both even or both odd, so a fresh result may be read too early",
        ),
        (
            &REVERSED_DPP,
            inst.form.is_dpp() && is_reversed(name, chip),
            "the hardware applies the lane pattern to the other source",
        ),
        (
            &PACKED_OP_SEL,
            (chip.is_950 || chip.may_be_950) && takes_bad_high_half(inst),
            "gfx950 miscomputes the low result with this `op_sel`",
        ),
        (shift, chip.from_90a && is_shift64 && amount_is_last, "the amount is in the last VGPR that the wave owns"),
        (
            &IMAGE_ADDRESS,
            chip.from_90a && image_address.is_some_and(|reg| reg.index % 2 == 1),
            "the address starts in an odd VGPR",
        ),
        (&OVERLAP, overlaps_a_source(step, chip), "its result overlaps a source that it reads late"),
        (
            &INLINE_CONSTANT,
            step.is(Traits::MFMA) && !chip.from_90a && is_constant(2),
            "gfx908 misreads a constant addend",
        ),
        (&INLINE_CONSTANT, is_scalar_f16 && is_constant(0), "it misreads an inline constant"),
        (
            &DOT_OP_SEL,
            is_packed_dot && (chip.from_942 || chip.gfx() == 11) && selects_halves,
            "this processor ignores `op_sel` on a dot product",
        ),
        (&NSA_LIMITS, chip.is_10_1 && step.is_nsa() && step.size > 12, "its address list is too long for gfx10.1"),
        (
            &OFFSET_3F,
            chip.is_10_1 && step.is(Traits::BRANCH) && step.immediate() == 0x3f,
            "gfx10.1 mishandles a branch by 0x3f dwords",
        ),
        (&INST_PREFETCH, chip.is_10_1 && inst.op == op::S_INST_PREFETCH, "it may hang gfx10.1"),
        (&CLAUSE_LENGTH, inst.op == op::S_CLAUSE && step.immediate() & 63 >= longest_clause, "the clause is too long"),
    ];
    out.extend(rows.into_iter().filter(|row| row.1).map(|(rule, _, what)| Breach::new(rule, None, step, what)));
}

fn has_sources_of_one_parity(inst: &Inst) -> bool {
    let Some([x, y]) = inst.halves() else { return false };
    let parity = |half: &Inst, index: usize| {
        Some(half.sources().get(index)?.reg().filter(|register| register.file == File::Vgpr)?.index % 2)
    };
    (0..2).any(|index| parity(&x, index).is_some() && parity(&x, index) == parity(&y, index))
}

fn is_reversed(name: &str, chip: &Chip) -> bool {
    let is_shift = ["v_lshlrev", "v_lshrrev", "v_ashrrev"].iter().any(|start| name.starts_with(start));
    name.starts_with("v_subrev") && !name.contains("_f") || is_shift && chip.gfx() < 11
}

fn takes_bad_high_half(inst: &Inst) -> bool {
    match inst.op {
        op::V_PK_ADD_F32 | op::V_PK_MUL_F32 => inst.mods.op_sel & 3 == 0b10,
        op::V_PK_FMA_F32 => inst.mods.op_sel & 0b110 != 0,
        _ => false,
    }
}

fn overlaps_a_source(step: &Step, chip: &Chip) -> bool {
    let Some(result) = step.writes.first().copied().filter(|_| step.format.is_valu()) else { return false };
    let overlaps = |index: usize| step.source(index).is_some_and(|source| source.overlaps(result));
    let name = step.inst.op.name();
    let is_slow_conversion =
        name.starts_with("v_cvt_scalef32") && ["pk32", "2xpk16", "sr_pk_fp4"].iter().any(|part| name.contains(part));
    let is_wide_mad = matches!(step.inst.op, op::V_MAD_U64_U32 | op::V_MAD_I64_I32);
    if step.is(Traits::MFMA) {
        let is_plain = !step.is(Traits::READS_DST) && !name.starts_with("v_mfma_scale");
        is_plain && result.count > 4 && (overlaps(0) || overlaps(1) || overlaps(2) && step.source(2) != Some(result))
    } else if step.is(Traits::WMMA) {
        overlaps(0) || overlaps(1)
    } else if is_wide_mad {
        // Compilers overlap the addend's high half where they want only the low half of the sum.
        let spoils_addend = step.source(2).is_some_and(|addend| addend.part(0, 1).overlaps(result));
        chip.is_11_0 && (overlaps(0) || overlaps(1) || spoils_addend)
    } else {
        (is_slow_conversion || name.contains("qsad_")) && (0..3).any(overlaps)
    }
}

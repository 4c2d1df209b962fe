//! The wait states that the CDNA processors add, most of them around the matrix unit.

use gfxc_isa::{File, Form, Format, OP_SEL_DST, Reg, Select, Traits, op};

use super::Chip;
use super::catalogue::*;
use super::wait_states::{Earlier, Need, strictest, writes_in};
use crate::machine::step::Step;

pub(super) fn needs(earlier: &Earlier, then: &Step, chip: &Chip) -> Need {
    let first = &*earlier.step;
    if !chip.from_908 || !first.format.is_valu() {
        return None;
    }
    if !first.is(Traits::MFMA) {
        return after_vector_alu(earlier, then, chip);
    }
    match after_matrix(first, then, chip) {
        Some((_, states)) if chip.may_be_950 && earlier.passed >= states => {
            Some((&GENERIC_MEMBER, after_matrix(first, then, &Chip { is_950: true, ..*chip })?.1))
        }
        need => need,
    }
}

/// Whether a memory instruction straight after `step` misses a VGPR that was written just before it.
pub(super) fn delays_vgpr_writes(step: &Step, chip: &Chip) -> bool {
    match step.inst.op {
        _ if chip.from_942 => false,
        other if chip.from_90a => step.is(Traits::MFMA) && other.name().contains("f64"),
        other => matches!(other, op::V_ACCVGPR_READ_B32 | op::V_ACCVGPR_WRITE_B32),
    }
}

fn after_vector_alu(earlier: &Earlier, then: &Step, chip: &Chip) -> Need {
    let first = &*earlier.step;
    let (feeds, overwrites) = (writes_in(first, true, &then.reads), writes_in(first, true, &then.writes));
    let (feeds_scalar, writes_exec) = (writes_in(first, false, &then.reads), first.writes_any(&[Reg::EXEC]));
    if !(feeds || overwrites || feeds_scalar || writes_exec) {
        return None;
    }
    let (is_valu, is_matrix, op) = (then.format.is_valu(), then.is(Traits::MFMA), then.inst.op);
    let is_memory = then.format.is_vmem() || then.format == Format::Ds;
    let reads_lane = matches!(op, op::V_READLANE_B32 | op::V_READFIRSTLANE_B32);
    let swaps = matches!(op, op::V_PERMLANE16_SWAP_B32 | op::V_PERMLANE32_SWAP_B32);
    let (is_908, is_942) = (!chip.from_90a, chip.from_942);

    let after_dot = first.is(Traits::DOT) && chip.from_90a && !is_matrix;
    let dot_conflict = if op == first.inst.op { feeds_factor(first, then) } else { feeds || overwrites && is_valu };
    let wrote_accumulator = is_908 && first.inst.op == op::V_ACCVGPR_WRITE_B32;
    let wrote_vgpr = first.writes.iter().any(|to| to.file == File::Vgpr);
    let writes_accumulator = is_908 && op == op::V_ACCVGPR_WRITE_B32;
    strictest(&[
        (&TRANS_FORWARDING, is_942 && is_valu && feeds && first.is(Traits::TRANS) && !then.is(Traits::TRANS), 1),
        (&DST_SEL_FORWARDING, is_942 && is_valu && (feeds || overwrites) && shifts_its_result(first), 1),
        (&VALU_TO_VALU_SGPR, is_942 && is_valu && feeds_scalar, 2),
        (&LANE_ACCESS, is_942 && reads_lane && feeds, 1),
        (&LANE_ACCESS, is_942 && (reads_lane || op == op::V_WRITELANE_B32) && writes_exec, 4),
        (&LANE_ACCESS, swaps && writes_exec, 4),
        (&LANE_ACCESS, swaps && feeds, 2),
        (&DOT_RESULT, after_dot && dot_conflict, 3),
        (&MFMA_OPERAND, (is_matrix || writes_accumulator) && writes_exec, 4),
        (&MFMA_OPERAND, is_matrix && feeds && !wrote_accumulator, 2),
        (&ACCUMULATOR_MOVE, wrote_accumulator && is_matrix && feeds, if feeds_factor(first, then) { 3 } else { 1 }),
        (&ACCUMULATOR_MOVE, wrote_accumulator && op == op::V_ACCVGPR_READ_B32 && feeds, 3),
        (&ACCUMULATOR_MOVE, writes_accumulator && wrote_vgpr && feeds, 2),
        (&ACCUMULATOR_MOVE, is_908 && first.inst.op == op::V_ACCVGPR_READ_B32 && is_memory && feeds, 2),
        (&ACCUMULATOR_MOVE, earlier.is_behind_accumulator && is_memory && feeds, 2),
    ])
}

/// Whether it writes a part of its destination other than the lowest.
fn shifts_its_result(step: &Step) -> bool {
    let (mods, name) = (&step.inst.mods, step.inst.op.name());
    let selects_byte = name.starts_with("v_cvt_sr_") && name.contains('8') || name.contains("pk_fp4");
    match step.inst.form {
        Form::Sdwa => mods.dst_sel != Select::Dword,
        _ => step.format != Format::Vop3p && mods.op_sel & (OP_SEL_DST | if selects_byte { 4 } else { 0 }) != 0,
    }
}

fn feeds_factor(first: &Step, then: &Step) -> bool {
    // The third source of a sparse product holds its indices.
    let factors = if then.is(Traits::MFMA) && then.is(Traits::READS_DST) { 3 } else { 2 };
    (0..factors).any(|index| first.writes_any(then.source(index).as_slice()))
}

fn addend(step: &Step) -> Option<Reg> {
    if step.is(Traits::READS_DST) { step.writes.first().copied() } else { step.source(2) }
}

/// How long a matrix instruction takes, and which unit it runs on.
struct Shape {
    passes: u8,
    is_f64: bool,
    is_xdl: bool,
}

impl Shape {
    fn of(step: &Step, chip: &Chip) -> Self {
        let (name, mods) = (step.inst.op.name(), &step.inst.mods);
        let is_f64 = name.contains("f64");
        let is_xdl = !is_f64 && (!name.ends_with("f32") || name.ends_with("xf32"));
        let (passes, one_block) = [("_4x4", (2, 0)), ("_16x16", (8, 4))]
            .into_iter()
            .find(|(size, _)| name.contains(size))
            .map_or((16, 16), |row| row.1);
        let has_wide_bytes = name.ends_with("f8f6f4") && (mods.cbsz < 2 || mods.blgp < 2);
        let is_one_block = step.writes.first().is_some_and(|to| to.count == one_block);
        let is_halved = is_xdl && chip.from_942 && is_one_block && !has_wide_bytes;
        Self { passes: if is_halved { passes / 2 } else { passes }, is_f64, is_xdl }
    }
}

fn after_matrix(first: &Step, then: &Step, chip: &Chip) -> Need {
    let (reads_result, overwrites) = (first.writes_any(&then.reads), first.writes_any(&then.writes));
    let overwrites_addend = then.format.is_valu() && then.writes_any(addend(first).as_slice());
    let is_fma64 = matches!(then.inst.op, op::V_FMA_F64 | op::V_FMAC_F64);
    if !(reads_result || overwrites || overwrites_addend || is_fma64) {
        return None;
    }
    let Shape { passes, is_f64, is_xdl } = Shape::of(first, chip);
    let (is_908, is_942, is_950) = (!chip.from_90a, chip.from_942, chip.is_950);
    let settled = match (is_f64, passes) {
        (true, 2) => 6,
        (true, _) => 11,
        _ if is_908 || (is_942 && !is_xdl) => passes + 2,
        _ => passes + 3 + u8::from(is_950 && passes > 2),
    };
    let readable = if is_f64 && passes > 2 && is_950 { 19 } else { settled };
    if !then.is(Traits::MFMA) {
        let by_memory = match (is_f64, passes) {
            (true, 2) => 9,
            (true, _) => 18,
            _ => settled,
        };
        let addend_free = match is_908 {
            true => passes.saturating_sub(3),
            false if is_f64 || (is_942 && !is_xdl) => 0,
            false => passes - 1,
        };
        return strictest(&[
            (&MFMA_RESULT, reads_result, if then.format.is_valu() { readable } else { by_memory }),
            (&MFMA_RESULT, overwrites, if is_908 { passes - 1 } else { settled }),
            (&MFMA_ADDEND, overwrites_addend, addend_free),
            (&MFMA_THEN_FMA, is_f64 && is_fma64, 2),
        ]);
    }

    let reader = Shape::of(then, chip);
    let as_addend = match (is_f64, passes) {
        _ if addend(then) == first.writes.first().copied() => match passes {
            2 if is_f64 => 4,
            2 if is_942 => 2,
            _ => 0,
        },
        _ if is_908 => 2,
        (true, _) if is_942 && reader.is_xdl => 0,
        (true, _) if !is_942 && !reader.is_f64 => 0,
        (true, 2) => 4,
        (true, _) if is_950 => 17,
        (true, _) => 9,
        _ if !is_942 => passes + u8::from(reader.is_f64),
        _ if !is_xdl && reader.is_xdl => 0,
        _ if !is_xdl => passes,
        _ => passes + 1 + u8::from(is_950 && (passes > 2 || reader.is_xdl)),
    };
    strictest(&[
        (&MFMA_RESULT, feeds_factor(first, then), if is_908 { 4 } else { readable }),
        (&MFMA_RESULT, first.writes_any(addend(then).as_slice()), as_addend),
    ])
}

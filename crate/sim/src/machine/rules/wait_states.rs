//! Pairs of instructions that need a number of others between them: most of gfx6 to gfx9's hazards.

use std::collections::VecDeque;
use std::rc::Rc;

use gfxc_isa::{Features, File, Form, Format, Generation, OP_SEL_DST, Operand, Reg, Role, Select, Target, Traits, op};

use crate::machine::step::Step;

/// No rule outside the matrix unit needs more wait states than the first, and none at all more than the second.
const ORDINARY_REACH: u32 = 5;
const MATRIX_REACH: u32 = 20;

#[derive(Default)]
pub(super) struct Recent {
    /// Newest first, each with the clock just after it.
    steps: VecDeque<(Rc<Step>, u32)>,
    clock: u32,
}

impl Recent {
    pub fn observe(&mut self, step: &Rc<Step>, target: &Target) -> Result<(), String> {
        if target.xnack.may_be_on() {
            self.check_soft_clause(step, target)?;
        }
        for (first, then) in &self.steps {
            let passed = self.clock.wrapping_sub(*then);
            if passed >= ORDINARY_REACH && !first.is(Traits::MFMA) || target.generation() > Generation::Gfx9 {
                continue;
            }
            let needed = ordinary(first, step, target).max(cdna(first, step, target));
            if passed < needed {
                let name = first.inst.op.mnemonic(target);
                return Err(format!("it needs {needed} wait states after `{name}`, but has {passed}"));
            }
        }
        self.clock = self.clock.wrapping_add(if step.inst.op == op::S_NOP { (step.immediate() & 15) + 1 } else { 1 });
        if matches!(step.inst.op, op::S_SWAPPC_B64 | op::S_SETPC_B64) {
            // Across a call or return, llc guards only the results of matrix and dot products.
            self.steps.retain(|(earlier, _)| earlier.is(Traits::MFMA | Traits::DOT));
        }
        self.steps.push_front((step.clone(), self.clock));
        let reach = if target.has(Features::AGPRS) { MATRIX_REACH } else { ORDINARY_REACH };
        while self.steps.back().is_some_and(|(_, then)| self.clock.wrapping_sub(*then) >= reach) {
            self.steps.pop_back();
        }
        Ok(())
    }

    /// After a page fault a whole run of memory instructions is replayed, so none may have changed another's operands.
    /// Like llc, we look only a few instructions back.
    fn check_soft_clause(&self, step: &Step, target: &Target) -> Result<(), String> {
        let kind = |step: &Step| match step.format {
            Format::Smem => 1,
            format if format.is_vmem() && target.generation() < Generation::Gfx10 => 2,
            _ => 0,
        };
        let earlier = || {
            self.steps
                .iter()
                .take(ORDINARY_REACH as usize)
                .map(|(earlier, _)| &**earlier)
                .take_while(|earlier| kind(earlier) == kind(step))
        };
        if kind(step) == 0 || earlier().all(|earlier| earlier.writes.is_empty()) {
            return Ok(());
        }
        let members = || earlier().chain([step]);
        if step.is(Traits::STORE | Traits::ATOMIC) || members().any(|a| members().any(|b| a.writes_any(&b.reads))) {
            return Err("with xnack, this run of memory instructions could not be replayed".into());
        }
        Ok(())
    }
}

/// Whether `first` writes a register of a scalar file, or of a vector one, that is in `registers`.
fn writes_in(first: &Step, vector: bool, registers: &[Reg]) -> bool {
    let is_listed = |written: &&Reg| registers.iter().any(|register| register.overlaps(**written));
    first.writes.iter().filter(is_listed).any(|written| written.is_vector() == vector)
}

fn source(step: &Step, index: usize) -> Option<Reg> {
    step.inst.sources().get(index)?.reg()
}

fn strictest(rules: &[(bool, u32)]) -> u32 {
    rules.iter().filter(|(applies, _)| *applies).map(|&(_, states)| states).max().unwrap_or(0)
}

fn ordinary(first: &Step, then: &Step, target: &Target) -> u32 {
    let (generation, op) = (target.generation(), then.inst.op);
    if first.format.is_valu() {
        let (feeds_scalar, is_dpp) = (writes_in(first, false, &then.reads), then.inst.form.is_dpp());
        let writes_exec = first.writes_any(&[Reg::EXEC]);
        let selects_lane = matches!(op, op::V_READLANE_B32 | op::V_WRITELANE_B32);
        return strictest(&[
            (then.format.is_vmem() && generation >= Generation::Gfx8 && feeds_scalar, 5),
            (then.format == Format::Smem && generation == Generation::Gfx6 && feeds_scalar, 4),
            (selects_lane && writes_in(first, false, source(then, 1).as_slice()), 4),
            (then.is(Traits::READS_VCC) && then.format.is_valu() && first.writes_any(&[Reg::VCC]), 4),
            (is_dpp && writes_in(first, true, &then.reads), 2),
            (is_dpp && writes_exec, 5),
        ]);
    }
    if first.format.is_salu() {
        let sets_register = |step: &Step| matches!(step.inst.op, op::S_SETREG_B32 | op::S_SETREG_IMM32_B32);
        let same_register = sets_register(first) && (first.immediate() ^ then.immediate()) & 63 == 0;
        let writes_m0 = first.writes_any(&[Reg::M0]);
        let sends = matches!(op, op::S_SENDMSG | op::S_SENDMSGHALT | op::S_TTRACEDATA) || then.inst.mods.gds;
        let moves = matches!(op, op::S_MOVRELS_B32 | op::S_MOVRELS_B64 | op::S_MOVRELD_B32 | op::S_MOVRELD_B64);
        let reaches_lds = then.format == Format::Vintrp || (then.format.is_vmem() && then.reads_any(&[Reg::M0]));
        let is_buffer_load = then.format == Format::Smem && source(then, 0).is_some_and(|base| base.count == 4);
        return strictest(&[
            (is_buffer_load && generation == Generation::Gfx6 && first.writes_any(&then.reads), 4),
            (same_register && op == op::S_GETREG_B32, 2),
            (same_register && sets_register(then), if generation < Generation::Gfx8 { 1 } else { 2 }),
            (writes_m0 && sends && generation >= Generation::Gfx8, 1),
            (writes_m0 && (moves || reaches_lds) && generation == Generation::Gfx9, 1),
        ]);
    }
    if !then.format.is_valu() || !first.format.is_vmem() || generation == Generation::Gfx6 {
        return 0;
    }
    let wide_data = first.inst.operand(Role::Data).and_then(Operand::reg).filter(|data| data.count > 2);
    let is_exempt =
        first.format == Format::Mimg || first.inst.operand(Role::Offset).is_some_and(|offset| offset.reg().is_some());
    strictest(&[(
        !is_exempt && then.writes_any(wide_data.as_slice()),
        1 + u32::from(target.has(Features::GFX942_INSTS)),
    )])
}

fn cdna(first: &Step, then: &Step, target: &Target) -> u32 {
    if !target.has(Features::AGPRS) || !first.format.is_valu() {
        return 0;
    }
    if first.is(Traits::MFMA) {
        return after_matrix(first, then, target);
    }
    let (is_valu, is_matrix, op) = (then.format.is_valu(), then.is(Traits::MFMA), then.inst.op);
    let (feeds, writes_exec) = (writes_in(first, true, &then.reads), first.writes_any(&[Reg::EXEC]));
    let overwritten = writes_in(first, true, &then.writes);
    let reads_lane = matches!(op, op::V_READLANE_B32 | op::V_READFIRSTLANE_B32);
    let (is_90a, is_942) = (target.has(Features::GFX90A_INSTS), target.has(Features::GFX942_INSTS));

    let mods = &first.inst.mods;
    let is_partial = match first.inst.form {
        Form::Sdwa => mods.dst_sel != Select::Dword,
        _ => mods.op_sel & OP_SEL_DST != 0 && first.format != Format::Vop3p,
    };
    let factors: Vec<Reg> =
        if first.is(Traits::DOT) { (0..2).filter_map(|index| source(then, index)).collect() } else { Vec::new() };
    let after_dot = first.is(Traits::DOT) && is_90a && !is_matrix;
    let dot_conflict = if op == first.inst.op { first.writes_any(&factors) } else { feeds || overwritten && is_valu };
    let swaps = matches!(op, op::V_PERMLANE16_SWAP_B32 | op::V_PERMLANE32_SWAP_B32);
    let accumulator_only = !is_90a && first.inst.op == op::V_ACCVGPR_WRITE_B32;
    let feeds_addend = first.writes_any(source(then, 2).as_slice());
    strictest(&[
        (is_942 && is_valu && feeds && first.is(Traits::TRANS) && !then.is(Traits::TRANS), 1),
        (is_942 && is_valu && feeds && is_partial, 1),
        (is_942 && is_valu && writes_in(first, false, &then.reads), 2),
        (is_942 && reads_lane && feeds, 1),
        (is_942 && (reads_lane || op == op::V_WRITELANE_B32) && writes_exec, 4),
        (swaps && writes_exec, 4),
        (swaps && feeds, 2),
        (after_dot && dot_conflict, 3),
        (is_matrix && writes_exec, 4),
        (is_matrix && feeds && !accumulator_only, 2),
        (accumulator_only && is_matrix && feeds, if feeds_addend { 1 } else { 3 }),
        (accumulator_only && op == op::V_ACCVGPR_READ_B32 && feeds, 3),
        (!is_90a && op == op::V_ACCVGPR_WRITE_B32 && first.writes.iter().any(|to| to.file == File::Vgpr) && feeds, 2),
        (!is_90a && first.inst.op == op::V_ACCVGPR_READ_B32 && then.format.is_vmem() && feeds, 2),
    ])
}

/// How long a matrix instruction takes, and which unit it runs on.
struct Shape {
    passes: u32,
    is_f64: bool,
    is_xdl: bool,
}

impl Shape {
    fn of(step: &Step, target: &Target) -> Self {
        let name = step.inst.op.name();
        let is_f64 = name.contains("f64");
        let is_xdl = !is_f64 && (!name.ends_with("f32") || name.ends_with("xf32"));
        let (passes, one_block) = [("_4x4", (2, 0)), ("_16x16", (8, 4))]
            .into_iter()
            .find(|(size, _)| name.contains(size))
            .map_or((16, 16), |row| row.1);
        let is_halved =
            is_xdl && target.has(Features::GFX942_INSTS) && step.writes.first().is_some_and(|to| to.count == one_block);
        Self { passes: if is_halved { passes / 2 } else { passes }, is_f64, is_xdl }
    }
}

fn after_matrix(first: &Step, then: &Step, target: &Target) -> u32 {
    let (reads_result, overwrites) = (first.writes_any(&then.reads), first.writes_any(&then.writes));
    let overwrites_addend = then.format.is_valu() && then.writes_any(source(first, 2).as_slice());
    if !(reads_result || overwrites || overwrites_addend) {
        return 0;
    }
    let Shape { passes, is_f64, is_xdl } = Shape::of(first, target);
    let (is_942, is_950) = (target.has(Features::GFX942_INSTS), target.has(Features::GFX950_INSTS));
    let is_908 = !target.has(Features::GFX90A_INSTS);
    let settled = match (is_f64, passes) {
        (true, 2) => 6,
        (true, _) => 11,
        _ if is_908 || (is_942 && !is_xdl) => passes + 2,
        _ => passes + 3 + u32::from(is_950 && passes > 2),
    };
    let readable = if is_f64 && passes > 2 && is_950 { 19 } else { settled };
    if !then.is(Traits::MFMA) {
        let by_memory = if is_f64 { if passes == 2 { 9 } else { 18 } } else { settled };
        let addend_free = if is_908 {
            passes.saturating_sub(3)
        } else if is_f64 || (is_942 && !is_xdl) {
            0
        } else {
            passes - 1
        };
        return strictest(&[
            (reads_result, if then.format.is_valu() { readable } else { by_memory }),
            (overwrites, if is_908 { passes - 1 } else { settled }),
            (overwrites_addend, addend_free),
        ]);
    }

    let reader = Shape::of(then, target);
    let factors: Vec<Reg> = (0..2).filter_map(|index| source(then, index)).collect();
    let addend = source(then, 2);
    let as_addend = match (is_f64, passes) {
        _ if addend == first.writes.first().copied() => {
            strictest(&[(is_f64 && passes == 2, 4), (is_942 && passes == 2, 2)])
        }
        _ if is_908 => 2,
        (true, _) if is_942 && reader.is_xdl => 0,
        (true, _) if !is_942 && !reader.is_f64 => 0,
        (true, 2) => 4,
        (true, _) if is_950 => 17,
        (true, _) => 9,
        _ if !is_942 => passes + u32::from(reader.is_f64),
        _ if !is_xdl && reader.is_xdl => 0,
        _ if !is_xdl => passes,
        _ => passes + 1 + u32::from(is_950 && (passes > 2 || reader.is_xdl)),
    };
    strictest(&[
        (first.writes_any(&factors), if is_908 { 4 } else { readable }),
        (first.writes_any(addend.as_slice()), as_addend),
    ])
}

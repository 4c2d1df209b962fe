//! Pairs of instructions that need a number of others between them: most of gfx6 to gfx9's hazards, and a few later.

use std::rc::Rc;

use gfxc_isa::{Format, Operand, Reg, Role, Traits, op};

use super::catalogue::*;
use super::{Breach, Chip, matrix, unite};
use crate::machine::step::Step;

/// No rule outside the matrix unit needs more wait states than the first, and none at all more than the second.
const ORDINARY_REACH: u8 = 5;
const MATRIX_REACH: u8 = 20;

const MSG_DEALLOC_VGPRS: u32 = 3;
const HW_REG_MODE: u32 = 1;
const HW_REG_TRAPSTS: u32 = 3;
const VSKIP_BIT: u32 = 28;

/// A rule, and how many wait states it asks for.
pub(super) type Need = Option<(&'static Rule, u8)>;

#[derive(Clone)]
pub(super) struct Earlier {
    pub step: Rc<Step>,
    /// The wait states since.
    pub passed: u8,
    /// Only memory instructions of its kind have followed it; and whether any of that run writes a register.
    clause: Option<bool>,
    /// The last instruction kept the matrix unit's port to the VGPRs busy.
    pub is_behind_accumulator: bool,
}

#[derive(Clone, Default)]
pub(super) struct Recent(Vec<Earlier>);

impl Recent {
    pub fn observe(&mut self, step: &Rc<Step>, chip: &Chip, out: &mut Vec<Breach>) {
        for earlier in &self.0 {
            earlier.check(step, chip, out);
        }
        let states = match step.inst.op {
            op::S_NOP => (step.immediate() as u8 & if chip.gfx() < 8 { 7 } else { 15 }) + 1,
            _ => 1,
        };
        // Across a call or return, llc guards only the results of matrix and dot products.
        let leaves = matches!(step.inst.op, op::S_SWAPPC_B64 | op::S_SETPC_B64);
        let (kind, is_accumulator) = (clause_kind(step, chip), chip.from_908 && matrix::delays_vgpr_writes(step, chip));
        self.0.retain_mut(|earlier| {
            earlier.passed += states;
            earlier.is_behind_accumulator = is_accumulator;
            let goes_on = kind.is_some() && kind == clause_kind(&earlier.step, chip);
            earlier.clause = earlier.clause.filter(|_| goes_on).map(|writes| writes || !step.writes.is_empty());
            earlier.passed < reach(&earlier.step, chip) && (!leaves || earlier.step.is(Traits::MFMA | Traits::DOT))
        });
        if step.inst.op != op::S_NOP {
            let clause = kind.map(|_| !step.writes.is_empty());
            self.0.push(Earlier { step: step.clone(), passed: 0, clause, is_behind_accumulator: false });
        }
    }

    pub fn unite(&mut self, other: &Self) -> bool {
        let key = |earlier: &Earlier| (earlier.step.address, earlier.clause, earlier.is_behind_accumulator);
        unite(&mut self.0, &other.0, |a, b| key(a) == key(b) && a.passed <= b.passed)
    }
}

fn reach(step: &Step, chip: &Chip) -> u8 {
    match chip.gfx() {
        _ if step.is(Traits::MFMA) => MATRIX_REACH,
        10.. if step.format != Format::Smem => 1,
        _ => ORDINARY_REACH,
    }
}

/// After a page fault, a whole run of memory instructions of one kind is replayed.
fn clause_kind(step: &Step, chip: &Chip) -> Option<bool> {
    let is_scalar = step.format == Format::Smem;
    (chip.xnack && (is_scalar || step.format.is_vmem() && chip.gfx() < 10)).then_some(is_scalar)
}

impl Earlier {
    fn check(&self, then: &Step, chip: &Chip, out: &mut Vec<Breach>) {
        let first = &*self.step;
        let mut report = |rule, what: String| out.push(Breach::new(rule, Some(first.address), then, what));
        if self.clause == Some(true) && clause_kind(then, chip) == clause_kind(first, chip) {
            let spoils = |writer: &Step| writer.writes_any(&first.reads) || writer.writes_any(&then.reads);
            if then.is(Traits::STORE | Traits::ATOMIC) || spoils(first) || spoils(then) {
                report(&SOFT_CLAUSE, "with xnack, this run of memory instructions could not be replayed".into());
            }
        }
        if first.format == Format::Ds
            && self.passed == 0
            && first.inst.op.name().starts_with("ds_gws")
            && then.inst.op != op::S_WAITCNT
        {
            report(&WAIT_AFTER_GWS, "a wait must follow a GWS instruction at once".into());
        }
        let needs = match chip.gfx() {
            10.. => [adjacent(first, then, chip), None],
            _ => [ordinary(first, then, chip), matrix::needs(self, then, chip)],
        };
        for (rule, needed) in needs.into_iter().flatten().filter(|&(_, needed)| self.passed < needed) {
            report(rule, format!("it needs {needed} wait states, but has {}", self.passed));
        }
    }
}

/// Whether `first` writes a register of a scalar file, or of a vector one, that is in `registers`.
pub(super) fn writes_in(first: &Step, vector: bool, registers: &[Reg]) -> bool {
    let is_listed = |written: &&Reg| registers.iter().any(|register| register.overlaps(**written));
    first.writes.iter().filter(is_listed).any(|written| written.is_vector() == vector)
}

/// Each row has a rule, whether it applies, and its wait states.
pub(super) fn strictest(rows: &[(&'static Rule, bool, u8)]) -> Need {
    rows.iter().filter(|row| row.1).map(|&(rule, _, states)| (rule, states)).max_by_key(|need| need.1)
}

fn ordinary(first: &Step, then: &Step, chip: &Chip) -> Need {
    match first.format {
        format if format.is_valu() => after_vector_alu(first, then, chip),
        format if format.is_salu() => after_scalar_alu(first, then, chip),
        format if format.is_vmem() && then.format.is_valu() && chip.gfx() > 6 => after_store(first, then, chip),
        _ => None,
    }
}

fn after_vector_alu(first: &Step, then: &Step, chip: &Chip) -> Need {
    let (feeds_scalar, feeds) = (writes_in(first, false, &then.reads), writes_in(first, true, &then.reads));
    let (op, is_dpp) = (then.inst.op, then.inst.form.is_dpp());
    let selects_lane = matches!(op, op::V_READLANE_B32 | op::V_WRITELANE_B32);
    let reads_lane = matches!(op, op::V_READLANE_B32 | op::V_READFIRSTLANE_B32);
    let to_memory = if chip.gfx() >= 8 { &SGPR_TO_VMEM } else { &SGPR_TO_VMEM_GFX6 };
    strictest(&[
        (to_memory, then.format.is_vmem() && feeds_scalar, 5),
        (&SGPR_TO_SMEM, then.format == Format::Smem && chip.gfx() == 6 && feeds_scalar, 4),
        (&LANE_SELECT, selects_lane && writes_in(first, false, then.source(1).as_slice()), 4),
        (&DIV_FMAS, then.is(Traits::READS_VCC) && then.format.is_valu() && first.writes_any(&[Reg::VCC]), 4),
        (&DPP_SOURCE, is_dpp && feeds, 2),
        (&DPP_EXEC, is_dpp && first.writes_any(&[Reg::EXEC]), 5),
        (&INTERP_READLANE, chip.gfx() == 6 && first.format == Format::Vintrp && reads_lane && feeds, 1),
    ])
}

fn after_scalar_alu(first: &Step, then: &Step, chip: &Chip) -> Need {
    let (op, is_setreg) = (then.inst.op, |op| matches!(op, op::S_SETREG_B32 | op::S_SETREG_IMM32_B32));
    if is_setreg(first.inst.op) {
        let selector = first.immediate();
        let (register, offset, width) = (selector & 63, selector >> 6 & 31, (selector >> 11) + 1);
        let is_same = register == then.immediate() & 63;
        let sets_vskip = register == HW_REG_MODE && (offset..offset + width).contains(&VSKIP_BIT);
        return strictest(&[
            (&SETREG, is_same && op == op::S_GETREG_B32, 2),
            (&SETREG, is_same && is_setreg(op), if chip.gfx() < 8 { 1 } else { 2 }),
            (&SETREG, register == HW_REG_TRAPSTS && op == op::S_RFE_B64 && chip.gfx() >= 8, 1),
            (&VSKIP, sets_vskip && !then.format.is_salu() && then.format != Format::Smem, 2),
        ]);
    }
    if chip.gfx() == 6 && then.format == Format::Smem {
        let is_buffer_load = then.source(0).is_some_and(|base| base.count == 4);
        return strictest(&[(&SGPR_TO_SMEM, is_buffer_load && first.writes_any(&then.reads), 4)]);
    }
    if !first.writes_any(&[Reg::M0]) {
        return None;
    }
    let sends = matches!(op, op::S_SENDMSG | op::S_SENDMSGHALT | op::S_TTRACEDATA) || then.inst.mods.gds;
    let moves = matches!(op, op::S_MOVRELS_B32 | op::S_MOVRELS_B64 | op::S_MOVRELD_B32 | op::S_MOVRELD_B64);
    let reaches_lds = then.format == Format::Vintrp
        || matches!(op, op::DS_READ_ADDTID_B32 | op::DS_WRITE_ADDTID_B32)
        || then.inst.sources().contains(&Reg::LDS_DIRECT.into())
        || (then.format.is_vmem() && then.reads_any(&[Reg::M0]));
    strictest(&[
        (if chip.gfx() >= 8 { &M0_READ } else { &M0_READ_GFX6 }, sends, 1),
        (&M0_READ, (moves || reaches_lds) && chip.gfx() == 9, 1),
    ])
}

fn after_store(first: &Step, then: &Step, chip: &Chip) -> Need {
    let wide_data = first.inst.operand(Role::Data).and_then(Operand::reg).filter(|data| data.count > 2);
    let overwrites = first.format != Format::Mimg && then.writes_any(wide_data.as_slice());
    let has_offset = first.inst.operand(Role::Offset).is_some_and(|offset| offset.reg().is_some());
    strictest(&[
        (&STORE_DATA, overwrites && !has_offset, 1 + u8::from(chip.from_942)),
        (&STORE_DATA_OFFSET, overwrites && has_offset && chip.from_942, 1),
    ])
}

/// From gfx10 on, only neighbours matter.
fn adjacent(first: &Step, then: &Step, chip: &Chip) -> Need {
    if chip.gfx() > 10 {
        let deallocates = then.inst.op == op::S_SENDMSG && then.immediate() == MSG_DEALLOC_VGPRS;
        return strictest(&[
            (&DEALLOC_NOP, deallocates && !chip.is_12_5, 1),
            (&SETREG_THEN_MSB, then.inst.op == op::S_SET_VGPR_MSB && first.sets_mode(), 1),
        ]);
    }
    let is_odd_buffer_access = matches!(then.format, Format::Mubuf | Format::Mtbuf) && then.inst.mods.offset & 6 != 0;
    let writes_exec = || first.format.is_salu() && first.writes_any(&[Reg::EXEC]);
    strictest(&[
        (&NSA_TO_VMEM, chip.is_10_1 && is_odd_buffer_access && first.is_nsa() && first.size >= 16, 1),
        (&NSA_AFTER_WRITELANE, chip.is_10_1 && first.inst.op == op::V_WRITELANE_B32 && then.is_nsa(), 1),
        (&NSA_AFTER_EXEC, then.is_nsa() && then.size >= 16 && writes_exec(), 1),
    ])
}

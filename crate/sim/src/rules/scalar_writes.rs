//! Two hazards in which the vector ALU reads an SGPR, something writes it, and the next reader may get the old value:
//! VALUMaskWrite on gfx11 in wave64, and VALUReadSGPR on gfx12 before gfx12.5.

use gfxc_isa::{Format, Operand, Reg, Traits, Type, op};

use super::catalogue::*;
use super::dependencies::{SA_SDST, VA_SDST, VA_VCC, waits_for};
use super::{Breach, Chip, unite};
use crate::machine::step::Step;

/// A set of scalar registers, by index.
pub(super) type Sgprs = u128;

const VCC: Sgprs = 3 << Reg::VCC.index;
pub(super) const EXEC: Sgprs = 3 << Reg::EXEC.index;
/// The numbered registers and vcc.
const GENERAL: Sgprs = (1 << Reg::VCC.end()) - 1;

pub(super) fn sgprs(registers: &[Reg]) -> Sgprs {
    let scalars = registers.iter().filter(|register| !register.is_vector() && register.end() <= 128);
    scalars.fold(0, |set, register| set | ((1 << register.count) - 1) << register.index)
}

#[derive(Clone, Copy)]
struct Unsettled {
    registers: Sgprs,
    is_by_vector_alu: bool,
    writer: u64,
}

#[derive(Clone, Default)]
pub(super) struct ScalarWrites {
    /// The registers whose next write must be waited for.
    watched: Sgprs,
    unsettled: Vec<Unsettled>,
}

impl ScalarWrites {
    pub fn assume_all_read(&mut self, chip: &Chip) {
        self.watched = if chip.gfx() == 12 && !chip.is_12_5 { GENERAL } else { 0 };
    }

    pub fn observe(&mut self, step: &Step, chip: &Chip, out: &mut Vec<Breach>) {
        match chip.gfx() {
            12 if !chip.is_12_5 => self.valu_read_sgpr(step, out),
            11 if matches!(step.inst.op, op::S_SWAPPC_B64 | op::S_SETPC_B64) => *self = Self::default(),
            11 if chip.is_wave64 => self.valu_mask_write(step, out),
            _ => {}
        }
    }

    pub fn check_leaving(&self, step: &Step, chip: &Chip, out: &mut Vec<Breach>) {
        let write = self.unsettled.first().filter(|_| chip.gfx() == 12);
        let what = "it leaves the function before a write of an SGPR has settled";
        out.extend(write.map(|write| Breach::new(&VALU_READ_SGPR, Some(write.writer), step, what)));
    }

    pub fn unite(&mut self, other: &Self) -> bool {
        let watches_more = other.watched & !self.watched != 0;
        self.watched |= other.watched;
        let covers =
            |a: &Unsettled, b: &Unsettled| a.is_by_vector_alu == b.is_by_vector_alu && b.registers & !a.registers == 0;
        unite(&mut self.unsettled, &other.unsettled, covers) | watches_more
    }

    fn valu_read_sgpr(&mut self, step: &Step, out: &mut Vec<Breach>) {
        if matches!(step.format, Format::Smem | Format::Mubuf | Format::Mtbuf | Format::Mimg) {
            self.unsettled.clear();
        }
        self.check_reads(step, &VALU_READ_SGPR, out);
        if step.format.is_valu() {
            let reads = sgprs(&step.reads) & GENERAL;
            let even = (reads | reads >> 1) & (Sgprs::MAX / 3);
            self.watched |= even | even << 1;
        }
        self.note_writes(step);
    }

    fn valu_mask_write(&mut self, step: &Step, out: &mut Vec<Breach>) {
        self.check_reads(step, &VALU_MASK_WRITE, out);
        self.note_writes(step);
        self.watched &= !sgprs(&step.writes);
        let sources = step.inst.op.sources().iter().zip(step.inst.sources());
        let reads_scalar =
            sgprs(&step.reads) & GENERAL != 0 || sources.clone().any(|(_, source)| matches!(source, Operand::Imm(_)));
        if step.format.is_valu() && reads_scalar {
            let masks: Vec<Reg> =
                sources.filter(|(info, _)| info.ty == Type::LaneMask).filter_map(|(_, mask)| mask.reg()).collect();
            self.watched = sgprs(&masks) & GENERAL | if step.is(Traits::READS_VCC) { VCC } else { 0 };
        }
    }

    /// Applies the cures, and reports a read of a write that is still unsettled.
    fn check_reads(&mut self, step: &Step, rule: &'static Rule, out: &mut Vec<Breach>) {
        if self.unsettled.is_empty() {
            return;
        }
        let (reads, is_salu) = (sgprs(&step.reads) & GENERAL, step.format.is_salu());
        let if_ = |holds: bool, registers: Sgprs| if holds { registers } else { 0 };
        // The scalar ALU waits for the vector ALU's writes by itself.
        let settled_vector = if_(waits_for(step, VA_SDST) || is_salu && reads & !VCC != 0, !VCC)
            | if_(waits_for(step, VA_VCC) || is_salu && reads & VCC != 0, VCC);
        let settled_scalar = if_(waits_for(step, SA_SDST), Sgprs::MAX);
        self.unsettled.retain_mut(|write| {
            write.registers &= !if write.is_by_vector_alu { settled_vector } else { settled_scalar };
            let strikes = write.registers & reads != 0 && (is_salu || step.format.is_valu());
            if strikes {
                out.push(Breach::new(rule, Some(write.writer), step, "it may read the old value of an SGPR"));
            }
            write.registers != 0 && !strikes
        });
    }

    fn note_writes(&mut self, step: &Step) {
        let writes = if step.inst.op == op::S_SWAPPC_B64 { 0 } else { sgprs(&step.writes) };
        self.unsettled.retain_mut(|write| {
            write.registers &= !writes;
            write.registers != 0
        });
        let (registers, is_by_vector_alu) = (writes & self.watched, step.format.is_valu());
        if registers != 0 && (is_by_vector_alu || step.format.is_salu()) {
            self.unsettled.push(Unsettled { registers, is_by_vector_alu, writer: step.address });
        }
    }
}

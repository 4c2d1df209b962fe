//! The hazards of gfx10 to gfx12. Each opens at one instruction and stays open until another cures it.

use std::collections::VecDeque;
use std::rc::Rc;

use gfxc_isa::{Accepts, Features, Format, Generation, OP_SEL_DST, Operand, Reg, Target, Traits, Type, op};

use crate::machine::step::Step;

/// The name of the hazard that was not covered.
type Outcome = Result<(), &'static str>;

/// A set of scalar registers, by index.
type Sgprs = u128;

const VCC: Sgprs = 3 << Reg::VCC.index;
const EXEC: Sgprs = 3 << Reg::EXEC.index;
/// The numbered registers and vcc.
const GENERAL: Sgprs = (1 << Reg::VCC.end()) - 1;

/// The fields of `s_waitcnt_depctr`.
const SA_SDST: u32 = 1;
const VA_VCC: u32 = 1 << 1;
const VM_VSRC: u32 = 7 << 2;
const VA_SDST: u32 = 7 << 9;
const VA_VDST: u32 = 15 << 12;

#[derive(Default)]
pub(super) struct Open {
    after_cmpx: bool,
    read_by_vector_memory: Sgprs,
    read_by_scalar_memory: Sgprs,
    exec_was_read: bool,
    /// Whether the last memory access was to LDS, and whether a branch has followed it.
    last_access: Option<(bool, bool)>,
    /// The latest vector ALU instructions, newest first, and whether the scalar ALU wrote exec just before each.
    forwarding: VecDeque<(Rc<Step>, bool)>,
    exec_was_written: bool,
    last_wmma_result: Option<Reg>,
    /// Registers whose next write must be waited for, and those written since by each ALU.
    watched: Sgprs,
    written_by_scalar: Sgprs,
    written_by_vector: Sgprs,
}

fn sgprs(registers: &[Reg]) -> Sgprs {
    let scalars = registers.iter().filter(|register| !register.is_vector() && register.end() <= 128);
    scalars.fold(0, |set, register| set | ((1 << register.count) - 1) << register.index)
}

fn waits_for(step: &Step, field: u32) -> bool {
    step.inst.op == op::S_WAITCNT_DEPCTR && step.immediate() & field == 0
}

fn is_vector_memory(step: &Step) -> bool {
    step.format.is_vmem() || step.format == Format::Ds
}

/// Whether `then` names as a source a VGPR, or that half of one, that `first` wrote.
fn feeds(first: &Step, then: &Step) -> bool {
    let half = |step: &Step, index: usize, bit: u8| {
        let is_half = step.inst.op.operands().get(index).is_some_and(|operand| operand.accepts.contains(Accepts::HALF));
        is_half.then_some(step.inst.mods.op_sel & bit != 0)
    };
    then.inst.sources().iter().enumerate().any(|(index, source)| {
        let halves = half(first, 0, OP_SEL_DST).zip(half(then, then.inst.destination_count() + index, 1 << index));
        source.reg().is_some_and(|source| source.is_vector() && first.writes_any(&[source]))
            && halves.is_none_or(|(a, b)| a == b)
    })
}

fn check(is_violated: bool, name: &'static str) -> Outcome {
    if is_violated { Err(name) } else { Ok(()) }
}

impl Open {
    pub fn assume_all_sgprs_read(&mut self) {
        self.watched = GENERAL;
    }

    pub fn observe(&mut self, step: &Rc<Step>, target: &Target) -> Outcome {
        if matches!(step.inst.op, op::S_SWAPPC_B64 | op::S_SETPC_B64) && target.generation() < Generation::Gfx12 {
            // llc does not follow these hazards across calls and returns, and our code has to mix with llc's.
            *self = Self::default();
        }
        if target.has(Features::VCMPX_PERMLANE_HAZARD) {
            self.permlane_after_cmpx(step)?;
        }
        if target.has(Features::VMEM_TO_SCALAR_WRITE_HAZARD) {
            self.writes_after_reads(step)?;
            self.lds_branch_vmem(step)?;
        }
        if target.generation() == Generation::Gfx11 {
            self.forwarding(step, target)?;
        }
        if step.format.is_valu() {
            let factors: Vec<Reg> = step
                .inst
                .sources()
                .iter()
                .take(2 * usize::from(step.is(Traits::WMMA)))
                .filter_map(|source| source.reg())
                .collect();
            check(
                self.last_wmma_result.is_some_and(|result| factors.iter().any(|factor| factor.overlaps(result))),
                "WMMA",
            )?;
            self.last_wmma_result = step.writes.first().copied().filter(|_| step.is(Traits::WMMA));
        }
        if target.has(Features::VALU_READ_SGPR_HAZARD) {
            self.valu_read_sgpr(step)?;
        } else if target.has(Features::VALU_MASK_WRITE_HAZARD) && !target.is_wave32() {
            self.valu_mask_write(step)?;
        }
        Ok(())
    }

    fn permlane_after_cmpx(&mut self, step: &Step) -> Outcome {
        if step.format.is_valu() && step.inst.op != op::V_NOP {
            check(self.after_cmpx && step.inst.op.name().starts_with("v_permlane"), "VcmpxPermlane")?;
            self.after_cmpx = step.writes_any(&[Reg::EXEC]);
        }
        Ok(())
    }

    fn writes_after_reads(&mut self, step: &Step) -> Outcome {
        let (reads, writes, op) = (sgprs(&step.reads), sgprs(&step.writes), step.inst.op);
        if step.format.is_valu() {
            check(writes & self.read_by_scalar_memory != 0, "SMEMtoVectorWrite")?;
            check(writes & EXEC != 0 && self.exec_was_read, "VcmpxExecWAR")?;
            self.exec_was_read &= writes == 0 && step.inst.destinations().iter().all(|to| *to != Reg::NULL.into());
        } else {
            // llc pays no heed to a write of exec that the instruction does not name.
            let named = if step.is(Traits::WRITES_EXEC) { writes & !EXEC } else { writes };
            check(named & self.read_by_vector_memory != 0, "VMEMtoScalarWrite")?;
            self.exec_was_read = !waits_for(step, SA_SDST) && (self.exec_was_read || reads & EXEC != 0);
        }

        let waits_for_all = op == op::S_WAITCNT && step.immediate() == 0;
        if step.format.is_valu() || waits_for(step, VM_VSRC) || waits_for_all {
            self.read_by_vector_memory = 0;
        } else if is_vector_memory(step) && step.is(Traits::LOAD | Traits::STORE | Traits::ATOMIC) {
            self.read_by_vector_memory |= reads | EXEC;
        }

        let cures = match op {
            op::S_WAITCNT => step.immediate() >> 8 & 63 == 0,
            op::S_WAITCNT_LGKMCNT => step.immediate() == 0,
            op::S_WAITCNT_VSCNT | op::S_WAITCNT_VMCNT | op::S_WAITCNT_EXPCNT | op::S_VERSION => false,
            _ => step.format.is_salu() && step.format != Format::Sopp,
        };
        self.read_by_scalar_memory |= if step.format == Format::Smem { reads } else { 0 };
        self.read_by_scalar_memory &= if cures { 0 } else { Sgprs::MAX };
        Ok(())
    }

    fn lds_branch_vmem(&mut self, step: &Step) -> Outcome {
        let is_lds = step.format == Format::Ds;
        if is_vector_memory(step) && step.format != Format::Flat {
            check(self.last_access == Some((!is_lds, true)), "LdsBranchVmemWAR")?;
            self.last_access = Some((is_lds, false));
        } else if step.is(Traits::BRANCH) {
            self.last_access = self.last_access.map(|(was_lds, _)| (was_lds, true));
        } else if step.inst.op == op::S_WAITCNT_VSCNT && step.immediate() == 0 {
            self.last_access = None;
        }
        Ok(())
    }

    fn forwarding(&mut self, step: &Rc<Step>, target: &Target) -> Outcome {
        if is_vector_memory(step) || step.format == Format::Exp || waits_for(step, VA_VDST) {
            self.forwarding.clear();
        }
        if !step.format.is_valu() {
            self.exec_was_written |= step.writes_any(&[Reg::EXEC]);
            return Ok(());
        }
        let sources =
            || step.inst.sources().iter().filter_map(|source| source.reg()).filter(|source| source.is_vector());
        if target.has(Features::VALU_TRANS_USE_HAZARD) {
            let transcendentals = self.forwarding.iter().take(6).filter(|(earlier, _)| earlier.is(Traits::TRANS));
            let mut results = transcendentals.take(2).map(|(earlier, _)| earlier);
            check(results.any(|earlier| feeds(earlier, step)), "VALUTransUse")?;
        }
        if target.has(Features::VALU_PARTIAL_FORWARDING_HAZARD) && !target.is_wave32() {
            let age = |source: Reg| self.forwarding.iter().position(|(earlier, _)| earlier.writes_any(&[source]));
            let straddles = |newer: usize, older: usize| {
                newer < older
                    && older - newer <= 3
                    && self.forwarding.range(newer..older).any(|(_, after_exec)| *after_exec)
            };
            let mut newer = sources().filter_map(age).filter(|&age| age <= 4);
            check(
                newer.any(|newer| sources().filter_map(age).any(|older| straddles(newer, older))),
                "VALUPartialForwarding",
            )?;
        }
        self.forwarding.push_front((step.clone(), std::mem::take(&mut self.exec_was_written)));
        self.forwarding.truncate(8);
        Ok(())
    }

    /// Applies the cures of the two hazards about SGPR writes, and tells whether `step` reads one that is still open.
    fn reads_unsettled_sgpr(&mut self, step: &Step) -> bool {
        let reads = sgprs(&step.reads) & GENERAL;
        self.written_by_scalar &= if waits_for(step, SA_SDST) { 0 } else { Sgprs::MAX };
        self.written_by_vector &= if waits_for(step, VA_SDST) { VCC } else { Sgprs::MAX };
        self.written_by_vector &= if waits_for(step, VA_VCC) { !VCC } else { Sgprs::MAX };
        if step.format.is_valu() {
            return reads & (self.written_by_scalar | self.written_by_vector) != 0;
        }
        if step.format.is_salu() {
            // The scalar ALU waits for the vector ALU's writes by itself.
            self.written_by_vector &= if reads & VCC != 0 { !VCC } else { Sgprs::MAX };
            self.written_by_vector &= if reads & !VCC != 0 { VCC } else { Sgprs::MAX };
        }
        step.format.is_salu() && reads & self.written_by_scalar != 0
    }

    fn note_writes(&mut self, step: &Step) {
        let writes = if step.inst.op == op::S_SWAPPC_B64 { 0 } else { sgprs(&step.writes) };
        self.written_by_scalar =
            self.written_by_scalar & !writes | if step.format.is_salu() { writes & self.watched } else { 0 };
        self.written_by_vector =
            self.written_by_vector & !writes | if step.format.is_valu() { writes & self.watched } else { 0 };
    }

    fn valu_read_sgpr(&mut self, step: &Step) -> Outcome {
        if matches!(step.format, Format::Smem | Format::Mubuf | Format::Mtbuf | Format::Mimg) {
            (self.written_by_scalar, self.written_by_vector) = (0, 0);
        }
        check(self.reads_unsettled_sgpr(step), "VALUReadSGPR")?;
        if step.format.is_valu() {
            let reads = sgprs(&step.reads) & GENERAL;
            let even = (reads | reads >> 1) & (Sgprs::MAX / 3);
            self.watched |= even | even << 1;
        }
        self.note_writes(step);
        Ok(())
    }

    fn valu_mask_write(&mut self, step: &Step) -> Outcome {
        check(self.reads_unsettled_sgpr(step), "VALUMaskWrite")?;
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
        Ok(())
    }
}

//! The hazards of gfx10 to gfx12. Each opens at one instruction and stays open until another cures it.

use std::rc::Rc;

use gfxc_isa::{Accepts, Format, OP_SEL_DST, Reg, Traits, op};

use super::catalogue::*;
use super::scalar_writes::{EXEC, Sgprs, sgprs};
use super::{Breach, Chip, unite};
use crate::machine::step::Step;

/// The fields of `s_waitcnt_depctr`.
pub(super) const SA_SDST: u32 = 1;
pub(super) const VA_VCC: u32 = 1 << 1;
pub(super) const VM_VSRC: u32 = 7 << 2;
pub(super) const VA_SDST: u32 = 7 << 9;
pub(super) const VA_VDST: u32 = 15 << 12;

/// An open hazard. Counts are of what has been executed since it opened.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Hazard {
    /// A `v_cmpx` was the last vector ALU instruction.
    VcmpxPermlane,
    /// Vector memory has yet to read these.
    VmemToScalarWrite(Sgprs),
    /// A scalar load has yet to read these.
    SmemToVectorWrite(Sgprs),
    /// Something other than the vector ALU has read exec.
    VcmpxExecWar,
    /// The last memory access, and whether a branch has followed it.
    LdsBranchVmem {
        was_lds: bool,
        has_branched: bool,
    },
    /// So many instructions of a hard clause are to come.
    Clause(u8),
    FloatAtomic {
        states: u8,
    },
    TransUse {
        result: Reg,
        half: Option<bool>,
        valus: u8,
        transcendentals: u8,
    },
    /// A result that may still be forwarded, and whether the scalar ALU has written exec since.
    Forwarded {
        result: Reg,
        valus: u8,
        is_before_exec: bool,
        has_branched: bool,
    },
    /// Two such results with a write of exec between them.
    PartlyForwarded {
        older: Reg,
        newer: Reg,
        valus: u8,
        has_branched: bool,
    },
    /// The vector ALU may still be using this.
    UsedByValu {
        register: Reg,
        valus: u8,
        after_transcendental: bool,
    },
    UsedByMemory(Reg),
    WmmaResult(Reg),
    LowPriority,
    /// What follows an export: the priority was dropped, the export was waited for, and so many idle states passed.
    Export {
        has_dropped: bool,
        has_waited: bool,
        idle: u8,
    },
}

enum Fate {
    Stays(Hazard),
    Ends,
    Strikes(&'static Rule, &'static str),
}

/// Each with the address of the instruction that opened it.
#[derive(Clone, Default)]
pub(super) struct Open(Vec<(Hazard, u64)>);

pub(super) fn waits_for(step: &Step, field: u32) -> bool {
    step.inst.op == op::S_WAITCNT_DEPCTR && step.immediate() & field == 0
}

fn is_vector_memory(step: &Step) -> bool {
    step.format.is_vmem() || step.format == Format::Ds
}

/// Whether every earlier vector ALU instruction has written its result by the time that `step` is over.
fn drains_vector_alu(step: &Step) -> bool {
    is_vector_memory(step) || step.format == Format::Exp || waits_for(step, VA_VDST)
}

/// The half of operand `index` that a true16 instruction names.
fn half_named(step: &Step, index: usize, bit: u8) -> Option<bool> {
    let is_half = step.inst.op.operands().get(index).is_some_and(|operand| operand.accepts.contains(Accepts::HALF));
    is_half.then_some(step.inst.mods.op_sel & bit != 0)
}

fn names_as_source(step: &Step, register: Reg, half: Option<bool>) -> bool {
    (0..step.inst.sources().len()).any(|index| {
        let halves = || half.zip(half_named(step, step.inst.destination_count() + index, 1 << index));
        step.source(index).is_some_and(|source| source.overlaps(register)) && halves().is_none_or(|(a, b)| a == b)
    })
}

impl Open {
    pub fn start_wave(&mut self, address: u64, chip: &Chip) {
        self.0.extend(chip.is_11_5.then_some((Hazard::LowPriority, address)));
    }

    pub fn observe(&mut self, step: &Rc<Step>, chip: &Chip, out: &mut Vec<Breach>) {
        if matches!(step.inst.op, op::S_SWAPPC_B64 | op::S_SETPC_B64) && chip.gfx() < 12 {
            // llc does not follow these hazards across calls and returns, and our code has to mix with llc's.
            self.0.retain(|(hazard, _)| matches!(hazard, Hazard::LowPriority | Hazard::Export { .. }));
        }
        let pairs = self.forwarding_pairs(step);
        self.0.retain_mut(|(hazard, first)| match hazard.meet(step, chip) {
            Fate::Stays(next) => {
                *hazard = next;
                true
            }
            Fate::Ends => false,
            Fate::Strikes(rule, what) => {
                out.push(Breach::new(rule, Some(*first), step, what));
                false
            }
        });
        self.0.extend(pairs);
        opened_by(step, chip, &mut |hazard| match self.0.iter_mut().find(|(open, _)| *open == hazard) {
            Some((_, first)) => *first = step.address,
            None => self.0.push((hazard, step.address)),
        });
    }

    /// The pairs that `step` completes by writing a VGPR after a write of exec.
    fn forwarding_pairs(&self, step: &Step) -> Vec<(Hazard, u64)> {
        let results = || step.writes.iter().copied().filter(|to| step.format.is_valu() && to.is_vector());
        let olders = self.0.iter().filter_map(|&(hazard, first)| match hazard {
            Hazard::Forwarded { result, is_before_exec: true, has_branched, .. } if !step.writes_any(&[result]) => {
                Some((result, has_branched, first))
            }
            _ => None,
        });
        let pairs = |(older, has_branched, first)| {
            results().map(move |newer| (Hazard::PartlyForwarded { older, newer, valus: 0, has_branched }, first))
        };
        olders.flat_map(pairs).collect()
    }

    pub fn unite(&mut self, other: &Self) -> bool {
        unite(&mut self.0, &other.0, |a, b| a.0 == b.0)
    }
}

fn opened_by(step: &Step, chip: &Chip, open: &mut dyn FnMut(Hazard)) {
    let (is_valu, op) = (step.format.is_valu(), step.inst.op);
    let vectors = |registers: &[Reg]| {
        registers.iter().copied().filter(|reg| reg.is_vector()).collect::<smallvec::SmallVec<[Reg; 5]>>()
    };
    if is_valu && step.writes_any(&[Reg::EXEC]) && (chip.is_10_1 || chip.gfx() > 10) {
        open(Hazard::VcmpxPermlane);
    }
    if chip.is_10_1 && !is_valu {
        opened_on_gfx10_1(step, open);
    }
    if chip.gfx() == 10 && step.is(Traits::ATOMIC) && step.format.is_vmem() && op.name().contains("atomic_f") {
        open(Hazard::FloatAtomic { states: 0 });
    }
    for result in if is_valu && chip.gfx() > 10 { vectors(&step.writes) } else { Default::default() } {
        if chip.is_11_0 && step.is(Traits::TRANS) {
            open(Hazard::TransUse { result, half: half_named(step, 0, OP_SEL_DST), valus: 0, transcendentals: 0 });
        }
        if chip.gfx() == 11 && chip.is_wave64 {
            open(Hazard::Forwarded { result, valus: 0, is_before_exec: false, has_branched: false });
        }
        if step.is(Traits::WMMA) {
            open(Hazard::WmmaResult(result));
        }
    }
    if chip.has_lds_direct && (is_valu || is_vector_memory(step)) {
        for register in vectors(&step.reads).into_iter().chain(vectors(&step.writes)) {
            open(match is_valu {
                true => Hazard::UsedByValu { register, valus: 0, after_transcendental: step.is(Traits::TRANS) },
                false => Hazard::UsedByMemory(register),
            });
        }
    }
    if chip.is_11_5 && step.format == Format::Exp {
        open(Hazard::Export { has_dropped: false, has_waited: false, idle: 0 });
    }
    if chip.is_11_5 && op == op::S_SETPRIO && step.immediate() & 3 < 2 {
        open(Hazard::LowPriority);
    }
}

fn opened_on_gfx10_1(step: &Step, open: &mut dyn FnMut(Hazard)) {
    let reads = sgprs(&step.reads);
    if is_vector_memory(step) && step.is(Traits::LOAD | Traits::STORE | Traits::ATOMIC) {
        open(Hazard::VmemToScalarWrite(reads | EXEC));
    }
    if is_vector_memory(step) && step.format != Format::Flat {
        open(Hazard::LdsBranchVmem { was_lds: step.format == Format::Ds, has_branched: false });
    }
    if step.format == Format::Smem {
        open(Hazard::SmemToVectorWrite(reads));
    }
    if reads & EXEC != 0 {
        open(Hazard::VcmpxExecWar);
    }
    if step.inst.op == op::S_CLAUSE {
        open(Hazard::Clause((step.immediate() & 63) as u8 + 1));
    }
}

impl Hazard {
    fn meet(self, step: &Step, chip: &Chip) -> Fate {
        let (is_valu, op) = (step.format.is_valu(), step.inst.op);
        let until = |is_cured: bool| if is_cured { Fate::Ends } else { Fate::Stays(self) };
        let waits_for_all = op == op::S_WAITCNT && step.immediate() == 0;
        match self {
            Self::VcmpxPermlane if is_valu && op.name().starts_with("v_permlane") => {
                Fate::Strikes(&VCMPX_PERMLANE, "it may see the old exec")
            }
            Self::VcmpxPermlane => until(is_valu && op != op::V_NOP),

            Self::VmemToScalarWrite(read) => {
                // llc pays no heed to a write of exec that the instruction does not name.
                let named = sgprs(&step.writes) & if step.is(Traits::WRITES_EXEC) { !EXEC } else { Sgprs::MAX };
                match !is_valu && named & read != 0 {
                    true => {
                        Fate::Strikes(&VMEM_TO_SCALAR_WRITE, "it writes an SGPR that vector memory has yet to read")
                    }
                    false => until(is_valu || waits_for(step, VM_VSRC) || waits_for_all),
                }
            }

            Self::SmemToVectorWrite(read) if is_valu && sgprs(&step.writes) & read != 0 => {
                Fate::Strikes(&SMEM_TO_VECTOR_WRITE, "it writes an SGPR that a scalar load has yet to read")
            }
            Self::SmemToVectorWrite(_) => until(match op {
                op::S_WAITCNT => step.immediate() >> 8 & 63 == 0,
                op::S_WAITCNT_LGKMCNT => step.immediate() == 0,
                op::S_WAITCNT_VSCNT | op::S_WAITCNT_VMCNT | op::S_WAITCNT_EXPCNT | op::S_VERSION => false,
                _ => step.format.is_salu() && step.format != Format::Sopp,
            }),

            Self::VcmpxExecWar if is_valu && step.writes_any(&[Reg::EXEC]) => {
                Fate::Strikes(&VCMPX_EXEC_WAR, "it writes exec, which has yet to be read")
            }
            Self::VcmpxExecWar => {
                let writes_scalar = sgprs(&step.writes) != 0 || step.inst.destinations().contains(&Reg::NULL.into());
                until(is_valu && writes_scalar || waits_for(step, SA_SDST))
            }

            Self::LdsBranchVmem { was_lds, has_branched } if is_vector_memory(step) && step.format != Format::Flat => {
                match has_branched && was_lds != (step.format == Format::Ds) {
                    true => {
                        Fate::Strikes(&LDS_BRANCH_VMEM, "only a branch parts an LDS access and a vector memory access")
                    }
                    false => Fate::Ends,
                }
            }
            Self::LdsBranchVmem { was_lds, .. } if step.is(Traits::BRANCH) => {
                Fate::Stays(Self::LdsBranchVmem { was_lds, has_branched: true })
            }
            Self::LdsBranchVmem { .. } => until(op == op::S_WAITCNT_VSCNT && step.immediate() == 0),

            Self::Clause(_) if step.is_nsa() => {
                Fate::Strikes(&NSA_LIMITS, "an address list inside a clause hangs gfx10.1")
            }
            Self::Clause(1) => Fate::Ends,
            Self::Clause(left) => Fate::Stays(Self::Clause(left - 1)),

            Self::FloatAtomic { .. } if op == op::S_DENORM_MODE => {
                Fate::Strikes(&ATOMIC_TO_DENORM_MODE, "it needs 3 wait states after a float atomic")
            }
            Self::FloatAtomic { states } => {
                let states = states + 1 + if op == op::S_NOP { step.immediate() as u8 & 15 } else { 0 };
                let is_wait = op.name().starts_with("s_wait") && op != op::S_WAITCNT_DEPCTR;
                if states >= 3 || is_valu || is_wait { Fate::Ends } else { Fate::Stays(Self::FloatAtomic { states }) }
            }

            Self::TransUse { .. } | Self::Forwarded { .. } | Self::PartlyForwarded { .. } | Self::UsedByValu { .. } => {
                if drains_vector_alu(step) {
                    Fate::Ends
                } else {
                    self.meet_in_pipeline(step)
                }
            }

            Self::UsedByMemory(register) => {
                let waits_itself =
                    step.format == Format::Ldsdir && chip.gfx() >= 12 && step.inst.mods.wait_vm_vsrc == 0;
                match step.format == Format::Ldsdir && !waits_itself && step.writes_any(&[register]) {
                    true => Fate::Strikes(&LDS_DIRECT_VMEM, "it writes a VGPR that vector memory may still use"),
                    false => until(
                        is_valu
                            || step.format == Format::Exp
                            || waits_for(step, VM_VSRC)
                            || waits_for_all
                            || waits_itself,
                    ),
                }
            }

            Self::WmmaResult(result) => {
                let factors = if step.is(Traits::READS_DST) { 3 } else { 2 };
                let is_factor = |index| step.source(index).is_some_and(|source| source.overlaps(result));
                match step.is(Traits::WMMA) && (0..factors).any(is_factor) {
                    true => Fate::Strikes(&WMMA_OPERAND, "it takes the last product's result as a factor"),
                    false => until(is_valu),
                }
            }

            Self::LowPriority if step.format == Format::Exp => {
                Fate::Strikes(&EXPORT_PRIORITY, "it exports at a priority below 2")
            }
            Self::LowPriority => until(op == op::S_SETPRIO),
            Self::Export { has_dropped, has_waited, idle } => {
                let next = |has_dropped, has_waited, idle| Fate::Stays(Self::Export { has_dropped, has_waited, idle });
                match op {
                    op::EXP if !has_dropped => Fate::Ends,
                    op::S_SETPRIO if step.immediate() == 0 => next(true, has_waited, idle),
                    op::S_WAITCNT_EXPCNT | op::S_WAITCNT => next(has_dropped, has_dropped, idle),
                    op::S_NOP if has_dropped => {
                        next(true, has_waited, (idle + 1 + (step.immediate() as u8 & 1)).min(2))
                    }
                    op::S_ENDPGM | op::S_SENDMSG if idle == 2 => Fate::Ends,
                    _ if idle == 2 && has_waited => Fate::Ends,
                    _ => Fate::Strikes(&EXPORT_PRIORITY, "the wave does not give way after an export"),
                }
            }
        }
    }

    /// The hazards that last while a result is in the vector ALU's pipeline.
    fn meet_in_pipeline(self, step: &Step) -> Fate {
        let (is_valu, is_transcendental) = (step.format.is_valu(), step.is(Traits::TRANS));
        let while_ = |holds: bool, next: Self| if holds { Fate::Stays(next) } else { Fate::Ends };
        match self {
            Self::UsedByValu { register, valus, after_transcendental } if step.format == Format::Ldsdir => {
                let allowed = if after_transcendental { 0 } else { valus };
                match step.writes_any(&[register]) && step.inst.mods.wait_va_vdst > allowed {
                    true => Fate::Strikes(&LDS_DIRECT_VALU, "it writes a VGPR that the vector ALU may still use"),
                    false => while_(step.inst.mods.wait_va_vdst > allowed, self),
                }
            }
            Self::Forwarded { result, valus, is_before_exec, has_branched } if !is_valu => {
                let is_before_exec = is_before_exec || step.writes_any(&[Reg::EXEC]);
                Fate::Stays(Self::Forwarded {
                    result,
                    valus,
                    is_before_exec,
                    has_branched: has_branched || step.is(Traits::BRANCH),
                })
            }
            Self::PartlyForwarded { older, newer, valus, .. } if step.is(Traits::BRANCH) => {
                Fate::Stays(Self::PartlyForwarded { older, newer, valus, has_branched: true })
            }
            _ if !is_valu => Fate::Stays(self),
            Self::UsedByValu { register, valus, after_transcendental } => {
                let after_transcendental = after_transcendental || is_transcendental;
                while_(valus < 14, Self::UsedByValu { register, valus: valus + 1, after_transcendental })
            }
            Self::TransUse { result, half, .. } if names_as_source(step, result, half) => {
                Fate::Strikes(&VALU_TRANS_USE, "it reads a transcendental result too early")
            }
            Self::TransUse { result, half, valus, transcendentals } => {
                let (valus, transcendentals) = (valus + 1, transcendentals + u8::from(is_transcendental));
                while_(valus <= 5 && transcendentals <= 1, Self::TransUse { result, half, valus, transcendentals })
            }
            Self::Forwarded { result, valus, is_before_exec, has_branched } => {
                let next = Self::Forwarded { result, valus: valus + 1, is_before_exec, has_branched };
                while_(valus < 2 && !step.writes_any(&[result]), next)
            }
            Self::PartlyForwarded { older, newer, has_branched, .. }
                if names_as_source(step, older, None) && names_as_source(step, newer, None) =>
            {
                let rule = if has_branched { &PARTIAL_FORWARDING_PAST_BRANCH } else { &PARTIAL_FORWARDING };
                Fate::Strikes(rule, "it reads results from both sides of a write of exec")
            }
            Self::PartlyForwarded { older, newer, valus, has_branched } => {
                let next = Self::PartlyForwarded { older, newer, valus: valus + 1, has_branched };
                while_(valus < 4 && !step.writes_any(&[older, newer]), next)
            }
            _ => Fate::Stays(self),
        }
    }
}

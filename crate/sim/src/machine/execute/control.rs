//! Branches, barriers, mode changes and exports.

use gfxc_isa::{Features, Format, Inst, Operand, Reg, op};

use super::{destination, not_modelled};
use crate::Stop;
use crate::hardware::bits::{Bits, ones};
use crate::layout;
use crate::machine::Machine;
use crate::machine::step::Step;
use crate::machine::wave::{State, Wave};

#[derive(Clone, Copy)]
pub(crate) enum Control {
    /// It only affects timing or caches, or only the rules look at it.
    Nothing,
    Branch,
    /// Branches if the register is, or is not, zero.
    BranchIf(Reg, bool),
    Call,
    Jump,
    JumpBy,
    GetPc,
    Become(State),
    Barrier,
    Trap,
    GetRegister,
    SetRegister,
    /// Sets four bits of MODE from this bit on.
    SetMode(u32),
    SetIndexing,
    SetVgprMsbs,
    /// Gives a value that no run can predict.
    Clock,
    Export,
    AllocateVgprs,
}

/// Scalar instructions that start like this are `Control::Nothing`.
const INERT: [&str; 18] = [
    "s_nop",
    "s_wait",
    "s_delay_alu",
    "s_clause",
    "s_setprio",
    "s_inst_prefetch",
    "s_prefetch",
    "s_buffer_prefetch",
    "s_icache_inv",
    "s_dcache",
    "s_gl1_inv",
    "s_incperflevel",
    "s_decperflevel",
    "s_ttracedata",
    "s_version",
    "s_wakeup",
    "s_atc_probe",
    "s_sethalt",
];

const HW_REG_MODE: u32 = 1;
const HW_REG_SH_MEM_BASES: u32 = 15;
const HW_REG_FLAT_SCR_LO: u32 = 20;
const HW_REG_FLAT_SCR_HI: u32 = 21;
const HW_REG_HW_ID2: u32 = 24;
const HW_REG_IB_STS2: u32 = 28;
const DEBUG_TRAP: u32 = 3;

impl Control {
    pub fn new(inst: &Inst) -> Option<Self> {
        Some(match inst.op {
            op::S_BRANCH => Self::Branch,
            op::S_CBRANCH_SCC0 => Self::BranchIf(Reg::SCC, false),
            op::S_CBRANCH_SCC1 => Self::BranchIf(Reg::SCC, true),
            op::S_CBRANCH_VCCZ => Self::BranchIf(Reg::VCC, false),
            op::S_CBRANCH_VCCNZ => Self::BranchIf(Reg::VCC, true),
            op::S_CBRANCH_EXECZ => Self::BranchIf(Reg::EXEC, false),
            op::S_CBRANCH_EXECNZ => Self::BranchIf(Reg::EXEC, true),
            op::S_CALL_B64 => Self::Call,
            op::S_SETPC_B64 | op::S_SWAPPC_B64 => Self::Jump,
            op::S_GETPC_B64 => Self::GetPc,
            op::S_ENDPGM => Self::Become(State::Finished),
            op::S_ADD_PC_I64 => Self::JumpBy,
            op::S_SET_VGPR_MSB => Self::SetVgprMsbs,
            op::S_BARRIER => Self::Become(State::AtBarrier),
            other if other.name().starts_with("s_barrier_") => Self::Barrier,
            op::S_GET_BARRIER_STATE | op::S_GET_SHADER_CYCLES_U64 => Self::Clock,
            op::GLOBAL_PREFETCH_B8 | op::FLAT_PREFETCH_B8 => Self::Nothing,
            op::S_SLEEP | op::S_SLEEP_VAR | op::S_MONITOR_SLEEP => Self::Become(State::Sleeping),
            op::S_TRAP => Self::Trap,
            op::S_GETREG_B32 => Self::GetRegister,
            op::S_SETREG_B32 | op::S_SETREG_IMM32_B32 => Self::SetRegister,
            op::S_ROUND_MODE => Self::SetMode(0),
            op::S_DENORM_MODE => Self::SetMode(4),
            op::S_SET_GPR_IDX_ON | op::S_SET_GPR_IDX_OFF | op::S_SET_GPR_IDX_IDX => Self::SetIndexing,
            op::S_MEMTIME | op::S_MEMREALTIME | op::S_SENDMSG_RTN_B32 | op::S_SENDMSG_RTN_B64 => Self::Clock,
            op::S_ALLOC_VGPR => Self::AllocateVgprs,
            op::EXP => Self::Export,
            op::S_SENDMSG | op::S_SENDMSGHALT | op::V_NOP | op::DS_NOP => Self::Nothing,
            other if INERT.iter().any(|start| other.name().starts_with(start)) => Self::Nothing,
            // Cache invalidations and write-backs are the memory instructions without operands.
            other if matches!(other.format(), Format::Mubuf | Format::Global) && inst.operands.is_empty() => {
                Self::Nothing
            }
            _ => return None,
        })
    }
}

impl Machine<'_> {
    pub(super) fn control(&mut self, wave: &mut Wave, step: &Step, control: Control) -> Result<(), Stop> {
        let inst = &step.inst;
        let label = wave.pc.wrapping_add_signed(4 * i64::from(step.immediate() as i16));
        match control {
            Control::Nothing => {}
            Control::Branch => wave.pc = label,
            Control::BranchIf(register, nonzero) => {
                let value = if register == Reg::SCC { wave.scc() } else { wave.mask(register) };
                let decided =
                    value.is_nonzero().defined().ok_or_else(|| Stop::Fault("the condition is undefined".into()))?;
                wave.pc = if decided == u64::from(nonzero) { label } else { wave.pc };
            }
            Control::Call | Control::Jump | Control::GetPc => {
                let next = match control {
                    Control::Call => label,
                    Control::Jump => wave.decide(inst.sources()[0], 0, "the target")?,
                    _ => wave.pc,
                };
                wave.set_scalar(destination(inst), Bits::known(wave.pc));
                wave.pc = next;
            }
            Control::JumpBy => wave.pc = wave.pc.wrapping_add(wave.decide(inst.sources()[0], 0, "the distance")?),
            Control::Become(state) => wave.state = state,
            Control::Barrier => self.barrier(wave, step)?,
            Control::SetVgprMsbs => wave.mode = wave.mode.with_vgpr_msbs(step.immediate() as u8),
            Control::Trap if step.immediate() == DEBUG_TRAP => {}
            Control::Trap => {
                self.log.has_trapped = true;
                return Err(Stop::Fault("the wave trapped".into()));
            }
            Control::GetRegister | Control::SetRegister => self.hardware_register(wave, step)?,
            Control::SetMode(offset) => wave.mode.0 = wave.mode.0 & !(15 << offset) | (step.immediate() & 15) << offset,
            Control::SetIndexing => set_indexing(wave, inst),
            Control::Clock => wave.set_scalar(destination(inst), Bits::UNDEFINED),
            Control::AllocateVgprs => {
                let count = wave.decide(inst.sources()[0], 0, "the number of VGPRs")? as u32;
                let granted = self.limits.dynamic_vgprs.ok_or_else(not_modelled)?.grant(count);
                granted.inspect(|&count| wave.grant_vgprs(count as u16));
                wave.set_scc(Bits::known(granted.is_some().into()));
            }
            Control::Export => self.export(wave, inst),
        }
        Ok(())
    }

    fn hardware_register(&self, wave: &mut Wave, step: &Step) -> Result<(), Stop> {
        let selector = step.immediate();
        let (offset, width) = (selector >> 6 & 31, (selector >> 11) + 1);
        let flat_scratch = match selector & 63 {
            _ if self.target.has(Features::ARCHITECTED_FLAT_SCRATCH) => None,
            HW_REG_FLAT_SCR_LO => Some(Reg::FLAT_SCRATCH_LO),
            HW_REG_FLAT_SCR_HI => Some(Reg::FLAT_SCRATCH_HI),
            _ => None,
        };
        let old = match selector & 63 {
            HW_REG_MODE => Bits::known(wave.mode.0.into()),
            // Only the micro-engine is known: the first that runs compute queues.
            HW_REG_HW_ID2 if self.limits.trap_save > 0 => Bits::UNDEFINED.with_field(8, 2, Bits::known(1)),
            HW_REG_IB_STS2 if self.chip.is_12_5 => {
                // A cluster's number in the hardware is anything but zero.
                let status = Bits::UNDEFINED.with_field(6, 4, Bits::known(5 * u64::from(wave.cluster.is_launched)));
                status.with_field(21, 4, Bits::known(wave.cluster.flat_place().into()))
            }
            HW_REG_SH_MEM_BASES => Bits::known(layout::SHARED_APERTURE >> 32 | layout::PRIVATE_APERTURE >> 48),
            _ => flat_scratch.map_or(Bits::UNDEFINED, |register| wave.scalar(register)),
        };
        if step.inst.op == op::S_GETREG_B32 {
            wave.set_scalar(destination(&step.inst), old.field(offset, width));
            return Ok(());
        }
        let new = old.with_field(offset, width, wave.read(step.inst.sources()[1], 0)).low(32);
        if let Some(register) = flat_scratch {
            wave.set_scalar(register, new);
        } else if selector & 63 == HW_REG_MODE {
            wave.mode.0 = new.defined().ok_or_else(|| Stop::Fault("the new mode is undefined".into()))? as u32;
            let msbs = step.new_msbs(&self.target);
            wave.mode = msbs.map_or(wave.mode, |msbs| wave.mode.with_vgpr_msbs(msbs));
        }
        Ok(())
    }

    fn export(&mut self, wave: &Wave, inst: &Inst) {
        let target = inst.mods.export_target;
        let channels = inst.sources().iter().enumerate().filter(|(_, source)| **source != Operand::Off);
        for (channel, &source) in channels.filter(|_| target != gfxc_isa::export::NULL) {
            let half = if inst.mods.compr { 16 * (channel as u32 % 2) } else { 0 };
            let read = |lane| wave.read(source, lane).field(half, if inst.mods.compr { 16 } else { 32 });
            self.exports.extend(wave.active().map(|lane| ((target, channel as u8, lane), read(lane))));
        }
    }
}

fn set_indexing(wave: &mut Wave, inst: &Inst) {
    if let Some(&index) = inst.sources().first() {
        wave.set_scalar(Reg::M0, wave.scalar(Reg::M0).with_field(0, 8, wave.read(index, 0)));
    }
    if inst.op != op::S_SET_GPR_IDX_IDX {
        let operands = inst.sources().get(1).and_then(|mode| mode.imm()).unwrap_or(0);
        wave.indexed_operands = (operands & ones(4)) as u32;
    }
}

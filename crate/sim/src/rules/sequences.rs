//! The instructions of gfx12.5 that must have certain others before or after them.

use gfxc_isa::{Reg, Traits, hwreg, op};

use super::catalogue::*;
use super::dependencies::{SA_SDST, VA_SDST, VM_VSRC, waits_for};
use super::{Breach, Chip, Rule, unite};
use crate::machine::step::Step;

/// STATUS, STATE_PRIV, EXCP_FLAG_PRIV and EXCP_FLAG_USER.
const STATUS_REGISTERS: [u8; 4] = [2, 4, 17, 18];
/// Every field of `s_wait_alu`.
const ALL_COUNTERS: u32 = 0xff1f;
/// A write of these is forwarded to a read of the low or the high half of the scratch base.
const ALIASES_OF_BASE: [Reg; 2] = [Reg::sgpr(102, 1), Reg::sgpr(103, 1)];
const FORWARDED_WRITES: u8 = 10;
const MOST_TENSORS: u32 = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fact {
    /// The wave has yet to reach vector memory; and so many instructions of a clause are to come.
    Fresh {
        clause: u8,
    },
    /// The last instruction was its first to do so, and not the prefetch that is the cure.
    FirstAccess,
    /// The last instruction was no wait for all of the ALUs.
    AlusMayRun,
    /// The last instruction was no wait for memory to read its VGPRs.
    MemoryMayRead,
    Arrived,
    LookedUp,
    /// Only so many `v_nop` have followed other work of the vector ALU.
    ValuMayRun {
        nops: u8,
    },
    /// So many writes of SGPRs have followed that of an alias.
    Forwarded {
        half: usize,
        writes: u8,
    },
    Tensor,
}

/// Each with the address of the instruction that made it so, if a finding should name that.
#[derive(Clone, Default)]
pub(super) struct Open(Vec<(Fact, Option<u64>)>);

impl Open {
    pub fn start_wave(&mut self, chip: &Chip) {
        self.0.extend((chip.is_12_5 && !chip.is_1251).then_some((Fact::Fresh { clause: 0 }, None)));
    }

    pub fn observe(&mut self, step: &Step, out: &mut Vec<Breach>) {
        self.0.retain_mut(|(fact, first)| {
            if let Some((rule, what)) = fact.is_broken_by(step) {
                out.push(Breach::new(rule, *first, step, what));
                return false;
            }
            fact.after(step).inspect(|&next| *fact = next).is_some()
        });
        let (op, here) = (step.inst.op, Some(step.address));
        let is_alu = step.format.is_salu() || step.format.is_valu();
        let opened = [
            (Fact::AlusMayRun, None, !waits_for(step, ALL_COUNTERS) && op != op::S_WAIT_IDLE),
            (Fact::MemoryMayRead, None, !waits_for(step, VM_VSRC)),
            (Fact::Arrived, here, op == op::DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64),
            (Fact::LookedUp, here, step.format.is_valu() && op.name().starts_with("v_perm_pk16")),
            (Fact::ValuMayRun { nops: 0 }, here, step.format.is_valu() && op != op::V_NOP),
            (Fact::Forwarded { half: 0, writes: 0 }, here, is_alu && step.writes_any(&ALIASES_OF_BASE[..1])),
            (Fact::Forwarded { half: 1, writes: 0 }, here, is_alu && step.writes_any(&ALIASES_OF_BASE[1..])),
            (Fact::Tensor, here, step.is_tensor()),
        ];
        for (fact, first, _) in opened.into_iter().filter(|row| row.2) {
            self.0.retain(|open| open.0 != fact);
            self.0.push((fact, first));
        }
    }

    pub fn unite(&mut self, other: &Self) -> bool {
        unite(&mut self.0, &other.0, |a, b| a.0 == b.0)
    }
}

fn gets_register(step: &Step, registers: &[u8]) -> bool {
    step.inst.op == op::S_GETREG_B32 && registers.contains(&(step.immediate() as u8 & 63))
}

/// Whether it is sure to issue on the vector ALU at once, and to take one cycle or run beside it.
fn is_quick(step: &Step) -> bool {
    let name = step.inst.op.name();
    let slow = ["64", "v_s_", "mul_lo_u32", "mul_hi_u32", "mul_hi_i32", "mad_u32", "swap", "pk16", "pk8", "qsad"];
    let is_slow = slow.iter().any(|part| name.contains(part)) && !name.ends_with("24") || step.inst.form.is_dpp();
    step.is(Traits::WMMA | Traits::DOT) || step.format.is_valu() && !is_slow
}

impl Fact {
    fn is_broken_by(self, step: &Step) -> Option<(&'static Rule, &'static str)> {
        let (is_broken, rule, what) = match self {
            Self::Fresh { clause } => (
                clause > 0 && step.format.is_vmem(),
                &INITIAL_VMEM,
                "the wave's first vector memory access is in a clause",
            ),
            Self::FirstAccess => {
                (step.format.is_vmem(), &INITIAL_VMEM, "it forms a group with the wave's first vector memory access")
            }
            Self::AlusMayRun => (
                gets_register(step, &STATUS_REGISTERS),
                &GETREG_IDLE,
                "earlier instructions may still change this register",
            ),
            Self::MemoryMayRead => (
                step.inst.op == op::DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64,
                &ASYNC_ARRIVE,
                "no wait comes straight before it",
            ),
            Self::Arrived => (!waits_for(step, VM_VSRC), &ASYNC_ARRIVE, "it follows the arrival with no wait between"),
            Self::LookedUp => (!is_quick(step), &PERM_PK16, "only a quick vector ALU instruction may follow a look-up"),
            // LLVM guards only this field.
            Self::ValuMayRun { .. } => (
                step.sets_mode() && step.immediate() == u32::from(hwreg::MODE),
                &SETREG_MODE,
                "the vector ALU may still be at work",
            ),
            Self::Forwarded { half, .. } => {
                let base = [Reg::FLAT_SCRATCH_BASE_LO, Reg::FLAT_SCRATCH_BASE_HI][half];
                let reads =
                    step.inst.sources().iter().any(|source| source.reg().is_some_and(|reg| reg.index == base.index));
                let gets = gets_register(step, &[hwreg::FLAT_SCR_LO + half as u8]);
                (reads || gets, &SCRATCH_BASE, "it may get that SGPR in place of the scratch base")
            }
            Self::Tensor => (step.is_tensor(), &TENSOR_DRAIN, "too many tensor copies may be in flight"),
        };
        is_broken.then_some((rule, what))
    }

    /// What becomes of it once `step` has run.
    fn after(self, step: &Step) -> Option<Self> {
        let op = step.inst.op;
        match self {
            Self::Fresh { .. } if step.format.is_vmem() => (!step.is_prefetch()).then_some(Self::FirstAccess),
            Self::Fresh { .. } if op == op::S_CLAUSE => Some(Self::Fresh { clause: (step.immediate() & 63) as u8 + 1 }),
            Self::Fresh { clause } => Some(Self::Fresh { clause: clause.saturating_sub(1) }),
            Self::FirstAccess | Self::AlusMayRun | Self::MemoryMayRead | Self::Arrived | Self::LookedUp => None,
            // llc does not follow the rest across calls and returns.
            _ if matches!(op, op::S_SWAPPC_B64 | op::S_SETPC_B64) => None,
            Self::ValuMayRun { nops } if op == op::V_NOP => (nops == 0).then_some(Self::ValuMayRun { nops: 1 }),
            Self::ValuMayRun { .. } => (!step.format.is_valu()).then_some(self),
            Self::Forwarded { half, writes } => {
                let is_alu = step.format.is_salu() || step.format.is_valu();
                let writes = writes + u8::from(is_alu && step.writes.iter().any(|written| !written.is_vector()));
                (writes < FORWARDED_WRITES && !waits_for(step, SA_SDST | VA_SDST))
                    .then_some(Self::Forwarded { half, writes })
            }
            Self::Tensor => (op != op::S_WAIT_TENSORCNT || step.immediate() > MOST_TENSORS).then_some(self),
        }
    }
}

//! The hazards of gfx12.5. Matrix and transcendental instructions run beside the vector instructions that follow
//! them, with no check of their registers; only other vector instructions make the distance.

use gfxc_isa::hwreg::{self, Hwreg};
use gfxc_isa::{File, Format, Inst, InstructionSet, Reg, Target, Traits, depctr, op};
use smallvec::SmallVec;

use super::{Cover, Hazard, overlap};
use crate::post::filler::Filler;
use crate::post::scan::Scan;
use crate::post::{Line, Role, imm};

/// `s_getreg` of these needs idle ALUs: STATUS, STATE_PRIV, EXCP_FLAG_PRIV and EXCP_FLAG_USER.
const STATUS_REGISTERS: [u8; 4] = [2, 4, 17, 18];
/// The registers that the base of flat scratch is confused with.
const SCRATCH_BASE_TWINS: Reg = Reg::sgpr(102, 2);
const MOST_OPEN_TENSORS: u32 = 10;
const FP4: u8 = 4;

type Registers = SmallVec<[Reg; 6]>;

/// An instruction that may still be running.
#[derive(Clone, PartialEq)]
struct Running {
    hazard: Hazard,
    line: u32,
    results: Registers,
    sources: Registers,
    /// The vector instructions that must yet pass before a matrix instruction may take its result as a factor.
    /// For any other dependence it is one fewer.
    slots_left: u8,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Flags {
    after_perm_pk16: bool,
    after_async_arrive: bool,
    wrote_scratch_base_twin: bool,
    has_open_tensors: bool,
}

#[derive(Clone)]
pub struct State<'a> {
    target: &'a Target,
    running: Vec<Running>,
    flags: Flags,
}

/// How many vector instructions a matrix instruction runs beside. The `f32` shape runs on the vector unit itself.
fn slots_of(inst: &Inst, target: &Target) -> u8 {
    let (name, is_sparse) = (inst.op.name(), inst.op.is(Traits::READS_DST));
    let is_all_fp4 = name.ends_with("f8f6f4") && inst.mods.matrix_fmt == [FP4; 2];
    let is_short = is_all_fp4 || (name.contains("x64_") && !is_sparse);
    let [on_gfx1250, on_gfx1251] = match () {
        _ if name.ends_with("x4_f32") => [0, 0],
        _ if name.ends_with("iu8") => [if is_sparse { 4 } else { 8 }, 16],
        _ if is_sparse => [2, 8],
        _ if is_short => [1, 8],
        _ if name.contains("x32_") => [4, 8],
        _ => [4, 16],
    };
    if target.processor.instruction_set == InstructionSet::Gfx1251 { on_gfx1251 } else { on_gfx1250 }
}

fn hardware_register(line: &Line) -> Option<Hwreg> {
    let at = match line.inst.op {
        op::S_GETREG_B32 => 1,
        op::S_SETREG_B32 | op::S_SETREG_IMM32_B32 => 0,
        _ => return None,
    };
    Some(Hwreg::unpack(line.inst.operands[at].imm()? as u16))
}

impl Running {
    /// How many more vector instructions must come before a line.
    fn distance_to(&self, line: &Line, reads: &[Reg], writes: &[Reg]) -> u8 {
        let op = line.inst.op;
        if op.is(Traits::WMMA) && self.hazard == Hazard::WmmaCoexecution {
            // The hardware does check the accumulator.
            let is_factor = |&(at, _): &(usize, _)| at != 2 || op.is(Traits::READS_DST);
            let factors = line.inst.sources().iter().enumerate().filter(is_factor);
            let factors: Registers = factors.filter_map(|(_, factor)| factor.reg()).collect();
            if overlap(&self.results, &factors) {
                return self.slots_left;
            } else if !op.name().ends_with("x4_f32") {
                return 0;
            }
        }
        let conflicts = overlap(&self.results, reads) || overlap(&self.sources, writes);
        let conflicts = match self.hazard {
            Hazard::TransCoexecution => conflicts && !op.is(Traits::TRANS),
            _ => conflicts || overlap(&self.results, writes),
        };
        if conflicts { self.slots_left - 1 } else { 0 }
    }
}

impl<'a> State<'a> {
    pub fn new(target: &'a Target, is_entry: bool) -> Self {
        State { target, running: Vec::new(), flags: Flags { has_open_tensors: !is_entry, ..Flags::default() } }
    }

    fn pass_slots(&mut self, count: u8) {
        self.running.retain_mut(|running| {
            running.slots_left = running.slots_left.saturating_sub(count);
            running.slots_left > 0
        });
    }

    fn fill_slots(&mut self, count: u8, cover: Cover, line: &Line, before: &mut Vec<Filler>) {
        before.extend((0..count).map(|_| Filler::covering(cover.clone(), op::V_NOP, &[], line.origin)));
        self.pass_slots(count);
    }

    fn coexecution(&mut self, line: &Line, leaves: bool, before: &mut Vec<Filler>) {
        let op = line.inst.op;
        if !op.format().is_valu() && !leaves {
            return;
        }
        let (reads, writes): (Registers, Registers) = (line.reads(), line.writes().collect());
        let distance = |running: &Running| match running.hazard {
            Hazard::TransCoexecution if leaves => running.slots_left - 1,
            _ if leaves => running.slots_left,
            _ => running.distance_to(line, &reads, &writes),
        };
        if let Some(running) = self.running.iter().max_by_key(|running| distance(running)) {
            let cover = Cover { cause: Some(running.line), ..running.hazard.into() };
            self.fill_slots(distance(running), cover, line, before);
        }
        self.pass_slots(1);
        let (hazard, slots) = match () {
            _ if op.is(Traits::WMMA) => (Hazard::WmmaCoexecution, slots_of(&line.inst, self.target)),
            _ => (Hazard::TransCoexecution, op.is(Traits::TRANS).into()),
        };
        if slots > 0 {
            self.running.push(Running {
                hazard,
                line: line.number,
                results: writes,
                sources: reads,
                slots_left: slots + 1,
            });
        }
    }

    /// The rules that a wait on the ALU's counters cures.
    fn counters(&mut self, line: &Line, leaves: bool, before: &mut Vec<Filler>) {
        let (op, none, flags) = (line.inst.op, depctr::none(self.target), &mut self.flags);
        let mut wait = |hazard: Hazard, bits: u16| {
            before.push(Filler::covering(hazard.into(), op::S_WAITCNT_DEPCTR, &[imm(bits.into())], line.origin));
        };
        let read_register = hardware_register(line).filter(|_| op == op::S_GETREG_B32).map(|field| field.id);
        let reads_scratch_base = || {
            let is_base = |reg: &Reg| {
                [Reg::FLAT_SCRATCH_BASE_LO, Reg::FLAT_SCRATCH_BASE_HI].iter().any(|base| base.overlaps(*reg))
            };
            line.reads().iter().any(is_base) || matches!(read_register, Some(hwreg::FLAT_SCR_LO | hwreg::FLAT_SCR_HI))
        };
        if flags.wrote_scratch_base_twin && (leaves || reads_scratch_base()) {
            wait(Hazard::ScratchBase, depctr::SA_SDST.set(depctr::VA_SDST.set(none, 0), 0));
            flags.wrote_scratch_base_twin = false;
        }
        let by_assembly = line.implicit.iter().copied().filter(|_| matches!(line.role, Role::Asm(_)));
        flags.wrote_scratch_base_twin |=
            line.writes().chain(by_assembly).any(|reg| reg.file == File::Sgpr && reg.overlaps(SCRATCH_BASE_TWINS));
        if read_register.is_some_and(|id| STATUS_REGISTERS.contains(&id)) {
            wait(Hazard::GetregWaitIdle, 0);
        }
        if op == op::DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64 {
            wait(Hazard::AsyncBarrierArrive, depctr::VM_VSRC.set(none, 0));
            flags.after_async_arrive = true;
        }
    }

    /// What must directly follow the last instruction.
    fn followers(&mut self, line: &Line, before: &mut Vec<Filler>) {
        if std::mem::take(&mut self.flags.after_async_arrive) {
            let bits = imm(depctr::VM_VSRC.set(depctr::none(self.target), 0).into());
            before.push(Filler::covering(
                Hazard::AsyncBarrierArrive.into(),
                op::S_WAITCNT_DEPCTR,
                &[bits],
                line.origin,
            ));
        }
        if std::mem::take(&mut self.flags.after_perm_pk16) {
            self.fill_slots(1, Hazard::PermPk16.into(), line, before);
        }
    }

    fn tensors(&mut self, line: &Line, leaves: bool, before: &mut Vec<Filler>) {
        let (inst, is_open) = (&line.inst, &mut self.flags.has_open_tensors);
        if inst.op.format() == Format::Tensor && *is_open {
            let count = imm(MOST_OPEN_TENSORS);
            before.push(Filler::covering(Hazard::TensorDrain.into(), op::S_WAIT_TENSORCNT, &[count], line.origin));
        }
        let drains = inst.op == op::S_WAIT_TENSORCNT && inst.operands[0].imm() <= Some(MOST_OPEN_TENSORS.into());
        *is_open = (*is_open && !drains) || inst.op.format() == Format::Tensor || leaves;
    }
}

impl Scan for State<'_> {
    fn merge(&mut self, other: &Self) -> bool {
        let (ours, theirs) = (self.flags, other.flags);
        self.flags = Flags {
            after_perm_pk16: ours.after_perm_pk16 | theirs.after_perm_pk16,
            after_async_arrive: ours.after_async_arrive | theirs.after_async_arrive,
            wrote_scratch_base_twin: ours.wrote_scratch_base_twin | theirs.wrote_scratch_base_twin,
            has_open_tensors: ours.has_open_tensors | theirs.has_open_tensors,
        };
        let mut is_news = self.flags != ours;
        for theirs in &other.running {
            let known = self.running.iter().position(|ours| ours.line == theirs.line);
            if known.is_none_or(|at| self.running[at].slots_left < theirs.slots_left) {
                self.running.retain(|ours| ours.line != theirs.line);
                self.running.push(theirs.clone());
                is_news = true;
            }
        }
        is_news
    }

    fn step(&mut self, line: &Line, before: &mut Vec<Filler>) {
        let leaves = matches!(line.role, Role::Call | Role::Return | Role::Jump | Role::ReturnToEpilog | Role::Asm(_));
        let op = line.inst.op;
        self.followers(line, before);
        self.coexecution(line, leaves, before);
        // The entry point's own write of the mode comes before any vector instruction.
        if op != op::S_GETREG_B32
            && line.cover.is_none()
            && hardware_register(line).is_some_and(|field| field.id == hwreg::MODE)
        {
            self.fill_slots(2, Hazard::SetregMode.into(), line, before);
        }
        self.tensors(line, leaves, before);
        self.counters(line, leaves, before);
        self.flags.after_perm_pk16 =
            matches!(op, op::V_PERM_PK16_B4_U4 | op::V_PERM_PK16_B6_U4 | op::V_PERM_PK16_B8_U4);
    }
}

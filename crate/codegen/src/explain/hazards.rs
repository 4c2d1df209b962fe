//! Which hazard an instruction covers. The cure and the generation tell, so the passes that cure need not record it.

use gfxc_isa::depctr::{self, Counter, SA_SDST, VA_SDST, VA_VCC, VA_VDST, VM_VSRC};
use gfxc_isa::{Features, Format, Generation, Target, op};

use super::listing::Listing;
use crate::post::{Line, wait_states_between};

/// No pair of instructions needs more wait states between them.
const HORIZON: u8 = 20;

const BROKEN_CLAUSE: &str = "It ends a clause. With XNACK a run of loads may be replayed, so none may overwrite a \
    register that the run reads. Compiling with -xnack removes it.";
const EXPORT_PRIORITY: &str = "RequiredExportPriority: the wave must step aside after each run of exports.";

pub fn why(listing: &Listing, at: usize, target: &Target) -> (String, Vec<usize>) {
    let (inst, next) = (&listing.lines[at].inst, listing.served(at));
    let generation = target.generation();
    let text = match inst.op {
        op::S_NOP if generation < Generation::Gfx10 => match too_close(listing, at, next, target) {
            Some((first, states)) => {
                let [first_name, next_name] = [listing.lines[first], next].map(|line| name(line, target));
                let unit = if states == 1 { "wait state" } else { "wait states" };
                let why =
                    format!("{next_name} must come {states} {unit} after {first_name}: the hardware does not check.");
                return (why, vec![first]);
            }
            None => BROKEN_CLAUSE,
        },
        op::S_NOP | op::S_SETPRIO | op::S_WAITCNT_EXPCNT if target.has(Features::REQUIRED_EXPORT_PRIORITY) => {
            EXPORT_PRIORITY
        }
        op::S_NOP if next.inst.op == op::S_DENORM_MODE => {
            "FPAtomicToDenormMode: the denormal mode must not change just after a floating-point atomic."
        }
        op::S_NOP if next.inst.op.format() == Format::Smem => BROKEN_CLAUSE,
        op::S_NOP if next.inst.op.format() == Format::Mimg => {
            "An image instruction with a list of addresses must not directly follow v_writelane or a change of exec."
        }
        op::S_NOP => "NSAtoVMEM: this buffer access must not directly follow a long image instruction.",
        op::S_MOV_B32 => "SMEMtoVectorWrite: the VALU writes an SGPR that a scalar load may not have read yet.",
        op::S_WAITCNT_VSCNT => {
            "LdsBranchVmemWAR: an LDS access and a vector memory access lie on either side of a branch."
        }
        op::V_NOP => "A WMMA must not directly follow the WMMA that makes one of its factors.",
        op::S_WAITCNT_DEPCTR => return (alu_wait(inst.operands[0].imm().unwrap_or(0) as u16, target), Vec::new()),
        _ => "It covers a dependence that the hardware does not check.",
    };
    (text.into(), Vec::new())
}

fn name(line: &Line, target: &Target) -> &'static str {
    if line.is_instruction() { line.inst.op.mnemonic(target) } else { "inline assembly" }
}

/// The earlier line that lacks the most wait states before `next`, and how many it needs in all.
fn too_close(listing: &Listing, at: usize, next: &Line, target: &Target) -> Option<(usize, u8)> {
    const MOST_STEPS: usize = 1 << 10;
    let (mut work, mut worst, mut most_missing) = (vec![(at, 0)], None, 0);
    for _ in 0..MOST_STEPS {
        let Some((later, age)) = work.pop() else { break };
        for earlier in listing.predecessors(later) {
            let line = listing.lines[earlier];
            let needed = wait_states_between(line, next, target);
            if needed.saturating_sub(age) > most_missing {
                (worst, most_missing) = (Some((earlier, needed)), needed - age);
            }
            let states = match line.inst.op {
                _ if !line.is_instruction() => 0,
                op::S_NOP => 1 + line.inst.operands[0].imm().map_or(0, |count| count as u8 & 15),
                _ => 1,
            };
            work.extend((age + states < HORIZON).then_some((earlier, age + states)));
        }
    }
    worst
}

fn alu_wait(bits: u16, target: &Target) -> String {
    let waits_on = |counter: Counter| counter.get(bits) < counter.get(depctr::none(target));
    let generation = target.generation();
    let is_gfx10 = generation == Generation::Gfx10;
    let on_scalars = !is_gfx10 && [SA_SDST, VA_SDST, VA_VCC].into_iter().any(waits_on);
    let hazards = [
        (
            waits_on(VM_VSRC) && is_gfx10,
            "VMEMtoScalarWrite: an SGPR or exec may be written before a memory access has read it.",
        ),
        (
            waits_on(VM_VSRC) && !is_gfx10,
            "LdsDirectVMEM: an LDS parameter load may overwrite a VGPR before a memory access has read it.",
        ),
        (waits_on(VA_VDST) && target.is_wave32(), "VALUTransUse: a transcendental's result may be read too soon."),
        (
            waits_on(VA_VDST) && !target.is_wave32(),
            "VALUTransUse or VALUPartialForwarding: a transcendental's result, or results from either side of a \
             change of exec, may be read too soon.",
        ),
        (
            on_scalars && generation == Generation::Gfx11,
            "VALUMaskWrite: an SGPR that the VALU read as a mask has just been written, and may now be read.",
        ),
        (
            on_scalars && generation > Generation::Gfx11,
            "VALUReadSGPR: an SGPR that the VALU once read has just been written, and may now be read.",
        ),
    ];
    hazards.iter().filter(|hazard| hazard.0).map(|hazard| hazard.1).collect::<Vec<_>>().join(" ")
}

//! What a wait waits for: the operations that may be in flight before it, and are over after it.

use gfxc_isa::waitcnt::{Waitcnt, unpack_with_ds};
use gfxc_isa::{Features, Format, Generation, Inst, Op, Target, Traits, op};

use crate::listing::Function;

/// These bound the search from one wait, and so keep a whole function's linear. No real one comes near them.
const MOST_STEPS: usize = 1 << 14;
const MOST_BRANCHES: usize = 1 << 9;

/// By their gfx12 names. Earlier generations merge some.
#[derive(Clone, Copy)]
enum Counter {
    Load,
    Store,
    Sample,
    Bvh,
    Ds,
    Scalar,
    Async,
    Tensor,
    Export,
}

pub(crate) const COUNTERS: usize = Counter::Export as usize + 1;

/// The instructions that wait on one counter, each with the count that asks for nothing.
const SINGLE_WAITS: [(Op, Counter, u8); 13] = [
    (op::S_WAITCNT_VMCNT, Counter::Load, 63),
    (op::S_WAITCNT_VSCNT, Counter::Store, 63),
    (op::S_WAITCNT_LGKMCNT, Counter::Ds, 63),
    (op::S_WAITCNT_EXPCNT, Counter::Export, 7),
    (op::S_WAIT_LOADCNT, Counter::Load, 63),
    (op::S_WAIT_STORECNT, Counter::Store, 63),
    (op::S_WAIT_SAMPLECNT, Counter::Sample, 63),
    (op::S_WAIT_BVHCNT, Counter::Bvh, 7),
    (op::S_WAIT_DSCNT, Counter::Ds, 63),
    (op::S_WAIT_KMCNT, Counter::Scalar, 31),
    (op::S_WAIT_EXPCNT, Counter::Export, 7),
    (op::S_WAIT_ASYNCCNT, Counter::Async, 63),
    (op::S_WAIT_TENSORCNT, Counter::Tensor, 63),
];

const MESSAGES: [Op; 6] = [
    op::S_SENDMSG,
    op::S_SENDMSGHALT,
    op::S_SENDMSG_RTN_B32,
    op::S_SENDMSG_RTN_B64,
    op::S_GET_BARRIER_STATE,
    op::S_BARRIER_SIGNAL_ISFIRST,
];

pub(crate) fn counters_raised_by(inst: &Inst, target: &Target) -> [bool; COUNTERS] {
    let (own, is_split) = (inst.op, target.generation() >= Generation::Gfx12);
    let store = if target.has(Features::STORE_COUNTER) { Counter::Store } else { Counter::Load };
    let vector = match () {
        _ if is_split && own.is(Traits::BVH) => Counter::Bvh,
        _ if is_split && (own.is(Traits::SAMPLER) || own == op::IMAGE_MSAA_LOAD) => Counter::Sample,
        _ if own.is(Traits::LOAD) || inst.is_returning_atomic() || own == op::GLOBAL_INV => Counter::Load,
        _ => store,
    };
    let scalar = if is_split { Counter::Scalar } else { Counter::Ds };
    let is_access = own.is(Traits::LOAD | Traits::STORE | Traits::ATOMIC);
    let counters: &[Counter] = match own.format() {
        _ if own.is(Traits::ASYNC) => &[Counter::Async],
        Format::Tensor => &[Counter::Tensor],
        Format::Smem => &[scalar],
        Format::Exp | Format::Ldsdir => &[Counter::Export],
        Format::Ds if inst.mods.gds => &[Counter::Ds, Counter::Export],
        Format::Ds => &[Counter::Ds],
        Format::Flat if is_access => &[vector, Counter::Ds],
        _ if MESSAGES.contains(&own) => &[scalar],
        _ if matches!(own, op::BUFFER_WBL2 | op::GLOBAL_WB | op::GLOBAL_INV) => &[vector],
        format if !format.is_vmem() || !is_access => &[],
        _ if target.generation() == Generation::Gfx6 && !own.is(Traits::LOAD) => &[vector, Counter::Export],
        _ => &[vector],
    };
    let mut raised = [false; COUNTERS];
    counters.iter().for_each(|&counter| raised[counter as usize] = true);
    raised
}

/// For each counter, how many operations the instruction leaves in flight, if it waits on it.
pub(crate) fn counts_awaited_by(inst: &Inst, target: &Target) -> [Option<u8>; COUNTERS] {
    let mut counts = [None; COUNTERS];
    let bits = inst.operands.last().and_then(|bits| bits.imm()).unwrap_or(0) as u16;
    let mut set = |counter: Counter, count: u8, none: u8| counts[counter as usize] = (count < none).then_some(count);
    match inst.op {
        op::S_WAITCNT if target.generation() < Generation::Gfx12 => {
            let (asked, none) = (Waitcnt::unpack(bits, target), Waitcnt::none(target));
            set(Counter::Load, asked.vm, none.vm);
            set(Counter::Ds, asked.lgkm, none.lgkm);
            set(Counter::Export, asked.exp, none.exp);
        }
        op::S_WAITCNT | op::S_WAIT_IDLE => counts = [Some(0); COUNTERS],
        both @ (op::S_WAIT_LOADCNT_DSCNT | op::S_WAIT_STORECNT_DSCNT) => {
            let (memory, ds) = unpack_with_ds(bits);
            set(if both == op::S_WAIT_LOADCNT_DSCNT { Counter::Load } else { Counter::Store }, memory, 63);
            set(Counter::Ds, ds, 63);
        }
        other if matches!(other.format(), Format::Sopp | Format::Sopk) => {
            SINGLE_WAITS.iter().filter(|row| row.0 == other).for_each(|row| set(row.1, bits as u8, row.2));
        }
        _ => {}
    }
    counts
}

/// Instructions in a list, with the ways back from each.
pub trait Paths {
    /// Nothing for a line that is no single instruction.
    fn inst(&self, at: usize) -> Option<&Inst>;

    /// The lines that can run just before this one.
    fn predecessors(&self, at: usize) -> impl Iterator<Item = usize>;
}

impl Paths for Function<'_> {
    fn inst(&self, at: usize) -> Option<&Inst> {
        Some(&self.instructions[at].inst)
    }

    fn predecessors(&self, at: usize) -> impl Iterator<Item = usize> {
        self.flow.predecessors(at)
    }
}

/// A place in the search backwards along one counter.
#[derive(Clone, Copy, PartialEq)]
struct Trail {
    at: usize,
    /// How many more operations the wait leaves in flight.
    spared: u8,
    /// How many more operations earlier waits can have left in flight, once one has been passed.
    left: Option<u8>,
}

/// For each of so many lines, what it waits for, in order. That is nothing for an instruction that is no wait.
pub fn awaited_by_each(paths: &impl Paths, lines: usize, target: &Target) -> Vec<Vec<usize>> {
    let is_busy = busy_counters(paths, lines, target);
    (0..lines).map(|wait| awaited(paths, &is_busy, wait, target)).collect()
}

/// After each line, the counters that may not be zero, which spares a search most of its way. Any may be, round a loop.
fn busy_counters(paths: &impl Paths, lines: usize, target: &Target) -> Vec<[bool; COUNTERS]> {
    let mut is_busy = vec![[true; COUNTERS]; lines];
    for at in 0..lines {
        let join = |ours: [bool; COUNTERS], before: usize| {
            std::array::from_fn(|counter| ours[counter] || is_busy[before][counter])
        };
        let mut busy = paths.predecessors(at).fold([false; COUNTERS], join);
        if let Some(inst) = paths.inst(at) {
            let (raised, counts) = (counters_raised_by(inst, target), counts_awaited_by(inst, target));
            busy = std::array::from_fn(|counter| raised[counter] || (busy[counter] && counts[counter] != Some(0)));
        }
        is_busy[at] = busy;
    }
    is_busy
}

fn awaited(paths: &impl Paths, is_busy: &[[bool; COUNTERS]], wait: usize, target: &Target) -> Vec<usize> {
    if let Some(inst) = paths.inst(wait).filter(|inst| inst.op == op::S_WAIT_XCNT) {
        return untranslated(paths, wait, inst.operands[0].imm().unwrap_or(0) as usize, target);
    }
    let mut found = Vec::new();
    let counts = paths.inst(wait).map(|inst| counts_awaited_by(inst, target)).unwrap_or_default();
    for (counter, count) in counts.into_iter().enumerate() {
        let Some(spared) = count else { continue };
        let mut work: Vec<Trail> =
            paths.predecessors(wait).take(MOST_BRANCHES).map(|at| Trail { at, spared, left: None }).collect();
        let mut seen = Vec::new();
        for _ in 0..MOST_STEPS {
            let Some(mut trail) = work.pop() else { break };
            if !is_busy[trail.at][counter] {
                continue;
            }
            let inst = paths.inst(trail.at);
            // Paths part only at branches, so that is where they meet again on the way back.
            if inst.is_some_and(|inst| inst.op.is(Traits::BRANCH)) {
                if seen.len() == MOST_BRANCHES || seen.contains(&trail) {
                    continue;
                }
                seen.push(trail);
            }
            if let Some(count) = inst.and_then(|inst| counts_awaited_by(inst, target)[counter]) {
                trail.left = Some(trail.left.map_or(count, |left| left.min(count)));
            } else if inst.is_some_and(|inst| counters_raised_by(inst, target)[counter]) {
                if let (0, Err(place)) = (trail.spared, found.binary_search(&trail.at)) {
                    found.insert(place, trail.at);
                }
                trail.spared = trail.spared.saturating_sub(1);
                trail.left = trail.left.map(|left| left - 1);
            }
            if trail.left != Some(0) && inst.is_none_or(|inst| inst.op != op::S_SWAPPC_B64) {
                work.extend(paths.predecessors(trail.at).take(MOST_BRANCHES).map(|at| Trail { at, ..trail }));
            }
        }
    }
    found
}

/// These wait for all translations, as a branch does.
const DRAINS_XCNT: [Op; 10] = [
    op::S_SET_VGPR_MSB,
    op::S_SWAPPC_B64,
    op::S_GETREG_B32,
    op::S_SETREG_B32,
    op::S_SETREG_IMM32_B32,
    op::S_SENDMSG,
    op::S_SENDMSG_RTN_B32,
    op::S_SENDMSG_RTN_B64,
    op::S_BARRIER_SIGNAL,
    op::S_BARRIER_WAIT,
];

/// What `s_wait_xcnt` waits for: the accesses before it whose addresses may not be translated yet, but for the last
/// `spared`. They are all scalar or all vector, as an access of one kind first waits for those of the other.
fn untranslated(paths: &impl Paths, wait: usize, spared: usize, target: &Target) -> Vec<usize> {
    let (mut found, mut is_scalar, mut left) = (Vec::new(), None, usize::MAX);
    let mut is_over = [false; COUNTERS];
    let falls_into = |at: usize| paths.predecessors(at).any(|before| before + 1 == at);
    for at in (0..wait).rev().take(MOST_STEPS).take_while(|&at| falls_into(at + 1)) {
        let Some(inst) = paths.inst(at) else { continue };
        let (own, format) = (inst.op, inst.op.format());
        if own == op::S_WAIT_XCNT {
            left = left.min(inst.operands[0].imm().unwrap_or(0) as usize);
        }
        if left == 0 || own.is(Traits::BRANCH) || DRAINS_XCNT.contains(&own) {
            break;
        }
        for (is_over, count) in is_over.iter_mut().zip(counts_awaited_by(inst, target)) {
            *is_over |= count == Some(0);
        }
        if (format == Format::Smem || format.is_vmem()) && !own.sources().is_empty() && !own.is(Traits::ASYNC) {
            let mut raised = counters_raised_by(inst, target).into_iter().zip(is_over);
            if *is_scalar.get_or_insert(format == Format::Smem) != (format == Format::Smem)
                || raised.any(|both| both == (true, true))
            {
                break;
            }
            found.push(at);
            left -= 1;
        }
    }
    found.into_iter().skip(spared).rev().collect()
}
